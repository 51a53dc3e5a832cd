//! The tables and keys of `checkrein.toml`. A key is one line here and one row in `docs/configuration.md`.

use std::collections::BTreeMap;

use checkrein_core::{Budget, Effect, MAIN, Mode, Money, Policy, Rates, Sensitivity, Share, StuckPolicy, ToolPolicy};
use toml::de::DeTable;

use crate::amount::{count, depth, duration, money, rate, repeats};
use crate::entry::Entry;
use crate::error::{Fault, Invalid, quoted};
use crate::table::{Keys, Outline, Table};

const TOP: Table<File> = Table {
    place: "at the top level",
    keys: &[&[
        ("budget", |to, entry| BUDGET.read(entry.table()?).map(|it| to.budget = it)),
        ("agents", |to, entry| entry.by_name(|one| Ok(AGENT.read(one.table()?)?.own)).map(|it| to.rest.agents = it)),
        ("stuck", |to, entry| STUCK.read(entry.table()?).map(|it| to.rest.stuck = it)),
        ("tools", |to, entry| entry.by_name(|one| TOOL.read(one.table()?)).map(|it| to.rest.tools = it)),
        ("prices", |to, entry| entry.by_name(rates).map(|it| to.rest.prices = it)),
        ("proxy", |to, entry| PROXY.read(entry.table()?).map(|it| to.rest.daily_cost = it)),
        ("lint", |to, entry| LINT.read(entry.table()?).map(|it| to.lint = it)),
    ]],
};

const LIMITS: Keys<Limits> = &[
    ("steps", |to, entry| entry.amount(count).map(|it| to.own.steps = Some(it))),
    ("time", |to, entry| entry.amount(duration).map(|it| to.own.time = Some(it))),
    ("tokens", |to, entry| entry.amount(count).map(|it| to.own.tokens = Some(it))),
    ("cost", |to, entry| entry.amount(money).map(|it| to.own.cost = Some(it))),
    ("depth", |to, entry| entry.amount(depth).map(|it| to.own.depth = Some(it))),
];

const WRAP_UP: Keys<Limits> = &[
    ("wrap_up_after", |to, entry| entry.amount(count).map(|it| to.own.wrap_up_after = Some(it))),
    ("finish_with", |to, entry| entry.names().map(|it| to.own.finish_with = it)),
];

const BUDGET: Table<Limits> = Table {
    place: "in `[budget]`",
    keys: &[LIMITS, WRAP_UP, &[("attended", |to, entry| ATTENDED.read(entry.table()?).map(|it| to.attended = it.own))]],
};

const ATTENDED: Table<Limits> = Table { place: "in `[budget.attended]`", keys: &[LIMITS] };

const AGENT: Table<Limits> = Table { place: "in `[agents.NAME]`", keys: &[LIMITS, WRAP_UP] };

const STUCK: Table<StuckPolicy> = Table {
    place: "in `[stuck]`",
    keys: &[&[
        ("mode", |to, entry| entry.choice(MODES).map(|it| to.mode = it)),
        ("sensitivity", |to, entry| entry.choice(SENSITIVITIES).map(|it| to.sensitivity = it)),
        ("max_repeats", |to, entry| entry.amount(repeats).map(|it| to.max_repeats = Some(it))),
    ]],
};

const SENSITIVITIES: &[(&str, Sensitivity)] =
    &[("low", Sensitivity::Low), ("normal", Sensitivity::Normal), ("high", Sensitivity::High)];

const MODES: &[(&str, Mode)] = &[("enforce", Mode::Enforce), ("observe", Mode::Observe)];

const TOOL: Table<ToolPolicy> = Table {
    place: "in `[tools.NAME]`",
    keys: &[&[
        ("effect", |to, entry| entry.choice(EFFECTS).map(|it| to.effect = Some(it))),
        ("exempt", |to, entry| entry.flag().map(|it| to.exempt = it)),
    ]],
};

const EFFECTS: &[(&str, Effect)] =
    &[("read", Effect::Read), ("write", Effect::Write), ("external", Effect::External), ("wait", Effect::Wait)];

