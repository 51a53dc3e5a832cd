//! The ways through one turn of a loop.

use super::calls::speaks_of_tools;
use super::language::Role;
use super::outline::Piece;
use super::steering::Steering;
use super::words::{has_word, is_among, is_negated, names};

/// The ways through some code that wait for no one.
#[derive(Clone, Copy, Default)]
pub struct Ways {
    /// One reaches its end.
    pub falls_through: bool,
    /// One jumps to the next turn, on the model's word.
    pub repeats: bool,
}

const OPEN: Ways = Ways { falls_through: true, repeats: false };

/// One turn of a loop.
pub struct Turn<'a> {
    it: Piece<'a>,
    steering: &'a Steering<'a>,
    waits: &'a [Piece<'a>],
    pub uses_tools: bool,
}

impl<'a> Turn<'a> {
    pub fn new(it: Piece<'a>, steering: &'a Steering<'a>, waits: &'a [Piece<'a>]) -> Self {
        Self { it, steering, waits, uses_tools: speaks_of_tools(it.text()) }
    }

    /// The ways through the whole turn, on which nothing fails.
    pub fn ways(&self) -> Ways {
        self.through(self.it.children())
    }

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
        let is_last = || {
            let ends_when_true = is_negated(self.it.head(), piece.head()) || has_word(self.it.head(), "false");
            is_among(piece.value(), if ends_when_true { "true" } else { "false" })
                && piece.guards(self.it).next().is_some()
        };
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
    pub fn goes_on_only_after_waiting(&self) -> bool {
        let sets = |name: &'a str| self.it.all(Role::Set).filter(move |set| set.head() == name);
        let follows_wait = |set: Piece| {
            set.around().next().is_some_and(|arm| arm != self.it && self.waits.iter().any(|it| arm.holds(*it)))
        };
        self.it.endings().flat_map(names).any(|flag| {
            let (lowered, raised): (Vec<_>, Vec<_>) = sets(flag).partition(|set| is_among(set.value(), "false"));
            let is_needed = |ending: &str| is_negated(ending, flag) != (ending == self.it.head());
            lowered.iter().any(|set| set.guards(self.it).next().is_none())
                && self.it.endings().filter(|it| it.contains(flag)).any(is_needed)
                && !raised.is_empty()
                && raised.into_iter().all(follows_wait)
        })
    }

    /// Whether a reply decides a test. That a history has grown is not the model's choice.
    pub fn is_steered(&self, test: Piece) -> bool {
        self.steering.decides(test) && (speaks_of_tools(test.head()) || !has_word(test.head(), "len length"))
    }
}
