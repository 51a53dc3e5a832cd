//! The tables and keys of `checkrein.toml`. A key stands once here, for both the reader and the JSON Schema, and has
//! one row in `docs/reference.md`.

use std::collections::BTreeMap;

use checkrein_core::{
    Allowance, Budget, Effect, Evidence, MAIN, Mode, Money, Period, PeriodBudget, PlanLimits, Policy, Pool, Rates,
    Sensitivity, Share, StuckPolicy, ToolPolicy, Unbounded,
};
use serde_json::{Value, json};
use toml::de::DeTable;

use crate::FILE_NAME;
use crate::entry::{Entry, Outline};
use crate::error::{Fault, Invalid, quoted};
use crate::form::{
    COUNT, Choice, DEPTH, FLAG, Form, MONEY, NAMES, PERCENT, RATE, REPEATS, SUBAGENTS, TIME, WAIT, by_name, with,
};
use crate::notify::{NOTIFY, Notify};
use crate::table::{Keys, Table, keys};

const TOP: Table<File> = Table {
    place: "at the top level",
    keys: &[keys! {
        /// The limits of a run, with all its subagents.
        budget: BUDGET => |to, it| to.budget = it,
        /// By an agent's name, its share of the run's budget, which is never an addition to it.
        agents: AGENTS => |to, it| to.rest.agents = it,
        /// By a label, what its runs may spend together. One that ends in `*` gives each that fits as much.
        labels: LABELS => |to, it| to.labels = it,
        /// Stuck detection.
        stuck: STUCK => |to, it| to.rest.stuck = it,
        /// By a tool's name, how its calls are judged.
        tools: TOOLS => |to, it| to.rest.tools = it,
        /// By a model's name, its price, ahead of the built-in table.
        prices: PRICES => |to, it| to.rest.prices = it,
        /// Settings for the proxy.
        proxy: PROXY => |to, it| (to.rest.daily_cost, to.rest.allow_unmetered) = (it.daily_cost, it.allow_unmetered),
        /// Where notices go, for a person who is not watching.
        notify: NOTIFY => |to, it| to.notify = it,
        /// Settings for `checkrein lint`.
        lint: LINT => |to, it| to.lint = it,
    }],
};

const LIMITS: Keys<Limits> = keys! {
    /// The most tool calls, and model turns that call no tool.
    steps: COUNT => |to, it| to.own.steps = Some(it),
    /// The most time since the prompt, or since the agent started, with its unit.
    time: TIME => |to, it| to.own.time = Some(it),
    /// The most tokens of every kind, cached ones included.
    tokens: COUNT => |to, it| to.own.tokens = Some(it),
    /// The most money, in US dollars.
    cost: MONEY => |to, it| to.own.cost = Some(it),
    /// The most levels of subagents; 0 allows none.
    depth: DEPTH => |to, it| to.own.depth = Some(it),
    /// The most subagents that are started, at any level; 0 allows none.
    subagents: SUBAGENTS => |to, it| to.own.subagents = Some(it),
};

const WRAP_UP: Keys<Limits> = keys! {
    /// After this many steps only the calls in `finish_with` run.
    wrap_up_after: COUNT => |to, it| to.own.wrap_up_after = Some(it),
    /// The tools, or the first words of the shell commands, that deliver the work.
    finish_with: NAMES => |to, it| to.own.finish_with = it,
};

const WHEN_ATTENDED: Keys<Limits> = keys! {
    /// The limits of a run that a person is watching. One left out is as in `[budget]`, if it is written there.
    attended: ATTENDED => |to, it| to.attended = it.own,
};

const WAITING: Keys<Limits> = keys! {
    /// How long an unattended run waits for a person to approve a call or extend the run. `off` by default.
    wait: WAIT => |to, it| to.wait = it,
};

const BUDGET: Table<Limits> =
    Table { place: "in `[budget]`", keys: &[LIMITS, WRAP_UP, WAITING, WHEN_ATTENDED, PERIODS, ON_A_PLAN] };

const ON_A_PLAN: Keys<Limits> = keys! {
    /// How much of a subscription may be used before unattended runs are stopped, where the host reports that.
    plan: PLAN => |to, it| to.plan = it,
};

const PLAN: Table<PlanLimits> = Table {
    place: "in `[budget.plan]`",
    keys: &[keys! {
        /// The share of the subscription's five-hour window.
        five_hour: PERCENT => |to, it| to.five_hour = Some(it),
        /// The share of its weekly window.
        week: PERCENT => |to, it| to.week = Some(it),
    }],
};

const PERIODS: Keys<Limits> = keys! {
    /// What runs may spend together in a day, from midnight in local time.
    day: PERIOD => |to, it| to.periods.push((Period::Day, it)),
    /// What they may spend in a week, from Monday.
    week: PERIOD => |to, it| to.periods.push((Period::Week, it)),
    /// What they may spend in a calendar month.
    month: PERIOD => |to, it| to.periods.push((Period::Month, it)),
};

