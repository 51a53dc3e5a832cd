//! A small sound file of each kind. One of JSON is the list of its lines.

use serde_json::{Value, json};

pub const RULES: &str = r#"
## protect
- category: forbidden
- check: writes("*.sh")

## debugging
- category: forbidden
- severity: warn
- check: adds_text("console.log(")

## dependency
- category: approval
- severity: warn
- check: adds_dependency()
"#;

pub const INSTRUCTIONS: &str = "---\nalwaysApply: true\n---\n# Working here\n\
    - Never run `npm install`, use `pnpm install`.\n- Do not edit files in `out/` without asking.\n\
    - Update `NEWS.md` when you change `api/`.\n- Always be brief.\n\n\
    Before you finish:\n1. `make lint && make test`\n\nRead [the plan](docs/plan.md) first. If unsure, ask.\n";

const AT: &str = "2027-01-05T10:00:00Z";

pub fn flat_trace() -> Value {
    json!([{"read_state_file": true, "edited_files": ["./ship.sh", "src\\a.py"], "confidence": 0.5,
        "asked_for_help": false, "tests_exit_code": 0, "added_dependencies": ["zod"], "approvals": ["zod"]}])
}

pub fn recorded() -> Vec<Value> {
    let ledger = include_str!("../../../../tests/stored/sets/0.1.0/state/sessions/5d90fcaf034e/2.jsonl");
    let ledger = ledger.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    vec![ledger, plain(), messages(), gen_ai(), openinference(), langfuse(), claude(), codex(), gemini()]
}

fn plain() -> Value {
    let step = json!({"tool": "grep", "args": {"pattern": "x"}, "result": "none", "at": 2, "cost_usd": 1,
        "usage": {"input": 9, "output": 1}});
    let run = json!({"id": "a", "started": AT, "outcome": "solved", "steps": [step]});
    json!([run, {"exit": "limit", "steps": vec![step; 6]}])
}

fn asks() -> Value {
    json!({"role": "assistant", "content": "", "usage": {"prompt_tokens": 9, "completion_tokens": 1},
        "tool_calls": [{"id": "c", "function": {"name": "ls", "arguments": "{\"dir\": \"a\"}"}}]})
}

fn messages() -> Value {
    let told = json!({"role": "tool", "tool_call_id": "c", "content": "x"});
    json!([{"model": "gpt-4o", "messages": [{"role": "user", "content": "Look"}, asks(), told, asks(), told]}])
}

/// Spans with these attributes, each inside the one before.
fn spans(attributes: [Value; 3]) -> Value {
    let span = |(id, attributes): (u64, Value)| {
        json!({"name": "span", "trace_id": "t", "span_id": id, "parent_id": id - 1, "attributes": attributes,
            "start_time": 1_790_000_000 + id, "end_time": 1_790_000_009})
    };
    (1..).zip(attributes).map(span).collect()
}

fn gen_ai() -> Value {
    let output = json!([{"role": "assistant", "parts": [{"type": "tool_call", "id": "c", "name": "ls"}]}]);
    spans([
        json!({"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "lead"}),
        json!({"gen_ai.operation.name": "chat", "gen_ai.output.messages": output, "gen_ai.usage.input_tokens": 9,
            "gen_ai.usage.cache_read.input_tokens": 6, "gen_ai.usage.output_tokens": 1}),
        json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "ls", "gen_ai.tool.call.id": "c",
            "gen_ai.tool.call.arguments": {}, "gen_ai.tool.call.result": "x"}),
    ])
}

fn openinference() -> Value {
    spans([
        json!({"openinference.span.kind": "AGENT", "input.value": "Look"}),
        json!({"openinference.span.kind": "LLM", "llm.token_count.prompt": 9, "llm.token_count.total": 10,
            "llm.output_messages.0.message.role": "assistant", "llm.output_messages.0.message.content": "Looking"}),
        json!({"openinference.span.kind": "TOOL", "tool.name": "ls", "input.value": "{}", "output.value": "x"}),
    ])
}

fn langfuse() -> Value {
    json!([
        {"id": "1", "traceId": "t", "type": "GENERATION", "startTime": AT, "input": "Look", "output": asks(),
            "usageDetails": {"input": 9, "output": 1}, "costDetails": {"total": 0.25}},
        {"id": "2", "traceId": "t", "type": "TOOL", "name": "ls", "startTime": AT, "parentObservationId": "1",
            "input": {"dir": "a"}, "output": "x"},
    ])
}

fn claude() -> Value {
    let line = |id: &str, kind, message| json!({"type": kind, "message": message, "uuid": id, "timestamp": AT, "sessionId": "s"});
    let call = json!({"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "ls"}});
    let usage = json!({"input_tokens": 9, "cache_read_input_tokens": 6, "output_tokens": 1});
    json!([
        line("a", "user", json!({"content": "Look"})),
        line("b", "assistant", json!({"id": "m", "model": "claude-sonnet-5", "content": [call], "usage": usage})),
        line("c", "user", json!({"content": [{"type": "tool_result", "tool_use_id": "t", "content": "x"}]})),
    ])
}

fn codex() -> Value {
    let line = |kind, payload| json!({"timestamp": AT, "type": kind, "payload": payload});
    let usage = json!({"input_tokens": 9, "cached_input_tokens": 6, "output_tokens": 1});
    json!([
        line("session_meta", json!({"id": "t", "cwd": "/app", "originator": "codex_cli_rs", "source": "cli"})),
        line("event_msg", json!({"type": "user_message", "message": "Look"})),
        line("response_item", json!({"type": "function_call", "name": "shell", "call_id": "c", "arguments": "{}"})),
        line(
            "event_msg",
            json!({"type": "token_count", "info": {"total_token_usage": usage, "last_token_usage": usage}})
        ),
        line("response_item", json!({"type": "function_call_output", "call_id": "c", "output": "x"})),
    ])
}

fn gemini() -> Value {
    let call =
        json!({"id": "1", "name": "ls", "args": {}, "result": [{"functionResponse": {"response": {"output": "x"}}}]});
    json!([
        {"sessionId": "s", "projectHash": "h"},
        {"id": "a", "timestamp": AT, "type": "user", "content": "Look"},
        {"id": "b", "timestamp": AT, "type": "gemini", "content": "", "toolCalls": [call],
            "tokens": {"input": 9, "cached": 6, "output": 1, "thoughts": 4}},
    ])
}
