//! Counts, durations and money as people write them, in a file or after a flag.

use std::time::Duration;

use checkrein_core::{Money, Percent};
use jiff::{Span, SpanRelativeTo};

use crate::error::{Invalid, quoted};

/// One kind of amount, for its errors to name.
struct Kind {
    noun: &'static str,
    examples: &'static str,
}

const COUNT: Kind = Kind { noun: "a whole number", examples: "40, \"1,000\", \"500k\" or \"2M\"" };
const DEPTH: Kind = Kind { noun: "a number of levels", examples: "3, or 0 for no subagents" };
const SUBAGENTS: Kind = Kind { noun: "a number of subagents", examples: "20, or 0 for none" };
const TIME: Kind = Kind { noun: "a length of time", examples: "\"90s\", \"30m\", \"1h30m\" or \"2d\"" };
const MONEY: Kind = Kind { noun: "an amount of US dollars", examples: "\"$5\" or \"$0.50\"" };
const SHARE: Kind = Kind { noun: "a percentage", examples: "\"80%\"" };

/// [`Money`] counts billionths.
const MONEY_DECIMALS: i32 = Money::DOLLAR.0.ilog10() as i32;

/// A limit on steps or tokens: `40`, `1,000`, `500k`, `1.5M`.
pub fn count(text: &str) -> Result<u64, Invalid> {
    COUNT.limit(text, |text| {
        let (digits, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
        match unit {
            "" if digits.split_once('.').is_some_and(|(_, tail)| tail == "000") => Err(Flaw::Separator),
            "" => decimal(digits, 0),
            "k" | "thousand" => decimal(digits, 3),
            "m" | "million" => decimal(digits, 6),
            "b" | "billion" => decimal(digits, 9),
            _ => Err(Flaw::Form),
        }
    })
}

/// A number of times in a row: two or more.
pub fn repeats(text: &str) -> Result<u64, Invalid> {
    Some(count(text)?)
        .filter(|&times| times > 1)
        .ok_or_else(|| Invalid::new("one call is no repeat", "write 2 or more"))
}

/// A limit on levels of subagents. Zero allows none.
pub fn depth(text: &str) -> Result<u32, Invalid> {
    DEPTH.read(text, small_number)
}

/// A limit on how many subagents are started. Zero allows none.
pub fn subagents(text: &str) -> Result<u32, Invalid> {
    SUBAGENTS.read(text, small_number)
}

fn small_number(text: &str) -> Result<u32, Flaw> {
    decimal(text, 0)?.try_into().map_err(|_| Flaw::Large)
}

/// A limit on time: `30m`, `1h30m`, `90 minutes`. A day is 24 hours.
pub fn duration(text: &str) -> Result<Duration, Invalid> {
    TIME.limit(text, |text| {
        match decimal(text, 3) {
            Ok(0) => return Ok(Duration::ZERO),
            Ok(_) => return Err(Flaw::NoUnit),
            Err(_) => {}
        }
        // jiff would read `1,000s` as one second.
        if text.split(',').skip(1).any(|after| after.starts_with(|c: char| c.is_ascii_digit())) {
            return Err(Flaw::Separator);
        }
        let span: Span = text.parse().map_err(|_| Flaw::Form)?;
        let signed = span.to_duration(SpanRelativeTo::days_are_24_hours()).map_err(|_| Flaw::Form)?;
        signed.try_into().map_err(|_| Flaw::Negative)
    })
}

/// How long to wait for a person: a [`duration`] of up to a day, which is how long a request lasts, or `off`.
pub(crate) fn wait(text: &str) -> Result<Option<Duration>, Invalid> {
    if ["off", "0", "0s"].iter().any(|off| off.eq_ignore_ascii_case(text.trim())) {
        return Ok(None);
    }
    let too_long = || Invalid::new(format!("{} is over a day", quoted(text)), "write \"24h\" or less");
    Some(duration(text)?).filter(|wait| *wait <= Duration::from_hours(24)).map(Some).ok_or_else(too_long)
}

/// A limit on cost: `$5`, `0.50`, `5 USD`.
pub fn money(text: &str) -> Result<Money, Invalid> {
    MONEY.limit(text, dollars)
}

/// A limit on a share of something: `80%`, `80`.
pub(crate) fn percent(text: &str) -> Result<Percent, Invalid> {
    SHARE.limit(text, |text| {
        let (digits, has_sign) = text.strip_suffix('%').map_or((text, false), |digits| (digits, true));
        match decimal(digits, 2)?.try_into().map(Percent) {
            Ok(Percent(1..=100)) if !has_sign => Err(Flaw::Fraction),
            Ok(share) if share <= Percent::WHOLE => Ok(share),
            _ => Err(Flaw::Large),
        }
    })
}

/// A price, which unlike a limit may be zero.
pub(crate) fn rate(text: &str) -> Result<Money, Invalid> {
    MONEY.read(text, dollars)
}

fn dollars(text: &str) -> Result<Money, Flaw> {
    let bare = ["us$", "usd", "$", "dollars", "dollar"]
        .iter()
        .fold(text, |text, sign| text.strip_prefix(sign).or_else(|| text.strip_suffix(sign)).unwrap_or(text).trim());
    match bare.strip_suffix('k') {
        Some(thousands) => decimal(thousands, MONEY_DECIMALS + 3),
        None => decimal(bare, MONEY_DECIMALS),
    }
    .map(Money)
}

/// The number in `text` times ten to the `power`, exactly. The decimal mark is a point.
fn decimal(text: &str, power: i32) -> Result<u64, Flaw> {
    let text = text.trim().trim_start_matches('+').replace('_', "");
    let (number, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let exponent: i16 = exponent.parse().map_err(|_| Flaw::Form)?;
    let is_separator = |c: char| c == ',' || c == '\'' || c.is_whitespace();
    if !number.contains(|c: char| c.is_ascii_digit())
        || !number.chars().all(|c| c.is_ascii_digit() || c == '.' || is_separator(c))
    {
        return Err(Flaw::Form);
    }

    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let in_thousands = whole.split_once(is_separator).is_none_or(|(first, rest)| {
        matches!(first.len(), 1..=3) && !first.starts_with('0') && rest.split(is_separator).all(|part| part.len() == 3)
    });
    if !in_thousands || !fraction.chars().all(|c| c.is_ascii_digit()) {
        return Err(Flaw::Separator);
    }

    let digits = whole.replace(is_separator, "") + fraction;
    let significant = digits.trim_end_matches('0');
    if significant.is_empty() {
        return Ok(0);
    }
    let power = i64::from(power) + i64::from(exponent) + (digits.len() - significant.len()) as i64;
    let power = u32::try_from(power - fraction.len() as i64).map_err(|_| Flaw::Form)?;
    significant.parse::<u64>().ok().and_then(|n| n.checked_mul(10u64.checked_pow(power)?)).ok_or(Flaw::Large)
}

/// Why a text is not an amount.
enum Flaw {
    Form,
    Separator,
    NoUnit,
    Fraction,
    Negative,
    Zero,
    Unlimited,
    Large,
}

impl Kind {
    /// Reads an amount above zero.
    fn limit<T: Default + PartialEq>(&self, text: &str, parse: fn(&str) -> Result<T, Flaw>) -> Result<T, Invalid> {
        self.read(text, |text| Some(parse(text)?).filter(|limit| *limit != T::default()).ok_or(Flaw::Zero))
    }

    /// Reads an amount with `parse`, which sees it trimmed and in lower case.
    fn read<T>(&self, text: &str, parse: impl Fn(&str) -> Result<T, Flaw>) -> Result<T, Invalid> {
        let plain = text.trim().to_lowercase();
        let amount = match plain.as_str() {
            "unlimited" | "none" | "off" | "never" | "inf" | "infinite" | "infinity" | "∞" => Err(Flaw::Unlimited),
            _ if plain.trim_start_matches('$').starts_with(['-', '−']) => Err(Flaw::Negative),
            _ => parse(&plain),
        };
        amount.map_err(|flaw| self.explain(&flaw, &quoted(text)))
    }

    fn explain(&self, flaw: &Flaw, text: &str) -> Invalid {
        let message = match flaw {
            Flaw::Form => format!("{text} is not {}", self.noun),
            Flaw::Separator => format!("{text} is ambiguous: its separator may mark decimals or thousands"),
            Flaw::NoUnit => format!("{text} has no unit, so it may be seconds, minutes or hours"),
            Flaw::Fraction => format!("{text} has no `%`, so it may be a fraction or a percentage"),
            Flaw::Negative => format!("{text} is below zero"),
            Flaw::Zero => format!("a limit of {text} would stop every run at once"),
            Flaw::Unlimited => format!("{text} is not {}, and nothing is unlimited", self.noun),
            Flaw::Large => format!("{text} is too large"),
        };
        Invalid::new(message, format!("write it like {}", self.examples))
    }
}