const PERIOD: Table<Allowance> = Table {
    place: "in `[budget.day]`, `[budget.week]` or `[budget.month]`",
    keys: &[keys! {
        /// The most steps.
        steps: COUNT => |to, it| to.steps = Some(it),
        /// The most tokens of every kind.
        tokens: COUNT => |to, it| to.tokens = Some(it),
        /// The most money, in US dollars.
        cost: MONEY => |to, it| to.cost = Some(it),
        /// The most runs that begin.
        runs: COUNT => |to, it| to.runs = Some(it),
    }],
};

const LABELS: Form<BTreeMap<String, Limits>> =
    Form { read: |entry| entry.by_name(|one| LABEL.read(one)), schema: || by_name(LABEL.schema()) };

const LABEL: Table<Limits> = Table { place: "in `[labels.NAME]`", keys: &[PERIODS] };

const ATTENDED: Table<Limits> = Table { place: "in `[budget.attended]`", keys: &[LIMITS] };

const AGENTS: Form<BTreeMap<String, Share>> =
    Form { read: |entry| entry.by_name(|one| Ok(AGENT.read(one)?.own)), schema: || by_name(AGENT.schema()) };

const AGENT: Table<Limits> = Table { place: "in `[agents.NAME]`", keys: &[LIMITS, WRAP_UP] };

const STUCK: Table<StuckPolicy> = Table {
    place: "in `[stuck]`",
    keys: &[keys! {
        /// `enforce` (the default) tells the model, then stops the run. `observe` only records.
        mode: MODES => |to, it| to.mode = it,
        /// How soon a stall ends the run. The default is `normal`.
        sensitivity: SENSITIVITIES => |to, it| to.sensitivity = it,
        /// Also stop at this many of the same call in a row, whatever it answers. Off by default.
        max_repeats: REPEATS => |to, it| to.max_repeats = Some(it),
        /// The kinds of evidence that count for nothing, such as `polling`.
        ignore: IGNORED => |to, it| to.ignore = it,
    }],
};

const SENSITIVITIES: Choice<Sensitivity> =
    Choice(&[("low", Sensitivity::Low), ("normal", Sensitivity::Normal), ("high", Sensitivity::High)]);

const IGNORED: Form<Vec<Evidence>> = Form {
    read: |entry| entry.listed().map(|one| EVIDENCE.read(one)).collect(),
    schema: || json!({"anyOf": [{"type": "array", "items": EVIDENCE.schema()}, EVIDENCE.schema()]}),
};

const EVIDENCE: Choice<Evidence> = Choice(&[
    ("repeat", Evidence::Repeat),
    ("near-repeat", Evidence::NearRepeat),
    ("same-page", Evidence::SamePage),
    ("receipt", Evidence::Receipt),
    ("polling", Evidence::Polling),
    ("slow", Evidence::Slow),
    ("waiting", Evidence::Waiting),
    ("circling", Evidence::Circling),
    ("flailing", Evidence::Flailing),
    ("blocked", Evidence::Blocked),
    ("restated", Evidence::Restated),
    ("stale", Evidence::Stale),
    ("talk", Evidence::Talk),
    ("same-answer", Evidence::SameAnswer),
    ("churn", Evidence::Churn),
    ("unmoved", Evidence::Unmoved),
]);

const MODES: Choice<Mode> = Choice(&[("enforce", Mode::Enforce), ("observe", Mode::Observe)]);

const TOOLS: Form<BTreeMap<String, ToolPolicy>> =
    Form { read: |entry| entry.by_name(|one| TOOL.read(one)), schema: || by_name(TOOL.schema()) };

const TOOL: Table<ToolPolicy> = Table {
    place: "in `[tools.NAME]`",
    keys: &[keys! {
        /// What the tool's calls do. It is inferred when not given.
        effect: EFFECTS => |to, it| to.effect = Some(it),
        /// Whether stuck detection leaves the tool's calls alone. They still count as steps.
        exempt: FLAG => |to, it| to.exempt = it,
    }],
};

const EFFECTS: Choice<Effect> =
    Choice(&[("read", Effect::Read), ("write", Effect::Write), ("external", Effect::External), ("wait", Effect::Wait)]);

const PRICES: Form<BTreeMap<String, Rates>> = Form {
    read: |entry| entry.by_name(rates),
    schema: || by_name(with(PRICE.schema(), json!({"required": ["input", "output"]}))),
};

