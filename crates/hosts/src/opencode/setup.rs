//! Where opencode keeps its hooks, and what it needs before it runs them.

use serde_json::json;

use crate::plugin;
use crate::setup::{Form, Probe, Setup, variable};

pub(crate) const SETUP: Setup = Setup {
    title: "opencode",
    programs: &["opencode", "opencode2"],
    folder: ".opencode",
    signs: &["opencode.json", "opencode.jsonc"],
    user_folder: |home| variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("opencode"),
    file: "plugins/checkrein.js",
    looks_up: true,
    form: Form::Plugin(include_str!("plugin.js")),
    obstacles: |_| Ok(Vec::new()),
    limits: &["in 2.x every run counts as unattended, since a plugin cannot tell who is watching"],
    probe: Probe {
        call: |cwd, n| {
            json!({
                "event": "tool.execute.before", "cwd": cwd.to_str(),
                "payload": {
                    "input": {"sessionID": "doctor", "tool": "bash", "callID": format!("call-{n}")},
                    "output": {"args": {"command": format!("echo {n}")}},
                },
            })
        },
        is_stop: plugin::is_stop,
    },
};
