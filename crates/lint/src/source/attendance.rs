//! Whether a loop waits for a person, a client or a stream before it goes round again.

use super::Program;
use super::calls::{speaks_of_tools, waits_for_input};
use super::language::Role;
use super::outline::Piece;
use super::steering::Steering;
use super::words::{has_word, is_among, names};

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
    let turn = Turn { it, steering, waits: &waits, uses_tools: speaks_of_tools(it.text()) };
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
    let ways = turn.through(it.children());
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

/// The ways through some code that wait for no one.
#[derive(Clone, Copy, Default)]
struct Ways {
    /// One reaches its end.
    falls_through: bool,
    /// One jumps to the next turn, on the model's word.
    repeats: bool,
}

const OPEN: Ways = Ways { falls_through: true, repeats: false };

/// One turn of a loop.
struct Turn<'a> {
    it: Piece<'a>,
    steering: &'a Steering<'a>,
    waits: &'a [Piece<'a>],
    uses_tools: bool,
}

impl<'a> Turn<'a> {
    fn through(&self, pieces: impl Iterator<Item = Piece<'a>>) -> Ways {
        let mut ways = OPEN;
        for piece in pieces {
            let next = self.past(piece);
            ways = Ways { repeats: ways.repeats || next.repeats, ..next };
            if !ways.falls_through {
                break;
            }
        }
        ways
    }

    fn past(&self, piece: Piece<'a>) -> Ways {
        let is_last = || is_among(piece.value(), "true false") && piece.guards(self.it).next().is_some();
        let has_wait = || self.waits.iter().any(|it| piece.holds(*it));
        match piece.role() {
            _ if self.waits.contains(&piece) => Ways::default(),
            Role::Continue => {
                let is_steered = piece.guards(self.it).any(|it| self.is_steered(it));
                Ways { falls_through: false, repeats: is_steered && self.it.repeats().any(|it| it == piece) }
            }
            Role::Break | Role::Return | Role::Raise if piece.leaves(self.it) => Ways::default(),
            Role::Set if piece.leaves(self.it) && is_last() => Ways::default(),
            Role::Catch => OPEN,
            // Unless the model chooses, every arm is taken to have its own source of input.
            Role::Branch | Role::Switch | Role::Either if !self.uses_tools && !self.is_steered(piece) && has_wait() => {
                let mut guards = self.waits.iter().filter(|it| piece.holds(**it)).map(|it| it.guards(piece));
                if guards.any(|mut it| !it.any(|it| self.is_steered(it))) { Ways::default() } else { self.arms(piece) }
            }
            Role::Branch => self.arms(piece),
            Role::Switch | Role::Either | Role::Function => {
                Ways { falls_through: true, ..self.through(piece.children()) }
            }
            Role::Each | Role::Loop if !has_wait() => OPEN,
            _ => self.through(piece.children()),
        }
    }

    /// The ways through any arm of a branch.
    fn arms(&self, branch: Piece<'a>) -> Ways {
        let may_skip = |before: &str| has_word(before, "and or") || before.contains("&&") || before.contains("||");
        let is_sure = |call: &Piece| branch.head().split_once(call.text()).is_some_and(|(it, _)| !may_skip(it));
        if self.waits.iter().any(|call| branch.tests(*call) && is_sure(call)) {
            return Ways::default();
        }
        let is_arm = |it: &Piece| it.is(Role::Else) || it.is(Role::Branch) && it.text().starts_with("elif");
        let body = |arm: Piece<'a>| self.through(arm.children().filter(|it| !is_arm(it) && !arm.tests(*it)));
        let none = Ways { falls_through: !branch.children().any(|it| it.is(Role::Else)), repeats: false };
        branch.children().filter(is_arm).chain([branch]).map(body).fold(none, |a, b| Ways {
            falls_through: a.falls_through || b.falls_through,
            repeats: a.repeats || b.repeats,
        })
    }

    /// Whether a flag that each turn lowers, and that alone keeps the loop going, is raised only beside a wait.
    fn goes_on_only_after_waiting(&self) -> bool {
        let sets = |name: &'a str| self.it.all(Role::Set).filter(move |set| set.head() == name);
        let follows_wait = |set: Piece| {
            set.around().next().is_some_and(|arm| arm != self.it && self.waits.iter().any(|it| arm.holds(*it)))
        };
        self.it.endings().flat_map(names).any(|flag| {
            let (lowered, raised): (Vec<_>, Vec<_>) = sets(flag).partition(|set| is_among(set.value(), "false"));
            let is_needed = |ending: &str| {
                ["!", "not "].iter().any(|not| ending.contains(&format!("{not}{flag}"))) != (ending == self.it.head())
            };
            lowered.iter().any(|set| set.guards(self.it).next().is_none())
                && self.it.endings().filter(|it| it.contains(flag)).any(is_needed)
                && !raised.is_empty()
                && raised.into_iter().all(follows_wait)
        })
    }

    /// Whether a reply decides a test. That a history has grown is not the model's choice.
    fn is_steered(&self, test: Piece) -> bool {
        self.steering.decides(test) && (speaks_of_tools(test.head()) || !has_word(test.head(), "len length"))
    }
}
