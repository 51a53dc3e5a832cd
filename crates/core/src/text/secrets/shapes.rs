//! Secrets that need no label: the keys of well-known services, long random words, private keys and cards.

use std::ops::RangeInclusive;

use memchr::memchr_iter;

use super::{Secret, from, is_in_name, leading, trailing, up_to};
use crate::text::scan;

/// How the keys of well-known services begin.
#[rustfmt::skip]
const PREFIXES: &[&str] = &[
    "sk-", "sk_", "rk_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox",
    "xapp-", "AKIA", "ASIA", "AIza", "GOCSPX-", "hf_", "npm_", "pypi-", "gsk_", "xai-", "pplx-",
    "r8_", "whsec_", "shpat_", "dop_v1_", "dapi", "lin_api_", "ntn_", "tvly-", "AGE-SECRET-KEY-",
];

pub(super) fn find<'t>(text: &'t str, secrets: &mut Vec<Secret<'t>>) {
    find_cards(text, secrets);
    if text.len() >= super::SHORTEST_KEY {
        find_keys(text, secrets);
        find_private_keys(text, secrets);
    }
}

/// Long words that begin as keys do, follow `Bearer`, or are plainly random.
fn find_keys<'t>(text: &'t str, secrets: &mut Vec<Secret<'t>>) {
    let mut done = 0;
    for at in scan::long_words(text.as_bytes()) {
        if at < done {
            continue;
        }
        let before = trailing(up_to(text, at), is_in_name).0;
        let rest = from(text, before.len());
        let mut word = leading(rest, is_in_name).0;
        if is_key(word, before) {
            word = leading(rest, |c| is_in_name(c) || matches!(c, '.' | '+' | '/')).0;
            secrets.push(word.into());
        }
        done = before.len() + word.len();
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

/// The numbers of payment cards, whole or in groups. Some ids pass for one.
fn find_cards<'t>(text: &'t str, secrets: &mut Vec<Secret<'t>>) {
    let bytes = text.as_bytes();
    let begins =
        |at: &usize| matches!(bytes.get(*at..), Some([b'3'..=b'6', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', ..]));
    for at in scan::numbers(bytes).filter(begins) {
        let is_apart = |c: char| !is_in_name(c) && c != '.';
        let run = leading(up_to(from(text, at), 19), |c| c.is_ascii_digit() || matches!(c, ' ' | '-' | '.')).0;
        let mut ends = [16, 15, 19, 17].into_iter().filter_map(|length| run.get(..length));
        let number = ends.find(|number| is_card(number) && !from(text, at + number.len()).starts_with(is_in_name));
        let number = number.filter(|_| up_to(text, at).chars().next_back().is_none_or(is_apart));
        secrets.extend(number.map(|text| Secret { text, is_doubtful: true }));
    }
}

/// Whether it has a card's groups, and its last digit is Luhn's check of the others.
fn is_card(number: &str) -> bool {
    let groups: &[&[usize]] = if number.starts_with('3') { &[&[15], &[4, 6, 5]] } else { &[&[16], &[4, 4, 4, 4]] };
    let digits = number.chars().rev().filter_map(|digit| digit.to_digit(10));
    let weighed = digits.zip([1, 2].into_iter().cycle()).map(|(digit, weight)| digit * weight);
    groups.iter().any(|lengths| number.split([' ', '-', '.']).map(str::len).eq(lengths.iter().copied()))
        && weighed.map(|it| it / 10 + it % 10).sum::<u32>() % 10 == 0
}

/// The bodies of private keys, even with one end cut off.
fn find_private_keys<'t>(text: &'t str, secrets: &mut Vec<Secret<'t>>) {
    let mut has_begun = false;
    for at in memchr_iter(b'K', text.as_bytes()).filter(|&at| up_to(text, at + 3).ends_with("PRIVATE KEY")) {
        let is_in_title = |c: char| c.is_ascii_uppercase() || c == ' ';
        let (before, title) = trailing(up_to(text, at), is_in_title);
        let (dashes, body) = leading(leading(from(text, at), is_in_title).1, |c| c == '-');
        if dashes.len() < 2 {
            continue;
        }
        if title.starts_with("BEGIN") {
            has_begun = true;
            secrets.push(body.split_once("-----").map_or(body, |(body, _)| body).into());
        } else if !has_begun {
            secrets.push(before.trim_end_matches('-').into());
        }
    }
}
