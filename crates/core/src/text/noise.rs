//! Sees through what differs on every call and means nothing: clocks, durations and ids.
//!
//! Other numbers stay, since a count may be the only sign of progress.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A text with more ids than this is a list of them.
const MOST_IDS: usize = 4;
/// How many digits of the seconds since 1970 stand still for more than two hours.
const SLOW_DIGITS: usize = 6;

/// A hash of `text` without its noise. In a failure any id is noise; elsewhere it takes a label.
pub fn steady_hash(text: &str, failed: bool) -> u64 {
    without_noise(text.as_bytes(), failed).0
}

/// A hash of `text` as it stands, and its [`steady_hash`]. For most texts they are one.
pub(crate) fn hashes(text: &str, failed: bool) -> (u64, u64) {
    let (steady, had_noise) = without_noise(text.as_bytes(), failed);
    (if had_noise { xxh3_64_with_seed(text.as_bytes(), 0) } else { steady }, steady)
}

fn without_noise(bytes: &[u8], failed: bool) -> (u64, bool) {
    let (mut hash, mut hashed, mut at, mut ids) = (0, 0, 0, 0);
    for digit in super::scan::numbers(bytes) {
        if digit < at {
            continue;
        }
        let token = Token::around(bytes, digit);
        at = token.before.len() + token.text.len();
        if token.is_bare_count() {
            continue;
        }
        let is_epoch = token.is_epoch();
        let is_id = !is_epoch && token.is_id();
        ids += usize::from(is_id);
        let is_noise = if is_id {
            token.is_address(failed) || ids <= MOST_IDS && (failed || token.names_the_exchange())
        } else {
            token.is_clock() || token.is_measure() || token.is_shell_line() || failed && token.is_serial()
        };
        if is_noise {
            hash = xxh3_64_with_seed(token.before.get(hashed..).unwrap_or_default(), hash);
            hashed = at;
        } else if is_epoch && token.label() != Some(Label::Progress) && !token.is_count() {
            // It may be a large count after all, and only a clock keeps its first digits for hours.
            hash = xxh3_64_with_seed(bytes.get(hashed..token.before.len() + SLOW_DIGITS).unwrap_or_default(), hash);
            hashed = at;
        }
    }
    (xxh3_64_with_seed(bytes.get(hashed..).unwrap_or_default(), hash), hashed > 0)
}

/// What the word before a token makes of it.
#[derive(Clone, Copy, PartialEq)]
enum Label {
    /// A time, a process or a try: any number is noise.
    Passing,
    /// The name of this one exchange, rather than of something that the agent asked about.
    Exchange,
    /// How far it has come or has to go: even what looks like a time is progress.
    Progress,
}

/// A word with a digit in it, in its place.
struct Token<'t> {
    before: &'t [u8],
    text: &'t [u8],
    after: &'t [u8],
}

