//! GitHub Copilot: its CLI, and VS Code, which reads the same files.

mod hook;
mod log;
mod setup;

use std::env;

use serde_json::json;

use crate::driver::Reply;
use crate::host::Host;
use crate::resume::Resume;

const NAME: &str = "copilot";

static RESUME: Resume = Resume {
    program: NAME,
    arguments: "--resume {id} -p continue {options}",
    switches: "--allow-all-tools --allow-all-paths --allow-all-urls --allow-all --yolo --autopilot --disallow-temp-dir \
        --disable-builtin-mcps --no-ask-user",
    valued: "--model --agent --reasoning-effort --mode --add-dir --disable-mcp-server --additional-mcp-config \
        --max-ai-credits --max-autopilot-continues",
    lists: "--allow-tool --deny-tool --available-tools --excluded-tools --allow-url --deny-url --secret-env-vars",
    forgetful: "",
};

pub(crate) static HOST: Host = Host {
    // Claude Code's events have no time. Should they get one, its own marks still tell.
    is_borrowing: |has| {
        let is_set = |name| env::var_os(name).is_some();
        has("timestamp") && !has("permission_mode") && (is_set("COPILOT_CLI") || !is_set("CLAUDE_CODE_ENTRYPOINT"))
    },
    // The CLI shows the first text, and VS Code the second.
    warn: |warning| Reply::of(json!({"type": "progress", "message": warning, "systemMessage": warning})),
    guarded: Some(&[
        ".github/hooks/checkrein.json",
        ".github/copilot/settings*.json",
        "~/.copilot/hooks/checkrein.json",
        "~/.copilot/settings.json",
        "~/.copilot/config.json",
    ]),
    log: Some(&log::LOG),
    resume: Some(&RESUME),
    ..Host::new(NAME, &setup::SETUP, hook::decode)
};
