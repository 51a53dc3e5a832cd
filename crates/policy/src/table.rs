//! A table with fixed keys: fills a value from its entries, describes itself, and explains a key that it does not have.

use serde_json::{Map, Value, json};
use strsim::normalized_damerau_levenshtein as likeness;
use toml::de::DeTable;

use crate::entry::{Entry, Outline, Outlines, either, entries};
use crate::error::{Fault, Invalid, quoted};
use crate::form::with;

/// A key, with the way that it sets its part of a `T`.
pub(crate) struct Key<T> {
    pub name: &'static str,
    pub about: &'static str,
    pub schema: fn() -> Value,
    pub set: fn(&mut T, Entry) -> Result<(), Fault>,
}

pub(crate) type Keys<T> = &'static [Key<T>];

/// Makes [`Keys`]. Each has a line that describes it, its name, its form, and where the value goes.
///
/// A form is anything with `read` and `schema`: a [`Table`], or one from `form.rs`.
macro_rules! keys {
    ($(#[doc = $about:literal] $name:ident: $form:ident => |$to:ident, $value:ident| $set:expr,)+) => {
        &[$($crate::table::Key {
            name: stringify!($name),
            about: $about,
            schema: || $form.schema(),
            set: |$to, entry| $form.read(entry).map(|$value| $set),
        }),+]
    };
}
pub(crate) use keys;

/// One kind of table in the file.
pub(crate) struct Table<T: 'static> {
    /// Where it is, to end a sentence with: "in `[budget]`".
    pub place: &'static str,
    /// Its keys, in groups that several tables may share.
    pub keys: &'static [Keys<T>],
}

impl<T: Default> Table<T> {
    pub fn read(&self, entry: Entry) -> Result<T, Fault> {
        self.fill(entry.table()?, entry.outlines)
    }

    pub fn fill(&self, table: &DeTable, outlines: Outlines) -> Result<T, Fault> {
        let mut value = T::default();
        for entry in entries(table, outlines) {
            let known = self.keys().find(|key| key.name == entry.name());
            (known.ok_or_else(|| unknown(entry, self.outline()))?.set)(&mut value, entry)?;
        }
        Ok(value)
    }

    pub fn outline(&self) -> Outline {
        (self.place, self.keys().map(|key| key.name).collect())
    }

    pub fn schema(&self) -> Value {
        let described = |key: &Key<T>| with((key.schema)(), json!({"description": key.about.trim()}));
        let properties: Map<_, _> = self.keys().map(|key| (key.name.to_owned(), described(key))).collect();
        json!({"type": "object", "properties": properties, "additionalProperties": false})
    }

    fn keys(&self) -> impl Iterator<Item = &'static Key<T>> {
        self.keys.iter().copied().flatten()
    }
}

/// The likeness from which a key is taken for a slip of another.
const CLOSE: f64 = 0.6;

fn unknown(entry: Entry, (place, keys): Outline) -> Fault {
    let written: String = entry.name().chars().take(64).collect::<String>().to_lowercase();
    let (here, score) = nearest(&written, &keys);
    let (elsewhere, home) = (entry.outlines)()
        .into_iter()
        .map(|(home, keys)| (nearest(&written, &keys), home))
        .reduce(|best, next| if next.0.1 > best.0.1 { next } else { best })
        .unwrap_or_default();

    let is_misplaced = elsewhere.1 > score && (elsewhere.1 > CLOSE || written.contains(elsewhere.0));
    let cure = if is_misplaced && place.contains("labels") {
        "say for which period, as in `[labels.NAME.day]`".to_owned()
    } else if is_misplaced {
        format!("put `{}` {home}", elsewhere.0)
    } else if place.contains("NAME") && entry.value.get_ref().is_table() {
        "a name with a dot in it needs quotes around it".to_owned()
    } else if score >= CLOSE || keys.len() == 1 {
        format!("use `{here}`")
    } else {
        format!("use `{here}` (the nearest), {}", either(keys.into_iter().filter(|key| *key != here)))
    };
    Invalid::new(format!("{} is not a key {place}", quoted(entry.name())), cure).at(entry.key.span())
}

/// The key most like `written`, and how like it is, from 0 to 1. A key within it, as in `max_steps`, is close.
fn nearest(written: &str, keys: &[&'static str]) -> (&'static str, f64) {
    let score = |key: &str| likeness(written, key).max(if written.contains(key) { CLOSE } else { 0.0 });
    keys.iter().rev().map(|key| (*key, score(key))).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
}
