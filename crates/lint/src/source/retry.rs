//! Loops that try again: after a request that failed, or after a reply that would not do.

use super::language::Role;
use super::outline::Piece;
use super::steering::Steering;
use super::words::{has_word, last, names, unquoted};

const TRANSPORT: &str = "status ok 429 500 503 error err retry retryable rate attempt";
/// Calls that fail on a bad reply.
const TRIALS: &str = "loads parse eval exec execute compile validate int float extract check run";
/// Errors of the way to a model, not of what it said.
const OUTAGES: &str = "rate limit timeout connection apierror apiconnection apistatus apitimeout httperror request \
    throttling unavailable overloaded exhausted interrupt";
const VERDICTS: &str = "success successful succeeded passed passes passing pass ok valid invalid works working fixed \
    failed fails failing failures error errors returncode exit correct solved compiles compiled";

/// It ends as soon as one request succeeds.
pub fn is_for_transport(it: Piece) -> bool {
    let is_success = |guard: Piece| {
        unquoted(guard.head()).any(|code| has_word(code, "200 ok"))
            && !guard.head().contains('!')
            && !has_word(guard.head(), "not")
    };
    let is_failure = |guard: Piece| guard.is(Role::Catch) || has_word(guard.head(), TRANSPORT);
    let mut ends = it.exits().filter(|exit| matches!(exit.role(), Role::Break | Role::Return));
    ends.any(|exit| exit.guards(it).all(is_success)) && it.repeats().all(|repeat| repeat.guards(it).any(is_failure))
}

/// It asks again until a reply parses, runs or passes a test.
pub fn insists(it: Piece, requests: &[Piece], steering: &Steering) -> bool {
    let takes_reply = |call: &Piece| {
        !requests.contains(call) && (steering.reaches(call.value()) || requests.iter().any(|it| call.holds(*it)))
    };
    let goes_on = |catch: &Piece| {
        let caught = catch.text().split([':', '{']).next().unwrap_or_default();
        !has_word(caught, OUTAGES) && !catch.inside().any(|exit| exit.leaves(it))
    };
    let is_tried = |call: Piece| {
        let is_caught = |catch: Piece| catch.index > call.index && !call.guards(it).any(|it| it == catch);
        // The envelope of a reply is not the model's work.
        has_word(last(call.head()), TRIALS)
            && !has_word(call.value(), "body read")
            && it.all(Role::Catch).filter(goes_on).any(is_caught)
    };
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
    it.all(Role::Call).filter(takes_reply).any(is_tried) && ends_on_success()
        || it.all(Role::Call).filter(takes_reply).any(is_applied)
            && tests.any(|test| names(test.head()).any(is_verdict) || test.in_head(Role::Call).any(is_test))
}
