use serde_json::{Value, json};

use crate::{MISSING, audit, lines, run, steps};

/// A span that starts at the second that is its id, as an SDK exports it. Parent 0 is outside the file.
fn span(id: u64, parent: u64, end: u64, attributes: Value) -> Value {
    let nanos = |second: u64| (1_790_000_000 + second) * 1_000_000_000;
    json!({"name": "span", "context": {"trace_id": "t", "span_id": id.to_string()}, "parent_id": parent.to_string(),
        "start_time": nanos(id), "end_time": nanos(end), "attributes": attributes})
}

fn agent(name: &str, tokens: u64) -> Value {
    json!({"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name, "gen_ai.usage.input_tokens": tokens})
}

fn chat(part: Value) -> Value {
    let output = json!([{"role": "assistant", "parts": [part]}]).to_string();
    json!({"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4o", "gen_ai.output.messages": output,
        "gen_ai.usage.input_tokens": 100, "gen_ai.usage.cache_read.input_tokens": 60, "gen_ai.usage.output_tokens": 10})
}

fn asks(tool: &str) -> Value {
    chat(json!({"type": "tool_call", "id": "c", "name": tool, "arguments": {}}))
}

fn says(words: &str) -> Value {
    chat(json!({"type": "text", "content": words}))
}

fn tool(name: &str, result: &str) -> Value {
    json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.call.result": result})
}

fn nested() -> Vec<Value> {
    vec![
        span(1, 0, 20, agent("lead", 440)),
        span(2, 1, 3, asks("delegate")),
        span(3, 1, 10, tool("delegate", "Found")),
        span(4, 3, 10, agent("scout", 220)),
        span(5, 4, 6, asks("search")),
        span(6, 4, 7, tool("search", "a.rs")),
        span(7, 4, 8, says("Found")),
        span(11, 1, 12, says("Done")),
    ]
}

const NESTED: [&str; 4] = ["delegate() → Found", "[scout] search() → a.rs", "[scout] \"Found\"", "\"Done\""];

fn otlp(span: &Value, trace: &str) -> Value {
    let typed = |(key, value): (&String, &Value)| match value {
        Value::Number(number) => json!({"key": key, "value": {"intValue": number.to_string()}}),
        text => json!({"key": key, "value": {"stringValue": text}}),
    };
    let attributes: Value = span["attributes"].as_object().unwrap().iter().map(typed).collect();
    let span = json!({"name": "span", "traceId": trace, "spanId": span["context"]["span_id"],
        "parentSpanId": span["parent_id"], "startTimeUnixNano": span["start_time"].to_string(),
        "endTimeUnixNano": span["end_time"].to_string(), "attributes": attributes});
    json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})
}

#[test]
fn calls_and_usage_count_once_in_any_order_and_layout() {
    for turn in 0..8 {
        let mut spans = nested();
        spans.rotate_left(turn);
        let batches: Vec<_> = spans.iter().rev().map(|span| otlp(span, "t")).collect();
        let console: String = spans.iter().map(|span| format!("{span:#}\n")).collect();
        for text in [json!({"spans": spans}).to_string(), lines(&spans).repeat(2), lines(&batches), console] {
            let [run] = audit(&text).runs.try_into().unwrap();
            assert_eq!(steps(&run), NESTED);
            assert_eq!((run.spent.steps, run.spent.tokens, run.usage.cache_read, run.model_calls), (4, 440, 240, 4));
        }
    }
}

#[test]
fn traces_that_are_mixed_in_a_file_are_runs_of_their_own() {
    let batches: Vec<_> = nested().iter().flat_map(|span| [otlp(span, "a"), otlp(span, "b")]).collect();
    let runs = audit(&lines(&batches)).runs;
    assert_eq!(runs.iter().map(|run| (&*run.id, run.spent.steps)).collect::<Vec<_>>(), [("a", 4), ("b", 4)]);
}

#[test]
fn a_loop_is_found_though_each_turn_has_an_agent_span() {
    let round = |at| {
        [
            span(at, 0, at + 2, agent("a", 0)),
            span(at + 1, at, at + 2, asks("test")),
            span(at + 2, 0, at + 3, tool("test", MISSING)),
        ]
    };
    let run = run((1..10).flat_map(|n| round(n * 3)).collect::<Value>());
    assert_eq!((run.spent.steps, run.stuck_at.is_some()), (9, true));
}

