//! Loops that try again: after a request that failed, or after a reply that would not do.

use super::Program;
use super::language::Role;
use super::outline::Piece;
use super::steering::Steering;
use super::turn::Turn;
use super::words::{has_word, is_among, is_negated, last, names, unquoted};

const TRANSPORT: &str = "status ok 429 500 503 error err retry retryable rate attempt";
/// Calls that fail on a bad reply.
const TRIALS: &str = "loads parse eval exec execute compile validate int float extract check run";
/// Errors of the way to a model, not of what it said.
const OUTAGES: &str = "rate limit timeout connection apierror apiconnection apistatus apitimeout httperror request \
    throttling unavailable overloaded exhausted interrupt";
const VERDICTS: &str = "success successful succeeded passed passes passing pass ok valid invalid works working fixed \
    failed fails failing failures error errors returncode exit correct solved compiles compiled";

/// It ends as soon as one request succeeds.
pub fn is_for_transport(it: Piece, steering: &Steering) -> bool {
    let is_success = |guard: Piece| {
        unquoted(guard.head()).any(|code| has_word(code, "200 ok"))
            && !guard.head().contains('!')
            && !has_word(guard.head(), "not")
    };
    let is_once = |guard: Piece| {
        guard.all(Role::Set).any(|set| is_among(set.value(), "true") && is_negated(guard.head(), set.head()))
    };
    let is_failure = |guard: Piece| guard.is(Role::Catch) || has_word(guard.head(), TRANSPORT) || is_once(guard);
    let mut ends = it.exits().filter(|exit| matches!(exit.role(), Role::Break | Role::Return));
    (ends.any(|exit| exit.guards(it).all(is_success)) || !Turn::new(it, steering, &[]).ways().falls_through)
        && it.repeats().all(|repeat| repeat.guards(it).any(is_failure))
}

/// Whether a handler takes the errors that a bad reply would cause.
fn is_for_replies(catch: Piece) -> bool {
    !has_word(catch.text().split([':', '{']).next().unwrap_or_default(), OUTAGES)
}

/// Whether a call can fail on a bad reply. The envelope of a reply is not the model's work.
fn is_trial(call: Piece) -> bool {
    has_word(last(call.head()), TRIALS) && !has_word(call.value(), "body read")
}

/// Whether a function calls itself here, with no count, whenever its reply does not parse.
pub fn insists_again(program: &Program, call: Piece) -> bool {
    let Some(function) = call.function().filter(|it| last(it.head()) == last(call.head())) else { return false };
    let is_in_handler =
        matches!(call.guards(function).collect::<Vec<_>>()[..], [it] if it.is(Role::Catch) && is_for_replies(it));
    if !is_in_handler
        || !program.targets(call).contains(&function)
        || function.all(Role::Step).next().is_some()
        || call.value().contains(['+', '-'])
    {
        return false;
    }
    let requests: Vec<_> = function.own_calls().filter(|it| it.index < call.index && program.asks_model(*it)).collect();
    let steering = Steering::of(program, function, &requests);
    function
        .own_calls()
        .any(|it| it.index < call.index && !requests.contains(&it) && is_trial(it) && steering.reaches(it.value()))
}

/// It asks again until a reply parses, runs or passes a test.
pub fn insists(it: Piece, requests: &[Piece], steering: &Steering) -> bool {
    let takes_reply = |call: &Piece| {
        !requests.contains(call) && (steering.reaches(call.value()) || requests.iter().any(|it| call.holds(*it)))
    };
    let goes_on = |catch: &Piece| is_for_replies(*catch) && !catch.inside().any(|exit| exit.leaves(it));
    let is_caught = |piece: Piece| {
        !piece.guards(it).any(|it| it.is(Role::Catch))
            && it.all(Role::Catch).filter(goes_on).any(|it| it.index > piece.index)
    };
    let mut trials = it.all(Role::Call).filter(|call| takes_reply(call) && is_trial(*call));
    let mut rejections = it
        .all(Role::Raise)
        .filter(|raise| steering.controls(*raise) && !raise.guards(it).any(|it| has_word(it.head(), TRANSPORT)));
    let ends_on_success = || it.exits().any(|exit| !exit.is(Role::Raise) && exit.guards(it).next().is_none());
    // The reply may reach the test by way of a file.
    let is_verdict = |name: &str| {
        let root = name.split('.').next().unwrap_or(name);
        let is_fresh = |set: Piece| set.all(Role::Call).next().is_some() && names(set.head()).any(|it| it == root);
        has_word(name, VERDICTS) && it.all(Role::Set).any(is_fresh)
    };
    let is_test = |call: Piece| has_word(call.head(), VERDICTS) || has_word(call.head(), "test tests");
    let mut tests = it.exits().flat_map(|exit| exit.guards(it)).chain([it]);
    let is_applied = |call: Piece| has_word(call.head(), "write save apply patch");
    (trials.any(is_caught) || rejections.any(is_caught)) && ends_on_success()
        || it.all(Role::Call).filter(takes_reply).any(is_applied)
            && tests.any(|test| names(test.head()).any(is_verdict) || test.in_head(Role::Call).any(is_test))
}
