//! The names that say "a secret follows", and how surely.

use super::stems::{self, Stem};
use super::value::{self, Look};
use super::{Secret, from, is_among, is_in_name, trailing, up_to};

/// Before `key`, these make it a secret one.
#[rustfmt::skip]
const SECRET_KEYS: &[&str] = &[
    "api", "access", "secret", "private", "account", "signing", "encryption", "master", "license", "auth",
    "subscription", "shared", "preshared",
];
/// Before `key` or `token`, these make it no secret: a place in a list, a part of a text, or a public name.
#[rustfmt::skip]
const OPEN_KINDS: &[&str] = &[
    "page", "next", "continuation", "cancellation", "eos", "bos", "pad", "unk", "unexpected", "primary", "foreign",
    "sort", "partition", "cache", "idempotency", "public",
];
/// Before `pass` or `pw`, these say whose password it is.
#[rustfmt::skip]
const ACCOUNTS: &[&str] = &[
    "db", "database", "user", "admin", "root", "smtp", "mail", "ssh", "become", "sudo", "require", "store", "key",
    "bind", "ftp", "proxy", "login", "redis", "mysql", "pg", "auth",
];
/// Before `code`, these make it one that lets somebody in.
#[rustfmt::skip]
const SECRET_CODES: &[&str] = &[
    "verification", "time", "otp", "totp", "fa", "mfa", "factor", "security", "login", "auth", "authentication", "access",
    "sms", "reset", "pin",
];
/// After a label, these make it the name of something about the secret.
#[rustfmt::skip]
const ABOUT: &[&str] = &[
    "file", "path", "dir", "url", "uri", "endpoint", "name", "id", "ids", "ref", "arn", "type", "length", "len", "size",
    "count", "limit", "ttl", "expiry", "expires", "timeout", "policy", "field", "label", "header", "env", "algorithm",
    "version", "fingerprint", "usage",
];
/// After a label, these only say which one it is.
#[rustfmt::skip]
const WHICH: &[&str] = &[
    "prod", "production", "staging", "stage", "dev", "development", "test", "local", "live", "old", "new", "base",
    "value", "string", "data", "confirm", "confirmation", "primary", "secondary", "ro", "rw", "b",
];

/// What a name says of its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Label {
    /// How a value that is assigned to it must look to be a secret.
    pub needs: Look,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// A person may have chosen it, so it may be any word.
    Password,
    /// A few digits.
    Pin,
    /// A card's code or a person's number, which may be in groups.
    Number,
    /// Several codes, each of which lets somebody in.
    Codes,
    /// It takes the rest of its line.
    Header,
    Key,
}

/// A label in a text.
pub(super) struct Mention<'t> {
    pub before: &'t str,
    pub name: &'t str,
    pub after: &'t str,
    pub label: Label,
}

/// A name that has one of the [`stems`], in its text.
pub(super) struct Name<'t> {
    before: &'t str,
    pub name: &'t str,
    pub after: &'t str,
    /// Whether it is the end of another language's word for a password.
    is_foreign: bool,
}

impl<'t> Name<'t> {
    pub fn as_label(&self) -> Option<Mention<'t>> {
        let Self { before, name, after, is_foreign } = *self;
        if is_foreign {
            return Some(Mention { before, name, after, label: Label { needs: Look::Odd, kind: Kind::Password } });
        }
        let last_word = before.strip_suffix(' ').map_or("", |it| trailing(it, |c| c.is_ascii_alphabetic()).1);
        Some(Mention { before, name, after, label: Label::of(name, last_word)? })
    }
}

pub(super) fn names_in(text: &str) -> impl Iterator<Item = Name<'_>> {
    let mut done = 0;
    stems::all_in(text).filter_map(move |(at, stem)| {
        if let Stem::Foreign(length) = stem {
            let (before, name) = (up_to(text, at), up_to(from(text, at), length));
            return Some(Name { before, name, after: from(text, at + length), is_foreign: true });
        }
        if at < done {
            return None;
        }
        let is_in_path = |c| is_in_name(c) || c == '.';
        let before = trailing(up_to(text, at), is_in_path).0;
        let rest = from(text, before.len());
        let name = super::leading(rest, is_in_path).0.trim_end_matches('.');
        done = before.len() + name.len();
        Some(Name { before, name, after: from(rest, name.len()), is_foreign: false })
    })
}

impl Label {
    /// What the name of a field or a variable says.
    pub fn of_field(name: &str) -> Option<Self> {
        stems::all_in(name).next().and_then(|_| Self::of(name, ""))
    }

    /// What `name` says, in a sentence whose word before it is `last_word`.
    fn of(name: &str, last_word: &str) -> Option<Self> {
        let spaced = spaced(name);
        let words = || spaced.split_ascii_whitespace().rev();
        let is_constant = !name.bytes().any(|byte| byte.is_ascii_lowercase()) && words().nth(1).is_some();
        let previous = words().skip(1).map(Some).chain([None]);
        let (later, mut label) = words().zip(previous).enumerate().find_map(|(later, (word, previous))| {
            let label = Self::of_word(word, previous.unwrap_or(last_word), is_constant)?;
            // In a sentence, `API key:` may well go on in words.
            let is_spoken = previous.is_none() && word == "key";
            Some((later, if is_spoken { label.at_least(Look::Odd) } else { label }))
        })?;
        for word in words().take(later) {
            if is_among(word, ABOUT) && !spaced.ends_with("secret id") {
                return None;
            }
            if !is_among(word, WHICH) && !value::is_number(word) {
                label = label.at_least(Look::Odd);
            }
        }
        Some(label)
    }