const PRICE: Table<Price> = Table {
    place: "in `[prices.NAME]`",
    keys: &[keys! {
        /// Dollars for a million tokens of input that met no cache.
        input: RATE => |to, it| to.input = Some(it),
        /// Dollars for a million tokens of output, reasoning included.
        output: RATE => |to, it| to.output = Some(it),
        /// Dollars for a million tokens read from a cache. By default as `input`.
        cache_read: RATE => |to, it| to.cache_read = Some(it),
        /// Dollars for a million tokens written to a cache. By default 1.25 times `input`.
        cache_write: RATE => |to, it| to.cache_write = Some(it),
        /// The same for a cache of an hour or more. By default twice `input`, or `cache_write` if higher.
        cache_write_long: RATE => |to, it| to.cache_write_long = Some(it),
    }],
};

const PROXY: Table<Proxy> = Table {
    place: "in `[proxy]`",
    keys: &[keys! {
        /// What one key may spend in a day, over all its runs. By default 10 times a run's `cost`.
        daily_cost: MONEY => |to, it| to.daily_cost = Some(it),
        /// The kinds of request that are forwarded, unmetered, though they can spend without bound.
        allow_unmetered: ALLOWED => |to, it| to.allow_unmetered = it,
    }],
};

const ALLOWED: Form<Vec<Unbounded>> = Form {
    read: |entry| entry.listed().map(|one| UNBOUNDED.read(one)).collect(),
    schema: || json!({"anyOf": [{"type": "array", "items": UNBOUNDED.schema()}, UNBOUNDED.schema()]}),
};

const UNBOUNDED: Choice<Unbounded> = Choice(Unbounded::NAMED);

const LINT: Table<LintSettings> = Table {
    place: "in `[lint]`",
    keys: &[keys! {
        /// The rules that are not reported, such as `no-limit`.
        ignore: NAMES => |to, it| to.ignore = it,
        /// By host, the settings that every agent must have: each a `key`, or a `key: value`.
        require: REQUIRE => |to, it| to.require = it,
    }],
};

const REQUIRE: Table<BTreeMap<String, Vec<String>>> = Table {
    place: "in `[lint.require]`",
    keys: &[keys! {
        /// The settings that every opencode agent must have.
        opencode: NAMES => |to, it| to.extend([("opencode".into(), it)]),
        /// The settings that every Claude Code agent must have.
        claude: NAMES => |to, it| to.extend([("claude".into(), it)]),
        /// The settings that every Gemini CLI agent must have.
        gemini: NAMES => |to, it| to.extend([("gemini".into(), it)]),
        /// The settings that every Codex agent must have.
        codex: NAMES => |to, it| to.extend([("codex".into(), it)]),
    }],
};

/// The JSON Schema of the file, in the draft that editors know best.
pub fn json_schema() -> Value {
    let about = "Budgets and settings for checkrein, a governor for AI agents. Every key is optional.";
    with(
        TOP.schema(),
        json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": FILE_NAME, "description": about}),
    )
}

/// What a project asks of `checkrein lint`.
#[derive(Clone, Debug, Default)]
pub struct LintSettings {
    /// The rules that are not reported.
    pub ignore: Vec<String>,
    /// By the host's name, the settings that each of its agents must have: `key`, or `key: value`.
    pub require: BTreeMap<String, Vec<String>>,
}

fn outlines() -> Vec<Outline> {
    vec![
        TOP.outline(),
        BUDGET.outline(),
        PERIOD.outline(),
        PLAN.outline(),
        AGENT.outline(),
        STUCK.outline(),
        TOOL.outline(),
        PRICE.outline(),
        PROXY.outline(),
        NOTIFY.outline(),
        LINT.outline(),
        REQUIRE.outline(),
    ]
}

/// What a file says, with no default put in for a limit.
#[derive(Clone, Debug, Default)]
pub(crate) struct File {
    budget: Limits,
    labels: BTreeMap<String, Limits>,
    pub lint: LintSettings,
    pub notify: Notify,
    rest: Policy,
}

#[derive(Clone, Debug, Default)]
struct Limits {
    own: Share,
    attended: Share,
    periods: Vec<(Period, Allowance)>,
    wait: Option<std::time::Duration>,
    plan: PlanLimits,
}

#[derive(Default)]
struct Proxy {
    daily_cost: Option<Money>,
    allow_unmetered: Vec<Unbounded>,
}

#[derive(Default)]
struct Price {
    input: Option<Money>,
    output: Option<Money>,
    cache_read: Option<Money>,
    cache_write: Option<Money>,
    cache_write_long: Option<Money>,
}

/// What a document says.
pub(crate) fn file(document: &DeTable) -> Result<File, Fault> {
    TOP.fill(document, outlines)
}

impl File {
    /// The limits that it gives a run, which is `attended` or not.
    pub fn limits(&self, attended: bool) -> checkrein_core::Limits {
        let own = self.budget.own.limits();
        if attended { self.budget.attended.limits().or(&own) } else { own }
    }

