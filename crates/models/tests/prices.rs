//! Prices against the package that they come from, and under the names that hosts use.

use std::collections::BTreeMap;

use checkrein_core::{Moment, Money, Rates, Tokens};
use checkrein_models::{Price, price, price_with};

const NEW_YEAR_2027: Moment = Moment(1_798_761_600_000);
const MIX: Tokens = Tokens { input: 1000, cache_read: 20_000, cache_write: 300, cache_write_long: 40, output: 500 };

fn listed(model: &str) -> Price {
    price(model, &MIX, NEW_YEAR_2027)
}

#[test]
fn bills_equal_those_of_genai_prices() {
    let bills: Vec<_> = include_str!("bills.txt").lines().filter(|line| !line.starts_with('#')).collect();
    assert!(bills.len() > 500);
    for bill in bills {
        let columns: Vec<_> = bill.split(' ').collect();
        let [seconds, input, cache_read, cache_write, cache_write_long, output] =
            std::array::from_fn(|index| columns[index + 1].parse().unwrap());
        let tokens = Tokens { input, cache_read, cache_write, cache_write_long, output };
        let ours = price(columns[0], &tokens, Moment(seconds * 1000));
        let theirs = Money::from_usd(columns[7].parse().unwrap());
        assert!(ours.known && ours.cost.0.abs_diff(theirs.0) <= 1, "{bill}: {ours:?}");
    }
}

#[test]
fn hosts_spellings_find_the_model() {
    for (spelling, model) in [
        ("Claude-Sonnet-5", "claude-sonnet-5"),
        ("claude-sonnet-5[1m]", "claude-sonnet-5"),
        ("anthropic:claude-sonnet-5", "claude-sonnet-5"),
        ("claude-sonnet-4-5-20250929[1M]", "claude-sonnet-4-5"),
        ("openrouter/anthropic/claude-sonnet-4.5", "claude-sonnet-4-5"),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5"),
        ("global.anthropic.claude-opus-4-6-v1", "claude-opus-4-6"),
        ("arn:aws:bedrock:us-east-1:1:inference-profile/us-gov.anthropic.claude-opus-5", "claude-opus-5"),
        ("claude-3-5-sonnet-v2@20241022", "claude-3-5-sonnet"),
        ("claude-opus-5-20260601[fast]", "claude-opus-5[fast]"),
        ("openai/gpt-6.3-astra-2026-12-11", "gpt-6.3-astra"),
        ("models/gemini-2.5-pro-preview-05-06", "gemini-2.5-pro"),
        ("projects/p/locations/global/publishers/google/models/gemini-2.0-flash-001", "gemini-2.0-flash"),
        ("gemini-3.1-pro-preview-customtools", "gemini-3.1-pro-preview"),
    ] {
        assert!(listed(model).known, "{model}");
        assert_eq!(listed(spelling), listed(model), "{spelling}");
    }
}

#[test]
fn a_release_or_speed_with_its_own_price_keeps_it() {
    assert!(listed("gpt-4o-2024-05-13").cost > listed("gpt-4o").cost);
    assert!(listed("claude-opus-5[fast]").cost > listed("claude-opus-5").cost);
}

#[test]
fn an_unknown_model_costs_more_than_a_flagship_and_is_not_taken_for_a_relative() {
    let unknown = Price { cost: Money::from_usd(0.089_325), known: false, own: false };
    let endless = format!("gpt-5{}", "-latest".repeat(100_000));
    let relatives =
        ["gpt-5-ultra", "gpt-5.99", "claude-sonnet-5-99", "gemini-2.5-pro-max", "ft:gpt-4o", "grok-4[fast]"];
    for model in relatives.into_iter().chain(["", "#", "~", "gpt", "deepseek-chat-v9", "模型", &endless]) {
        assert_eq!(listed(model), unknown, "{model}");
    }
    for flagship in ["claude-fable-5", "gpt-6.3-astra", "gemini-4-argon"] {
        assert!(listed(flagship).cost < unknown.cost, "{flagship}");
    }
}

#[test]
fn a_projects_own_price_comes_first_and_reaches_no_further_than_its_name() {
    let zero = Money(0);
    let free = Rates { input: zero, cache_read: zero, cache_write: zero, cache_write_long: zero, output: zero };
    let own = BTreeMap::from(["Claude-Sonnet-4.5", "ollama/gpt-oss-20b", "qwen3:8b"].map(|name| (name.into(), free)));
    let priced = |model| price_with(&own, model, &MIX, NEW_YEAR_2027);
    for model in ["anthropic/claude-sonnet-4-5-20250929", "ollama/gpt-oss-20b", "ollama/qwen3:8b"] {
        assert_eq!(priced(model), Price { cost: zero, known: true, own: true }, "{model}");
    }
    for model in ["claude-sonnet-4-6", "openai/gpt-oss-20b", "qwen3:32b"] {
        assert_eq!(priced(model), listed(model), "{model}");
    }
}

#[test]
fn absurd_counts_and_dates_saturate() {
    let tokens = Tokens { input: u64::MAX, output: u64::MAX, ..MIX };
    assert_eq!(
        price("gpt-6.3-astra", &tokens, Moment(u64::MAX)),
        Price { cost: Money(u64::MAX), known: true, own: false }
    );
}
