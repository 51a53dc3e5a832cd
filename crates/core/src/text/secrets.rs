//! Finds secrets by their shape or their label, with no table to build first.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use memchr::{memchr, memchr_iter};
use xxhash_rust::xxh3::xxh3_64;

use super::scan;

/// How the keys of well-known services begin.
#[rustfmt::skip]
const PREFIXES: &[&str] = &[
    "sk-", "sk_", "rk_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox",
    "xapp-", "AKIA", "ASIA", "AIza", "GOCSPX-", "hf_", "npm_", "pypi-", "gsk_", "xai-", "pplx-",
    "r8_", "whsec_", "shpat_", "dop_v1_", "dapi", "lin_api_", "ntn_", "tvly-", "AGE-SECRET-KEY-",
];
/// These tokens only mark a place in a list.
const CURSOR_ENDS: [&str; 3] = ["pagetoken", "nexttoken", "continuationtoken"];
/// The commands that take a password after a one-letter option, and whether a space may come between.
const PASSWORD_OPTIONS: [(&str, &str, bool); 5] = [
    ("sshpass", "p", true),
    (" login", "p", true),
    ("redis-cli", "a", true),
    ("mysql", "p", false),
    ("mariadb", "p", false),
];
/// No key is shorter.
const SHORTEST_KEY: usize = 20;

/// Which bytes a key or a name may have. Looking one up is the inner loop of all that follows.
#[expect(clippy::indexing_slicing, reason = "runs at compile time")]
const WORD_BYTES: &[bool; 256] = &{
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        byte += 1;
    }
    table
};

/// `text` with a stand-in for each secret in it.
pub(super) fn redact(text: &str) -> Cow<'_, str> {
    // Most names and values are too plain to hold one.
    if text.len() < SHORTEST_KEY && !text.bytes().any(|byte| matches!(byte, b'=' | b':' | b'-')) {
        return text.into();
    }
    let mut secrets = Vec::new();
    find_keys(text, &mut secrets);
    let has_dash = memchr(b'-', text.as_bytes()).is_some();
    find_labelled(text, has_dash, &mut secrets);
    if has_dash {
        find_after_dashes(text, &mut secrets);
        find_after_letters(text, &mut secrets);
    }
    if secrets.is_empty() {
        return text.into();
    }
    secrets.sort_by_key(|secret| (secret.start, usize::MAX - secret.end));
    let (mut clean, mut done) = (String::new(), 0);
    for secret in secrets {
        if secret.start >= done {
            clean += slice(text, done..secret.start);
            clean += &stand_in(slice(text, secret.clone()));
        }
        done = done.max(secret.end);
    }
    (clean + slice(text, done..text.len())).into()
}

/// What stands for a secret. One too long to guess gets a short hash, so that calls which differ in it still differ.
pub(super) fn stand_in(secret: &str) -> String {
    match secret.len() {
        0..SHORTEST_KEY => "[secret]".to_owned(),
        _ => format!("[secret {}]", xxh3_64(secret.as_bytes()) % 1_000_000),
    }
}

/// Whether a field, variable, header or flag of this name holds a secret.
pub(super) fn names_one(name: &str) -> bool {
    if !ends_like_a_name(name.as_bytes()) {
        return false;
    }
    let letters =
        || name.bytes().rev().filter(|byte| !matches!(byte, b'-' | b'_')).map(|byte| byte.to_ascii_lowercase());
    let ends_with = |end: &str| letters().take(end.len()).eq(end.bytes().rev());
    // How the names of secrets end, less their `-` and `_`, by their last letter.
    let ends: &[&str] = match letters().next() {
        Some(b'd') => &["password", "passwd"],
        Some(b'e') => &["passphrase", "cookie", "signature"],
        Some(b'l') => &["credential"],
        Some(b'n') => &["token", "authorization"],
        Some(b's') => &["credentials"],
        Some(b't') => &["secret"],
        Some(b'y') => &[
            "apikey",
            "accesskey",
            "secretkey",
            "privatekey",
            "accountkey",
            "signingkey",
            "encryptionkey",
            "masterkey",
        ],
        _ => &[],
    };
    ends.iter().any(|end| ends_with(end)) && !CURSOR_ENDS.into_iter().any(ends_with)
        || matches!(name.as_bytes(), [.., b'A'..=b'Z'])
            && ["_KEY", "_PASS", "_PWD", "_AUTH"].iter().any(|end| name.ends_with(end))
}

