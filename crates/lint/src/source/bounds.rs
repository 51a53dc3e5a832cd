//! Whether something other than the model ends a loop or a recursion.

use super::Program;
use super::calls::speaks_of_tools;
use super::language::Role;
use super::outline::Piece;
use super::words::{folded, has_word, is_among, last, names};

/// What a run uses up.
const SPENT: &str = "step steps turn turns iteration iterations iter iters round rounds loops depth calls cost spent \
    spend budget usd deadline elapsed";
const CLOCKS: &str = "time now monotonic perf timeout tokens usage";
const LIMITS: &str = "max limit budget timeout";
/// Counts of these start again, or stand still, while the model goes on well.
const MISHAPS: &str = "consecutive error errors failure failures retry retries";
/// These count one way of being stuck, and not the turns.
const STREAKS: &str = "repeated empty malformed identical duplicate";
/// How many calls deep a bound is looked for.
const DEPTH: usize = 3;

/// What ends it, weakest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Bound {
    None,
    /// A limit that another condition overrules.
    Bypassed {
        by: String,
    },
    /// A limit, which is off unless someone sets it.
    Off {
        name: String,
        value: String,
    },
    Holds,
}

/// The best bound on a loop, or on a function that calls itself.
pub fn of(program: &Program, outer: Piece) -> Bound {
    let falls_to_exit = |branch: Piece| {
        let mut exits = outer.inside().filter(|it| it.index > branch.index && it.leaves(outer));
        exits.any(|exit| exit.guards(outer).all(|it| it.holds(branch)))
    };
    let ends_it = |branch: &Piece| {
        branch.inside().any(|it| it.leaves(outer))
            || branch.head().contains('<') && branch.all(Role::Continue).next().is_some() && falls_to_exit(*branch)
    };
    let is_decisive =
        |branch: &Piece| outer.is(Role::Function) || branch.text().starts_with("assert") || ends_it(branch);
    let tests = outer.all(Role::Branch).filter(is_decisive).chain(outer.is(Role::Loop).then_some(outer));
    let own = tests.map(|test| match in_condition(program, test, outer) {
        Bound::Holds if test == outer => way_round(outer).map_or(Bound::Holds, |by| Bound::Bypassed { by: by.into() }),
        Bound::Holds if outer.is(Role::Loop) => {
            needs_consent(test).map_or(Bound::Holds, |by| Bound::Bypassed { by: by.into() })
        }
        bound => bound,
    });
    let raised = [in_callees(program, &program.all_targets(outer.all(Role::Call)), false, DEPTH)];
    let turns = program.all_targets(outer.all(Role::Call).filter(|call| program.asks_model(*call)));
    let declined = turns.into_iter().filter(|turn| *turn != outer).map(|turn| in_turn(turn, outer));
    let is_timed = |with: Piece| {
        let opening = with.text().strip_suffix(with.value()).unwrap_or_default();
        with.is(Role::With)
            && ["timeout(", "timeout_at(", "fail_after(", "move_on_after("].iter().any(|it| opening.contains(it))
    };
    if outer.around().any(is_timed) {
        Bound::Holds
    } else {
        own.chain(raised).chain(declined).max().unwrap_or(Bound::None)
    }
}

fn in_condition(program: &Program, test: Piece, outer: Piece) -> Bound {
    if test.guards(outer).any(|it| it.is(Role::Catch)) && test != outer {
        return Bound::None;
    }
    let is_verdict = |name| {
        has_word(name, "exceeded exhausted expired reached over remaining left within has can out")
            && (has_word(name, SPENT) || has_word(name, "timed time limit"))
            && !has_word(name, "rate context tool")
    };
    if names(test.head()).any(is_verdict) && test.in_head(Role::Comparison).next().is_none() {
        return Bound::Holds;
    }
    let counts_down = |name| {
        let lowers = |step: Piece| step.text().split(name).any(|it| it.trim_start().starts_with('-'));
        let is_sure = |step: Piece| test == outer || step.guards(outer).next().is_none();
        let mut steps = outer.outline.changes(name).filter(|it| it.is(Role::Step) && outer.holds(*it));
        steps.any(|it| it.head() == name && lowers(it) && is_sure(it))
    };
    if names(test.head()).any(counts_down) {
        return Bound::Holds;
    }
    let compared = test.in_head(Role::Comparison).filter(|it| counts(*it, outer, test == outer));
    let compared = compared.map(|it| unset_limit(program, it, test).unwrap_or_else(|| limit(it)));
    // An answer may be kept first and tested after: `action = allowed(wish, state)`.
    let sets = names(test.head()).flat_map(|name| outer.outline.changes(name).filter(move |it| it.head() == name));
    let kept = sets.filter(|it| outer.holds(*it)).flat_map(|it| it.all(Role::Call).take(1));
    let direct = test.in_head(Role::Call).filter(|call| !program.targets(*call).contains(&outer));
    let called = program.all_targets(direct.chain(kept.filter(|call| !program.asks_model(*call))));
    compared.fold(in_callees(program, &called, true, DEPTH), Bound::max)
}

