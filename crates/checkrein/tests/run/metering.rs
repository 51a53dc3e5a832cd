use checkrein::Reason;
use serde_json::{Value, json};

use crate::Site;

fn chat(words: &str) -> Value {
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": 30}});
    json!({"id": "c", "model": "gpt-4o", "choices": [{"message": {"role": "assistant", "content": words}}], "usage": usage})
}

/// A response of each API, whole and streamed, that says `Hello` and is billed 120 tokens.
fn responses() -> [(Value, Value); 4] {
    let chunk =
        |words| json!({"id": "c", "model": "gpt-4o", "choices": [{"delta": {"content": words}}], "usage": null});
    let said = json!([{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Hello"}]}]);
    let usage = json!({"input_tokens": 100, "input_tokens_details": {"cached_tokens": 30}, "output_tokens": 20});
    let response = json!({"id": "r", "object": "response", "model": "gpt-4o", "output": said, "usage": usage});
    let message = |content, output| {
        let usage = json!({"input_tokens": 70, "cache_read_input_tokens": 30, "output_tokens": output});
        json!({"type": "message", "role": "assistant", "model": "claude-sonnet-5", "content": content, "usage": usage})
    };
    let gemini = |words, output| {
        let content = json!({"role": "model", "parts": [{"text": words}]});
        let usage = json!({"promptTokenCount": 100, "candidatesTokenCount": output});
        json!({"candidates": [{"content": content}], "modelVersion": "gemini-2.5-pro", "usageMetadata": usage})
    };
    [
        (chat("Hello"), json!([chunk("Hel"), chunk("lo"), {"choices": [], "usage": chat("").get("usage")}])),
        (
            response.clone(),
            json!([
                {"type": "response.output_text.delta", "delta": "Hello"},
                {"type": "response.completed", "response": response},
            ]),
        ),
        (
            message(json!([{"type": "text", "text": "Hello"}]), 20),
            json!([
                {"type": "message_start", "message": message(json!([]), 1)},
                {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "Hello"}},
                {"type": "message_delta", "delta": {}, "usage": {"input_tokens": null, "output_tokens": 20}},
                {"type": "message_stop"},
            ]),
        ),
        (gemini("Hello", 20), json!([gemini("Hel", 5), gemini("lo", 20)])),
    ]
}

#[test]
fn each_api_is_known_by_its_shape_and_a_stream_costs_what_its_whole_does() {
    for (whole, events) in responses() {
        let site = Site::new();
        let [whole, streamed] = [&whole, &events].map(|response| {
            let run = site.run();
            run.meter(response);
            let result = run.result();
            assert_eq!((result.spent.tokens, result.done.last_words.as_str()), (120, "Hello"), "{response}");
            result.spent.cost
        });
        assert!(whole == streamed && whole.0 > 0);
        assert_eq!(site.faults(), [""; 0]);
    }
}

#[test]
fn a_stream_that_is_left_early_is_charged_an_estimate() {
    let site = Site::new();
    let run = site.run();
    let mut stream = run.stream();
    stream.answers(4000);
    stream.push(&json!({"model": "gpt-4o", "choices": [{"delta": {"content": "word ".repeat(100)}}]}));
    drop(stream);
    assert!((1100..1300).contains(&run.result().spent.tokens), "{}", run.result());
}

#[test]
fn a_response_with_no_usage_is_a_caveat_told_once() {
    for response in [json!({"choices": [{"delta": {"content": "Hi"}}]}), json!({"usage": {"words": 5}}), json!("Hi")] {
        let site = Site::new();
        let run = site.run();
        run.meter(&response);
        run.meter(&response);
        assert!(matches!(site.faults().as_slice(), [fault] if fault.contains("no usage")));
        assert_eq!(run.result().caveats, site.faults());
    }
}

#[test]
fn a_response_counts_once_but_the_next_turn_counts_though_it_has_the_same_id() {
    let site = Site::new();
    let run = site.builder().tokens(200).start().unwrap();
    run.meter(&chat("One"));
    run.meter(&chat("One"));
    assert_eq!(run.result().spent.tokens, 120);
    run.turn().unwrap();
    run.meter(&chat("Two"));
    assert_eq!(run.turn().unwrap_err().stop.reason, Reason::Tokens);
}

#[test]
fn a_loop_that_only_talks_is_told_and_stopped() {
    let site = Site::new();
    let run = site.run();
    let turn = |_| {
        run.meter(&chat("I will look into it now."));
        run.turn()
    };
    let turns: Vec<_> = (0..12).map(turn).collect();
    assert!(turns.iter().any(|turn| matches!(turn, Ok(Some(_)))));
    assert_eq!(run.result().stopped, Some(Reason::Stuck));
}

/// What a new run has spent after it has been given `response` twice.
fn cost_of(response: &Value) -> u64 {
    let site = Site::new();
    let run = site.run();
    run.meter(response);
    run.meter(response);
    run.result().spent.cost.0
}

#[test]
fn searches_and_the_priority_tier_cost_what_they_do_at_the_proxy() {
    let cent = checkrein_core::Money::DOLLAR.0 / 100;
    let message = |searches| {
        let usage = json!({"input_tokens": 9, "server_tool_use": {"web_search_requests": searches}});
        json!({"id": "m", "model": "claude-sonnet-5", "content": [], "usage": usage})
    };
    assert_eq!(cost_of(&message(3)) - cost_of(&message(0)), 3 * cent);
    let response = |output, tier| {
        let usage = json!({"input_tokens": 1000});
        json!({"id": "r", "model": "gpt-5", "service_tier": tier, "output": output, "usage": usage})
    };
    let plain = cost_of(&response(json!([]), "default"));
    assert_eq!(cost_of(&response(json!([{"type": "web_search_call"}]), "default")) - plain, cent);
    assert!(cost_of(&response(json!([]), "priority")) > plain);
}

#[test]
fn a_last_event_an_unfinished_stream_and_snake_case_are_counted() {
    let message = json!({"content": [], "usage": {"input_tokens": 100, "output_tokens": 20}});
    for response in [
        json!({"type": "message_stop", "message": message}),
        json!([{"type": "message_start", "message": message}]),
        json!({"type": "response.done", "response": {"usage": message.get("usage")}}),
        json!({"usage_metadata": {"prompt_token_count": 100, "candidates_token_count": 20}}),
    ] {
        let site = Site::new();
        let run = site.run();
        run.meter(&response);
        assert_eq!(run.result().spent.tokens, 120, "{response}");
    }
}

#[test]
fn a_stated_cost_wins_and_a_local_model_or_a_rejection_is_free() {
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 20});
    let stating = |cost: f64| json!({"prompt_tokens": 100, "completion_tokens": 20, "cost": cost});
    for (response, tokens, billionths) in [
        (json!({"model": "lark", "choices": [], "usage": stating(0.002)}), 120, 2_000_000),
        (json!({"model": "lark", "choices": [], "usage": stating(0.0)}), 120, 0),
        (json!({"model": "lark:8b", "choices": [], "usage": usage, "system_fingerprint": "fp_ollama"}), 120, 0),
        (json!({"error": {"message": "Busy"}}), 0, 0),
    ] {
        let site = Site::new();
        let run = site.run();
        run.meter(&response);
        assert_eq!((run.result().spent.tokens, run.result().spent.cost.0), (tokens, billionths), "{response}");
        assert_eq!(site.faults(), [""; 0]);
    }
}
