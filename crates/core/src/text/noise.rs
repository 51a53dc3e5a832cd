//! Sees through what differs on every call and means nothing: clocks, durations and ids.
//!
//! Other numbers stay, since a count may be the only sign of progress.

use xxhash_rust::xxh3::xxh3_64;

/// Words that mark the number after them as a time or a process.
const NUMBER_LABELS: [&str; 14] = [
    "pid",
    "pgid",
    "ppid",
    "tid",
    "thread",
    "process",
    "ts",
    "timestamp",
    "time",
    "elapsed",
    "took",
    "duration",
    "latency",
    "uptime",
];
/// Words that mark an id as the name of this one exchange, rather than of something that the agent asked about.
const ID_LABELS: [&str; 13] = [
    "request",
    "req",
    "trace",
    "span",
    "session",
    "correlation",
    "reference",
    "ref",
    "ray",
    "agent",
    "message",
    "chunk",
    "nonce",
];
const UNITS: [&str; 12] =
    ["s", "ms", "us", "ns", "sec", "secs", "second", "seconds", "millis", "milliseconds", "min", "minutes"];
/// A text with more ids than this is a list of them.
const MOST_IDS: usize = 4;

/// A hash of `text` without its noise. In a failure any id is noise; elsewhere it takes a label.
pub(crate) fn steady_hash(text: &str, failed: bool) -> u64 {
    let bytes = text.as_bytes();
    let (mut steady, mut copied, mut at, mut ids) = (Vec::new(), 0, 0, 0);
    while let Some(digit) = next_digit(bytes, at) {
        let (before, from) = bytes.split_at(digit);
        let start = digit - before.iter().rev().take(digit - at).take_while(|&&byte| in_token(byte)).count();
        at = digit + from.iter().take_while(|&&byte| in_token(byte)).count();
        let (before, rest) = bytes.split_at(start);
        let (token, after) = rest.split_at(at - start);
        let token = token.strip_suffix(b".").unwrap_or(token);
        let is_noise = if is_id(token) {
            ids += 1;
            token.starts_with(b"0x") && failed
                || ids <= MOST_IDS
                    && (failed
                        || is_labelled(before, &ID_LABELS)
                        || is_labelled(before, &NUMBER_LABELS)
                        || token.starts_with(b"req"))
        } else {
            is_time(before, token, after)
        };
        if is_noise {
            steady.extend(bytes.get(copied..start).unwrap_or_default());
            copied = at;
        }
    }
    if copied == 0 {
        return xxh3_64(bytes);
    }
    steady.extend(bytes.get(copied..).unwrap_or_default());
    xxh3_64(&steady)
}

fn next_digit(bytes: &[u8], from: usize) -> Option<usize> {
    let rest = bytes.get(from..)?;
    // Whole chunks are tested without a branch, which the compiler turns into one vector comparison.
    let (chunks, _) = rest.as_chunks::<16>();
    let skipped = 16
        * chunks
            .iter()
            .take_while(|chunk| !chunk.iter().fold(false, |found, byte| found | byte.is_ascii_digit()))
            .count();
    Some(from + skipped + rest.get(skipped..)?.iter().position(u8::is_ascii_digit)?)
}

fn in_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'_')
}

/// A hash, a UUID, an address, a scratch file's name, or a prefix and random letters.
fn is_id(token: &[u8]) -> bool {
    if token.len() < 7 {
        return false;
    }
    let core = token.rsplit(|&byte| byte == b'_').next().unwrap_or(token);
    let core = core.strip_prefix(b"0x").unwrap_or(core);
    let changes = core
        .windows(2)
        .filter(|pair| pair.first().map(u8::is_ascii_digit) != pair.last().map(u8::is_ascii_digit))
        .count();
    let is_hex = core.len() >= 7 && core.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-');
    token.starts_with(b"tmp")
        || (is_hex && (core.len() >= 12 || core.iter().any(u8::is_ascii_alphabetic))) && !is_date(core)
        || (core.len() >= 10 && changes >= 3 && !core.contains(&b'.') && !is_date(core))
}

fn is_date(token: &[u8]) -> bool {
    matches!(
        token,
        [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _] | [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _, b'T', ..]
    )
}