#[test]
fn steps_traced_without_content_are_counted_but_never_stuck() {
    let [chat, tool] = ["chat", "execute_tool"].map(|name| json!({"gen_ai.operation.name": name}));
    let spans =
        (1..=40).map(|at| span(at, 0, at + 1, if at <= 20 && at % 2 == 0 { tool.clone() } else { chat.clone() }));
    let audit = audit(&spans.collect::<Value>().to_string());
    assert_eq!((audit.runs[0].spent.steps, audit.runs[0].tool_calls, audit.runs[0].noted_at), (30, 10, None));
    assert!(audit.damaged[0].why.contains("content capture"));
}

#[test]
fn earlier_conventions_and_openinference_give_the_same_steps() {
    let flat = [
        json!({"gen_ai.request.model": "m", "gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "Look",
            "gen_ai.completion.0.tool_calls.0.id": "c", "gen_ai.completion.0.tool_calls.0.name": "ls",
            "gen_ai.completion.0.tool_calls.0.arguments": "{}", "gen_ai.usage.prompt_tokens": 7}),
        json!({"gen_ai.request.model": "m", "gen_ai.prompt.2.role": "tool", "gen_ai.prompt.2.tool_call_id": "c",
            "gen_ai.prompt.2.content": "x", "gen_ai.completion.0.content": "Done"}),
    ];
    let call = "llm.output_messages.0.message.tool_calls.0.tool_call";
    let openinference = [
        json!({"openinference.span.kind": "LLM", "llm.input_messages.0.message.role": "user",
            "llm.input_messages.0.message.content": "Look", format!("{call}.function.name"): "ls",
            format!("{call}.function.arguments"): "{}", "llm.token_count.prompt": 7}),
        json!({"openinference.span.kind": "LLM", "llm.input_messages.2.message.role": "tool",
            "llm.input_messages.2.message.content": "x", "llm.output_messages.0.message.content": "Done"}),
    ];
    let placed = |[first, second]: [Value; 2]| [span(1, 0, 2, first), span(2, 0, 3, second)];
    let mut events = placed([7, 0].map(|n| json!({"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": n})));
    let choice = json!({"tool_calls": [{"id": "c", "function": {"name": "ls", "arguments": "{}"}}]});
    events[0]["events"] = json!([{"name": "gen_ai.user.message", "attributes": {"content": "Look"}},
        {"name": "gen_ai.choice", "attributes": {"message": choice.to_string()}}]);
    events[1]["events"] = json!([{"name": "gen_ai.tool.message", "attributes": {"id": "c", "content": "x"}},
        {"name": "gen_ai.choice", "attributes": {"message": "Done"}}]);
    for spans in [placed(flat), placed(openinference), events] {
        let run = run(spans.to_vec());
        assert_eq!(steps(&run), ["ls() → x", "\"Done\""]);
        assert_eq!((&*run.task, run.spent.tokens), ("Look", 7));
    }
}

#[test]
fn a_cache_that_is_counted_apart_from_the_input_is_added() {
    for (prompt, total, input) in [(100, 110, 40), (100, 170, 100), (5, 0, 5)] {
        let counts = json!({"openinference.span.kind": "LLM", "llm.token_count.prompt": prompt,
            "llm.token_count.prompt_details.cache_read": 60, "llm.token_count.completion": 10, "llm.token_count.total": total});
        let usage = run(span(1, 0, 2, counts)).usage;
        assert_eq!((usage.input, usage.cache_read, usage.output), (input, 60, 10));
    }
}

#[test]
fn a_request_that_two_instruments_traced_counts_once() {
    let mut attributes = says("Done");
    attributes["gen_ai.response.id"] = "r".into();
    for parent in [0, 1] {
        let run = run(vec![span(1, 0, 5, attributes.clone()), span(2, parent, 4, attributes.clone())]);
        assert_eq!((run.spent.steps, run.spent.tokens), (1, 110));
    }
}

#[test]
fn spans_that_are_each_others_parents_are_still_read() {
    let run = run(vec![span(1, 2, 9, agent("a", 0)), span(2, 1, 9, agent("b", 0)), span(3, 1, 4, says("Done"))]);
    assert_eq!(steps(&run), ["\"Done\""]);
}

#[test]
fn a_span_with_no_start_begins_with_its_trace() {
    let mut spans = vec![span(1, 0, 2, asks("ls")), span(3, 0, 4, asks("pwd")), span(5, 0, 6, says("Done"))];
    spans[0]["start_time"] = Value::Null;
    assert_eq!(run(spans).spent.time.as_secs(), 3);
}