    fn of_word(word: &str, previous: &str, is_constant: bool) -> Option<Self> {
        // What qualifies the word, if it has this end: `api` in `apikey` and in `api_key`.
        let qualifier = |end: &str| word.strip_suffix(end).map(|glued| if glued.is_empty() { previous } else { glued });
        let ends = |ends: &[&str]| ends.iter().find_map(|end| qualifier(end));
        let sure_if = |is_sure: bool| if is_sure { Look::Plain } else { Look::Odd };
        let (needs, kind) = if ends(&["password", "passwd", "passphrase", "passcode", "passwort", "psk"]).is_some() {
            (Look::Plain, Kind::Password)
        } else if let Some(whose) = ends(&["pass", "pwd", "pswd", "psw", "pw"]) {
            let is_other_word = matches!(word, "bypass" | "compass" | "oldpwd");
            (!is_other_word).then_some((sure_if(is_constant || is_among(whose, ACCOUNTS)), Kind::Password))?
        } else if ends(&["secret", "credential", "credentials"]).is_some() {
            (Look::Plain, Kind::Key)
        } else if ends(&["authorization", "cookie"]).is_some() {
            (Look::Plain, Kind::Header)
        } else if let Some(which) = qualifier("token") {
            (!is_among(which, OPEN_KINDS)).then_some((Look::Plain, Kind::Key))?
        } else if let Some(which) = qualifier("key") {
            let is_sure = is_constant && word == "key" || is_among(which, SECRET_KEYS);
            let is_bare = which.is_empty() || word != "key" && !is_sure;
            let needs = if is_bare { Look::Generated } else { sure_if(is_sure) };
            (!is_among(which, OPEN_KINDS)).then_some((needs, Kind::Key))?
        } else {
            match word {
                "string" if previous == "secure" => (Look::Odd, Kind::Password),
                "answer" if is_among(previous, &["security", "secret", "challenge"]) => (Look::Plain, Kind::Password),
                "passwords" | "identified" => (Look::Odd, Kind::Password),
                "auth" | "masterauth" => (sure_if(is_constant || word != "auth"), Kind::Key),
                "creds" | "bearer" | "signature" | "salt" | "jwt" | "pat" => (Look::Odd, Kind::Key),
                "keys" | "tokens" | "secrets" if !previous.is_empty() => (Look::Generated, Kind::Key),
                "sig" | "oauth" => (Look::Generated, Kind::Key),
                "pin" | "otp" | "totp" => (Look::Odd, Kind::Pin),
                "code" | "codes" if is_among(previous, &["recovery", "backup"]) => (Look::Plain, Kind::Codes),
                "code" if is_among(previous, SECRET_CODES) => (Look::Odd, Kind::Pin),
                "cvv" | "cvc" | "ssn" => (Look::Odd, Kind::Number),
                _ => return None,
            }
        };
        Some(Self { needs, kind })
    }

    fn at_least(self, look: Look) -> Self {
        Self { needs: self.needs.max(look), ..self }
    }

    /// `value` as a secret, if it looks as it must.
    pub fn secret(self, value: &str, needs: Look) -> Option<Secret<'_>> {
        let fits = match self.kind {
            Kind::Pin => (4..=8).contains(&value.len()) && value.bytes().all(|byte| byte.is_ascii_digit()),
            Kind::Number => (3..=11).contains(&value.len()) && value.split('-').all(value::is_number),
            Kind::Codes => value.len() >= 4 && value.contains(|c: char| c.is_ascii_digit()),
            Kind::Password if needs == Look::Odd && value::is_composed(value) => true,
            _ => !value.is_empty() && (needs == Look::Plain || Look::of(value) >= needs),
        };
        fits.then_some(Secret { text: value, is_doubtful: self.kind == Kind::Key && needs > Look::Plain })
    }
}

/// A name's words in lower case, with spaces between: `APIKey_2` is `api key 2`.
pub(super) fn spaced(name: &str) -> String {
    let (bytes, mut spaced) = (name.as_bytes(), String::with_capacity(name.len() + 4));
    for (at, byte) in bytes.iter().enumerate() {
        let last = at.checked_sub(1).and_then(|at| bytes.get(at)).unwrap_or(byte);
        let starts_word = last.is_ascii_lowercase() || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        if byte.is_ascii_uppercase() && starts_word || byte.is_ascii_digit() != last.is_ascii_digit() {
            spaced.push(' ');
        }
        spaced.push(if byte.is_ascii_alphanumeric() { char::from(byte.to_ascii_lowercase()) } else { ' ' });
    }
    spaced
}