    /// Its budgets for periods. Those under `[budget]` are for this `pool`. Patterns come before exact labels.
    pub fn periods(&self, pool: Pool) -> Vec<PeriodBudget> {
        let mut labels = Vec::from_iter(&self.labels);
        labels.sort_by_key(|(label, _)| label.contains('=') && !label.trim_end().ends_with('*'));
        let labelled = labels.into_iter().map(|(label, limits)| (Pool::Label(label.to_lowercase()), limits));
        let budgets = [(pool, &self.budget)].into_iter().chain(labelled).flat_map(|(pool, limits)| {
            limits.periods.iter().map(move |&(period, limits)| PeriodBudget { pool: pool.clone(), period, limits })
        });
        budgets.collect()
    }

    /// It with each limit as the stricter of two files has it.
    pub fn with_strictest(mut self, one: &Self, other: &Self) -> Self {
        let set = |share: &mut Share, limits: checkrein_core::Limits| {
            (share.steps, share.time, share.tokens) = (limits.steps, limits.time, limits.tokens);
            (share.cost, share.depth, share.subagents) = (limits.cost, limits.depth, limits.subagents);
        };
        set(&mut self.budget.own, one.limits(false).least(&other.limits(false)));
        set(&mut self.budget.attended, one.limits(true).least(&other.limits(true)));
        self.budget.plan = one.budget.plan.least(&other.budget.plan);
        let both = || [one, other].into_iter();
        self.budget.own.wrap_up_after = both().filter_map(|file| file.budget.own.wrap_up_after).min();
        self.rest.daily_cost = both().filter_map(|file| file.rest.daily_cost).min();
        self.rest.stuck.max_repeats = both().filter_map(|file| file.rest.stuck.max_repeats).min();
        for (name, share) in &mut self.rest.agents {
            let all = both().flat_map(|file| &file.rest.agents);
            for (_, written) in all.filter(|(known, _)| known.eq_ignore_ascii_case(name)) {
                set(share, share.limits().least(&written.limits()));
                share.wrap_up_after = share.wrap_up_after.into_iter().chain(written.wrap_up_after).min();
            }
        }
        self
    }

    /// Its policy, with defaults for all that it leaves out.
    pub fn policy(self) -> Policy {
        let (attended, periods) = (self.limits(true).over(Budget::ATTENDED), self.periods(Pool::Project));
        let Self { budget: Limits { own, wait, plan, .. }, rest: mut policy, .. } = self;
        (policy.budget, policy.attended) = (own.limits().over(Budget::UNATTENDED), attended);
        (policy.has_default_steps, policy.periods) = (own.steps.is_none(), periods);
        (policy.wait, policy.plan) = (wait, plan);
        if own.wrap_up_after.is_some() || !own.finish_with.is_empty() {
            let main = policy.agents.entry(MAIN.to_owned()).or_default();
            main.wrap_up_after = main.wrap_up_after.into_iter().chain(own.wrap_up_after).min();
            main.finish_with.extend(own.finish_with);
        }
        policy
    }
}

/// A model's rates. One left out is the dearest that providers ask for that kind of token, so nothing is undercounted.
fn rates(model: Entry) -> Result<Rates, Fault> {
    let price = PRICE.read(model)?;
    let missing = |key: &str| {
        let message = format!("the price of {} has no `{key}`", quoted(model.name()));
        Invalid::new(message, format!("add `{key}`, in dollars for a million tokens")).at(model.key.span())
    };
    let input = price.input.ok_or_else(|| missing("input"))?;
    let cache_write = price.cache_write.unwrap_or(Money(input.0.saturating_add(input.0 / 4)));
    Ok(Rates {
        input,
        output: price.output.ok_or_else(|| missing("output"))?,
        cache_read: price.cache_read.unwrap_or(input),
        cache_write,
        cache_write_long: price.cache_write_long.unwrap_or(Money(input.0.saturating_mul(2)).max(cache_write)),
    })
}

#[cfg(test)]
mod tests {
    const REFERENCE: &str =
        concat!(include_str!("../../../docs/reference.md"), include_str!("../../../docs/reference/prices.md"));

    #[test]
    fn the_reference_names_every_key_and_its_example_is_valid() {
        for key in super::outlines().into_iter().flat_map(|(_, keys)| keys) {
            let forms = [format!("`{key}`"), format!("[{key}"), format!(".{key}]")];
            assert!(forms.iter().any(|form| REFERENCE.contains(form)), "`{key}` is not documented");
        }
        let example = REFERENCE.split("```").find_map(|block| block.strip_prefix("toml")).unwrap();
        crate::parse(example, crate::FILE_NAME.as_ref()).unwrap();
    }
}
