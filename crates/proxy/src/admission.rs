//! Before a request is sent: its worst case is held.

use std::time::Duration;

use checkrein_core::{Fit, Hold, Moment, Money, Room, Tokens, Verdict};
use checkrein_ledger::Error as LedgerError;
use checkrein_models::tariff;
use checkrein_session::Session;
use tokio::time::{Instant, timeout};

use crate::exchange::{End, Exchange};
use crate::memo::{Kept, Notes};
use crate::quota::Day;
use crate::reply::Client;
use crate::worst_case::{Billed, Plan};

/// A hold that is not renewed lapses after this long.
const LEASE: Duration = Duration::from_secs(30);
/// A waiting request looks again, for room that another process has made, after a quarter of its wait within these.
const LOOK_AGAIN: (Duration, Duration) = (Duration::from_millis(50), Duration::from_secs(1));

/// Leave to send one request.
pub struct Ticket<'s> {
    pub hold: Hold,
    pub plan: Plan,
    pub notes: Notes,
    pub day: Option<Day<'s>>,
    /// When the run's time is up.
    pub deadline: Instant,
    /// Whether its project has checks of its own, which may take a while.
    pub has_own_checks: bool,
}

enum Admission<'s> {
    Granted(Box<Ticket<'s>>),
    Wait,
    Denied(End),
}

/// When a hold that is taken or renewed `now` lapses.
pub fn lease(now: Moment) -> Moment {
    Moment(now.0 + LEASE.as_millis() as u64)
}

impl<'s> Exchange<'s> {
    /// Waits until there is room for the request, or it is clear that there never will be.
    pub async fn admit(&self, client: &mut Client, mut is_new: bool) -> Result<Box<Ticket<'s>>, End> {
        let (since, mut place) = (Instant::now(), None);
        loop {
            let settlement = self.shared.accounts.settlement();
            match self.try_admit(std::mem::take(&mut is_new)).map_err(|_| End::NoLedger)? {
                Admission::Granted(ticket) => return Ok(ticket),
                Admission::Denied(end) => return Err(end),
                Admission::Wait => {}
            }
            // Only the first of a run's waiting requests looks again, or each settlement would send all to the ledger.
            let next_look = async {
                match place {
                    None => place = Some(self.shared.accounts.queue(self.caller).lock_owned().await),
                    Some(_) => drop(timeout((since.elapsed() / 4).clamp(LOOK_AGAIN.0, LOOK_AGAIN.1), settlement).await),
                }
            };
            tokio::select! {
                () = next_look => {}
                () = client.gone() => return Err(End::Abandoned),
                () = self.shared.ending() => return Err(End::Abandoned),
            }
        }
    }

    fn try_admit(&self, is_new: bool) -> Result<Admission<'s>, LedgerError> {
        let (accounts, agent) = (&self.shared.accounts, self.caller.agent.as_str());
        let day = self.shared.quota.today(accounts, &self.caller.tenant);
        let day_room = day.as_ref().map(Day::room).transpose()?.flatten();
        let admission = accounts.update(self.caller, false, |session| {
            if is_new {
                self.enter(session);
            }
            self.ask(session, day, day_room)
        })?;
        let Admission::Granted(ticket) = &admission else { return Ok(admission) };
        let fits = ticket.day.as_ref().map_or(Ok(true), |day| day.hold(&ticket.hold, &ticket.plan));
        if matches!(fits, Ok(true)) {
            return Ok(admission);
        }
        let release = |session: &mut Session| session.settle(agent, &ticket.hold.id, "", Tokens::default(), Money(0));
        accounts.update(self.caller, false, release)?;
        accounts.has_settled();
        fits.map(|_| Admission::Wait)
    }

    fn ask(&self, session: &mut Session, day: Option<Day<'s>>, day_room: Option<Room>) -> Admission<'s> {
        let (agent, now) = (self.caller.agent.as_str(), session.now());
        if let Verdict::Stop(hand_back) = session.turn(agent) {
            return Admission::Denied(self.stop(session, hand_back.to_string()));
        }
        let run_room = session.room(agent);
        let room = day_room.map_or(run_room, |day_room| run_room.within(&day_room));
        let (notes, billed) =
            (Notes::load(session), Billed::load(session).with(day.as_ref().and_then(|day| day.billed)));
        let rates = |input| tariff(&session.policy().prices, &self.model, input, now).rates;
        let plan = Plan::new(&self.request, &self.input, notes.tokens(), &billed, &room, rates);
        let (id, tokens) = (self.shared.accounts.new_hold(), plan.input.saturating_add(plan.output));
        let hold = Hold { id: format!("{id:x}"), is_turn: self.is_turn, tokens, cost: plan.cost, until: lease(now) };
        let (holds, is_untried) =
            session.run().map_or((0, true), |run| (run.account().holds.len(), run.spent().tokens == 0));
        let in_run = run_room.fit(&hold, &plan.unseen(if is_untried { holds as u64 + 1 } else { 0 }));
        match (in_run, day.as_ref().zip(day_room).map(|(day, room)| (day, room.fit(&hold, &day.margin(&plan))))) {
            // The engine says what becomes of the run.
            (Fit::Never(_), _) => {}
            (_, Some((day, Fit::Never(_)))) => {
                return Admission::Denied(End::OverDailyCost(day.refusal(room.left.cost)));
            }
            (Fit::Later, _) | (_, Some((_, Fit::Later))) => return Admission::Wait,
            _ => {}
        }
        match session.set_aside(agent, hold.clone()) {
            Verdict::Stop(hand_back) => Admission::Denied(self.stop(session, hand_back.to_string())),
            Verdict::Refuse(why) => Admission::Denied(self.stop(session, why.to_string())),
            _ => {
                let deadline = Instant::now() + room.left.time.min(Duration::from_hours(24 * 365));
                let has_own_checks = session.policy().rules.iter().any(|rule| rule.check.spec().is_none());
                Admission::Granted(Box::new(Ticket { hold, plan, notes, day, deadline, has_own_checks }))
            }
        }
    }
}