/// What keeps a loop going past the limit in its condition: the `!done` of `step < max || !done`.
fn way_round<'a>(outer: Piece<'a>) -> Option<&'a str> {
    let is_order = |it: &Piece| it.value().starts_with(['<', '>']) && !is_emptiness(it.text());
    let limits: Vec<_> = outer.in_head(Role::Comparison).filter(is_order).collect();
    let beside = |limit: &Piece<'a>| {
        let either = limit.up_to(outer).filter(|it| it.is(Role::Either)).last()?;
        let is_negated = ["not (", "!("].iter().any(|it| outer.head().contains(&format!("{it}{}", either.text())));
        let other = either.sides().into_iter().find(|it| !it.contains(limit.text()))?;
        // `max is None or n < max` is a limit that can be switched off.
        let is_switch = has_word(other, LIMITS)
            || has_word(other, "unlimited infinite forever")
            || names(other).any(|name| names(limit.text()).any(|it| it == name));
        (!is_negated && !is_switch && !limits.iter().any(|it| other.contains(it.text()))).then_some(other)
    };
    limits.iter().map(beside).collect::<Option<Vec<_>>>()?.pop()
}

/// What else a limit's exit waits for, if that is the model's last word: the `done` of `step >= max and done`.
fn needs_consent(test: Piece<'_>) -> Option<&str> {
    let mut parts = test.head().split(" and ").flat_map(|it| it.split("&&")).map(|it| it.trim_matches([' ', '(', ')']));
    let is_last_word = |part: &&str| {
        let is_negated = part.starts_with('!') || part.starts_with("not ");
        let is_flag = names(part).filter(|it| *it != "not").count() == 1;
        is_flag && if is_negated { speaks_of_tools(part) } else { has_word(part, "done finished") }
            || part.split_once("!=").is_some_and(|(_, other)| other.contains(['"', '\'']) && has_word(other, "tool"))
    };
    let is_plain = test.in_head(Role::Either).next().is_none()
        && test.in_head(Role::Comparison).any(|it| it.value().starts_with('>'));
    parts.find(is_last_word).filter(|_| is_plain)
}

/// Whether a comparison is of something that grows with each turn of `outer`.
fn counts(comparison: Piece, outer: Piece, is_own_condition: bool) -> bool {
    let (text, outline) = (comparison.text(), comparison.outline);
    let changes = |name, role| outline.changes(name).filter(move |it| it.is(role) && it.head() == name);
    let is_in_body = |it: &Piece| outer.holds(*it) && !is_initializer(*it, outer);
    // A count that starts again only at its limit is a grant of more turns, which someone has to give.
    let is_grant =
        |set: Piece| set.guards(outer).skip(1).any(|it| it.in_head(Role::Comparison).any(|it| it == comparison));
    let is_reset = |name| changes(name, Role::Set).filter(is_in_body).any(|it| it.value() == "0" && !is_grant(it));
    let is_stepped = |name: &str| {
        let mut steps =
            outline.changes(name).filter(|it| it.is(Role::Step) && !it.value().starts_with(['"', '\'', '`', 'f']));
        outer.is(Role::Loop) && outer.value() == name
            || steps.any(|it| outer.holds(it) || name.contains('.') || it.function() != outer.function())
    };
    let is_mishap = |name| {
        has_word(name, MISHAPS)
            && !changes(name, Role::Step).any(|it| outer.holds(it) && it.guards(outer).next().is_none())
    };
    if !is_own_condition && (names(text).any(is_reset) || names(text).filter(|it| is_stepped(it)).any(is_mishap)) {
        return false;
    }
    if has_word(text, STREAKS) {
        return false;
    }
    let is_order = comparison.value().starts_with(['<', '>']);
    // A counter that is never stepped bounds nothing.
    let stands_still = |name| {
        outer.is(Role::Loop)
            && !str::contains(name, '.')
            && !is_stepped(name)
            && !has_word(name, LIMITS)
            && changes(name, Role::Set).next().is_some()
            && changes(name, Role::Set).all(|it| it.value() == "0")
    };
    let is_quota = is_own_condition && comparison.value().starts_with('<') && has_word(text, "len length size max");
    let is_spent =
        is_quota || has_word(text, SPENT) || has_word(text, CLOCKS) || text.contains("len") && has_word(text, LIMITS);
    let is_of_text = !is_order && text.contains(['"', '\'']);
    let is_first_turn = !is_order && (text.ends_with(" 1") || text.contains('%'));
    !is_emptiness(text)
        && !is_of_text
        && !is_first_turn
        && !names(text).any(stands_still)
        && (names(text).any(is_stepped)
            || is_spent && (is_order || outer.is(Role::Function) && has_word(text, "depth")))
}

/// Whether a comparison asks only if a list has anything in it.
fn is_emptiness(comparison: &str) -> bool {
    has_word(comparison, "len length size") && names(comparison).last().is_some_and(|it| is_among(it, "0 1"))
}

