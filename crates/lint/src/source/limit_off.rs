//! A framework's own limit, switched off.

use super::Program;
use super::bounds::is_endless;
use super::language::Role;
use super::outline::Piece;
use super::words::{folded, has_word, is_among, names};
use crate::text::quoted;
use crate::{Rule, Sample};

pub const RULE: Rule = Rule {
    name: "limit-off",
    summary: "An agent framework's limit on turns is switched off.",
    explanation: "\
Most frameworks end a run after some number of turns. With that limit off, only the model can end it. Raise the limit \
instead. A call that sets another limit, on tokens, money or time, is not reported.",
    sample: Sample {
        path: "agent.py",
        bad: "result = agent.run_sync(task, usage_limits=UsageLimits(request_limit=None))\n",
        good: "result = agent.run_sync(task, usage_limits=UsageLimits(request_limit=200))\n",
        beside: &[],
    },
    check: |tree| tree.each_piece(Role::Key, check, "give it a number that a good run never reaches, such as 200"),
};

/// The limits on turns, folded. Infinity switches off any of them.
const LIMITS: &str =
    "requestlimit maxturns maxiterations maxiter maxsteps maxllmcalls recursionlimit maxround maxconsecutiveautoreply";
/// A limit, the words of the calls that take it, and the other values that switch it off there.
const SWITCHES: [(&str, &str, &str); 4] = [
    ("requestlimit", "limits", "None"),
    ("maxturns", "runner run", "None null"),
    ("maxiterations", "executor initialize", "None"),
    ("maxllmcalls", "config", "0 -1"),
];
const OTHER_LIMITS: &str = "totaltokenslimit inputtokenslimit outputtokenslimit toolcallslimit costlimit maxbudgetusd maxexecutiontime timeout";
/// A number of turns that no budget would survive.
const ENDLESS_TURNS: f64 = 100_000.0;

/// A number as code writes it: `100_000`, `1e6`, `10**9`.
fn number(code: &str) -> Option<f64> {
    let plain = |it: &str| it.trim().replace('_', "").parse::<f64>().ok();
    code.split_once("**").map_or_else(|| plain(code), |(base, power)| Some(plain(base)?.powf(plain(power)?)))
}

fn check(_: &Program, key: Piece) -> Option<String> {
    let (name, value) = (folded(key.head()), key.value());
    let call = key.around().find(|it| it.is(Role::Call) || it.is(Role::Function)).filter(|it| it.is(Role::Call));
    // LangGraph's settings are a plain map, often made before the call.
    let call = call.or_else(|| key.around().next().filter(|_| name == "recursionlimit"))?;
    let is_off = if name == "stopwhen" {
        ["isLoopFinished()", "() => false", "[]"].contains(&value)
            || !value.starts_with('[') && names(value).any(is_endless)
    } else {
        let is_switch =
            |&(limit, calls, values)| name == limit && has_word(&call.callee(), calls) && is_among(value, values);
        // Trainers and solvers have limits of these names too.
        let is_of_turns =
            !is_among(&name, "maxiter maxiterations maxsteps") || has_word(&call.callee(), "agent executor run text");
        let is_huge = || is_of_turns && number(value).is_some_and(|turns| turns >= ENDLESS_TURNS);
        is_among(&name, LIMITS) && (is_endless(value) || is_huge()) || SWITCHES.iter().any(is_switch)
    };
    let is_other_limit = |it: Piece| is_among(&folded(it.head()), OTHER_LIMITS) && it.value() != "None";
    (is_off && !call.all(Role::Key).any(is_other_limit) && !key.outline.imports.contains("checkrein"))
        .then(|| format!("`{}` is {}, so only the model can end the run", key.head(), quoted(value)))
}