/// Rules out most text by its last three letters. Every name of a secret must pass.
#[inline]
#[rustfmt::skip]
fn ends_like_a_name(text: &[u8]) -> bool {
    let [.., first, second, third] = *text else { return false };
    let is_sign = |byte| matches!(byte, b'-' | b'_');
    is_sign(first) || is_sign(second) || is_sign(third) || matches!(
        &[first | 0x20, second | 0x20, third | 0x20],
        b"ord" | b"swd" | b"ase" | b"kie" | b"ure" | b"ial" | b"ken" | b"ion" | b"als" | b"ret" | b"key" | b"sig"
        | b"ass" | b"pwd" | b"uth"
    )
}

fn slice(text: &str, range: Range<usize>) -> &str {
    text.get(range).unwrap_or_default()
}

fn is_word(byte: u8) -> bool {
    WORD_BYTES.get(usize::from(byte)) == Some(&true)
}

/// Where the bytes that `fit`, from `at` on, end.
fn run_end(text: &str, at: usize, fits: impl Fn(u8) -> bool) -> usize {
    at + text.as_bytes().get(at..).unwrap_or_default().iter().take_while(|&&byte| fits(byte)).count()
}

/// Where the bytes that `fit`, up to `at`, start.
fn run_start(text: &str, at: usize, fits: impl Fn(u8) -> bool) -> usize {
    at - text.as_bytes().get(..at).unwrap_or_default().iter().rev().take_while(|&&byte| fits(byte)).count()
}

/// Long words that begin as keys do, follow `Bearer`, or are plainly random.
fn find_keys(text: &str, secrets: &mut Vec<Range<usize>>) {
    let mut done = 0;
    for at in scan::long_words(text.as_bytes()) {
        if at < done {
            continue;
        }
        let start = run_start(text, at, is_word);
        done = run_end(text, at, is_word);
        if is_key(slice(text, start..done), slice(text, 0..start)) {
            done = run_end(text, done, |byte| is_word(byte) || matches!(byte, b'.' | b'+' | b'/'));
            secrets.push(start..done);
        }
    }
}

fn is_key(word: &str, before: &str) -> bool {
    let kind = |byte: &u8| (byte.is_ascii_uppercase(), byte.is_ascii_digit());
    let has = |kind: RangeInclusive<u8>| word.bytes().fold(false, |has, byte| has | kind.contains(&byte));
    let is_prose = || !has(b'0'..=b'9') && !has(b'A'..=b'Z') && word.matches(['-', '_']).count() > 2;
    let is_random = || {
        let changes = || word.bytes().zip(word.bytes().skip(1)).filter(|(one, next)| kind(one) != kind(next)).count();
        word.len() >= 32 && has(b'A'..=b'Z') && has(b'a'..=b'z') && changes() * 5 > word.len() * 2
    };
    let begins = |prefix: &&str| {
        prefix.as_bytes().first_chunk::<2>() == word.as_bytes().first_chunk() && word.starts_with(prefix)
    };
    before.ends_with("earer ") || word.starts_with("eyJ") || (PREFIXES.iter().any(begins) || is_random()) && !is_prose()
}

