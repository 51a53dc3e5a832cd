//! A trajectory as it is written. Any field but the steps may be missing or null.

use checkrein_core::{Moment, Money, Tokens};
use checkrein_models::{leading_literal, text_of};
use serde::Deserialize;
use serde_json::Value;

use crate::formats::json::{field, number};
use crate::formats::spans;

/// How Harbor ends the result of a call that its host flagged.
const FAILURE: &str = "[error] tool reported failure";
/// What Harbor adds to a result from its host's own notes, which the model did not see.
const ADDITIONS: [&str; 3] = ["\n\n[stdout]\n", "\n\n[stderr]\n", "\n\n[metadata] {"];

#[derive(Deserialize)]
pub(super) struct Trajectory {
    pub session_id: Option<String>,
    pub trajectory_id: Option<String>,
    pub agent: Option<Agent>,
    pub steps: Vec<Step>,
    pub final_metrics: Option<Metrics>,
    pub continued_trajectory_ref: Option<String>,
    pub subagent_trajectories: Option<Vec<Trajectory>>,
}

#[derive(Deserialize)]
pub(super) struct Agent {
    pub name: Option<String>,
    pub model_name: Option<String>,
    #[serde(default)]
    pub extra: Value,
}

#[derive(Deserialize)]
pub(super) struct Step {
    #[serde(default)]
    timestamp: Value,
    pub source: Source,
    pub model_name: Option<String>,
    #[serde(default)]
    pub message: Value,
    pub tool_calls: Option<Vec<Call>>,
    observation: Option<Observation>,
    pub metrics: Option<Metrics>,
    pub is_copied_context: Option<bool>,
    #[serde(default)]
    pub extra: Value,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Source {
    System,
    User,
    Agent,
}

#[derive(Deserialize)]
pub(super) struct Call {
    pub tool_call_id: Option<String>,
    pub function_name: String,
    #[serde(default)]
    pub arguments: Value,
}

#[derive(Deserialize)]
struct Observation {
    results: Option<Vec<Feedback>>,
}

/// One result in a step's observation.
#[derive(Deserialize)]
pub(super) struct Feedback {
    pub source_call_id: Option<String>,
    #[serde(default)]
    content: Value,
    pub subagent_trajectory_ref: Option<Vec<Reference>>,
    #[serde(default)]
    extra: Value,
}

#[derive(Deserialize)]
pub(super) struct Reference {
    pub trajectory_id: Option<String>,
    pub trajectory_path: Option<String>,
}

/// What one step used, or all of them.
#[derive(Deserialize)]
pub(super) struct Metrics {
    /// Includes the cache.
    #[serde(alias = "total_prompt_tokens")]
    prompt_tokens: Option<u64>,
    #[serde(alias = "total_completion_tokens")]
    completion_tokens: Option<u64>,
    #[serde(alias = "total_cached_tokens")]
    cached_tokens: Option<u64>,
    #[serde(alias = "total_cost_usd")]
    cost_usd: Option<f64>,
    #[serde(default)]
    extra: Value,
}

impl Trajectory {
    pub fn name(&self) -> Option<&str> {
        self.agent.as_ref()?.name.as_deref()
    }

    pub fn model(&self) -> Option<&str> {
        self.agent.as_ref()?.model_name.as_deref()
    }
}

impl Step {
    pub fn at(&self) -> Moment {
        Moment(spans::time(&self.timestamp).unwrap_or(0) / 1000)
    }

    pub fn results(&self) -> &[Feedback] {
        self.observation.as_ref().and_then(|observation| observation.results.as_deref()).unwrap_or_default()
    }

    /// The subagent that took it, where a host's subagents are written among their parent's steps.
    pub fn sidechain(&self) -> Option<&str> {
        let id = field(&self.extra, &["agent_id"]).as_str().unwrap_or("sidechain");
        (field(&self.extra, &["is_sidechain"]) == true).then_some(id)
    }
}

impl Feedback {
    /// What the model was shown.
    pub fn text(&self) -> String {
        let text = text_of(&self.content);
        // A list of parts may have been printed by Python.
        let parts = text.starts_with("[{'type': ").then(|| leading_literal(&text)).flatten();
        let text = parts.as_ref().map_or(text.clone(), |(parts, _)| text_of(parts));
        let end = ADDITIONS.iter().filter_map(|addition| text.find(addition)).min();
        text.split_at(end.unwrap_or(text.len())).0.trim_end_matches(FAILURE).to_owned()
    }

    pub fn has_failed(&self) -> bool {
        field(&self.extra, &["is_error", "tool_result_is_error"]) == true
            || self.content.as_str().is_some_and(|text| text.ends_with(FAILURE))
    }
}

impl Metrics {
    pub fn tokens(&self) -> Tokens {
        let extra = |names: &[&str]| number(field(&self.extra, names)).unwrap_or(0.0) as u64;
        let written = extra(&["cache_creation_input_tokens", "total_cache_creation_input_tokens"]);
        let cache_write_long = extra(&["/cache_creation/ephemeral_1h_input_tokens"]).min(written);
        let cache_read = self.cached_tokens.unwrap_or(0);
        Tokens {
            input: self.prompt_tokens.unwrap_or(0).saturating_sub(cache_read).saturating_sub(written),
            cache_read,
            cache_write: written - cache_write_long,
            cache_write_long,
            output: self.completion_tokens.unwrap_or(0),
        }
    }

    /// A writer that knows no price may put zero.
    pub fn cost(&self) -> Option<Money> {
        self.cost_usd.filter(|usd| *usd > 0.0).map(Money::from_usd)
    }
}
