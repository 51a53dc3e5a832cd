//! Each API's usage object into tokens, with none counted twice or left out.

use checkrein_core::{Moment, Tokens};
use checkrein_models::by_shape::{self, ResponseReader};
use checkrein_models::{anthropic, gemini, openai_chat, openai_responses, price};
use serde_json::{Value, json};

/// Input, cache reads, cache writes, long cache writes and output, as an API's module reads them.
macro_rules! counts {
    ($api:ident, $usage:tt) => {{
        let usage: $api::Usage = serde_json::from_value(serde_json::json!($usage)).unwrap();
        let Tokens { input, cache_read, cache_write, cache_write_long, output } = usage.tokens();
        [input, cache_read, cache_write, cache_write_long, output]
    }};
}

#[test]
fn anthropic_input_excludes_the_cache_and_writes_split_by_lifetime() {
    let split = counts!(anthropic, {
        "input_tokens": 5, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 70, "output_tokens": 8,
        "cache_creation": {"ephemeral_5m_input_tokens": 30, "ephemeral_1h_input_tokens": 40}, "service_tier": "standard"
    });
    assert_eq!(split, [5, 900, 30, 40, 8]);
    assert_eq!(counts!(anthropic, {"cache_creation_input_tokens": 70, "cache_creation": null}), [0, 0, 70, 0, 0]);
    assert_eq!(counts!(anthropic, {"cache_creation": {"ephemeral_5m_input_tokens": 9}}), [0, 0, 9, 0, 0]);
}

#[test]
fn anthropic_adds_only_the_iterations_that_its_totals_leave_out() {
    let counts = counts!(anthropic, {"input_tokens": 20, "output_tokens": 3, "iterations": [
        {"type": "compaction", "input_tokens": 1000, "cache_read_input_tokens": 7, "output_tokens": 100},
        {"type": "advisor_message", "input_tokens": 400, "output_tokens": 50},
        {"type": "message", "input_tokens": 20, "output_tokens": 3}
    ]});
    assert_eq!(counts, [1420, 7, 0, 0, 153]);
}

#[test]
fn anthropic_counts_the_attempts_before_a_fallback() {
    let counts = counts!(anthropic, {"input_tokens": 20, "output_tokens": 3, "iterations": [
        {"type": "message", "input_tokens": 25, "output_tokens": 900},
        {"type": "fallback_message", "input_tokens": 20, "output_tokens": 3}
    ]});
    assert_eq!(counts, [45, 0, 0, 0, 903]);
}

#[test]
fn anthropic_fast_mode_is_billed_under_its_own_name() {
    let billed_as = |json| serde_json::from_str::<anthropic::Usage>(json).unwrap().billed_as("claude-opus-5");
    assert_eq!(billed_as(r#"{"speed": "fast"}"#), "claude-opus-5[fast]");
    assert_eq!(billed_as(r#"{"speed": "standard"}"#), "claude-opus-5");
}

#[test]
fn chat_counts_include_the_cache_and_reasoning() {
    let counts = counts!(openai_chat, {
        "prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30},
        "completion_tokens": 9, "completion_tokens_details": {"reasoning_tokens": 4}, "total_tokens": 109
    });
    assert_eq!(counts, [10, 60, 30, 0, 9]);
}

#[test]
fn chat_dialects_are_read() {
    assert_eq!(counts!(openai_chat, {"prompt_tokens": 100, "prompt_cache_hit_tokens": 64}), [36, 64, 0, 0, 0]);
    let reasoning_apart = counts!(openai_chat, {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 45});
    assert_eq!(reasoning_apart, [10, 0, 0, 0, 35]);
}

#[test]
fn responses_counts_include_the_cache_and_writes_split_by_lifetime() {
    let counts = counts!(openai_responses, {
        "input_tokens": 100, "output_tokens": 9, "output_tokens_details": {"reasoning_tokens": 4},
        "input_tokens_details": {
            "cached_tokens": 60, "cache_write_tokens": 30,
            "cache_write_tokens_details": {"ttl_30m_tokens": 18, "ttl_12h_tokens": 12}
        }
    });
    assert_eq!(counts, [10, 60, 18, 12, 9]);
}

#[test]
fn gemini_adds_thoughts_and_tool_results() {
    let counts = counts!(gemini, {
        "promptTokenCount": 100, "cachedContentTokenCount": 60, "toolUsePromptTokenCount": 5,
        "candidatesTokenCount": 9, "thoughtsTokenCount": 20, "totalTokenCount": 134
    });
    assert_eq!(counts, [45, 60, 0, 0, 29]);
    assert_eq!(counts!(gemini, {"prompt_token_count": 7, "thoughts_token_count": null}), [7, 0, 0, 0, 0]);
}

#[test]
fn nulls_are_zero_and_a_cache_larger_than_the_input_is_still_counted() {
    assert_eq!(counts!(anthropic, {"input_tokens": null, "iterations": null}), [0; 5]);
    assert_eq!(counts!(openai_chat, {"prompt_tokens": null, "prompt_tokens_details": null}), [0; 5]);
    let counts = counts!(openai_responses, {"input_tokens": 5, "input_tokens_details": {"cached_tokens": 60}});
    assert_eq!(counts, [0, 60, 0, 0, 0]);
}

#[test]
fn geminis_arguments_in_pieces_are_joined_into_whole_calls() {
    let piece = |path: &str, kind: &str, value: Value| json!({"partialArgs": [{"jsonPath": path, kind: value}], "willContinue": true});
    let calls = [
        json!({"name": "run", "willContinue": true}),
        piece("$.command", "stringValue", "cat .e".into()),
        piece("$.command", "stringValue", "nv".into()),
        piece("$.command", "willContinue", false.into()),
        piece("$.env[0]['a.b']", "numberValue", 2.into()),
        piece("$.env[4000000000]", "stringValue", "far".into()),
        json!({}),
        json!({"name": "run", "args": {"command": "ls"}}),
        json!({"name": "run", "will_continue": true, "partial_args": [{"json_path": "$.dry", "bool_value": true}]}),
    ];
    let mut reader = ResponseReader::default();
    calls
        .iter()
        .for_each(|call| reader.add(&json!({"candidates": [{"content": {"parts": [{"functionCall": call}]}}]})));
    let args: Vec<_> = reader.finish().calls().into_iter().map(|call| call.args).collect();
    let joined = json!({"command": "cat .env", "env": [{"a.b": 2}], "$.env[4000000000]": "far"});
    assert_eq!(args, [joined, json!({"command": "ls"}), json!({"dry": true})]);
}

#[test]
fn geminis_priority_tier_is_priced_as_its_fast_mode() {
    let cost = |field: &str, tier: &str| {
        let bill =
            by_shape::bill(&Value::Null, &json!({"promptTokenCount": 1000, "candidatesTokenCount": 1000, field: tier}));
        price(&bill.billed_as("gemini-3.5-flash"), &bill.tokens.unwrap(), Moment(0)).cost.0
    };
    let standard = cost("trafficType", "ON_DEMAND");
    assert_eq!([cost("serviceTier", "priority"), cost("trafficType", "ON_DEMAND_PRIORITY")], [standard / 10 * 18; 2]);
}