impl<'t> Token<'t> {
    fn around(bytes: &'t [u8], digit: usize) -> Self {
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'_');
        let (left, right) = bytes.split_at(digit);
        let (before, rest) = bytes.split_at(digit - left.iter().rev().take_while(is_part).count());
        let (text, after) = rest.split_at(digit - before.len() + right.iter().take_while(is_part).count());
        Self { before, text, after }
    }

    /// A short number with no word, unit or clock beside it, such as a line's. Most tokens are, so this comes first.
    fn is_bare_count(&self) -> bool {
        matches!(self.before, [.., b'\n' | b'(' | b'/'] | [.., b' ' | b',' | b'[', b' '])
            && matches!(self.after, [b'\t' | b')' | b',' | b'%' | 0x80.., ..] | [b' ', b' ', ..])
            && self.text.len() < 5
            && self.text.last().is_some_and(u8::is_ascii_digit)
    }

    /// A hash, a UUID, an address, a scratch file's name, or a prefix and random letters.
    fn is_id(&self) -> bool {
        let text = self.text.strip_suffix(b".").unwrap_or(self.text);
        if text.len() < 7 || matches!(text, [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _, ..]) {
            return false;
        }
        let core = text.rsplit(|&byte| byte == b'_').next().unwrap_or(text);
        let core = core.strip_prefix(b"0x").unwrap_or(core);
        let is_hex = || core.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-');
        let kind = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
        let changes = || core.iter().zip(core.iter().skip(1)).filter(|(one, next)| kind(one) != kind(next)).count();
        text.starts_with(b"tmp")
            || self.before.ends_with(b"/tmp/")
            || core.len() >= 7 && is_hex() && (core.len() >= 12 || core.iter().any(u8::is_ascii_alphabetic))
            || core.len() >= 10 && !core.contains(&b'.') && changes() * 3 >= core.len()
    }

    /// A place in memory.
    fn is_address(&self, failed: bool) -> bool {
        self.text.starts_with(b"0x") && (failed || self.text.starts_with(b"0x7f") && self.text.len() == 14)
    }

    fn names_the_exchange(&self) -> bool {
        self.text.starts_with(b"req") || matches!(self.label(), Some(Label::Exchange | Label::Passing))
    }

    /// Part of a reading such as `9:14:25,120` or `[09:14]`.
    fn is_clock(&self) -> bool {
        matches!(
            (self.before, self.after),
            (_, [b':', b'0'..=b'5', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', ..])
                | ([.., b'0'..=b'9', b':'], [b':', b'0'..=b'5', b'0'..=b'9', ..])
                | ([.., b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', b':'], _)
                | ([.., b':', b'0'..=b'5', b'0'..=b'9', b','], _)
                | ([.., b'['], [b':', b'0'..=b'5', b'0'..=b'9', b']', ..])
                | ([.., b'[', b'0'..=b'2', b'0'..=b'9', b':'], [b']', ..])
        )
    }

    /// How many lines a shell that stays open has read, which it puts before each of its errors.
    fn is_shell_line(&self) -> bool {
        self.before.ends_with(b"bash: line ")
    }

    /// What may be the seconds or milliseconds since 1970.
    fn is_epoch(&self) -> bool {
        matches!(self.text, [b'1', b'6'..=b'9', ..]) && matches!(self.digits(), 10 | 13)
    }

    /// A number in a sentence with what it counts, as in `copied 12 bytes`.
    fn is_count(&self) -> bool {
        last_word(self.before).is_some_and(|(_, word)| word != b"at") && matches!(self.after, [b' ', b'a'..=b'z', ..])
    }

    /// A duration, or a number that its label marks as noise.
    fn is_measure(&self) -> bool {
        match self.label() {
            Some(Label::Progress) => false,
            Some(Label::Passing) => self.text.first().is_some_and(u8::is_ascii_digit),
            Some(Label::Exchange) if self.text.len() >= 5 => true,
            _ => self.is_duration() && !self.measures_work(),
        }
    }

    /// A time that tells how far the work is, as in `35s behind` or `90 seconds of audio`.
    fn measures_work(&self) -> bool {
        let near = self.after.get(..24).unwrap_or(self.after);
        let mut words = near.split(|byte| !byte.is_ascii_alphanumeric()).skip(1);
        let has_unit = self.text.last().is_some_and(u8::is_ascii_alphabetic);
        matches!(words.nth(usize::from(!has_unit)), Some(b"behind" | b"left" | b"remaining" | b"of"))
    }

    fn is_duration(&self) -> bool {
        let number = self.text.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count();
        let unit = match (self.text.split_at(number), self.after) {
            (([], _), _) => return false,
            ((_, [b'm', b'0'..=b'9', .., b's']), _) => return true,
            ((_, []), [b' ', word @ ..]) | ((_, word), _) => word,
        };
        matches!(unit.first(), Some(b's' | b'm' | b'u' | b'n'))
            && matches!(
                unit.split(|byte| !byte.is_ascii_alphanumeric()).next().unwrap_or_default(),
                b"s" | b"m"
                    | b"ms"
                    | b"us"
                    | b"ns"
                    | b"sec"
                    | b"secs"
                    | b"second"
                    | b"seconds"
                    | b"millis"
                    | b"milliseconds"
                    | b"min"
                    | b"minutes"
            )
    }

    /// A long or bracketed number that is no count or place, as in `incident #80412` or `worker[77]`.
    fn is_serial(&self) -> bool {
        let counts = matches!(self.after, [b' ', b'a'..=b'z', ..] | [b'%' | b'/', ..]);
        let is_bracketed = matches!((self.before, self.after), ([.., b'a'..=b'z', b'['], [b']', b':', ..]));
        let is_place = last_word(self.before).is_some_and(|(_, word)| matches!(word, b"line" | b"row" | b"offset"));
        !counts && !is_place && self.digits() >= 4 && self.digits() + 1 >= self.text.len() || is_bracketed
    }

    fn digits(&self) -> usize {
        self.text.iter().take_while(|byte| byte.is_ascii_digit()).count()
    }

    /// Reads the word before, with any `id` or unit after it, as in `"requestId": ` or `took_ms=`.
    fn label(&self) -> Option<Label> {
        let (rest, last) = last_word(self.before)?;
        let is_id = last.eq_ignore_ascii_case(b"id");
        let is_suffix = is_id || matches!(last, b"ms" | b"Ms" | b"seconds" | b"Seconds");
        let word = if is_suffix { last_word(rest)?.1 } else { last };
        Some(match super::lower_case(word, &mut [0; 16]) {
            b"pid" | b"pgid" | b"ppid" | b"tid" | b"thread" | b"process" | b"ts" | b"timestamp" | b"time"
            | b"elapsed" | b"took" | b"duration" | b"latency" | b"uptime" | b"attempt" | b"retry" => Label::Passing,
            b"request" | b"req" | b"trace" | b"span" | b"session" | b"correlation" | b"reference" | b"ref" | b"ray"
            | b"nonce" => Label::Exchange,
            b"agent" | b"message" | b"chunk" | b"query" | b"call" | b"response" | b"execution" | b"invocation"
                if is_id =>
            {
                Label::Exchange
            }
            b"eta" | b"remaining" | b"left" | b"lag" | b"offset" | b"position" | b"size" | b"bytes" | b"count" => {
                Label::Progress
            }
            _ => return None,
        })
    }
}

/// The word that ends `text` but for a few signs, and what comes before it. A capital after a small letter begins one.
fn last_word(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let is_sign = |byte: &&u8| matches!(byte, b' ' | b':' | b'=' | b'"' | b'\'' | b'_' | b'-' | b'#');
    let text = text.split_at(text.len() - text.iter().rev().take(4).take_while(is_sign).count()).0;
    let backwards = || text.iter().rev().take(16);
    let small = backwards().take_while(|byte| byte.is_ascii_lowercase()).count();
    let capitals = backwards().skip(small).take_while(|byte| byte.is_ascii_uppercase()).count();
    let length = small + if small > 0 { capitals.min(1) } else { capitals };
    (length > 0).then(|| text.split_at(text.len() - length))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_is_seen_through() {
        for (failed, one, other) in [
            (false, "2026-03-09T09:14:25Z ERROR [pid 14755]", "2026-03-09T10:03:08Z ERROR [pid 892]"),
            (false, "at 9:14:25,120 it broke", "at 10:03:08,007 it broke"),
            (false, "1773047660312 worker idle", "1773047667290 worker idle"),
            (false, r#"{"now": 1773047660}"#, r#"{"now": 1773047667}"#),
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
            (true, "[09:14] worker[77]: attempt 2, incident #80412", "[10:03] worker[912]: attempt 3, incident #7733"),
            (true, "/bin/bash: line 604: cd: no such file", "/bin/bash: line 622: cd: no such file"),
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
            (false, "copied 1650000000 bytes", "copied 1650000512 bytes"),
            (false, "offset=1712000000", "offset=1712000001"),
            (false, "1612000000", "1621000111"),
            (false, "the replica is 90s behind", "the replica is 55s behind"),
            (false, "heard 30 seconds of it", "heard 60 seconds of it"),
            (false, "ETA 400 seconds", "ETA 390 seconds"),
            (true, "4000 rows are still wrong", "3500 rows are still wrong"),
            (true, "bad date in line 1043", "bad date in line 2210"),
            (true, "41% of parts 7", "42% of parts 7"),
        ] {
            assert_ne!(steady_hash(one, failed), steady_hash(other, failed), "{one}");
        }
    }
}
