//! Skimming agrees with parsing, whatever was seen before and however the bytes arrive.
#![expect(clippy::unwrap_used, reason = "tests")]

use checkrein_models::anthropic::API as ANTHROPIC;
use checkrein_models::openai_chat::API as CHAT;
use checkrein_models::openai_responses::API as RESPONSES;
use checkrein_models::wire::{Dialect, Request, StreamGate};
use checkrein_models::{Ending, endpoint};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

/// Text that looks like structure.
fn words() -> impl Strategy<Value = String> {
    let pieces = ["\"", "\\", "]", "}", ",", "\"max_tokens\":1", "\"messages\":[", "é", "\n", "a"];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..6).prop_map(|pieces| pieces.concat())
}

fn messages() -> impl Strategy<Value = Vec<Value>> {
    let message = (0..4, words()).prop_map(|(kind, words)| match kind {
        0 => json!({"role": "user", "content": words}),
        1 => json!({"role": "assistant", "content": words}),
        2 => json!({"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": words}}]}),
        _ => json!({"role": "tool", "tool_call_id": "c", "content": words}),
    });
    prop::collection::vec(message, 0..8)
}

fn body(messages: &[Value]) -> Vec<u8> {
    json!({"max_tokens": 500, "messages": messages, "model": "m"}).to_string().into_bytes()
}

fn read(body: &[u8]) -> Request<'_> {
    Request::read(CHAT, "", body, &[]).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_mark_changes_nothing_that_is_read(shared in messages(), dropped in messages(), added in messages()) {
        let (first, second) = (body(&[&shared[..], &dropped].concat()), body(&[&shared[..], &added].concat()));
        let (cold, warm) = (read(&second), Request::read(CHAT, "", &second, &[read(&first).mark]).unwrap());
        prop_assert_eq!((&warm.tail, &warm.terms, warm.size()), (&cold.tail, &cold.terms, cold.size()));
        if let Some((_, growth)) = warm.growth() {
            prop_assert!(first.len() as u64 + growth.tokens >= second.len() as u64);
        }
    }

    #[test]
    fn what_is_not_json_is_refused_even_after_a_mark(all in messages(), at: prop::sample::Index, byte in 32..127u8) {
        let (whole, mut changed) = (body(&all), body(&all));
        *at.get_mut(&mut changed) = byte;
        let is_read = Request::read(CHAT, "", &changed, &[read(&whole).mark]).is_ok();
        prop_assert!(!is_read || serde_json::from_slice::<serde::de::IgnoredAny>(&changed).is_ok());
    }

    #[test]
    fn edits_change_the_cap_and_the_noted_item_alone(mut all in messages(), result in words(), note in words()) {
        all.push(json!({"role": "tool", "tool_call_id": "c", "content": result}));
        let original = body(&all);
        let request = read(&original);
        let edited = request.edited(Some(40), Dialect::default(), [(request.tail.end.unwrap(), note.as_str())].into_iter());
        all.last_mut().unwrap()["content"] = format!("{result}\n\n{note}").into();
        prop_assert_eq!(edited.unwrap().unwrap(), json!({"max_tokens": 40, "messages": all, "model": "m"}).to_string().into_bytes());
    }

    #[test]
    fn words_pass_at_once_and_a_call_waits_wherever_the_stream_is_split(size in 1..90usize, end in "\r?\n") {
        let event = |delta: Value| format!("data: {}{end}{end}", json!({"choices": [{"delta": delta}]}));
        let piece = |function| event(json!({"tool_calls": [{"index": 0, "function": function}]}));
        let said = format!(": hello{end}{end}{}", event(json!({"content": "é"})));
        let call = piece(json!({"name": "f", "arguments": "{\"a\""})) + &piece(json!({"arguments": ":1}"}));
        let mut watch = StreamGate::new(&read(b"{}"));
        let stream = [said.as_bytes(), call.as_bytes()].concat();
        let passed: Vec<_> = stream.chunks(size).flat_map(|bytes| watch.feed(bytes).unwrap()).collect();
        prop_assert_eq!((passed, watch.release()), (said.into_bytes(), call.into_bytes()));
        prop_assert_eq!(&watch.answer.calls()[0].args, &json!({"a": 1}));
    }
}

