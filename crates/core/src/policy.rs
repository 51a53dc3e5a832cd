//! Budgets, tool settings and rules, validated and ready to evaluate.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::rules::Rule;
use crate::{Budget, Effect, Evidence, Limits, Money, PeriodBudget, PlanLimits, Rates};

/// All that a project has decided about its runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    /// The limits of an unattended run.
    pub budget: Budget,
    /// Whether nobody has set its limit on steps, which then binds each conversation by itself.
    pub has_default_steps: bool,
    /// The limits of a run that a person is watching.
    pub attended: Budget,
    /// The budgets that runs share for a day, a week or a month.
    pub periods: Vec<PeriodBudget>,
    /// How long an unattended run waits for an approval or an extension, if at all.
    pub wait: Option<Duration>,
    /// How much of a subscription may be used before unattended runs are stopped.
    pub plan: PlanLimits,
    /// Smaller shares, by the agent's name. The one named [`MAIN`](crate::MAIN) binds the top agent of any name.
    pub agents: BTreeMap<String, Share>,
    /// How stuck runs are treated.
    pub stuck: StuckPolicy,
    /// Settings by the tool's name.
    pub tools: BTreeMap<String, ToolPolicy>,
    /// Prices by the model's name, ahead of the built-in table.
    pub prices: BTreeMap<String, Rates>,
    /// What one key may spend in a day through `checkrein proxy`, if the project says.
    pub daily_cost: Option<Money>,
    /// What the proxy forwards though it can spend without bound.
    pub allow_unmetered: Vec<Unbounded>,
    /// The written rules, in their file's order.
    pub rules: Vec<Rule>,
    /// What the user's own file has set, so that a stop can say where to raise a limit.
    pub users: Option<Box<UserLimits>>,
}

/// The limits in the settings for all of a user's projects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UserLimits {
    /// The file, as a person would write it.
    pub file: String,
    /// What it gives an unattended run, and an attended one.
    pub of_run: [Limits; 2],
    /// The policy that it would make by itself.
    pub alone: Policy,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            budget: Budget::UNATTENDED,
            has_default_steps: true,
            attended: Budget::ATTENDED,
            periods: Vec::new(),
            wait: None,
            plan: PlanLimits::default(),
            agents: BTreeMap::new(),
            stuck: StuckPolicy::default(),
            tools: BTreeMap::new(),
            prices: BTreeMap::new(),
            daily_cost: None,
            allow_unmetered: Vec::new(),
            rules: Vec::new(),
            users: None,
        }
    }
}

impl Policy {
    /// A policy that counts and watches but never steps in, for going over what has already happened.
    pub fn onlooker() -> Self {
        let stuck = StuckPolicy { mode: Mode::Observe, ..StuckPolicy::default() };
        Self { budget: Budget::ENDLESS, attended: Budget::ENDLESS, stuck, ..Self::default() }
    }

    /// The file in which to raise a limit: the user's own if that `has_set` it.
    pub fn file_to_raise(&self, has_set: impl FnOnce(&UserLimits) -> bool) -> &str {
        self.users.as_deref().filter(|users| has_set(users)).map_or("checkrein.toml", |users| &users.file)
    }

    /// The settings of a tool, if it has any.
    pub fn tool(&self, tool: &str) -> Option<&ToolPolicy> {
        self.tools.get(tool).or_else(|| self.tools.iter().find(|(name, _)| names(name, tool)).map(|(_, found)| found))
    }
}

/// Whether a name in the settings means this tool. Hosts put a server's name in front of its tools, so
/// `post_review` also means `mcp__github__post_review`. Letter case does not count.
pub(crate) fn names(name: &str, tool: &str) -> bool {
    tool.split_at_checked(tool.len().saturating_sub(name.len())).is_some_and(|(server, own)| {
        own.eq_ignore_ascii_case(name) && (server.is_empty() || server.ends_with(['_', '.', ':', '/']))
    })
}

/// One agent's part of the budget, its own subagents included. What is `None` is left to the run's budget.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    /// As [`Budget::steps`].
    pub steps: Option<u64>,
    /// Time since the agent started.
    pub time: Option<Duration>,
    /// As [`Budget::tokens`].
    pub tokens: Option<u64>,
    /// As [`Budget::cost`].
    pub cost: Option<Money>,
    /// Levels of subagents below this agent.
    pub depth: Option<u32>,
    /// Subagents started below this agent.
    pub subagents: Option<u32>,
    /// After this many steps only the calls in `finish_with` run.
    pub wrap_up_after: Option<u64>,
    /// The tools, or the first words of the shell commands, that deliver this agent's work.
    pub finish_with: Vec<String>,
}

impl Share {
    /// Its limits.
    pub fn limits(&self) -> Limits {
        let &Self { steps, time, tokens, cost, depth, subagents, .. } = self;
        Limits { steps, time, tokens, cost, depth, subagents }
    }
}

/// How stuck runs are treated.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StuckPolicy {
    /// Whether to act on what is found.
    pub mode: Mode,
    /// How soon a stall counts as being stuck.
    pub sensitivity: Sensitivity,
    /// Also stop at this many of the same call in a row, whatever it answers.
    pub max_repeats: Option<u64>,
    /// The kinds of evidence that count for nothing.
    pub ignore: Vec<Evidence>,
}

/// How soon a stall counts as being stuck.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sensitivity {
    /// A stop takes five times the proof.
    Low,
    /// The default.
    #[default]
    Normal,
    /// A stop takes three fifths of the proof.
    High,
}

/// Whether stuck detection acts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    /// Tell the model, then stop the run.
    #[default]
    Enforce,
    /// Record what would have happened; say and stop nothing.
    Observe,
}

/// A kind of request that starts work at a provider, where no budget can follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unbounded {
    /// Batches of requests, and runs of evals.
    Batches,
    /// Training a model.
    FineTuning,
    /// Assistants' runs, and other agents that the provider hosts.
    Agents,
    /// A response that is made after its request has been answered.
    Background,
    /// Making video.
    Video,
    /// Live sessions, and the keys to them.
    Realtime,
}

impl Unbounded {
    /// Each kind, by its name in the settings.
    pub const NAMED: &[(&str, Self)] = &[
        ("batches", Self::Batches),
        ("fine-tuning", Self::FineTuning),
        ("agents", Self::Agents),
        ("background", Self::Background),
        ("video", Self::Video),
        ("realtime", Self::Realtime),
    ];

    /// Its name in the settings.
    pub fn name(self) -> &'static str {
        Self::NAMED.iter().find(|(_, kind)| *kind == self).map_or("", |(name, _)| name)
    }
}

/// What a project says about one tool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolPolicy {
    /// What its calls do, where the inference is wrong.
    pub effect: Option<Effect>,
    /// Whether stuck detection leaves its calls alone. They still count against the budget.
    pub exempt: bool,
}