/// Part of a clock reading, a duration, seconds since 1970, or a number labelled as a time or a process.
fn is_time(before: &[u8], token: &[u8], after: &[u8]) -> bool {
    let is_clock = matches!(
        (before, after),
        ([.., b'0'..=b'9', b':'], [b':', b'0'..=b'5', b'0'..=b'9', ..])
            | (_, [b':', b'0'..=b'5', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', ..])
    ) || matches!(before, [.., b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', b':']);
    let is_fraction = matches!(before, [.., b':', b'0'..=b'5', b'0'..=b'9', b',']);
    let (number, unit) =
        token.split_at(token.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count());
    if is_clock || is_fraction || number.is_empty() {
        return is_clock || is_fraction;
    }
    let is_epoch = matches!(number, [b'1', b'6'..=b'9', ..])
        && matches!(number.iter().take_while(|byte| byte.is_ascii_digit()).count(), 10 | 13);
    let unit = match (unit, after) {
        ([], [b' ', word @ ..]) => word.split(|byte| !byte.is_ascii_alphabetic()).next().unwrap_or_default(),
        ([b'm', b'0'..=b'9', .., b's'], _) => b"s",
        _ => unit,
    };
    is_epoch
        || !unit.is_empty() && UNITS.iter().any(|known| known.as_bytes() == unit)
        || is_labelled(before, &NUMBER_LABELS)
}

/// Whether the word before is one of `labels`, perhaps followed by `id` or a unit, as in `"requestId": ` or `took_ms=`.
fn is_labelled(before: &[u8], labels: &[&str]) -> bool {
    fn strip<'t>(text: &'t [u8], end: &str) -> Option<&'t [u8]> {
        let (rest, last) = text.split_at_checked(text.len().checked_sub(end.len())?)?;
        last.eq_ignore_ascii_case(end.as_bytes()).then_some(rest)
    }
    fn trim(text: &[u8]) -> &[u8] {
        let signs = text.iter().rev().take(4).take_while(|byte| b" :=\"'_-#".contains(byte)).count();
        text.split_at(text.len() - signs).0
    }
    let word = trim(before);
    if !word.last().is_some_and(u8::is_ascii_alphabetic) {
        return false;
    }
    let stem = ["id", "ms", "seconds"].iter().find_map(|end| strip(word, end)).map(trim);
    let ends_in =
        |word: &[u8], label| strip(word, label).is_some_and(|rest| !rest.last().is_some_and(u8::is_ascii_alphabetic));
    labels.iter().any(|label| ends_in(word, label) || stem.is_some_and(|stem| ends_in(stem, label)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_is_seen_through() {
        for (failed, one, other) in [
            (false, "2026-03-09T09:14:25Z ERROR [pid 14755]", "2026-03-09T10:03:08Z ERROR [pid 892]"),
            (false, "at 9:14:25,120 it broke", "at 10:03:08,007 it broke"),
            (false, "6 passed in 18.33s", "6 passed in 9.1s"),
            (false, "real 1m3.2s; waited 12 seconds", "real 0m59.8s; waited 9 seconds"),
            (false, r#"{"ts": 1773047660.31, "duration_ms": 7}"#, r#"{"ts": 1773047667.29, "duration_ms": 12}"#),
            (false, "Blocked. Reference e0484e07c5cb80ec", "Blocked. Reference 1234567890123456"),
            (
                false,
                r#""requestId":"550e8400-e29b-41d4-a716-446655440000""#,
                r#""requestId":"6fa459ea-ee8a-3ca4-894e-db77e160355e""#,
            ),
            (true, "<Cart at 0x7f3a2c1d> in /tmp/tmpk2x9w1ab", "<Cart at 0x7f99e010> in /tmp/tmp7qq0c3zz"),
            (true, "job 4f9c2a7e1b failed", "job 77d0e3ab90 failed"),
        ] {
            assert_eq!(steady_hash(one, failed), steady_hash(other, failed), "{one}");
        }
    }

    #[test]
    fn counts_places_dates_and_the_ids_of_things_are_not_noise() {
        for (failed, one, other) in [
            (true, "3 failed, 8 passed", "2 failed, 9 passed"),
            (true, "a.py:12:34: error", "a.py:13:34: error"),
            (false, "updated 500 rows, 10000 remaining", "updated 500 rows, 9500 remaining"),
            (false, "sales on 2026-03-09", "sales on 2026-03-10"),
            (false, "processed job 4f9c2a7e1b", "processed job 77d0e3ab90"),
            (false, "invoices 1 to 20", "invoices 21 to 40"),
            (true, "41% of parts 7", "42% of parts 7"),
        ] {
            assert_ne!(steady_hash(one, failed), steady_hash(other, failed), "{one}");
        }
    }
}