#[test]
fn a_conversation_is_known_again_when_its_cache_mark_moves() {
    let turn = |role, is_marked: bool| {
        let part = json!({"type": "text", "text": "word ".repeat(200)});
        let marked = json!({"type": "text", "text": part["text"], "cache_control": {"type": "ephemeral"}});
        json!({"role": role, "content": [if is_marked { marked } else { part }]})
    };
    let history = |length: usize| {
        let turns = (0..length).map(|at| turn(["user", "assistant"][at % 2], at % 2 == 0 && at + 3 >= length));
        body(&turns.collect::<Vec<_>>())
    };
    let (first, second) = (history(41), history(43));
    let mark = Request::read(ANTHROPIC, "", &first, &[]).unwrap().mark;
    assert!(Request::read(ANTHROPIC, "", &second, &[mark]).unwrap().growth().unwrap().1.tokens < 6_000);
}

#[test]
fn deep_nesting_and_half_a_surrogate_pair_are_read() {
    let deep = format!(
        r#"{{"metadata": {}{}, "messages": [{{"role": "user", "content": "a\ud83d"}}]}}"#,
        "[".repeat(99_999),
        "]".repeat(99_999)
    );
    assert!(read(deep.as_bytes()).tail.words.starts_with('a'));
}

#[test]
fn the_calls_of_openais_own_tools_have_all_their_arguments() {
    let output = json!({"output": [
        {"type": "shell_call", "call_id": "a", "action": {"commands": ["cd src", "rm a.rs"], "timeout_ms": 9}},
        {"type": "computer_call", "call_id": "b", "actions": [{"type": "type", "text": "hi"}]},
        {"type": "tool_search_call", "call_id": "c", "execution": "client", "arguments": {"query": "mail"}},
        {"type": "tool_search_call", "execution": "server", "arguments": {}},
    ]});
    let calls = RESPONSES.response(output.to_string().as_bytes()).unwrap().calls();
    let expected = [
        json!({"command": "cd src\nrm a.rs"}),
        json!({"actions": [{"type": "type", "text": "hi"}]}),
        json!({"query": "mail"}),
    ];
    assert_eq!(calls.into_iter().map(|call| call.args).collect::<Vec<_>>(), expected);
}

#[test]
fn what_anthropic_keeps_of_a_conversation_is_not_taken_for_nothing() {
    let read = |body| Request::read(ANTHROPIC, "", body, &[]).unwrap();
    let thread = read(br#"{"thread": {"type": "continue", "previous_message_id": "msg_1"}}"#);
    assert_eq!(thread.terms.parent.as_deref(), Some("msg_1"));
    assert!(read(br#"{"resumption": {"type": "enabled", "token": "t"}}"#).size().is_open);
}

#[test]
fn a_tier_with_no_price_is_refused() {
    assert!(Request::read(RESPONSES, "", br#"{"service_tier": "ultrafast"}"#, &[]).is_err());
}

#[test]
fn a_request_that_holds_no_conversation_is_metered_and_ended_by_an_error() {
    let body = br#"{"model": "gpt-5", "prompt": ["a", "b"], "input": [{"role": "assistant", "content": "c"}]}"#;
    let read = |path| {
        let api = endpoint(path).1.unwrap();
        let request = Request::read(api, path, body, &[]).unwrap();
        assert!(request.last_word("Stop").is_none() && !request.tail.is_reply, "{path}");
        let ending = StreamGate::new(&request).close(&request.reply(Ending::Text("Stop".to_owned())));
        assert!(ending.starts_with(br#"data: {"error""#), "{path}");
        request
    };
    for path in ["/v1/embeddings/", "/v1beta/models/m:embedContent", "/v1beta/models/m:batchEmbedContents"] {
        assert_eq!(read(path).terms.cap, Some(0));
    }
    assert_eq!(read("/v1/responses/compact").terms.least_cap, None);
    let legacy = read("/v1/completions");
    assert_eq!(legacy.terms.copies, 2);
    assert!(
        legacy
            .edited(Some(9), Dialect::default(), std::iter::empty())
            .unwrap()
            .unwrap()
            .ends_with(br#""max_tokens":9}"#)
    );
}
