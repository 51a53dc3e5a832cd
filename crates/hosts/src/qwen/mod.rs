//! Qwen Code.

mod hook;
mod log;

use crate::host::Host;
use crate::protocol::{Output, PROBE};
use crate::resume::Resume;
use crate::setup::obstacles::{nearest_trust, switched_off, trust_owed};
use crate::setup::{Error, Form, Installed, Layout, Scope, Setup, lookup, variable};

const NAME: &str = "qwen";

const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "Stop",
];

static SETUP: Setup = Setup {
    title: "Qwen Code",
    programs: &[NAME],
    folder: ".qwen",
    signs: &["QWEN.md"],
    user_folder: |home| variable("QWEN_HOME").unwrap_or_else(|| home.join(".qwen")),
    file: "settings.json",
    looks_up: false,
    form: Form::Settings(Layout {
        // Every version reads a timeout this large as milliseconds.
        hook: |_, command| jsonc_parser::json!({"type": "command", "command": command, "timeout": 30_000}),
        ticks_per_second: 1000,
        reads_comments: true,
        ..Layout::new(EVENTS)
    }),
    obstacles,
    limits: &["in its interactive UI a subagent cannot be ended: checkrein refuses every call of its"],
    probe: PROBE,
};

static RESUME: Resume = Resume {
    program: NAME,
    arguments: "--resume {id} -p continue {options}",
    switches: "-y --yolo -s --sandbox",
    valued: "-m --model --auth-type --approval-mode --max-session-turns --max-wall-time --max-tool-calls --mcp-config",
    lists: "--allowed-tools --core-tools --exclude-tools --allowed-mcp-server-names --include-directories --add-dir",
    forgetful: "--no-chat-recording --chat-recording=false",
};

pub(crate) static HOST: Host = Host {
    warn: Output::warning,
    log: Some(&log::LOG),
    resume: Some(&RESUME),
    ..Host::new(NAME, &SETUP, hook::decode)
};

fn obstacles(installed: &Installed) -> Result<Vec<String>, Error> {
    let [project, user] = [Scope::Project, Scope::User].map(|scope| installed.file(&SETUP, scope, SETUP.file));
    let asks_for_trust = lookup(&[&user], "/security/folderTrust/enabled")?.iter().any(|(_, enabled)| enabled == true);
    let list = variable("QWEN_CODE_TRUSTED_FOLDERS_PATH").unwrap_or(user.with_file_name("trustedFolders.json"));
    let mut steps = switched_off(&[project, user], "disableAllHooks")?;
    if asks_for_trust && installed.scope == Scope::Project && nearest_trust(list, installed.root)? != Some(true) {
        steps.push(trust_owed(NAME, installed.root));
    }
    Ok(steps)
}
