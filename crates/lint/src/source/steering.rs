//! What a model's replies reach inside a loop or a function.

use std::collections::HashSet;

use super::Program;
use super::calls::{filled_by, speaks_of_tools};
use super::language::Role;
use super::outline::Piece;
use super::words::{has_word, is_among, names, unquoted};

/// A reply is followed through this many turns. Nearly all is reached in the first two.
const TURNS: usize = 4;

/// The requests inside one piece of code, and the names whose values depend on their replies.
pub struct Steering<'a> {
    outer: Piece<'a>,
    requests: HashSet<usize>,
    reached: HashSet<&'a str>,
}

impl<'a> Steering<'a> {
    pub fn of(program: &'a Program, outer: Piece<'a>, requests: &[Piece<'a>]) -> Self {
        let mut steering =
            Self { outer, requests: requests.iter().map(|it| it.index).collect(), reached: HashSet::new() };
        // What a method does with the reply shows in its object's fields.
        let is_of_reply =
            |set: Piece| set.function().is_some_and(|it| program.is_asking(it) || speaks_of_tools(it.text()));
        let is_set_elsewhere = |name: &&str| {
            outer
                .outline
                .changes(name)
                .any(|it| it.head() == *name && is_of_reply(it) && it.function() != outer.function())
        };
        let tested = outer.all(Role::Branch).chain([outer]).flat_map(|it| names(it.head()));
        let fields: HashSet<_> = tested.filter(|name| name.contains('.')).collect();
        steering.reached.extend(fields.into_iter().filter(is_set_elsewhere));
        for _ in 0..TURNS {
            let before = steering.reached.len();
            for piece in outer.inside() {
                let changed = steering.changed_by(piece).into_iter();
                steering.reached.extend(changed.flat_map(names).filter(|it| !it.starts_with(char::is_numeric)));
            }
            let called = program.all_targets(outer.all(Role::Call).filter(|call| steering.touches(*call)));
            steering.reached.extend(called.into_iter().flat_map(|it| it.all(Role::Call)).filter_map(filled_by));
            if steering.reached.len() == before {
                break;
            }
        }
        steering
    }

    /// What a piece passes a reply on to.
    fn changed_by(&self, piece: Piece<'a>) -> Option<&'a str> {
        match piece.role() {
            // A simulator ends its episodes itself.
            Role::Set if piece.all(Role::Call).take(1).any(|it| has_word(it.head(), "env environment")) => None,
            Role::Set | Role::Step if self.touches(piece) => piece.head().split('[').find(|it| !it.is_empty()),
            Role::Each if self.decides(piece) => Some(piece.value()),
            Role::Call if self.touches(piece) => filled_by(piece).or_else(|| self.keeper(piece)),
            _ => None,
        }
    }

    /// Whether a piece makes a request, uses a reply, or runs on a reply's word.
    fn touches(&self, piece: Piece) -> bool {
        piece.inside().chain([piece]).any(|it| self.is_request(it))
            || self.reaches(piece.value())
            || self.controls(piece)
    }

    /// What must keep the reply, since the caller does not: the `agent` of `agent.think()`, or the history of
    /// `think(messages)`.
    fn keeper(&self, call: Piece<'a>) -> Option<&'a str> {
        let is_dropped = self.is_request(call)
            && !call.up_to(self.outer).any(|it| matches!(it.role(), Role::Set | Role::Call | Role::Catch));
        let receiver = call.head().rsplit_once('.').and_then(|(it, _)| names(it).last());
        let history = || names(call.value()).next().filter(|it| has_word(it, "messages history conversation"));
        receiver.filter(|it| !is_among(it, "self this")).or_else(history).filter(|_| is_dropped)
    }

    fn is_request(&self, piece: Piece) -> bool {
        self.requests.contains(&piece.index)
    }

    /// Whether some code uses a name that a reply reaches, or a part of one.
    pub fn reaches(&self, code: &str) -> bool {
        unquoted(code).flat_map(names).map(|name| name.trim_start_matches("...")).any(|name| {
            let ends = name.match_indices('.').map(|(at, _)| at).chain([name.len()]);
            ends.filter_map(|end| name.get(..end)).any(|whole| self.reached.contains(whole))
        })
    }

    /// Whether a reply decides the condition of a branch or a loop.
    pub fn decides(&self, test: Piece) -> bool {
        self.reaches(test.head()) || test.in_head(Role::Call).any(|it| self.is_request(it))
    }

    /// Whether a reply decides if a piece runs. A call counts too, as in `reply.calls.forEach(…)`.
    pub fn controls(&self, piece: Piece) -> bool {
        let callers = piece.up_to(self.outer).filter(|it| it.is(Role::Call));
        piece.guards(self.outer).chain(callers).any(|it| self.decides(it))
    }
}
