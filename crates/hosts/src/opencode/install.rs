//! Where opencode keeps its hooks, and what it needs before it runs them.

use serde_json::json;

use crate::install::{Form, Probe, Setup, variable};

pub static SETUP: Setup = Setup {
    title: "opencode",
    programs: &["opencode", "opencode2"],
    folder: ".opencode",
    signs: &["opencode.json", "opencode.jsonc"],
    user_folder: |home| variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("opencode"),
    file: "plugins/checkrein.js",
    form: Form::Plugin(include_str!("plugin.js")),
    obstacles: |_| Ok(Vec::new()),
    limits: &[],
    probe: Probe {
        call: |cwd, n| {
            json!({
                "event": "call", "session": "doctor", "cwd": cwd.to_str(),
                "tool": "bash", "args": {"command": format!("echo {n}")}, "id": format!("call-{n}"),
            })
        },
        is_stop: |reply| reply.get("verdict") == Some(&json!("stop")),
    },
};
