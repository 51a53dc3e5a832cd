//! The paths that no API meters: those that cost nothing, and those that can spend without bound.
//!
//! Providers copy each other's paths, so one list serves for all.

use checkrein_core::Unbounded;

use crate::api::Endpoint;

/// How the paths end that only end or put away something.
const ENDINGS: [&str; 7] = ["cancel", "pause", "stop", "archive", "hangup", "reject", "event_logging/batch"];

/// How the paths end that start work at the provider, which goes on out of sight. `*` is any one part.
const UNBOUNDED: &[(Unbounded, &[&str])] = &[
    (
        Unbounded::Batches,
        &[
            "batches",
            "batches/*/requests",
            "batch/jobs",
            "batchPredictionJobs",
            "batchGenerateContent",
            "asyncBatchEmbedContent",
            "embed-jobs",
            "model-invocation-job",
            "evals/*/runs",
        ],
    ),
    (
        Unbounded::FineTuning,
        &[
            "fine_tuning/jobs",
            "fine_tuning/jobs/*/*",
            "fine-tunes",
            "finetuned-models",
            "tunedModels",
            "tuningJobs",
            "model-customization-jobs",
        ],
    ),
    (
        Unbounded::Agents,
        &[
            "threads/runs",
            "threads/*/runs",
            "submit_tool_outputs",
            "v1/sessions",
            "agents/sessions",
            "chatkit/sessions",
            "sessions/*/events",
            "automations",
            "automations/*/*",
            "v1/deployments",
            "deployments/*/run",
            "deployments/*/unpause",
            "dreams",
            "triggers",
            "triggers/*/executions",
        ],
    ),
    (
        Unbounded::Video,
        &["videos", "videos/*", "videos/*/remix", "video/generations/jobs", "predictLongRunning", "async-invoke"],
    ),
    (
        Unbounded::Realtime,
        &[
            "realtime",
            "realtime/*",
            "realtime/*/*",
            "realtime/*/*/*",
            "live/sessions",
            "live/sessions/*/*",
            "auth_tokens",
            "invoke-with-bidirectional-stream",
        ],
    ),
];

/// What can be stored and changed with no charge for the request. Each is the first part of a path, after its version.
const FREE: &[&str] = &[
    "agents",
    "assistants",
    "cachedContents",
    "conversations",
    "credentials",
    "environments",
    "evals",
    "files",
    "fileSearchStores",
    "memory_stores",
    "moderations",
    "organization",
    "organizations",
    "skills",
    "threads",
    "traces",
    "uploads",
    "vaults",
    "vector_stores",
    "webhook_endpoints",
    "webhooks",
];
/// Last parts that have a fee, or may run a model, under any of those.
const NOT_FREE: [&str; 4] = ["search", "restart", "invocations", "run"];

/// What a POST to `path` does, given that no API has that path.
pub fn endpoint(path: &str) -> Endpoint {
    let parts: Vec<_> = path.split(['/', ':']).filter(|part| !part.is_empty()).collect();
    let has_ending = |ending: &&str| {
        let mut given = parts.iter().rev();
        ending.rsplit('/').all(|wanted| given.next().is_some_and(|part| wanted == "*" || wanted == *part))
    };
    let is_root = |part: &&str| matches!(part.as_bytes(), [b'v', b'0'..=b'9', ..] | b"openai");
    let resource = parts.iter().skip(parts.iter().position(is_root).unwrap_or(0)).find(|part| !is_root(part));
    match UNBOUNDED.iter().find(|(_, endings)| endings.iter().any(has_ending)) {
        _ if ENDINGS.iter().any(has_ending) => Endpoint::Free,
        Some((kind, _)) => Endpoint::Unmetered(Some(*kind)),
        None if resource.is_some_and(|name| FREE.contains(name)) && !NOT_FREE.iter().any(has_ending) => Endpoint::Free,
        None => Endpoint::Unmetered(None),
    }
}
