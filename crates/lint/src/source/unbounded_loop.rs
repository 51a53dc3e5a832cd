//! A loop whose only exit is the model's say-so.

use super::Program;
use super::bounds::{self, Bound};
use super::calls::{speaks_of_tools, waits_for_input};
use super::outline::{Piece, Role};
use super::words::{has_word, is_among, last, names};
use crate::{Rule, Sample};

pub const RULE: Rule = Rule {
    name: "unbounded-loop",
    summary: "A loop asks a model on every turn, and only the model can end it.",
    explanation: "\
A model that keeps calling tools keeps this loop going, and every turn is billed. Count the turns, set a deadline, or \
let checkrein govern the loop.

The request may be behind wrappers in other files that are checked with this one. A sleep, a rate limit, trimmed \
history, a count of errors and a limit that defaults to none are not bounds. A finite list, a REPL, a stream reader \
and a retry of one request are not reported. Test files are not read.",
    sample: Sample {
        path: "agent.py",
        bad: "\
while True:
    reply = client.messages.create(model=MODEL, messages=messages, tools=tools)
    if reply.stop_reason != \"tool_use\":
        break
    messages += run_tools(reply)
",
        good: "\
for turn in range(40):
    reply = client.messages.create(model=MODEL, messages=messages, tools=tools)
    if reply.stop_reason != \"tool_use\":
        break
    messages += run_tools(reply)
else:
    raise RuntimeError(\"no answer after 40 turns\")
",
        beside: &[],
    },
    check: |tree| Program::findings(tree, Role::Loop, check, HELP),
};

const HELP: &str = "count the turns, as in `for turn in range(40):` or `for (let turn = 0; turn < 40; turn++)`, \
    or let checkrein govern the loop";
const ADDS: &str = "append appendleft push extend add insert unshift put enqueue";

/// Of loops inside each other, the innermost at fault is reported.
fn check(program: &Program, it: Piece) -> Option<String> {
    fault(program, it).filter(|_| it.all(Role::Loop).all(|inner| fault(program, inner).is_none()))
}

fn fault(program: &Program, it: Piece) -> Option<String> {
    let request = it.all(Role::Call).find(|call| program.asks_model(*call)).or_else(|| unseen_request(it))?;
    if is_fed_from_outside(program, it) || is_retry(it) || is_finite(program, it) || bounds::is_governed(it) {
        return None;
    }
    let request = request.callee();
    match bounds::of(program, it) {
        Bound::Holds => None,
        Bound::Off { name, value } => {
            Some(format!("this loop asks a model (`{request}`), and its limit is off: `{name}` defaults to `{value}`"))
        }
        Bound::None if is_service(it) => None,
        Bound::None => Some(format!("this loop asks a model (`{request}`), and no count, budget or deadline ends it")),
    }
}

/// The conditions on which the loop ends.
fn endings(it: Piece<'_>) -> impl Iterator<Item = &str> {
    let exits = it.inside().filter(move |exit| exit.leaves(it));
    exits.flat_map(move |exit| exit.guards(it)).chain([it]).map(Piece::head)
}

/// A call that is given the history and answers with a reply, in a loop that deals with calls to tools.
fn unseen_request(it: Piece<'_>) -> Option<Piece<'_>> {
    let is_reply = |set: &Piece| {
        has_word(set.head(), "response resp reply completion message msg") && set.guards(it).next().is_none()
    };
    let takes_history = |call: &Piece| {
        has_word(call.value(), "messages history conversation context") && !is_among(call.head(), "next len")
    };
    let mut replies = it.all(Role::Set).filter(is_reply);
    replies.find_map(|set| set.all(Role::Call).next().filter(takes_history)).filter(|_| speaks_of_tools(it.text()))
}

/// A REPL, a worker or a stream reader. A question that only some turns ask does not hold back a run of tool calls.
fn is_fed_from_outside(program: &Program, it: Piece) -> bool {
    let always_waits = |function: Piece| {
        !program.is_asking(function)
            && function
                .own_calls()
                .any(|call| waits_for_input(call) && call.guards(function).all(|it| it.is(Role::Loop)))
    };
    let waits = |call: &Piece| {
        waits_for_input(*call) && !program.asks_model(*call) || program.targets(*call).into_iter().any(always_waits)
    };
    let uses_tools = speaks_of_tools(it.text());
    has_word(it.head(), "approvals interruptions interrupt")
        || it.all(Role::Call).filter(waits).any(|call| !uses_tools || call.guards(it).next().is_none())
}

/// It ends as soon as one request succeeds.
fn is_retry(it: Piece) -> bool {
    const TRANSPORT: &str = "status ok 429 500 503 error err retry retryable rate attempt";
    let is_success = |guard: Piece| {
        has_word(guard.head(), "200 ok") && !guard.head().contains('!') && !has_word(guard.head(), "not")
    };
    let is_failure = |guard: Piece| guard.is(Role::Catch) || has_word(guard.head(), TRANSPORT);
    let mut exits = it.inside().filter(|exit| matches!(exit.role(), Role::Break | Role::Return) && exit.leaves(it));
    let mut repeats =
        it.all(Role::Continue).filter(|repeat| !repeat.up_to(it).any(|it| it.is(Role::Each) || it.is(Role::Loop)));
    exits.any(|exit| exit.guards(it).all(is_success)) && repeats.all(|repeat| repeat.guards(it).any(is_failure))
}

/// It turns pages, or empties a list that it does not refill.
fn is_finite(program: &Program, it: Piece) -> bool {
    let is_on = |call: Piece, verbs, list: &str| {
        call.callee().rsplit_once('.').is_some_and(|(on, verb)| on == list && has_word(verb, verbs))
    };
    let is_refilled = |list: &str| {
        let adds = |piece: Piece| piece.all(Role::Call).any(|call| is_on(call, ADDS, list));
        adds(it)
            || it.all(Role::Step).any(|step| step.head() == list)
            || it.all(Role::Call).flat_map(|call| program.targets(call)).any(adds)
    };
    let is_emptied = |list: &str| {
        let is_sliced = |set: Piece| {
            set.head() == list
                && set
                    .value()
                    .strip_prefix(list)
                    .is_some_and(|rest| rest.starts_with('[') || rest.starts_with(".slice"))
        };
        let takes = |call| is_on(call, "pop popleft shift splice dequeue nowait", list);
        (it.all(Role::Call).any(takes) || it.all(Role::Set).any(is_sliced)) && !is_refilled(list)
    };
    endings(it).flat_map(names).any(|name| {
        has_word(name, "cursor page pages offset batch rows chunk") && !speaks_of_tools(name)
            || has_word(name, "more") && !speaks_of_tools(it.text())
            || is_emptied(name)
            || name.rsplit_once('.').is_some_and(|(list, _)| is_emptied(list))
    })
}

/// It wakes on a timer until it is shut down, and no turn builds on the last.
fn is_service(it: Piece) -> bool {
    let is_switch = |condition: &str| {
        names(condition)
            .all(|name| is_among(name, "true 1 not and") || has_word(name, "running stop stopped shutdown enabled"))
    };
    let calls = |list| it.all(Role::Call).any(|call| has_word(last(&call.callee()), list));
    calls("sleep wait timeout") && !calls(ADDS) && endings(it).all(is_switch)
}