/// Values after `name=` or `name:`, and the passwords in `scheme://user:password@` and `-u user:password`.
fn find_labelled(text: &str, has_dash: bool, secrets: &mut Vec<Range<usize>>) {
    let (bytes, mut done) = (text.as_bytes(), 0);
    let may_have_user = has_dash && memchr_iter(b'-', bytes).any(|dash| bytes.get(dash + 1) == Some(&b'u'));
    for sign in scan::signs(bytes) {
        if sign < done {
            continue;
        }
        let name_end = run_start(text, sign, |byte| matches!(byte, b' ' | b'"' | b'\'' | b'\\' | b']'));
        let may_be_named = bytes.get(..name_end).is_some_and(ends_like_a_name);
        if !may_be_named && !may_have_user && bytes.get(sign + 1) != Some(&b'/') {
            continue;
        }
        let name_start = run_start(text, name_end, |byte| is_word(byte) || byte == b'.');
        let (before, name) = (slice(text, 0..name_start), slice(text, name_start..name_end));
        let after = slice(text, sign..text.len());
        let found = if after.starts_with("://") {
            let authority =
                sign + 3..run_end(text, sign + 3, |byte| byte.is_ascii_graphic() && !b"/\"'".contains(&byte));
            let user = slice(text, authority.clone()).rsplit_once('@').map(|(user, _)| user);
            user.and_then(|user| Some(authority.start + user.find(':')? + 1..authority.start + user.len()))
        } else if before.ends_with(['?', '&']) && (matches!(name, "key" | "sig") || names_one(name)) {
            Some(sign + 1..run_end(text, sign + 1, |byte| byte.is_ascii_graphic() && !b"&\"'".contains(&byte)))
        } else if after.starts_with(':') && follows_user_flag(before) {
            value_at(text, sign + 1, false)
        } else if names_one(name) && !after.starts_with("::") && !after.starts_with("==") {
            let is_header = ["authorization", "cookie"].iter().any(|end| name.to_ascii_lowercase().ends_with(end));
            value_at(text, run_end(text, sign + 1, |byte| matches!(byte, b'=' | b'>')), is_header)
        } else {
            None
        };
        if let Some(secret) = found.filter(|secret| !secret.is_empty()) {
            done = secret.end;
            secrets.push(secret);
        }
    }
}

fn follows_user_flag(before: &str) -> bool {
    let before = before.strip_suffix(['\'', '"']).unwrap_or(before);
    before.ends_with(" -u ") || before.ends_with(" --user ")
}

/// The value that starts at `at`: quoted, or one word, or with `spaced` the rest of the line. Code is not a value.
fn value_at(text: &str, at: usize, spaced: bool) -> Option<Range<usize>> {
    let start = run_end(text, at, |byte| matches!(byte, b' ' | b'\\'));
    let value = match *text.as_bytes().get(start)? {
        quote @ (b'"' | b'\'') => start + 1..run_end(text, start + 1, |byte| byte != quote && byte != b'\n'),
        _ => {
            let end = run_end(text, start, |byte| !b"\r\n\t\"'".contains(&byte) && (spaced || byte != b' '));
            let word = slice(text, start..end).trim_end_matches([',', ';']);
            let is_code = word.starts_with(['{', '[']) || word.ends_with(['(', ')', '[']);
            if is_code { start..start } else { start..start + word.len() }
        }
    };
    let is_variable = slice(text, value.clone()).strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '(']) || name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
    });
    (!is_variable && !value.is_empty()).then_some(value)
}

/// Values after `--password`, and the bodies of private keys, even with one end cut off.
fn find_after_dashes(text: &str, secrets: &mut Vec<Range<usize>>) {
    let mut key_start = 0;
    for dashes in memchr_iter(b'-', text.as_bytes()).filter(|at| text.as_bytes().get(at + 1) == Some(&b'-')) {
        let (before, after) = (slice(text, 0..dashes), slice(text, dashes..text.len()));
        if before.ends_with("PRIVATE KEY") || before.ends_with("PRIVATE KEY BLOCK") {
            let title = run_start(text, dashes, |byte| byte.is_ascii_uppercase() || byte == b' ');
            if slice(text, title..dashes).starts_with("BEGIN") {
                key_start = run_end(text, dashes, |byte| byte == b'-');
                secrets.push(
                    key_start
                        ..slice(text, key_start..text.len()).find("-----").map_or(text.len(), |end| key_start + end),
                );
            } else if key_start == 0 {
                secrets.push(0..run_start(text, title, |byte| byte == b'-'));
            }
        } else if before.ends_with(' ') && !after.starts_with("---") {
            let end = run_end(text, dashes, is_word);
            if names_one(slice(text, dashes..end)) && slice(text, end..text.len()).starts_with(' ') {
                secrets.extend(value_at(text, end, false).filter(|value| !slice(text, value.clone()).starts_with('-')));
            }
        }
    }
}

