//! Finds the places at which a text may name a secret. This looks at every byte, so it is the inner loop.

/// Every label, and the name of every call that takes a password, has one of these in it.
#[rustfmt::skip]
const STEMS: &[&str] = &[
    "pass", "pwd", "pw:", "pw=", "pw ", "pw\"", "_pw", "psw", "psk", "pin", "secret", "securestring", "token", "key",
    "cred", "auth", "cookie", "sig", "_pat", "jwt", "salt", "bearer", "identified", "ogin", "og_in", "ogon", "nnect",
    "pdo(", "ysqli", "_bind", "cvv", "cvc", "ssn", "otp", "code", "answer",
];
/// How "password" ends in other languages.
#[rustfmt::skip]
const FOREIGN: &[&str] = &[
    "aseña", "asenya", "senha", "e passe", "nnwort", "twoord", "asło", "heslo", "ösenord", "lasana", "şifre", "Şifre",
    "ароль", "密码", "密碼", "スワード", "밀번호", "khẩu",
];

/// The [`slot`] of each stem, and then of each foreign word.
#[expect(clippy::indexing_slicing, reason = "runs at compile time")]
const SLOTS: [u16; STEMS.len() + FOREIGN.len()] = {
    let (mut slots, mut nth) = ([0; _], 0);
    while nth < slots.len() {
        let stem = if nth < STEMS.len() { STEMS[nth] } else { FOREIGN[nth - STEMS.len()] }.as_bytes();
        slots[nth] = slot([stem[0], stem[1], stem[2], 0]);
        nth += 1;
    }
    slots
};
/// For each slot, the place from 1 of the first of them that has it.
#[expect(clippy::indexing_slicing, reason = "runs at compile time")]
static FIRST: [u8; 1 << 13] = {
    let (mut first, mut nth) = ([0; _], SLOTS.len());
    while nth > 0 {
        first[SLOTS[nth - 1] as usize] = nth as u8;
        nth -= 1;
    }
    first
};
const BLOCK: usize = 16;

/// A hash of the first three of these bytes, in any letter case.
const fn slot(bytes: [u8; 4]) -> u16 {
    ((u32::from_le_bytes(bytes) & 0x00df_dfdf).wrapping_mul(0x9e37_79b1) >> 19) as u16
}

/// What was found.
pub(super) enum Stem {
    /// A part of a name.
    English,
    /// The end of a word for "password", with this many bytes.
    Foreign(usize),
}

/// Where each stem starts in `text`.
pub(super) fn all_in(text: &str) -> impl Iterator<Item = (usize, Stem)> {
    let bytes = text.as_bytes();
    let blocks = (0..bytes.len()).step_by(BLOCK).map(|at| (at, candidates(bytes.split_at(at).1)));
    crate::text::scan::places(blocks).filter_map(|at| Some((at, stem_at(bytes.split_at_checked(at)?.1)?)))
}

/// A bit for each of the first bytes of `rest` at which one may start.
fn candidates(rest: &[u8]) -> u64 {
    let of = |block: &[u8; BLOCK + 3]| {
        let is_taken = |four: &[u8; 4]| FIRST.get(usize::from(slot(*four))).is_some_and(|first| *first > 0);
        block.array_windows().rev().fold(0, |bits, four| bits * 2 + u64::from(is_taken(four)))
    };
    rest.first_chunk().map_or_else(|| of(&crate::text::scan::padded(rest)), of)
}

fn stem_at(rest: &[u8]) -> Option<Stem> {
    let &[first, second, third] = rest.first_chunk()?;
    let own = slot([first, second, third, 0]);
    let is_there = |stem: &str| rest.get(..stem.len()).is_some_and(|it| it.eq_ignore_ascii_case(stem.as_bytes()));
    let nth_stem = |nth: usize| STEMS.get(nth).or_else(|| FOREIGN.get(nth - STEMS.len()));
    let mut alike = SLOTS
        .iter()
        .enumerate()
        .skip(usize::from(FIRST.get(usize::from(own))?.checked_sub(1)?))
        .filter(|(_, slot)| **slot == own);
    let (nth, stem) = alike.find_map(|(nth, _)| Some((nth, nth_stem(nth).filter(|stem| is_there(stem))?)))?;
    Some(if nth < STEMS.len() { Stem::English } else { Stem::Foreign(stem.len()) })
}
