//! Finds secrets, with no table to build first.
//!
//! A secret is known by its own shape ([`shapes`]), by its place in a URL or a command ([`places`]) or in one of
//! some [`calls`], or by three things together: a [`label`], the [`link`] that leads from it, and the [`value`] at the
//! end of that.

mod calls;
mod label;
mod link;
mod places;
mod shapes;
mod stems;
mod value;
mod webhooks;

use std::borrow::Cow;

use xxhash_rust::xxh3::xxh3_64;

use super::leading;
use label::Label;

/// No key is shorter.
const SHORTEST_KEY: usize = 20;
/// How far a value may lie from its label.
pub(super) const REACH: usize = 150;

/// A part of the text that must go.
struct Secret<'t> {
    text: &'t str,
    /// It may be no more than an id.
    is_doubtful: bool,
}

impl<'t> From<&'t str> for Secret<'t> {
    fn from(text: &'t str) -> Self {
        Self { text, is_doubtful: false }
    }
}

impl Secret<'_> {
    /// One that is too long to guess, or may be an id, gets a short hash, so that calls which differ in it still differ.
    fn stand_in(&self) -> String {
        if self.text.len() < SHORTEST_KEY && !self.is_doubtful {
            return "[secret]".to_owned();
        }
        format!("[secret {}]", xxh3_64(self.text.as_bytes()) % 1_000_000)
    }
}

/// `text` with a stand-in for each secret in it.
pub(super) fn redact(text: &str) -> Cow<'_, str> {
    let mut secrets = Vec::new();
    shapes::find(text, &mut secrets);
    places::find(text, &mut secrets);
    webhooks::find(text, &mut secrets);
    for name in label::names_in(text) {
        secrets.extend(calls::password(&name));
        secrets.extend(name.as_label().and_then(|mention| link::follow(&mention)));
    }
    secrets.retain(|secret| !secret.text.is_empty());
    if secrets.is_empty() {
        return text.into();
    }
    secrets.sort_by_key(|secret| (offset(text, secret.text), usize::MAX - secret.text.len()));
    let (mut clean, mut done) = (String::new(), 0);
    for secret in secrets {
        let start = offset(text, secret.text);
        if let Some(kept) = text.get(done..start) {
            clean += kept;
            clean += &secret.stand_in();
        }
        done = done.max(start + secret.text.len());
    }
    (clean + from(text, done)).into()
}

/// What stands for the value of a field of this name, if it is a secret.
pub(super) fn of_field(name: &str, value: &serde_json::Value) -> Option<String> {
    let label = Label::of_field(name)?;
    let text = match value {
        serde_json::Value::String(text) => Cow::from(text),
        serde_json::Value::Null | serde_json::Value::Bool(_) => return None,
        _ if label.needs == value::Look::Plain => value.to_string().into(),
        _ => return None,
    };
    label.secret(&text, label.needs).map(|secret| secret.stand_in())
}

/// Where `part`, which is a slice of `text`, starts.
fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr().saturating_sub(text.as_ptr().addr())
}

fn from(text: &str, at: usize) -> &str {
    text.split_at(text.floor_char_boundary(at)).1
}

fn up_to(text: &str, at: usize) -> &str {
    text.split_at(text.floor_char_boundary(at)).0
}

/// The rest of `text`, and the characters at its end that fit.
fn trailing(text: &str, fits: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.trim_end_matches(fits).len())
}

/// The last line of `text`, as far as a label reaches.
fn last_line(text: &str) -> &str {
    let near = from(text, text.len().saturating_sub(REACH));
    from(near, memchr::memrchr(b'\n', near.as_bytes()).map_or(0, |at| at + 1))
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

fn is_among(word: &str, known: &[&str]) -> bool {
    known.iter().any(|known| known.eq_ignore_ascii_case(word))
}
