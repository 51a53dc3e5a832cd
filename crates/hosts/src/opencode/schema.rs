//! The files that opencode accepts. It has two live schemas.

use crate::schema::Severity::{Error, Warning};
use crate::schema::Shape::{self, Any, Count, Either, Flag, Like, List, Map, Number, OneOf, Text};
use crate::schema::{ANY_LIST, ANY_MAP, Files, Node, Schema, TEXTS, Table, Value};

pub(super) static FILES: Files = Files {
    settings: &["opencode.json", "opencode.jsonc"],
    settings_schema: |root| root.map_or(&SETTINGS_V1, settings),
    agent_schema: |_, root| root.map_or(&AGENT_V1, agent),
    is_toml: false,
    folders: &[".opencode", ".config/opencode"],
    signs: &["opencode.json", "opencode.jsonc"],
    step_limits: Some(&["steps", "maxSteps"]),
};

const V1: &str = "opencode 1.19.5";
const V2: &str = "opencode 2.2.5";

const ACTION: Shape = OneOf("allow ask deny");
const MODE: Shape = OneOf("subagent primary all");
const COLOR: Shape =
    Either(&Like(is_hex_color, "`\"#RRGGBB\"`"), &OneOf("primary secondary accent success warning error info"));

/// The keys of `permission` that opencode has. Any other names a custom or MCP tool.
const PERMISSION_KEYS: Table = Table::open(&[
    ("read edit glob grep list bash task external_directory lsp skill", PATTERNS),
    ("todowrite todoread question webfetch websearch codesearch doom_loop", ACTION),
]);
const PATTERNS: Shape = Either(&ACTION, &Map(&ACTION));
const PERMISSION: Shape = Either(&ACTION, &Shape::Table(PERMISSION_KEYS));
const PERMISSIONS: Shape = List(&Shape::Table(Table::closed(&[("action resource", Text), ("effect", ACTION)])));

/// Names that look like keys of `permission`, each with the key that does its job.
pub const NOT_PERMISSIONS: [(&str, &str); 5] =
    [("write", "edit"), ("patch", "edit"), ("shell", "bash"), ("subagent", "task"), ("fetch", "webfetch")];

/// Unknown keys are how a provider gets its options. These are the ones that are meant for it.
const PROVIDER_OPTIONS: &str = "reasoningEffort reasoning_effort reasoningSummary reasoning textVerbosity verbosity \
    thinking thinkingConfig effort include store serviceTier top_k topK seed max_tokens maxTokens maxOutputTokens \
    frequency_penalty presence_penalty repetition_penalty min_p";

static AGENT_V1: Schema = Schema {
    host: V1,
    table: Table {
        keys: &[
            ("name description prompt variant model", Text),
            ("temperature top_p", Number),
            ("mode", MODE),
            ("hidden disable", Flag),
            ("steps maxSteps", Count),
            ("color", COLOR),
            ("options", ANY_MAP),
            ("permission", PERMISSION),
            ("tools", Map(&Flag)),
            (PROVIDER_OPTIONS, Any),
        ],
        mistaken: &[
            ("allowedtools disallowedtools permissionmode", "permission"),
            ("maxturns maxiterations", "steps"),
            ("systemprompt instructions", "prompt"),
        ],
        is_open: false,
    },
    required: "",
    if_broken: "loads the agent with none of its settings or rules",
    if_unknown: (Error, "does not obey it, and sends it to the provider as a model option"),
    if_invalid: "refuses the whole configuration (version 2 drops the agent)",
};

static AGENT_V2: Schema = Schema {
    host: V2,
    table: Table {
        keys: &[
            ("variant system description", Text),
            ("model request", Any),
            ("mode", MODE),
            ("hidden disabled", Flag),
            ("steps", Count),
            ("color", COLOR),
            ("permissions", PERMISSIONS),
        ],
        mistaken: &[("tools allowedtools", "permissions"), ("maxsteps maxturns", "steps"), ("prompt", "system")],
        is_open: false,
    },
    required: "",
    if_broken: AGENT_V1.if_broken,
    if_unknown: (Error, "ignores it beside `permissions`, `request`, `system` or `disabled`, which version 1 lacks"),
    if_invalid: "drops the agent without a word",
};

static SETTINGS_V1: Schema = Schema {
    host: V1,
    table: Table::closed(&[
        ("$schema shell model small_model default_agent username", Text),
        ("share", OneOf("manual auto disabled")),
        ("snapshot autoshare", Flag),
        ("subagent_depth", Number),
        ("instructions disabled_providers enabled_providers", TEXTS),
        ("plugin", ANY_LIST),
        ("agent mode command provider mcp server watcher compaction experimental", ANY_MAP),
        ("permission", PERMISSION),
        ("tools", Map(&Flag)),
        ("logLevel skills references reference autoupdate formatter lsp layout attachment enterprise", Any),
        ("tool_output theme keybinds tui", Any),
    ]),
    required: "",
    if_broken: "refuses to start",
    if_unknown: (Warning, "ignores it"),
    if_invalid: "refuses the whole configuration",
};

static SETTINGS_V2: Schema = Schema {
    host: V2,
    table: Table::open(&[
        ("agents", ANY_MAP),
        ("permissions", PERMISSIONS),
        ("permission", PERMISSION),
        ("model mode agent plugin plugins provider providers command commands", Any),
    ]),
    required: "",
    if_broken: SETTINGS_V1.if_broken,
    if_unknown: SETTINGS_V1.if_unknown,
    if_invalid: "does not apply it",
};

/// The schema that an agent was written for.
pub fn agent(node: &Node) -> &'static Schema {
    if is_v2(node, &["request", "system", "disabled"]) { &AGENT_V2 } else { &AGENT_V1 }
}

/// The schema that an opencode.json was written for.
fn settings(node: &Node) -> &'static Schema {
    if is_v2(node, &["agents", "plugins", "providers", "commands"]) { &SETTINGS_V2 } else { &SETTINGS_V1 }
}

fn is_v2(node: &Node, signs: &[&str]) -> bool {
    let has_sign = || signs.iter().any(|key| node.get(key).is_some());
    node.get("permissions").map_or_else(has_sign, |rules| matches!(rules.value, Value::List(_)))
}

fn is_hex_color(text: &str) -> bool {
    text.strip_prefix('#').is_some_and(|hex| hex.len() == 6 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
