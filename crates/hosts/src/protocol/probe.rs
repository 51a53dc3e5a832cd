//! How `doctor` stands in for such a host.

use serde_json::json;

use crate::setup::Probe;

pub(crate) const PROBE: Probe = Probe {
    call: |cwd, n| {
        json!({
            "hook_event_name": "PreToolUse", "session_id": "doctor", "prompt_id": "doctor", "cwd": cwd.to_str(),
            "tool_name": "Bash", "tool_input": {"command": format!("echo {n}")}, "tool_use_id": format!("call-{n}"),
        })
    },
    is_stop: |reply| reply.get("continue") == Some(&json!(false)),
};
