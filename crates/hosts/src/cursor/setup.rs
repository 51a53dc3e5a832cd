//! Where Cursor keeps its hooks, and what it needs before it runs them.

use serde_json::json;

use crate::setup::{Form, Layout, Probe, Setup};

const EVENTS: &[&str] = &[
    "sessionStart",
    "beforeSubmitPrompt",
    "preToolUse",
    "postToolUse",
    "postToolUseFailure",
    "beforeReadFile",
    "subagentStart",
    "subagentStop",
    "afterAgentResponse",
    "preCompact",
    "stop",
];

pub(super) static SETUP: Setup = Setup {
    title: "Cursor",
    programs: &["cursor", "cursor-agent"],
    folder: ".cursor",
    signs: &[".cursorrules"],
    user_folder: |home| home.join(".cursor"),
    file: "hooks.json",
    looks_up: false,
    form: Form::Settings(Layout {
        grouped: false,
        hook: |_, command| jsonc_parser::json!({"command": command, "timeout": 30}),
        version: Some(1),
        reads_comments: true,
        reads_bom: true,
        ..Layout::new(EVENTS)
    }),
    obstacles: |_| Ok(Vec::new()),
    limits: &[
        "support was tested with the hook runner of Cursor's SDK, and was not run against Cursor itself",
        "that runner may give a hook its event as a here-document, which fails if SHELL is fish",
        "a run cannot be ended: checkrein refuses every call and tells you to stop it",
        "it reports no usage until a turn ends, so the limits on tokens and cost cannot cut a turn short",
    ],
    probe: Probe {
        call: |cwd, n| {
            json!({
                "hook_event_name": "preToolUse", "conversation_id": "doctor", "generation_id": "doctor",
                "cwd": cwd.to_str(), "workspace_roots": [cwd.to_str()],
                "tool_name": "Shell", "tool_input": {"command": format!("echo {n}")}, "tool_use_id": format!("call-{n}"),
            })
        },
        is_stop: |reply| reply.get("permission") == Some(&json!("deny")),
    },
};
