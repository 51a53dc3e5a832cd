//! A loop whose only exit is the model's say-so.

use std::collections::HashSet;

use super::Program;
use super::attendance::{self, Attendance};
use super::bounds::{self, Bound};
use super::calls::{filled_by, speaks_of_tools};
use super::language::Role;
use super::outline::Piece;
use super::retry;
use super::steering::Steering;
use super::words::{folded, has_word, is_among, last, names};
use crate::text::quoted;
use crate::{Rule, Sample};

pub const RULE: Rule = Rule {
    name: "unbounded-loop",
    summary: "A loop asks a model on every turn, and only the model can end it.",
    explanation: "\
A model that keeps calling tools keeps this loop going, and every turn is billed. Count the turns, set a deadline, or \
let checkrein govern the loop.

The request may be behind wrappers in other files that are checked with this one. A sleep, a rate limit, trimmed \
history, a count of errors, a question on only some turns, a limit that defaults to none and a limit beside an `or` \
are not bounds. Asking again until a reply parses or works is reported. A finite list, a REPL, a stream reader, a \
retry of a request that failed and a loop whose end no reply decides are not. Tests are not read.",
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
    check: |tree| tree.each_piece(Role::Loop, check, HELP),
};

const HELP: &str = "count the turns, as in `for turn in range(40):` or `for (let turn = 0; turn < 40; turn++)`, \
    or let checkrein govern the loop";
const HISTORY: &str = "messages msgs history conversation context";

/// Of loops inside each other, the innermost at fault is reported.
fn check(program: &Program, it: Piece) -> Option<String> {
    fault(program, it).filter(|_| it.all(Role::Loop).all(|inner| fault(program, inner).is_none()))
}

fn fault(program: &Program, it: Piece) -> Option<String> {
    let mut requests: Vec<_> = it.all(Role::Call).filter(|call| program.asks_model(*call)).collect();
    requests.extend(unseen_request(it).or_else(|| told_by_reply(it).filter(|_| requests.is_empty())));
    let request = *requests.iter().find(|call| call.guards(it).next().is_none()).or(requests.first())?;
    let steering = Steering::of(program, it, &requests);
    let attendance = attendance::of(program, it, request, &steering);
    let insists = retry::insists(it, &requests, &steering);
    if attendance == Attendance::EveryTurn
        || retry::is_for_transport(it, &steering) && !insists
        || is_finite(program, it, &steering)
        || bounds::is_governed(it)
    {
        return None;
    }
    let asks = format!("this loop asks a model (`{}`)", request.callee());
    let is_up_to_model = || {
        attendance == Attendance::AtModelsWord
            || insists
            || ends_on_a_reply(it, &steering)
            || runs_tools(it, request)
            || feeds_itself(it, request, &steering)
    };
    match bounds::of(program, it) {
        Bound::Holds => None,
        Bound::Off { name, value } => {
            Some(format!("{asks}, and its limit is off: `{name}` defaults to {}", quoted(&value)))
        }
        _ if !is_up_to_model() => None,
        Bound::Bypassed { by } => Some(format!("{asks}, and {} overrules its limit", quoted(&by))),
        Bound::None if attendance == Attendance::AtModelsWord => {
            Some(format!("{asks}, waits for a person only on some turns, and nothing limits the others"))
        }
        Bound::None => Some(format!("{asks}, and no count, budget or deadline ends it")),
    }
}

fn is_on_failure(exit: Piece, it: Piece) -> bool {
    exit.is(Role::Raise) || exit.guards(it).any(|guard| guard.is(Role::Catch))
}

/// Whether the model's say-so ends it.
fn ends_on_a_reply(it: Piece, steering: &Steering) -> bool {
    let is_steered = |jump: Piece| !is_on_failure(jump, it) && steering.controls(jump);
    steering.decides(it)
        || it.exits().any(is_steered)
        || it.exits().any(|exit| exit.guards(it).next().is_none()) && it.repeats().any(is_steered)
        || it.endings().any(speaks_of_tools)
}

