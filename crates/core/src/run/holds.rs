//! A ceiling, not an alarm: the worst case of each model request is set aside before it is sent.

use xxhash_rust::xxh3::xxh3_64;

use super::RunState;
use super::limits::Bound;
use crate::{Amounts, Hold, MAIN, Moment, Money, Policy, Reason, Verdict};

/// With this many requests of a run in flight, the next one waits.
const MOST_HOLDS: usize = 256;

/// What an agent's next model request may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Room {
    /// What is neither spent nor held.
    pub free: Amounts,
    /// What is not spent: all that there could be, once the requests in flight have come back.
    pub left: Amounts,
}

impl Room {
    /// The room under a ceiling on money alone.
    pub fn of_money(free: Money, left: Money) -> Self {
        Self { free: Amounts { cost: free, ..Amounts::ENDLESS }, left: Amounts { cost: left, ..Amounts::ENDLESS } }
    }

    /// The room under both this and another ceiling.
    #[must_use]
    pub fn within(&self, other: &Self) -> Self {
        let least = |a: &Amounts, b: &Amounts| a.beyond(&a.beyond(b));
        Self { free: least(&self.free, &other.free), left: least(&self.left, &other.left) }
    }
}

impl RunState {
    /// The room that the budget, and the shares of the agent and its ancestors, leave it.
    pub fn room(&self, policy: &Policy, id: &str) -> Room {
        let endless = Room { free: Amounts::ENDLESS, left: Amounts::ENDLESS };
        let room = self.bounds(policy, id).fold(endless, |room, bound| room.within(&self.room_in(policy, id, &bound)));
        if self.holds.len() < MOST_HOLDS { room } else { Room { free: Amounts::default(), ..room } }
    }

    /// The holds that nobody has renewed or settled in time, each with its agent. They are to be charged in full.
    pub fn lapsed_holds(&self, now: Moment) -> Vec<(String, Hold)> {
        self.holds.iter().filter(|(_, hold)| hold.until < now).cloned().collect()
    }

    /// Whether a request is in flight under this hold.
    pub fn is_holding(&self, hold: &str) -> bool {
        self.holds.iter().any(|(_, known)| known.id == hold)
    }

    /// Takes a hold that fits, or renews one. It is refused while others are in its way, or if only a subagent's share
    /// is too small for it. If the run's budget is, the run stops.
    pub(super) fn on_hold(&mut self, policy: &Policy, id: &str, hold: &Hold) -> Verdict {
        let response = xxh3_64(hold.id.as_bytes());
        if self.is_holding(&hold.id) || self.responses.iter().any(|known| known.0 == response) {
            return self.renew(hold);
        }
        if let Verdict::Stop(hand_back) = self.stop_if_over(policy, id) {
            return Verdict::Stop(hand_back);
        }
        let need = hold.amounts();
        let never = self.bounds(policy, id).find_map(|bound| {
            let of = hold.exceeds(&self.room_in(policy, id, &bound).left)?;
            let why = self.shortfall(&bound, of, &need);
            Some((self.stop_here(policy, id, of, why, self.raise(of.name(), &bound)), bound.holder.id == MAIN))
        });
        match never {
            Some((stop, true)) => self.halt(stop),
            Some((stop, false)) => {
                self.tree.get_mut(id).cut_off = Some(Box::new(stop.clone()));
                self.add_caveat(&format!("{} Its work may be incomplete.", stop.why));
                Verdict::Refuse(format!("checkrein ended this agent. {} Its work may be incomplete.", stop.why))
            }
            None if hold.exceeds(&self.room(policy, id).free).is_some() || self.holds.len() >= MOST_HOLDS => {
                Verdict::Refuse("checkrein: this request must wait for those in flight.".to_owned())
            }
            None => {
                self.holds.push((id.to_owned(), hold.clone()));
                Verdict::Proceed
            }
        }
    }

    pub(super) fn renew(&mut self, hold: &Hold) -> Verdict {
        self.holds.iter_mut().filter(|(_, known)| known.id == hold.id).for_each(|(_, known)| known.until = hold.until);
        Verdict::Proceed
    }

    fn room_in(&self, policy: &Policy, id: &str, bound: &Bound) -> Room {
        let is_bound = |agent: &str| self.tree.lineage(agent).any(|ancestor| ancestor.id == bound.holder.id);
        let holds = self.holds.iter().filter(|(agent, _)| bound.holder.id == MAIN || is_bound(agent));
        let held = holds.fold(Amounts::default(), |held, (_, hold)| held.plus(&hold.amounts()));
        let mut left = bound.limits.beyond(&self.tree.spent_by(bound.holder));
        // A finishing call still gets its chance, and a subagent its last word, one request at a time.
        if left.steps == 0 && (self.is_anything_owed(policy) || self.may_answer(id, bound)) {
            left.steps = 1;
        }
        Room { free: left.beyond(&held), left }
    }

    fn may_answer(&self, id: &str, bound: &Bound) -> bool {
        bound.holder.id != MAIN && self.tree.get(id).attempts == 0
    }

    fn shortfall(&self, bound: &Bound, of: Reason, need: &Amounts) -> String {
        let gauge = |of_amounts: &Amounts| of_amounts.against(&bound.limits).into_iter().find(|gauge| gauge.of == of);
        match gauge(&self.tree.spent_by(bound.holder)).zip(gauge(need)) {
            Some((spent, need)) if spent.used < spent.limit => format!(
                "{} has {} left of its {}, and its next model request could take {}.",
                bound.who(),
                spent.left(),
                spent.amount(spent.limit),
                need.amount(need.used)
            ),
            Some((spent, _)) => format!("{} has used its {}.", bound.who(), spent.amount(spent.limit)),
            None => String::new(),
        }
    }
}
