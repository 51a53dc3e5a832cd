//! Passwords that only their place among a call's arguments gives away, as in `smtp.login("ann", "…")`.

use super::label::{Name, spaced};
use super::value::{self, Look};
use super::{REACH, Secret, from, leading, up_to};

/// The last words of the calls that take a user and then a password.
#[rustfmt::skip]
const SIGN_INS: &[&str] = &[
    "login", "log in", "logon", "signin", "sign in", "auth", "authenticate", "authentication", "authenticator",
    "credential", "credentials", "password", "auth tokens basic", "simple bind", "simple bind s",
];
/// Those of the calls that take a server first.
const CONNECTIONS: &[&str] = &["connect", "connection", "pdo", "mysqli"];

/// The password among the arguments that follow `name`.
pub(super) fn password<'t>(Name { name, after, .. }: &Name<'t>) -> Option<Secret<'t>> {
    let opened = after.trim_start_matches([' ', '=', ':']).strip_prefix('(')?;
    memchr::memchr2(b'"', b'\'', up_to(opened, REACH).as_bytes())?;
    let spaced = spaced(name);
    let words = spaced.split_whitespace().collect::<Vec<_>>().join(" ");
    let is_one = |last: &&str| words.strip_suffix(last).is_some_and(|rest| rest.is_empty() || rest.ends_with(' '));
    let place = if SIGN_INS.iter().any(is_one) { 1 } else { CONNECTIONS.iter().any(is_one).then_some(2)? };
    let candidates = || arguments(opened).skip(place);
    // A realm or a port may come first, which moves it along.
    let by_look = candidates().flatten().find(|it| Look::of(it) > Look::Plain || it.starts_with("[secret"));
    value::literal(by_look.or_else(|| candidates().next()?)?).map(Secret::from)
}

/// For each argument up to the closing bracket, its text if it is in quotes.
fn arguments(opened: &str) -> impl Iterator<Item = Option<&str>> {
    let mut rest = Some(opened);
    std::iter::from_fn(move || {
        let argument = rest.filter(|rest| opened.len() - rest.len() < REACH)?.trim_start();
        let quoted = value::quoted(argument.strip_prefix("Some(").unwrap_or(argument));
        let after = quoted.map_or(argument, |(_, after)| after);
        let (mut length, mut depth) = (0, 0);
        rest = loop {
            length += leading(from(up_to(after, REACH), length), |c| !"()[]{},".contains(c)).0.len() + 1;
            match after.as_bytes().get(length - 1) {
                Some(b',') if depth == 0 => break Some(from(after, length)),
                Some(b',') => {}
                Some(b'(' | b'[' | b'{') => depth += 1,
                Some(b')' | b']' | b'}') if depth > 0 => depth -= 1,
                _ => break None,
            }
        };
        Some(quoted.map(|(inside, _)| inside))
    })
}
