use serde_json::{Value, json};

use crate::{audit, lines, run, steps};

fn generation(second: u32, input: Value, output: Value, usage: Value) -> Value {
    json!({"id": second, "traceId": "t", "type": "GENERATION", "startTime": format!("2026-05-01T10:00:0{second}.000Z"),
        "model": "gpt-4o", "input": input.to_string(), "output": output, "usageDetails": usage,
        "costDetails": {"total": 0.25}})
}

#[test]
fn a_call_is_one_step_with_or_without_an_observation_of_its_own() {
    let asked = json!({"role": "user", "content": "Look"});
    let call = json!({"role": "assistant", "content": "", "additional_kwargs": {
        "tool_calls": [{"id": "c", "function": {"name": "ls", "arguments": {"dir": "a"}}}]}});
    let told = json!([asked, call, {"role": "tool", "tool_call_id": "c", "content": "x"}]);
    let turns = vec![
        generation(3, told, json!("Done"), json!({"input": 20, "output": 2})),
        generation(1, json!([asked]), call, json!({"input": 10, "output": 1})),
    ];
    let tool = json!({"id": "2", "traceId": "t", "type": "TOOL", "name": "ls", "startTime": "2026-05-01 10:00:02",
        "input": {"dir": "a"}, "output": {"type": "tool", "content": "x", "tool_call_id": "c"}});
    let all = [turns.clone(), vec![tool]].concat();
    let download = json!({"trace": {"id": "t"}, "observations": turns});
    for text in [download.to_string(), json!({"data": all}).to_string(), lines(&all)] {
        let [run] = audit(&text).runs.try_into().unwrap();
        assert_eq!(steps(&run), ["ls(dir: a) → x", "\"Done\""]);
        assert_eq!((&*run.id, &*run.task, run.spent.tokens), ("t", "Look", 33));
        assert_eq!(run.spent.cost, checkrein_core::Money::from_usd(0.5));
    }
}

#[test]
fn each_token_counts_once_whether_or_not_the_details_overlap() {
    for details in [
        json!({"input": 70, "input_cached_tokens": 30, "output": 4, "output_reasoning_tokens": 6, "total": 110}),
        json!({"input": 70, "cache_read_input_tokens": 30, "output": 10}),
        json!({"input": 100, "prompt_details.cache_read": 30, "output": 10, "completion_details.reasoning": 6, "total": 110}),
    ] {
        let usage = run(generation(1, json!("Hi"), json!("Hello"), details.clone())).usage;
        assert_eq!((usage.input, usage.cache_read, usage.output), (70, 30, 10), "{details}");
    }
}
