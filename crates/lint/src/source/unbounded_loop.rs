//! A loop whose only exit is the model's say-so.

use std::collections::HashSet;

use super::Program;
use super::bounds::{self, Bound};
use super::calls::{filled_by, speaks_of_tools, waits_for_input};
use super::language::Role;
use super::outline::Piece;
use super::steering::Steering;
use super::words::{has_word, is_among, names, unquoted};
use crate::text::quoted;
use crate::{Rule, Sample};

pub const RULE: Rule = Rule {
    name: "unbounded-loop",
    summary: "A loop asks a model on every turn, and only the model can end it.",
    explanation: "\
A model that keeps calling tools keeps this loop going, and every turn is billed. Count the turns, set a deadline, or \
let checkrein govern the loop.

The request may be behind wrappers in other files that are checked with this one. A sleep, a rate limit, trimmed \
history, a count of errors and a limit that defaults to none are not bounds. A finite list, a REPL, a stream reader, \
a retry of one request and a loop whose end no reply decides are not reported. Tests are not read.",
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
    requests.extend(unseen_request(it));
    let request = *requests.iter().find(|call| call.guards(it).next().is_none()).or(requests.first())?;
    let steering = Steering::of(program, it, &requests);
    if is_fed_from_outside(program, it, request, &steering)
        || is_retry(it)
        || is_finite(program, it, &steering)
        || bounds::is_governed(it)
    {
        return None;
    }
    let asks = format!("this loop asks a model (`{}`)", request.callee());
    match bounds::of(program, it) {
        Bound::Holds => None,
        Bound::Off { name, value } => {
            Some(format!("{asks}, and its limit is off: `{name}` defaults to {}", quoted(&value)))
        }
        Bound::None => (ends_on_a_reply(it, &steering) || feeds_itself(it, request, &steering))
            .then(|| format!("{asks}, and no count, budget or deadline ends it")),
    }
}

fn exits(it: Piece<'_>) -> impl Iterator<Item = Piece<'_>> {
    it.inside().filter(move |exit| exit.leaves(it))
}

/// The conditions on which the loop ends.
fn endings(it: Piece<'_>) -> impl Iterator<Item = &str> {
    exits(it).flat_map(move |exit| exit.guards(it)).chain([it]).map(Piece::head)
}

/// The jumps to the loop's next turn.
fn repeats(it: Piece<'_>) -> impl Iterator<Item = Piece<'_>> {
    it.all(Role::Continue).filter(move |repeat| !repeat.up_to(it).any(|it| it.is(Role::Each) || it.is(Role::Loop)))
}

fn is_on_failure(exit: Piece, it: Piece) -> bool {
    exit.is(Role::Raise) || exit.guards(it).any(|guard| guard.is(Role::Catch))
}

/// Whether the model's say-so ends it.
fn ends_on_a_reply(it: Piece, steering: &Steering) -> bool {
    let is_steered = |jump: Piece| !is_on_failure(jump, it) && steering.controls(jump);
    steering.decides(it)
        || exits(it).any(is_steered)
        || exits(it).any(|exit| exit.guards(it).next().is_none()) && repeats(it).any(is_steered)
        || endings(it).any(speaks_of_tools)
}

/// It runs until it is shut down, and each request is made from earlier replies.
fn feeds_itself(it: Piece, request: Piece, steering: &Steering) -> bool {
    let is_switch = |name| is_among(name, "true 1 not and") || has_word(name, "running stop stopped shutdown aborted");
    let conditions = exits(it).filter(|exit| !is_on_failure(*exit, it)).flat_map(|exit| exit.guards(it));
    let waits_for_work = |jump: Piece| jump.index < request.index && !steering.controls(jump);
    conditions.chain([it]).flat_map(|it| names(it.head())).all(is_switch)
        && steering.reaches(request.value())
        && request.guards(it).all(|guard| steering.decides(guard))
        && !repeats(it).any(waits_for_work)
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

/// A REPL, a worker or a stream reader. A question that only some turns ask does not hold back a run of tool calls.
fn is_fed_from_outside(program: &Program, it: Piece, request: Piece, steering: &Steering) -> bool {
    const ARRIVALS: &str = "user input query question command cmd line job task item event message msg request";
    let waits_first = |function: Piece| {
        let mut calls = function.own_calls().take_while(|call| !program.asks_model(*call));
        calls.any(|call| waits_for_input(call) && call.guards(function).all(|it| it.is(Role::Loop)))
    };
    let waits = |call: &Piece| {
        waits_for_input(*call) && (has_word(call.head(), "input") || !program.asks_model(*call))
            || program.targets(*call).into_iter().any(waits_first)
    };
    // Something new that owes nothing to earlier turns: `job = jobs.get()`.
    let arrives = |set: Piece| {
        let is_fresh = |call: Piece| {
            (call.value() == "()" || call.value().starts_with("(\"") || call.value().starts_with("('"))
                && !steering.reaches(call.head())
                && !program.asks_model(call)
        };
        set.index < request.index
            && has_word(set.head(), ARRIVALS)
            && set.guards(it).next().is_none()
            && set.all(Role::Call).next().is_some_and(is_fresh)
    };
    let passes_answer_on = |turn: Piece| turn.all(Role::Return).any(|exit| program.uses_answer(turn, exit.text()));
    let uses_tools = speaks_of_tools(it.text());
    endings(it).any(|ending| has_word(ending, "approvals interruptions interrupt"))
        || it.all(Role::Call).filter(waits).any(|call| !uses_tools || is_on_every_turn(call, it))
        || !uses_tools
            && (it.all(Role::Set).any(arrives)
                || program.targets(request).into_iter().any(passes_answer_on)
                || it.all(Role::Catch).any(|it| it.text().contains("EOFError")))
}

/// Whether no branch skips a call, and no `and` or `or` before it.
fn is_on_every_turn(call: Piece, it: Piece) -> bool {
    let may_skip = |before: &str| has_word(before, "and or") || before.contains("&&") || before.contains("||");
    let mut before = call.up_to(it).filter(|it| it.is(Role::Branch)).filter_map(|it| it.head().split_once(call.text()));
    call.guards(it).all(|it| it.is(Role::Each)) && !before.any(|(before, _)| may_skip(before))
}

/// It ends as soon as one request succeeds.
fn is_retry(it: Piece) -> bool {
    const TRANSPORT: &str = "status ok 429 500 503 error err retry retryable rate attempt";
    let is_success = |guard: Piece| {
        unquoted(guard.head()).any(|code| has_word(code, "200 ok"))
            && !guard.head().contains('!')
            && !has_word(guard.head(), "not")
    };
    let is_failure = |guard: Piece| guard.is(Role::Catch) || has_word(guard.head(), TRANSPORT);
    let mut ends = exits(it).filter(|exit| matches!(exit.role(), Role::Break | Role::Return));
    ends.any(|exit| exit.guards(it).all(is_success)) && repeats(it).all(|repeat| repeat.guards(it).any(is_failure))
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
    endings(it).flat_map(names).collect::<HashSet<_>>().into_iter().any(|name| {
        has_word(name, "cursor page pages offset batch rows chunk more") && !uses_tools && !steering.reaches(name)
            || is_emptied(name)
            || name.rsplit_once('.').is_some_and(|(list, _)| is_emptied(list))
    })
}
