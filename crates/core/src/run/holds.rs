//! A ceiling, not an alarm: the worst case of each model request is set aside before it is sent.

use super::RunState;
use super::limits::{Bound, Source};
use crate::{Account, Amounts, CallKey, Cause, Fit, Hold, MAIN, Moment, Policy, Reason, Room, Verdict};

/// With this many requests of a run in flight, the next one waits.
const MOST_HOLDS: usize = 256;

impl RunState {
    /// The account of the whole run.
    pub fn account(&self) -> &Account {
        &self.tree.get(MAIN).account
    }

    /// The room that the budget, and the shares of the agent and its ancestors, leave it.
    pub fn room(&self, policy: &Policy, id: &str) -> Room {
        let rooms = self.bounds(policy, id).map(|bound| self.room_in(policy, id, &bound));
        let room = rooms.fold(Room::ENDLESS, |least, room| least.within(&room));
        if self.account().holds.len() < MOST_HOLDS { room } else { Room { free: Amounts::default(), ..room } }
    }

    /// The holds that have lapsed, each with its agent. They are to be charged in full.
    pub fn lapsed_holds(&self, now: Moment) -> Vec<(String, Hold)> {
        let with_agent = |hold: Hold| {
            let holders = self.tree.all().filter(|agent| agent.account.is_holding(&hold.id));
            Some((holders.max_by_key(|agent| agent.level)?.id.clone(), hold))
        };
        self.account().lapsed(now).into_iter().filter_map(with_agent).collect()
    }

    /// Takes a hold that fits, or renews one. It is refused while others are in its way, or if only a subagent's share
    /// is too small for it. If the run's budget is, the run stops.
    pub(super) fn on_hold(&mut self, policy: &Policy, id: &str, hold: &Hold) -> Verdict {
        let response = Some(CallKey::of_id(&hold.id));
        if self.account().is_holding(&hold.id) || self.bills.iter().any(|bill| bill.response == response) {
            return self.renew(hold);
        }
        if let Verdict::Stop(hand_back) = self.stop_if_over(policy, id) {
            return Verdict::Stop(hand_back);
        }
        let fit = |room: Room| room.fit(hold, &Amounts::default());
        let never = self.bounds(policy, id).find_map(|bound| {
            let Fit::Never(of) = fit(self.room_in(policy, id, &bound)) else { return None };
            let why = self.shortfall(&bound, of, &hold.amounts());
            Some((self.stop_at(policy, id, &bound, of, why, &hold.amounts()), bound.holder.id == MAIN))
        });
        match never {
            Some((stop, true)) => self.halt(stop),
            Some((stop, false)) => {
                self.tree.get_mut(id).cut_off = Some(Box::new(stop.clone()));
                self.add_caveat(&format!("{} Its work may be incomplete.", stop.why));
                Verdict::Refuse(Cause::AgentEnded(stop.why))
            }
            None if fit(self.room(policy, id)) != Fit::Now || self.account().holds.len() >= MOST_HOLDS => {
                Verdict::Refuse(Cause::MustWait)
            }
            None => {
                self.tree.update_lineage(id, |agent| agent.account.hold(hold.clone()));
                Verdict::Proceed
            }
        }
    }

    pub(super) fn renew(&mut self, hold: &Hold) -> Verdict {
        self.tree.accounts().for_each(|account| account.renew(&hold.id, hold.until));
        Verdict::Proceed
    }

    fn room_in(&self, policy: &Policy, id: &str, bound: &Bound) -> Room {
        let mut left = bound.limits.beyond(&bound.spent);
        // A finishing call still gets its chance, and a subagent its last word, one request at a time.
        if left.steps == 0 && (self.is_anything_owed(policy) || self.may_answer(id, bound)) {
            left.steps = 1;
        }
        match bound.source {
            Source::Period(standing) => Room { free: left.beyond(&standing.held), left },
            _ => bound.holder.account.room_in(left),
        }
    }

    fn may_answer(&self, id: &str, bound: &Bound) -> bool {
        bound.holder.id != MAIN && self.tree.get(id).attempts == 0
    }

    fn shortfall(&self, bound: &Bound, of: Reason, need: &Amounts) -> String {
        let gauge = |of_amounts: &Amounts| of_amounts.against(&bound.limits).into_iter().find(|gauge| gauge.of == of);
        let Some((spent, need)) = gauge(&bound.spent).zip(gauge(need)) else { return String::new() };
        let (left, limit, need) = (spent.left(), spent.amount(spent.limit), need.amount(need.used));
        match bound.source {
            _ if spent.used >= spent.limit => bound.spent_up(&spent),
            Source::Period(standing) => {
                format!(
                    "Only {left} is left of {}, {limit}, and the next model request could take {need}.",
                    standing.name()
                )
            }
            _ => {
                format!("{} has {left} left of its {limit}, and its next model request could take {need}.", bound.who())
            }
        }
    }
}
