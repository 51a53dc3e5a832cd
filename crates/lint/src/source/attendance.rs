//! Whether a loop waits for a person, a client or a stream before it goes round again.

use super::Program;
use super::calls::{speaks_of_tools, waits_for_input};
use super::language::Role;
use super::outline::Piece;
use super::steering::Steering;
use super::turn::Turn;
use super::words::has_word;

#[derive(PartialEq, Eq)]
pub enum Attendance {
    /// A REPL, a worker or a stream reader.
    EveryTurn,
    /// The model can take a way round that asks no one.
    AtModelsWord,
    Unattended,
}

pub fn of(program: &Program, it: Piece, request: Piece, steering: &Steering) -> Attendance {
    const ARRIVALS: &str = "user input query question command cmd line job task item event message msg request";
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
    let waits: Vec<_> = it.all(Role::Call).filter(|call| waits(program, *call)).collect();
    let turn = Turn::new(it, steering, &waits);
    let is_fed_unseen = || {
        it.all(Role::Set).any(arrives)
            || program.targets(request).into_iter().any(passes_answer_on)
            || waits.is_empty() && it.all(Role::Catch).any(|it| it.text().contains("EOFError"))
    };
    if !turn.uses_tools && is_fed_unseen() {
        return Attendance::EveryTurn;
    }
    if waits.is_empty() {
        let is_paused = it.endings().any(|ending| has_word(ending, "approvals interruptions interrupt"));
        return if is_paused { Attendance::EveryTurn } else { Attendance::Unattended };
    }
    let ways = turn.ways();
    let asks_anyway = request.guards(it).next().is_none()
        || it.inside().any(|it| (it.is(Role::Branch) || it.is(Role::Each)) && speaks_of_tools(it.head()));
    if !ways.falls_through && !ways.repeats || !asks_anyway || turn.goes_on_only_after_waiting() {
        Attendance::EveryTurn
    } else if ways.repeats || waits.iter().any(|call| call.guards(it).any(|guard| turn.is_steered(guard))) {
        Attendance::AtModelsWord
    } else {
        Attendance::Unattended
    }
}

fn waits(program: &Program, call: Piece) -> bool {
    let waits_first = |function: Piece| {
        let mut calls = function.own_calls().take_while(|call| !program.asks_model(*call));
        calls.any(|call| waits_for_input(call) && call.guards(function).all(|it| it.is(Role::Loop)))
    };
    waits_for_input(call) && (has_word(call.head(), "input") || !program.asks_model(call))
        || program.targets(call).into_iter().any(waits_first)
}