const PRICE: Table<Price> = Table {
    place: "in `[prices.NAME]`",
    keys: &[&[
        ("input", |to, entry| entry.amount(rate).map(|it| to.input = Some(it))),
        ("output", |to, entry| entry.amount(rate).map(|it| to.output = Some(it))),
        ("cache_read", |to, entry| entry.amount(rate).map(|it| to.cache_read = Some(it))),
        ("cache_write", |to, entry| entry.amount(rate).map(|it| to.cache_write = Some(it))),
        ("cache_write_long", |to, entry| entry.amount(rate).map(|it| to.cache_write_long = Some(it))),
    ]],
};

const PROXY: Table<Option<Money>> = Table {
    place: "in `[proxy]`",
    keys: &[&[("daily_cost", |to, entry| entry.amount(money).map(|it| *to = Some(it)))]],
};

const LINT: Table<LintSettings> = Table {
    place: "in `[lint]`",
    keys: &[&[
        ("ignore", |to, entry| entry.names().map(|it| to.ignore = it)),
        ("require", |to, entry| REQUIRE.read(entry.table()?).map(|it| to.require = it)),
    ]],
};

const REQUIRE: Table<BTreeMap<String, Vec<String>>> = Table {
    place: "in `[lint.require]`",
    keys: &[&[("opencode", require), ("claude", require), ("gemini", require), ("codex", require)]],
};

fn require(by_host: &mut BTreeMap<String, Vec<String>>, entry: Entry) -> Result<(), Fault> {
    entry.names().map(|settings| by_host.extend([(entry.name().to_owned(), settings)]))
}

/// What a project asks of `checkrein lint`.
#[derive(Debug, Default)]
pub struct LintSettings {
    /// The rules that are not reported.
    pub ignore: Vec<String>,
    /// By the host's name, the settings that each of its agents must have: `key`, or `key: value`.
    pub require: BTreeMap<String, Vec<String>>,
}

/// The `[lint]` of a document that has no mistake.
pub(crate) fn lint(document: &DeTable) -> Result<LintSettings, Fault> {
    Ok(TOP.read(document)?.lint)
}

/// Every table, to tell where a misplaced key belongs.
pub(crate) fn outlines() -> Vec<Outline> {
    vec![
        TOP.outline(),
        BUDGET.outline(),
        AGENT.outline(),
        STUCK.outline(),
        TOOL.outline(),
        PRICE.outline(),
        PROXY.outline(),
        LINT.outline(),
        REQUIRE.outline(),
    ]
}

#[derive(Default)]
struct File {
    budget: Limits,
    lint: LintSettings,
    rest: Policy,
}

#[derive(Default)]
struct Limits {
    own: Share,
    attended: Share,
}

#[derive(Default)]
struct Price {
    input: Option<Money>,
    output: Option<Money>,
    cache_read: Option<Money>,
    cache_write: Option<Money>,
    cache_write_long: Option<Money>,
}

/// The policy in a document, with defaults for all that it leaves out.
pub(crate) fn policy(document: &DeTable) -> Result<Policy, Fault> {
    let File { budget: Limits { own, attended }, rest: mut policy, .. } = TOP.read(document)?;
    policy.budget = filled(&own, Budget::UNATTENDED);
    policy.attended = filled(&attended, larger(policy.budget, Budget::ATTENDED));
    if own.wrap_up_after.is_some() || !own.finish_with.is_empty() {
        let main = policy.agents.entry(MAIN.to_owned()).or_default();
        main.wrap_up_after = main.wrap_up_after.into_iter().chain(own.wrap_up_after).min();
        main.finish_with.extend(own.finish_with);
    }
    Ok(policy)
}

fn filled(set: &Share, default: Budget) -> Budget {
    Budget {
        steps: set.steps.unwrap_or(default.steps),
        time: set.time.unwrap_or(default.time),
        tokens: set.tokens.unwrap_or(default.tokens),
        cost: set.cost.unwrap_or(default.cost),
        depth: set.depth.unwrap_or(default.depth),
    }
}

fn larger(a: Budget, b: Budget) -> Budget {
    Budget {
        steps: a.steps.max(b.steps),
        time: a.time.max(b.time),
        tokens: a.tokens.max(b.tokens),
        cost: a.cost.max(b.cost),
        depth: a.depth.max(b.depth),
    }
}

/// A model's rates. One left out is the dearest that providers ask for that kind of token, so nothing is undercounted.
fn rates(model: Entry) -> Result<Rates, Fault> {
    let price = PRICE.read(model.table()?)?;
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
    const REFERENCE: &str = include_str!("../../../docs/configuration.md");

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
