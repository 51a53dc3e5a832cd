//! The files that Claude Code accepts. It is closed source, so these lists may be short of a few names.

use crate::schema::Severity::Warning;
use crate::schema::Shape::{self, Any, Count, Either, Flag, Like, OneOf, Text};
use crate::schema::{ANY_LIST, ANY_MAP, Files, Schema, TEXTS, Table};

pub(super) static FILES: Files = Files {
    settings: &[".claude/settings.json", ".claude/settings.local.json"],
    settings_schema: |_| &SETTINGS,
    agent_schema: |_, _| &AGENT,
    is_toml: false,
    folders: &[".claude"],
    signs: &[".claude-plugin"],
    step_limits: Some(&["maxTurns"]),
};

const HOST: &str = "Claude Code 2.1.358";

/// Its own tools.
pub const TOOLS: &str = "Agent Task Artifact AskUserQuestion Bash CronCreate CronDelete CronList Edit \
    EnterPlanMode EnterWorktree ExitPlanMode ExitWorktree Glob Grep ListMcpResourcesTool LSP Monitor NotebookEdit \
    PowerShell PushNotification Read ReadMcpResourceTool RemoteTrigger ScheduleWakeup SendMessage Skill TaskCreate \
    TaskGet TaskList TaskOutput TaskStop TaskUpdate TeamCreate TeamDelete TodoWrite ToolSearch WebFetch WebSearch \
    Workflow Write";

/// Tools of earlier versions, whose work others have taken over.
pub const FORMER_TOOLS: &str = "BashOutput KillBash KillShell LS MultiEdit NotebookRead SlashCommand TodoRead";

/// The short names that it takes for a model.
pub const MODEL_ALIASES: &str = "inherit default best sonnet opus opusplan haiku fable";

const MODE: Shape = OneOf("default manual acceptEdits auto dontAsk bypassPermissions plan");

const HOOKS: Shape = Shape::Table(Table::open(&[(
    "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure PostToolBatch SubagentStart SubagentStop \
     Stop SessionEnd",
    ANY_LIST,
)]));

static AGENT: Schema = Schema {
    host: HOST,
    table: Table {
        keys: &[
            ("name", Like(is_name, "a name with no `:` and no leading `-`")),
            ("description model initialPrompt", Text),
            ("tools disallowedTools skills", Either(&Text, &TEXTS)),
            ("permissionMode", MODE),
            ("maxTurns", Either(&Count, &Like(is_count, "one in quotes"))),
            ("mcpServers", ANY_LIST),
            ("hooks", HOOKS),
            ("memory", OneOf("user project local")),
            ("background omitClaudeMd", Either(&Flag, &OneOf("true false"))),
            ("effort", Either(&OneOf("low medium high xhigh max"), &Count)),
            ("isolation", OneOf("worktree remote")),
            ("color", OneOf("red blue green yellow purple orange pink cyan")),
            ("autoCompactWindow", Any),
        ],
        mistaken: &[
            ("allowedtools allowtools", "tools"),
            ("deniedtools blockedtools excludetools permission permissions", "disallowedTools"),
            ("steps maxsteps maxiterations", "maxTurns"),
            ("mode", "permissionMode"),
        ],
        is_open: false,
    },
    required: "name description",
    if_broken: "does not load the agent",
    if_unknown: (Warning, "ignores it"),
    if_invalid: "does not apply it",
};

const PERMISSIONS: Table = Table::open(&[("allow ask deny additionalDirectories", TEXTS), ("defaultMode", MODE)]);

static SETTINGS: Schema = Schema {
    host: HOST,
    table: Table {
        keys: &[
            ("permissions", Shape::Table(PERMISSIONS)),
            ("hooks", HOOKS),
            ("env sandbox", ANY_MAP),
            ("model", Text),
            ("disableAllHooks", Flag),
        ],
        mistaken: &[("allowedtools disallowedtools permissionmode", "permissions")],
        is_open: true,
    },
    required: "",
    if_broken: "applies nothing in the file, its hooks and deny rules included",
    if_unknown: AGENT.if_unknown,
    if_invalid: "does not apply it, and may skip the whole file",
};

fn is_name(text: &str) -> bool {
    !text.contains(':') && !text.starts_with('-')
}

fn is_count(text: &str) -> bool {
    text.parse::<std::num::NonZeroU64>().is_ok()
}