/// Every turn asks and then runs the tools that were called for, though the reply is not seen to reach an exit.
fn runs_tools(it: Piece, request: Piece) -> bool {
    let is_run = |call: Piece| {
        call.index > request.index
            && has_word(call.head(), "tool tools")
            && has_word(call.head(), "execute run call handle dispatch")
    };
    request.guards(it).next().is_none() && speaks_of_tools(it.text()) && it.all(Role::Call).any(is_run)
}

/// It runs until it is shut down, and each request is made from earlier replies.
fn feeds_itself(it: Piece, request: Piece, steering: &Steering) -> bool {
    let is_switch = |name| is_among(name, "true 1 not and") || has_word(name, "running stop stopped shutdown aborted");
    let conditions = it.exits().filter(|exit| !is_on_failure(*exit, it)).flat_map(|exit| exit.guards(it));
    let waits_for_work = |jump: Piece| jump.index < request.index && !steering.controls(jump);
    conditions.chain([it]).flat_map(|it| names(it.head())).all(is_switch)
        && steering.reaches(request.value())
        && request.guards(it).all(|guard| steering.decides(guard))
        && !it.repeats().any(waits_for_work)
}

/// A call that is given the history and answers with a reply, in a loop that deals with calls to tools.
fn unseen_request(it: Piece<'_>) -> Option<Piece<'_>> {
    let adds_to_history = it.all(Role::Call).filter_map(filled_by).any(|list| has_word(list, HISTORY));
    let is_reply = |set: &Piece| {
        (adds_to_history || has_word(set.head(), "response resp reply completion message msg"))
            && set.guards(it).next().is_none()
    };
    let takes_history = |call: &Piece| has_word(call.value(), HISTORY) && !is_among(call.head(), "next len");
    let mut replies = it.all(Role::Set).filter(is_reply);
    replies.find_map(|set| set.all(Role::Call).next().filter(takes_history)).filter(|_| speaks_of_tools(it.text()))
}

/// A call whose result has calls to tools or a reason for stopping, as only a model's reply does.
fn told_by_reply(it: Piece<'_>) -> Option<Piece<'_>> {
    let is_reply = |set: &Piece| {
        let mut fields = names(it.text()).filter_map(|name| name.strip_prefix(set.head())?.strip_prefix('.'));
        fields.any(|field| is_among(&folded(last(field)), "toolcalls functioncalls stopreason finishreason"))
    };
    let is_work = |call: &Piece| {
        call.value().len() > 2
            && has_word(
                last(call.head()),
                "invoke ainvoke call create chat generate complete send ask query run request",
            )
    };
    it.all(Role::Set)
        .filter(|set| set.guards(it).next().is_none())
        .filter(is_reply)
        .find_map(|set| set.all(Role::Call).next().filter(is_work))
}

/// It turns pages, or empties a list that it does not refill.
fn is_finite(program: &Program, it: Piece, steering: &Steering) -> bool {
    let is_refilled = |list: &str| {
        let adds = |piece: Piece| piece.all(Role::Call).any(|call| filled_by(call) == Some(list));
        adds(it)
            || it.all(Role::Step).any(|step| step.head() == list)
            || program.all_targets(it.all(Role::Call)).into_iter().any(adds)
    };
    let is_emptied = |list: &str| {
        let is_sliced = |set: Piece| {
            set.head() == list
                && set
                    .value()
                    .strip_prefix(list)
                    .is_some_and(|rest| rest.starts_with('[') || rest.starts_with(".slice"))
        };
        let takes = |call: Piece| {
            call.callee()
                .rsplit_once('.')
                .is_some_and(|(on, verb)| on == list && has_word(verb, "pop popleft shift splice dequeue nowait"))
        };
        (it.all(Role::Call).any(takes) || it.all(Role::Set).any(is_sliced)) && !is_refilled(list)
    };
    let uses_tools = speaks_of_tools(it.text());
    it.endings().flat_map(names).collect::<HashSet<_>>().into_iter().any(|name| {
        has_word(name, "cursor page pages offset batch rows chunk more") && !uses_tools && !steering.reaches(name)
            || is_emptied(name)
            || name.rsplit_once('.').is_some_and(|(list, _)| is_emptied(list))
    })
}
