//! The files that Codex accepts. An agent's file may hold any key of config.toml.

use std::path::Path;

use crate::schema::Severity::{Error, Warning};
use crate::schema::Shape::{self, Any, Either, Flag, Number, OneOf, Text};
use crate::schema::{ANY_MAP, Files, Node, Schema, TEXTS, Table};
use crate::setup::file;

pub(super) static FILES: Files = Files {
    settings: &[".codex/config.toml"],
    settings_schema: |_| &SETTINGS,
    agent_schema: agent,
    is_toml: true,
    folders: &[".codex"],
    signs: &[],
    step_limits: Some(&[]),
};

const HOST: &str = "Codex 0.177.4";
const IGNORES: &str = "ignores the whole agent, with a warning";

const KEYS: &[(&str, Shape)] = &[
    ("name description developer_instructions instructions model review_model model_provider profile", Text),
    ("model_reasoning_effort plan_mode_reasoning_effort service_tier personality model_instructions_file", Text),
    ("nickname_candidates notify project_doc_fallback_filenames project_root_markers", TEXTS),
    ("sandbox_mode", OneOf("read-only workspace-write danger-full-access")),
    ("approval_policy", Either(&OneOf("untrusted on-failure on-request never"), &ANY_MAP)),
    ("model_verbosity", OneOf("low medium high")),
    ("model_reasoning_summary", OneOf("auto concise detailed none")),
    ("model_context_window model_auto_compact_token_limit project_doc_max_bytes tool_output_token_limit", Number),
    ("allow_login_shell hide_agent_reasoning show_raw_agent_reasoning model_supports_reasoning_summaries", Flag),
    ("agents apps features hooks mcp_servers model_providers permissions plugins profiles projects", ANY_MAP),
    ("sandbox_workspace_write shell_environment_policy skills tools", ANY_MAP),
    (
        "analytics approvals_reviewer apps_mcp_product_sku audio auto_review background_terminal_max_timeout \
         chatgpt_base_url check_for_update_on_startup cli_auth_credentials_store compact_prompt debug \
         default_permissions desktop disable_paste_burst experimental_compact_prompt_file \
         experimental_use_unified_exec_tool feedback file_opener forced_chatgpt_workspace_id forced_login_method \
         ghost_snapshot history include_apps_instructions include_collaboration_mode_instructions \
         include_environment_context include_permissions_instructions log_dir marketplaces mcp_oauth_callback_port \
         mcp_oauth_callback_url mcp_oauth_credentials_store memories model_auto_compact_token_limit_scope \
         model_catalog_json notice openai_base_url oss_provider otel realtime sqlite_home \
         suppress_unstable_features_warning tool_suggest tui web_search windows",
        Any,
    ),
];

const MISTAKEN: &[(&str, &str)] =
    &[("prompt systemprompt", "developer_instructions"), ("reasoningeffort effort", "model_reasoning_effort")];

static AGENT: Schema = Schema {
    host: HOST,
    table: Table { keys: KEYS, mistaken: MISTAKEN, is_open: false },
    required: "name description developer_instructions",
    if_broken: IGNORES,
    if_unknown: (Error, IGNORES),
    if_invalid: IGNORES,
};

/// An agent that config.toml names and describes, so that its own file need not.
static DECLARED_AGENT: Schema = Schema { required: "", ..AGENT };

static SETTINGS: Schema = Schema {
    host: HOST,
    table: Table { keys: KEYS, mistaken: MISTAKEN, is_open: true },
    required: "",
    if_broken: "refuses to start",
    if_unknown: (Warning, "ignores it"),
    if_invalid: "refuses to start",
};

fn agent(path: &Path, root: Option<&Node>) -> &'static Schema {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let settings = |folder: &Path| file::read(&folder.join("config.toml")).ok()?;
    let is_declared = || path.ancestors().skip(1).take(3).find_map(settings).is_some_and(|text| text.contains(&*name));
    if root.is_some_and(|root| root.get("name").is_none()) && is_declared() { &DECLARED_AGENT } else { &AGENT }
}
