//! Words and reasoning that become one phrase are found in every API that streams, and the stream is ended in its terms.

use checkrein_models::endpoint;
use checkrein_models::wire::{Request, StreamGate};
use serde_json::{Value, json};

const PHRASE: &str = "Wait, let me check again. ";

/// Each API's path, with the event that begins a block of words and one that adds to it, then the same for reasoning.
fn streams() -> Vec<(&'static str, [[Value; 2]; 2])> {
    let bare = |event| [json!({}), event];
    let chat = |field: &str| bare(json!({"choices": [{"delta": {field: PHRASE}}]}));
    let item = |kind, delta| {
        [json!({"type": "response.output_item.added", "item": {"type": kind}}), json!({"type": delta, "delta": PHRASE})]
    };
    let block = |kind: &str| {
        let start = json!({"type": "content_block_start", "content_block": {"type": kind}});
        [start, json!({"type": "content_block_delta", "delta": {kind: PHRASE}})]
    };
    let part = |thought| bare(json!({"candidates": [{"content": {"parts": [{"text": PHRASE, "thought": thought}]}}]}));
    let step = |kind, delta| {
        [
            json!({"event_type": "step.start", "step": {"type": kind}}),
            json!({"event_type": "step.delta", "delta": delta}),
        ]
    };
    let converse = |delta| [json!({"messageStart": {}}), json!({"contentBlockDelta": {"delta": delta}})];
    let text = json!({"text": PHRASE});
    vec![
        ("/v1/chat/completions", [chat("content"), chat("reasoning")]),
        ("/v1/completions", [(); 2].map(|()| bare(json!({"choices": [text]})))),
        (
            "/v1/responses",
            [item("message", "response.output_text.delta"), item("reasoning", "response.reasoning_text.delta")],
        ),
        ("/v1/messages", [block("text"), block("thinking")]),
        ("/model/m/invoke-with-response-stream", [block("text"), block("thinking")]),
        ("/v1beta/models/m:streamGenerateContent", [part(false), part(true)]),
        ("/v1beta/interactions", [step("model_output", text.clone()), step("thought", json!({"content": text}))]),
        ("/model/m/converse-stream", [converse(text.clone()), converse(json!({"reasoningContent": text}))]),
        ("/api/chat", ["content", "thinking"].map(|field| bare(json!({"message": {field: PHRASE}})))),
        ("/api/generate", ["response", "thinking"].map(|field| bare(json!({field: PHRASE})))),
    ]
}

#[test]
fn a_refrain_is_cut_and_a_client_reads_the_stream_as_ended() {
    let body = json!({"anthropic_version": "1", "stream": true, "messages": []}).to_string();
    for (path, [start, more]) in streams().into_iter().flat_map(|(path, kinds)| kinds.map(|events| (path, events))) {
        let api = endpoint(path).1.unwrap();
        let request = Request::read(api, path, body.as_bytes(), &[]).unwrap();
        let frame = |event: &Value| api.framing().write(&format!("data: {event}\n\n"));
        let mut gate = StreamGate::new(&request);
        let mut sent = gate.feed(&frame(&start)).unwrap();
        let is_found = (0..200).any(|_| {
            sent.extend(gate.feed(&frame(&more)).unwrap());
            gate.finds_refrain(&request)
        });
        assert!(is_found, "{path} {more}");
        gate.cut(&request, "Cut.");
        let mut client = StreamGate::new(&request);
        client.feed(&[sent, gate.release()].concat()).unwrap();
        // Reasoning that has no signature cannot be ended but by an error.
        let is_signed = ["\"thinking\":", "reasoningContent"].iter().any(|it| more.to_string().contains(it));
        let must_fail = path == "/v1/completions" || (is_signed && !path.starts_with("/api/"));
        assert_eq!((client.answer.is_finished, client.answer.has_failed), (true, must_fail), "{path} {more}");
        assert!(must_fail || client.answer.words == gate.answer.words, "{path} {more}");
    }
}
