//! Amounts as people write them, and the ones that must not be guessed at.

use std::fmt::Debug;

use checkrein_core::Money;
use checkrein_core::units::{clocked, grouped};
use checkrein_policy::Invalid;
use checkrein_policy::amount::{count, depth, duration, money};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn reads<T: Debug + PartialEq + Copy>(parse: fn(&str) -> Result<T, Invalid>, texts: &[&str], amount: T) {
    for text in texts {
        assert_eq!(parse(text), Ok(amount), "{text}");
    }
}

fn refuses<T: Debug>(parse: fn(&str) -> Result<T, Invalid>, texts: &[&str], because: &str) {
    for text in texts {
        let result = parse(text);
        assert!(result.as_ref().is_err_and(|error| error.message.contains(because)), "{text}: {result:?}");
    }
}

#[test]
fn counts() {
    let two_million = ["2M", "2m", " 2 Million ", "2000k", "2,000,000", "2_000_000", "2 000 000", "2e6", "0.002B"];
    reads(count, &two_million, 2_000_000);
    reads(count, &["1.5k", "+1500", "1500.0", "1'500"], 1500);
    refuses(count, &["1,5k", "5,00", "1.000", "1.000.000", "0,500", "1.000,5"], "ambiguous");
    refuses(count, &["", "1.5", "2MB", "k", "0x10", "nan", "4O"], "not a whole number");
    refuses(count, &["0", "0k"], "at once");
    refuses(count, &["-1"], "below zero");
    refuses(count, &["Unlimited", "inf", "none"], "nothing is unlimited");
    refuses(count, &["1e30", "18446744073709551616"], "too large");
    reads(depth, &["0"], 0);
    refuses(depth, &["4294967296"], "too large");
}

#[test]
fn durations() {
    let seconds = |text: &str| duration(text).map(|time| time.as_secs());
    reads(
        seconds,
        &["90m", "90M", "1h30m", "1h, 30m", "90 Minutes", "1.5 hours", "5400s", "PT1H30M", "01:30:00"],
        5400,
    );
    reads(seconds, &["2d", "1 day 24 hrs"], 172_800);
    refuses(seconds, &["30", "1.5"], "no unit");
    refuses(seconds, &["1,000s", "1,5h"], "ambiguous");
    refuses(seconds, &["0", "0s"], "at once");
    refuses(seconds, &["-5m", "5m ago"], "below zero");
    refuses(seconds, &["", "1h30", "1:30", "1 month", "soon"], "not a length of time");
}

#[test]
fn dollars() {
    reads(money, &["$5", "5", "5.00", "5 USD", "usd 5", "US$5", "5$", "$5 USD", "5 Dollars"], Money(5_000_000_000));
    reads(money, &["$0.50", ".5", "5e-1"], Money(500_000_000));
    reads(money, &["$1,200", "$1.2k"], Money(1_200_000_000_000));
    refuses(money, &["5,00", "$0,50", "1.200,50"], "ambiguous");
    refuses(money, &["€5", "5 EUR", "30m", "$", "0.0000000001"], "not an amount of US dollars");
    refuses(money, &["$0", "0.00"], "at once");
    refuses(money, &["-$5", "$-5"], "below zero");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_checkrein_prints_reads_back_exactly(n in 1..u64::MAX, seconds in 1..3600u64) {
        prop_assert_eq!(count(&grouped(n)), Ok(n));
        prop_assert_eq!(money(&format!("${}.{:09}", grouped(n / 1_000_000_000), n % 1_000_000_000)), Ok(Money(n)));
        let time = std::time::Duration::from_secs(seconds);
        prop_assert_eq!(duration(&clocked(time)), Ok(time));
    }
}
