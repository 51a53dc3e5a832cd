use checkrein_audit::{Ending, Run};
use checkrein_core::{Money, Tokens};
use serde_json::{Value, json};

use crate::{Shelf, at};

fn trajectory(agent: &str, steps: impl IntoIterator<Item = Value>) -> Value {
    let asked = json!({"source": "user", "message": [{"type": "text", "text": "Fix the build"}]});
    let mut steps: Vec<_> =
        [json!({"source": "system", "message": "Be brief."}), asked].into_iter().chain(steps).collect();
    for (index, step) in (1..).zip(&mut steps) {
        (step["step_id"], step["timestamp"]) = (index.into(), at(index).into());
    }
    let agent = json!({"name": agent, "version": "1", "model_name": "claude-sonnet-5"});
    json!({"schema_version": "ATIF-v1.7", "session_id": "s", "agent": agent, "steps": steps})
}

/// A step of 100 tokens.
fn says(words: &str) -> Value {
    json!({"source": "agent", "message": words, "metrics": {"prompt_tokens": 70, "completion_tokens": 30}})
}

fn calls(tool: &str, args: Value, result: &str) -> Value {
    let mut step = says("");
    step["tool_calls"] = json!([{"tool_call_id": "c", "function_name": tool, "arguments": args}]);
    step["observation"] = json!({"results": [{"source_call_id": "c", "content": result}]});
    step
}

fn run(trajectory: &Value) -> Run {
    let shelf = Shelf::new();
    shelf.write("any name", serde_json::to_string_pretty(trajectory).unwrap());
    let mut audit = shelf.audit();
    assert_eq!((audit.runs.len(), audit.skipped, audit.damaged), (1, vec![], vec![]));
    audit.runs.remove(0)
}

#[test]
fn a_trajectory_is_one_run_with_its_tokens_by_kind() {
    let mut step = calls("ls", json!({}), "a");
    let cache = json!({"cache_creation_input_tokens": 30, "cache_creation": {"ephemeral_1h_input_tokens": 10}});
    step["metrics"] =
        json!({"prompt_tokens": 100, "cached_tokens": 60, "completion_tokens": 5, "cost_usd": 2, "extra": cache});
    let run = run(&trajectory("scout", [step, json!({"source": "agent", "message": "Done.", "metrics": null})]));
    assert_eq!((run.task.as_str(), run.host.as_str(), run.outcome), ("Fix the build", "scout", Some(Ending::Finished)));
    assert_eq!(run.usage, Tokens { input: 10, cache_read: 60, cache_write: 20, cache_write_long: 10, output: 5 });
    assert_eq!((run.tool_calls, run.spent.cost), (1, Money::from_usd(2.0)));
}

#[test]
fn totals_stand_in_only_where_no_step_is_metered() {
    for (step, tokens) in [(json!({"source": "agent", "message": "Done."}), 900), (says("Done."), 100)] {
        let mut trajectory = trajectory("scout", [step]);
        trajectory["final_metrics"] = json!({"total_prompt_tokens": 800, "total_completion_tokens": 100});
        assert_eq!(run(&trajectory).spent.tokens, tokens);
    }
}

#[test]
fn a_loop_is_seen_through_what_each_host_adds() {
    let failure = |n| {
        format!("Exit code 1\nno db\n\n[metadata] {{\"try\": \"{}\"}}\n\n[error] tool reported failure", "x".repeat(n))
    };
    let claude = (0..12).map(|n| calls("Bash", json!({"command": "make", "description": "x".repeat(n)}), &failure(n)));
    let script = "const r = await tools.exec_command({cmd: \"make\"});\ntext(r.output);";
    let parts = |n| format!(r"[{{'type': 'input_text', 'text': 'Script failed\nWall time 0.{n} seconds\nOutput:\n'}}]");
    let codex = (0..12).map(|n| calls("exec", json!({"input": script}), &parts(n)));
    for trajectory in [trajectory("claude-code", claude), trajectory("codex", codex)] {
        let why = format!("{:?}", run(&trajectory).stop);
        assert!(why.contains("make") && !why.contains("tools.") && why.contains("fail"), "{why}");
    }
}

#[test]
fn typing_nothing_into_a_terminal_is_waiting() {
    let running = "Chunk ID: 4f\nWall time: 1 seconds\nProcess running with session ID 7\nOutput:\n";
    for (agent, step) in [
        ("codex", calls("write_stdin", json!({"session_id": 7, "yield_time_ms": 1000}), running)),
        ("wrapped-codex", calls("write_stdin", json!({"session_id": 7, "chars": ""}), running)),
        ("terminus-2", calls("bash_command", json!({"keystrokes": "", "duration": 1}), "compiling")),
    ] {
        assert_eq!(run(&trajectory(agent, vec![step; 8])).stuck_at, None, "{agent}");
    }
}

#[test]
fn subagents_and_continuations_count_once_in_their_run() {
    let mut delegates = calls("delegate", json!({}), "done");
    delegates["observation"]["results"][0]["subagent_trajectory_ref"] = json!([{"trajectory_id": "inner"}, {"trajectory_path": "/logs/agent/helper.json"}, {"trajectory_path": "lost.json"}]);
    let (mut first, mut inner) = (trajectory("lead", [delegates.clone()]), trajectory("inner", [says("Found.")]));
    inner["trajectory_id"] = "inner".into();
    (first["subagent_trajectories"], first["continued_trajectory_ref"]) = (json!([inner]), "a-second.json".into());
    delegates["is_copied_context"] = true.into();
    let second = trajectory("lead", [delegates, says("Done.")]);
    let shelf = Shelf::new();
    shelf.lines("first.json", &[first]);
    shelf.lines("a-second.json", &[second]);
    shelf.lines("helper.json", &[trajectory("helper", [says("Found.")])]);
    let audit = shelf.audit();
    assert_eq!((audit.runs.len(), audit.files, audit.summary.spent.tokens, audit.runs[0].spent.depth), (1, 3, 400, 1));
    assert!(audit.damaged[0].why.contains("lost.json"), "{:?}", audit.damaged);
}

#[test]
fn trajectories_that_continue_each_other_are_one_run() {
    let shelf = Shelf::new();
    for (name, next) in [("a.json", "b.json"), ("b.json", "a.json")] {
        let mut trajectory = trajectory("lead", [says(name)]);
        trajectory["continued_trajectory_ref"] = next.into();
        shelf.lines(name, &[trajectory]);
    }
    let audit = shelf.audit();
    assert_eq!((audit.runs.len(), audit.summary.spent.tokens), (1, 200));
}

#[test]
fn a_trials_folder_gives_the_grade_and_no_second_run() {
    let shelf = Shelf::new();
    for (trial, reward) in [("a", 1.0), ("b", 0.5)] {
        shelf.lines(&format!("{trial}/agent/trajectory.json"), &[trajectory("codex", [says("Done.")])]);
        shelf.lines(&format!("{trial}/agent/sessions/log.jsonl"), &[crate::looping("the same run")]);
        shelf.write(&format!("{trial}/verifier/output.txt"), "passed");
        let result = json!({"trial_name": trial, "verifier_result": {"rewards": {"reward": reward}}});
        shelf.lines(&format!("{trial}/result.json"), &[result]);
    }
    let audit = shelf.audit();
    let grades: Vec<_> = audit.runs.iter().map(|run| (run.id.as_str(), run.outcome.unwrap())).collect();
    assert_eq!((grades, audit.skipped), (vec![("a", Ending::Solved), ("b", Ending::Failed)], vec![]));
}