/// The `i = 0` of `for (let i = 0; …)`.
fn is_initializer(set: Piece, outer: Piece) -> bool {
    outer.text().starts_with("for") && set.index == outer.index + 1
}

/// A budget that some called functions keep: by raising, or by their answer if that `is_tested`.
fn in_callees(program: &Program, functions: &[Piece], is_tested: bool, depth: usize) -> Bound {
    let is_budget = |it: &Piece| {
        let text = it.text();
        it.value().starts_with(['<', '>'])
            && !has_word(text, MISHAPS)
            && !is_emptiness(text)
            && (has_word(text, SPENT) || has_word(text, "total used") && has_word(text, "tokens"))
            && names(text).any(|name| name.contains('.') || is_tested || has_word(name, LIMITS))
    };
    let within = |function: Piece| {
        let raises = |branch: &Piece| branch.all(Role::Raise).next().is_some();
        let raising = function.all(Role::Branch).filter(raises).flat_map(|it| it.in_head(Role::Comparison));
        let answering = function.all(Role::Comparison).filter(|_| is_tested);
        raising.chain(answering).filter(is_budget).map(limit).max()
    };
    let deeper = (depth > 1).then(|| {
        in_callees(program, &program.all_targets(functions.iter().flat_map(|it| it.own_calls())), false, depth - 1)
    });
    functions.iter().copied().filter_map(within).chain(deeper).max().unwrap_or(Bound::None)
}

/// A count that the function for one turn keeps across its calls, and at whose limit it ends the loop or gives up.
fn in_turn(turn: Piece, outer: Piece) -> Bound {
    let gives_up = |branch: &Piece| {
        branch.guards(turn).all(|it| it.is(Role::Branch))
            && branch.inside().any(|it| it.is(Role::Return) || it.leaves(outer))
    };
    let is_count = |it: &Piece| {
        let text = it.text();
        it.value().starts_with('>')
            && has_word(text, LIMITS)
            && (has_word(text, SPENT) || has_word(text, "attempt attempts"))
            && !has_word(text, "len length")
    };
    let tests = turn.all(Role::Branch).filter(gives_up).flat_map(|it| it.in_head(Role::Comparison));
    tests.filter(is_count).map(limit).max().unwrap_or(Bound::None)
}

/// A comparison holds, unless all that the file gives its limit is a value that means "none".
fn limit(comparison: Piece) -> Bound {
    if is_endless(comparison.text()) {
        return Bound::None;
    }
    let off = |name: &str| {
        let is_visible = |it: &Piece| name.contains('.') || it.function().is_none_or(|it| it.holds(comparison));
        let changes = comparison.outline.changes(name).filter(is_visible);
        let is_passed_on = |value: &str| value.is_empty() || folded(last(value)) == folded(last(name));
        let values: Vec<_> = changes.map(Piece::value).filter(|value| !is_passed_on(value)).collect();
        let is_off = |value: &&str| is_endless(value) || is_among(value, "None null undefined 0 -1");
        let value = values.first().filter(|_| values.iter().all(is_off))?;
        Some(Bound::Off { name: name.to_owned(), value: (*value).to_owned() })
    };
    names(comparison.text()).filter(|name| has_word(last(name), LIMITS)).find_map(off).unwrap_or(Bound::Holds)
}

/// A limit that its test allows to be missing, and that no file gives a number.
fn unset_limit(program: &Program, comparison: Piece, test: Piece) -> Option<Bound> {
    let name = names(comparison.text()).find(|name| has_word(last(name), LIMITS))?;
    let mut after = test.head().split(name).skip(1).map(|it| it.trim_start_matches([' ', '!', '=']));
    let value = after
        .find_map(|it| names(it).find(|it| !is_among(it, "is not")).filter(|it| is_among(it, "None null undefined")))?;
    (!program.has_number_for(name)).then(|| Bound::Off { name: name.to_owned(), value: value.to_owned() })
}

/// Whether a value is infinity, or falls back on it.
pub fn is_endless(value: &str) -> bool {
    const ENDLESS: [&str; 7] =
        ["\"inf\")", "'inf')", ".inf", "Infinity", "_INFINITY", "MAX_SAFE_INTEGER", "sys.maxsize"];
    ENDLESS.iter().any(|end| value.ends_with(end))
}

/// Whether checkrein is asked inside it, or wraps the client that it uses.
pub fn is_governed(outer: Piece) -> bool {
    const OURS: &str = "checkrein governor govern governed rein metered";
    let outline = outer.outline;
    let is_ours = |call: Piece| {
        let callee = call.callee();
        let root = callee.split('.').find(|it| !is_among(it, "self this")).unwrap_or_default();
        has_word(&callee, OURS)
            || callee.contains('.') && is_among(root, "run")
            || outline.changes(root).any(|it| has_word(it.value(), OURS))
    };
    outline.text.contains("x-checkrein-run")
        || outline.imports.contains("checkrein")
            && (outer.all(Role::Call).any(is_ours)
                || outer.around().any(|it| it.is(Role::With) && it.all(Role::Call).take(1).any(is_ours)))
}