/// Values after the [`PASSWORD_OPTIONS`].
fn find_after_letters(text: &str, secrets: &mut Vec<Range<usize>>) {
    let is_option =
        |&dash: &usize| matches!(text.as_bytes().get(dash.wrapping_sub(1)..dash + 2), Some(b" -p" | b" -a"));
    for dash in memchr_iter(b'-', text.as_bytes()).filter(is_option) {
        let near = slice(text, text.floor_char_boundary(dash.saturating_sub(120))..dash);
        let command = near.rsplit(['\n', ';', '|', '&']).next().unwrap_or_default();
        let is_spaced = slice(text, dash + 2..text.len()).starts_with(' ');
        let takes_one = |&(program, letter, may_be_spaced): &(&str, &str, bool)| {
            let options = command.rsplit_once(program).map(|(_, options)| options);
            // What follows sshpass's own options is another command.
            slice(text, dash + 1..dash + 2) == letter
                && (may_be_spaced || !is_spaced)
                && options.is_some_and(|options| program != "sshpass" || !options.contains(" ssh"))
        };
        if PASSWORD_OPTIONS.iter().any(takes_one) && secrets.last().is_none_or(|last| !last.contains(&dash)) {
            secrets.extend(value_at(text, dash + 2, false));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn secrets_go_and_their_labels_stay() {
        let long = "Zq9x".repeat(9);
        for text in [
            format!("key is sk-ant-api03-{long}."),
            format!("ghp_{long}"),
            "id AKIAZQ9XZQ9XZQ9XZQ9X".to_owned(),
            format!("eyJhbGciOiJIUzI1NiJ9.{long}.Zq9x"),
            format!("aws: wJalrXUtnFEMIK7MDENGbPxRfiCY{long}"),
            "curl -H 'Authorization: Basic Zq9x' https://example.com".to_owned(),
            "export DB_PASSWORD=Zq9x && run".to_owned(),
            "STRIPE_KEY='two Zq9x words'".to_owned(),
            r#"{"client_secret": "Zq9x", "user": "ann"}"#.to_owned(),
            r#"{\"apiKey\":\"Zq9x\"}"#.to_owned(),
            "password: Zq9x\r\n".to_owned(),
            "postgres://ann:Zq9x@p@db.example.com/app".to_owned(),
            "https://example.com/v1?alt=sse&key=Zq9x&page=2".to_owned(),
            "login --password Zq9x --user ann".to_owned(),
            "sshpass -p Zq9x ssh -p 22 host".to_owned(),
            "mysql -u ann -pZq9x app".to_owned(),
            "docker login -u ann -p 'Zq9x' ghcr.io".to_owned(),
            "curl -u ann:Zq9x https://example.com".to_owned(),
            "-----BEGIN RSA PRIVATE KEY-----\nZq9x\nZq9x\n-----END RSA PRIVATE KEY-----".to_owned(),
            "-----BEGIN PRIVATE KEY-----\nZq9x".to_owned(),
            "Zq9x\n-----END PRIVATE KEY-----".to_owned(),
        ] {
            let clean = redact(&text);
            assert!(!clean.to_lowercase().contains("zq9x") && clean.contains("[secret"), "{text} became {clean}");
        }
        assert_eq!(redact("https://example.com/?token=abc&page=2"), "https://example.com/?token=[secret]&page=2");
    }

    #[test]
    fn ordinary_text_is_untouched() {
        for text in [
            "git show f06c9f2e4b7d8a1c3e5f7091b2d4c6e8f0a1b3c5 | grep ADR-019",
            "max_tokens=4096, page_token=abc, primary key: id",
            "let token = lexer.next();\nif token == end { Token::new() }",
            "export TOKEN=$GITHUB_TOKEN",
            "sk-learn-compatible-estimators and AbstractSingletonProxyFactoryBeanDefinition",
            "https://example.com:8080/a@b 550e8400-e29b-41d4-a716-446655440000",
            "docker login --password-stdin ghcr.io",
            "sshpass -e ssh -p 22 host; docker run mysql -p 3306:3306 && mkdir -p out",
        ] {
            assert_eq!(redact(text), text);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn text_around_a_secret_is_kept(before in "[é日a-z :=\"-]{0,40}", after in "[é日a-z :=\"-]{0,40}") {
            let clean = redact(&format!("«{before}\nghp_{}\n{after}»", "Zq9".repeat(12))).into_owned();
            prop_assert!(clean.starts_with('«') && clean.ends_with('»') && !clean.contains("Zq9"));
        }
    }
}
