use serde_json::json;

use crate::chat::{Chat, says, told};

const PROSE: &str = "A person decides on each deploy.";

fn ruled(host: &'static str) -> Chat {
    let chat = Chat::new(host);
    chat.write(
        "docs/agent-rules.md",
        &format!("## deploys\n- category: approval\n- check: runs(\"deploy\")\n\n{PROSE}"),
    );
    chat
}

#[test]
fn the_rules_are_given_again_after_compaction() {
    for host in ["claude", "codex"] {
        let answer = ruled(host).send("SessionStart", json!({"source": "compact"}));
        assert!(told(&answer, "additionalContext").contains(PROSE), "{host}");
    }
    assert!(says(&ruled("cursor").send("sessionStart", json!({}))["additional_context"], PROSE));
}

#[test]
fn gemini_is_given_them_once_for_each_summary() {
    let chat = ruled("gemini");
    let briefed = ["the task", "<state_snapshot>one", "<state_snapshot>one", "<state_snapshot>two"].map(|message| {
        let messages = json!([{"content": "context"}, {"content": message}]);
        chat.send("BeforeModel", json!({"llm_request": {"messages": messages}}));
        told(&chat.send("AfterTool", chat.fresh_call()), "additionalContext").contains(PROSE)
    });
    assert_eq!(briefed, [false, true, false, true]);
}

#[test]
fn gemini_asks_only_a_person_who_is_there() {
    let chat = ruled("gemini");
    let deploy = || chat.send("BeforeTool", chat.call("run_shell_command", json!({"command": "deploy"})));
    let alone = deploy();
    assert!(alone["decision"] == "deny" && says(&alone["reason"], "checkrein approve"));
    chat.attend();
    let watched = deploy();
    assert!(watched["decision"] == "ask" && says(&watched["systemMessage"], PROSE));
}

#[test]
fn codex_never_asks_since_the_call_would_run() {
    let chat = ruled("codex");
    chat.attend();
    let answer = chat.send("PreToolUse", chat.call("Bash", json!({"command": "deploy"})));
    assert_eq!(told(&answer, "permissionDecision"), "deny");
    assert!(told(&answer, "permissionDecisionReason").contains("checkrein approve"));
}

#[test]
fn a_command_that_claude_monitors_is_a_command() {
    let chat = ruled("claude");
    let answer = chat.send("PreToolUse", chat.call("Monitor", json!({"command": "deploy | grep done"})));
    assert!(told(&answer, "permissionDecisionReason").contains(PROSE));
}

#[test]
fn the_person_hears_at_the_end_of_a_broken_rule_that_only_warns() {
    let chat = Chat::new("claude");
    chat.write(
        "docs/agent-rules.md",
        "## deploys\n- category: forbidden\n- severity: warn\n- check: runs(\"deploy\")\n",
    );
    let call = chat.call("Bash", json!({"command": "deploy"}));
    chat.send("PreToolUse", call.clone());
    chat.send("PostToolUse", call);
    assert!(says(&chat.send("Stop", json!({}))["systemMessage"], "broke the rule `deploys`"));
}
