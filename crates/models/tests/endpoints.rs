//! What each path does, and the APIs whose streams or stored state differ from the rest.
#![expect(clippy::unwrap_used, reason = "tests")]

use checkrein_core::{Tokens, Unbounded};
use checkrein_models::by_shape::{self, ResponseReader};
use checkrein_models::wire::{Request, StreamGate};
use checkrein_models::{Ending, Endpoint, Framing, Pricing, endpoint};
use serde_json::{Value, json};

fn read<'b>(path: &str, body: &'b str) -> Request<'b> {
    Request::read(endpoint(path).1.unwrap(), path, body.as_bytes(), &[]).unwrap()
}

fn framed(framing: Framing, events: &[Value]) -> Vec<u8> {
    framing.write(&events.iter().map(|event| format!("data: {event}\n\n")).collect::<String>())
}

#[test]
fn a_path_is_known_by_what_it_can_spend() {
    let kind = |path| match endpoint(path).0 {
        Endpoint::Turn(_) => "turn",
        Endpoint::Metered(_) => "metered",
        Endpoint::Free => "free",
        Endpoint::Unmetered(kind) => kind.map_or("unknown", Unbounded::name),
    };
    for (expected, paths) in [
        ("turn", "/api/chat /v1beta/interactions /model/a%3A0/converse /openai/deployments/batches/chat/completions"),
        ("metered", "/api/embeddings /v2/rerank /v1beta/cachedContents /openai/deployments/a/images/edits"),
        ("free", "/v1/threads/1/messages /v1/vector_stores/1/file_batches /upload/v1beta/files /openai/files /files"),
        ("free", "/v1/batches/1/cancel /v1beta/batches/1:cancel /api/pull /v1/traces/ingest /model/a/count-tokens"),
        ("unknown", "/v1/pebbles /v1/vector_stores/1/search /v1/ocr /v1/pebbles/files"),
        ("batches", "/v1/batches/ /v1/messages/batches /v1beta/models/a:batchGenerateContent /v1/evals/1/runs"),
        ("fine-tuning", "/v1/fine_tuning/jobs /v1/fine_tuning/jobs/1/resume /v1/projects/a/locations/b/tuningJobs"),
        ("agents", "/v1/threads/runs /v1/threads/1/runs/2/submit_tool_outputs /v1/sessions/1/events"),
        ("video", "/v1/videos /v1/videos/1/remix /v1beta/models/veo:predictLongRunning /async-invoke"),
        ("realtime", "/v1/realtime/client_secrets /v1/live/sessions /v1alpha/auth_tokens"),
    ] {
        paths.split(' ').for_each(|path| assert_eq!(kind(path), expected, "{path}"));
    }
    for (body, kind) in [
        (r#"{"agent": "deep-research"}"#, Unbounded::Agents),
        (r#"{"background": true}"#, Unbounded::Background),
        (r#"{"response_format": [{"type": "video"}]}"#, Unbounded::Video),
    ] {
        assert_eq!(read("/v1beta/interactions", body).terms.pricing, Pricing::Unmetered(Some(kind)));
    }
}

#[test]
fn words_pass_and_a_call_waits_in_every_framing_wherever_it_is_split() {
    let delta = |at, delta| json!({"contentBlockDelta": {"contentBlockIndex": at, "delta": delta}});
    let start = json!({"contentBlockIndex": 1, "start": {"toolUse": {"toolUseId": "c", "name": "f"}}});
    let converse = [
        delta(0, json!({"text": "é"})),
        json!({"contentBlockStart": start}),
        delta(1, json!({"toolUse": {"input": "{\"a\":1}"}})),
    ];
    let invoke = [
        json!({"type": "content_block_delta", "index": 0, "delta": {"text": "é"}}),
        json!({"type": "content_block_start", "index": 1, "content_block": {"type": "tool_use", "name": "f"}}),
        json!({"type": "content_block_delta", "index": 1, "delta": {"partial_json": "{\"a\":1}"}}),
    ];
    let ollama = [
        json!({"message": {"content": "é"}}),
        json!({"message": {"tool_calls": [{"function": {"name": "f", "arguments": {"a": 1}}}]}}),
        json!({"done": true}),
    ];
    for (path, events) in [("/model/a/converse", converse), ("/model/a/invoke", invoke), ("/api/chat", ollama)] {
        let request = read(path, "{}");
        let [said, call] = [&events[..1], &events[1..]].map(|events| framed(request.api.framing(), events));
        let stream = [&said[..], &call].concat();
        for size in 1..stream.len() {
            let mut gate = StreamGate::new(&request);
            let passed: Vec<_> = stream.chunks(size).flat_map(|bytes| gate.feed(bytes).unwrap()).collect();
            assert_eq!((&passed, &gate.release()), (&said, &call), "{path}");
            assert_eq!((gate.answer.words.as_str(), &gate.answer.calls()[0].args), ("é", &json!({"a": 1})));
        }
    }
}

#[test]
fn a_damaged_aws_stream_passes_nothing_and_an_exception_is_a_failure() {
    let request = read("/model/a/converse-stream", "{}");
    let whole = framed(Framing::Aws, &[json!({"messageStart": {"role": "assistant"}})]);
    for at in 0..whole.len() {
        let (mut damaged, mut gate) = (whole.clone(), StreamGate::new(&request));
        damaged[at] ^= 0x41;
        assert!(gate.feed(&damaged).and_then(|_| gate.end()).is_err(), "{at}");
    }
    let mut gate = StreamGate::new(&request);
    gate.feed(&framed(Framing::Aws, &[request.api.error(500, "No.")])).unwrap();
    assert!(gate.is_over() && gate.answer.has_failed);
}

#[test]
fn an_interaction_goes_on_from_the_last_one_that_the_provider_knows() {
    let result = json!({"type": "function_result", "call_id": "c1", "result": "out"});
    let stopped = json!({"previous_interaction_id": "v1_real", "input": [result]}).to_string();
    let stopped = read("/interactions", &stopped);
    let id = stopped.api.whole(&stopped.reply(Ending::Text("Stop".to_owned())))["id"].clone();
    let next = json!({"previous_interaction_id": id, "input": "Go on."}).to_string();
    let sent = read("/interactions", &next).edited(None, Default::default(), std::iter::empty()).unwrap().unwrap();
    let sent: Value = serde_json::from_slice(&sent).unwrap();
    assert_eq!((&sent["previous_interaction_id"], &sent["input"][0]["call_id"]), (&json!("v1_real"), &json!("c1")));
    assert_eq!(sent["input"][1], json!({"type": "user_input", "content": [{"type": "text", "text": "Go on."}]}));
}

#[test]
fn a_picture_is_not_held_at_a_token_a_byte() {
    let data = "A".repeat(3 << 20);
    let block = json!({"image": {"format": "png", "source": {"bytes": data}}});
    for (path, body) in [
        ("/api/chat", json!({"messages": [{"role": "user", "images": [data]}]})),
        ("/api/generate", json!({"images": [data]})),
        ("/model/a/converse", json!({"messages": [{"role": "user", "content": [block]}]})),
        ("/interactions", json!({"input": [{"type": "image", "mime_type": "image/png", "data": data}]})),
        ("/interactions", json!({"input": {"type": "image", "mime_type": "image/png", "data": data}})),
    ] {
        assert!((8_000..9_000).contains(&read(path, &body.to_string()).size().tokens), "{path}");
    }
}

#[test]
fn usage_is_known_by_its_shape() {
    let tokens = |response: Value| {
        let mut reader = ResponseReader::default();
        reader.add(&response);
        let Tokens { input, cache_read, cache_write, cache_write_long, output } = reader.finish().tokens.unwrap();
        [input, cache_read, cache_write, cache_write_long, output]
    };
    let usage = json!({
        "total_input_tokens": 100, "total_cached_tokens": 40, "total_tool_use_tokens": 1,
        "total_output_tokens": 5, "total_thought_tokens": 2,
    });
    assert_eq!(by_shape::bill(&Value::Null, &usage).tokens.unwrap().total(), 108);
    assert_eq!(tokens(json!({"status": "completed", "usage": usage})), [61, 40, 0, 0, 7]);
    let usage = json!({
        "inputTokens": 3, "cacheReadInputTokens": 90, "cacheWriteInputTokens": 30, "outputTokens": 5,
        "cacheDetails": [{"ttl": "1h", "inputTokens": 10}],
    });
    assert_eq!(tokens(json!([{"messageStop": {}}, {"metadata": {"usage": usage}}])), [3, 90, 20, 10, 5]);
    assert_eq!(tokens(json!({"done": true, "prompt_eval_count": 30, "eval_count": 12})), [30, 0, 0, 0, 12]);
}
