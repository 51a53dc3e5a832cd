//! The files that Gemini CLI accepts.

use crate::schema::Severity::{Error, Warning};
use crate::schema::Shape::{self, Any, Count, Like, Number, OneOf, Text};
use crate::schema::{ANY_MAP, Files, Node, Schema, TEXTS, Table};

pub(super) static FILES: Files = Files {
    settings: &[".gemini/settings.json"],
    settings_schema: |_| &SETTINGS,
    agent_schema: |_, root| root.map_or(&AGENT, agent),
    is_toml: false,
    folders: &[".gemini"],
    signs: &["gemini-extension.json"],
    step_limits: None,
};

/// The version that this was taken from.
pub const HOST: &str = "Gemini CLI 0.72.0";
const REJECTS: &str = "rejects the agent";

/// Its own tools.
pub const TOOLS: &str = "activate_skill ask_user complete_task enter_plan_mode exit_plan_mode \
    get_internal_docs glob google_web_search grep_search invoke_agent list_directory list_mcp_resources read_file \
    read_many_files read_mcp_resource replace run_shell_command search_file_content tracker_add_dependency \
    tracker_create_task tracker_get_task tracker_list_tasks tracker_update_task tracker_visualize update_topic \
    web_fetch write_file write_todos";

const NAME: Shape = Like(is_slug, "a name of small letters, digits, `-` and `_`");

static AGENT: Schema = Schema {
    host: HOST,
    table: Table {
        keys: &[
            ("name", NAME),
            ("description display_name model", Text),
            ("kind", OneOf("local remote")),
            ("tools", TEXTS),
            ("mcp_servers", ANY_MAP),
            ("temperature", Number),
            ("max_turns timeout_mins", Count),
        ],
        mistaken: &[("allowedtools", "tools"), ("steps maxsteps", "max_turns"), ("timeout", "timeout_mins")],
        is_open: false,
    },
    required: "name description",
    if_broken: REJECTS,
    if_unknown: (Error, REJECTS),
    if_invalid: REJECTS,
};

static REMOTE_AGENT: Schema = Schema {
    table: Table::open(&[("name", NAME), ("kind description display_name agent_card_url agent_card_json auth", Any)]),
    required: "name",
    ..AGENT
};

const EVENTS: &str = "SessionStart BeforeAgent BeforeModel AfterModel BeforeTool AfterTool AfterAgent SessionEnd";

static SETTINGS: Schema = Schema {
    host: HOST,
    table: Table::open(&[
        ("model", Shape::Table(Table::open(&[("name", Text), ("maxSessionTurns", Number)]))),
        ("tools", Shape::Table(Table::open(&[("core allowed exclude", TEXTS)]))),
        ("hooks", Shape::Table(Table::open(&[(EVENTS, Any)]))),
        ("mcpServers agents", ANY_MAP),
    ]),
    required: "",
    if_broken: "refuses to start",
    if_unknown: (Warning, "ignores it"),
    if_invalid: "reports it as invalid",
};

/// The schema of a local or a remote agent.
fn agent(node: &Node) -> &'static Schema {
    let is_remote = node.get("kind").and_then(Node::text) == Some("remote")
        || node.entries().iter().any(|entry| entry.key.starts_with("agent_card_"));
    if is_remote { &REMOTE_AGENT } else { &AGENT }
}

fn is_slug(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
}
