//! Before a request is sent: its worst case is held.

use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use checkrein_core::{Cause, Fit, Hold, Mode, Moment, Money, Room, Usage, Verdict};
use checkrein_ledger::Error as LedgerError;
use checkrein_session::Session;
use tokio::time::{Instant, timeout};

use crate::accounts::{Accounts, lock};
use crate::estimate::Trip;
use crate::exchange::{End, Exchange};
use crate::memo::{Kept, Notes};
use crate::metrics::Held;
use crate::quota::Day;
use crate::reply::Client;
use crate::worst_case::{Billed, Outlook, Plan, tariff_of};

/// A hold that is not renewed lapses after this long.
const LEASE: Duration = Duration::from_secs(30);
/// A waiting request looks again, for room that another process has made, after a quarter of its wait within these.
const LOOK_AGAIN: (Duration, Duration) = (Duration::from_millis(50), Duration::from_secs(1));

const SLOWED: &str = "Some model requests waited for others, because their worst cases did not fit the budget \
    together. That money is only held, not spent. To run more at once, lower their output cap or raise the limit.";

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
    /// Whether stuck detection acts, and so a response that has become one phrase is cut.
    pub cuts_refrains: bool,
    trip: Mutex<Trip>,
    _held: Held<'s>,
}

impl Ticket<'_> {
    /// What has been seen of its request so far.
    pub fn trip(&self) -> MutexGuard<'_, Trip> {
        lock(&self.trip)
    }
}

enum Admission<'s> {
    Granted(Box<Ticket<'s>>),
    /// Its price is in the way, and its server may be one that does not bill.
    AskServer,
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
        let (since, mut place, mut may_ask) = (Instant::now(), None, self.server.is_worth_asking());
        loop {
            let settlement = self.shared.accounts.settlement();
            match self
                .try_admit(std::mem::take(&mut is_new), std::mem::take(&mut may_ask))
                .map_err(|_| End::NoLedger)?
            {
                Admission::Granted(ticket) => return Ok(ticket),
                Admission::Denied(end) => return Err(end),
                Admission::AskServer => {
                    self.server.ask(self.connections, self.head, &self.request.terms.model).await;
                    continue;
                }
                Admission::Wait if place.is_none() => self.shared.metrics.wait(),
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

    fn try_admit(&self, is_new: bool, may_ask: bool) -> Result<Admission<'s>, LedgerError> {
        let accounts = &self.shared.accounts;
        self.shared.arrears.pay(accounts)?;
        let day = self.shared.quota.today(accounts, &self.caller.tenant);
        let day_room = day.as_ref().map(Day::room).transpose()?.flatten();
        let mut granted = None;
        let admission = accounts.update(self.caller, false, |session| {
            if is_new {
                if let Some(refusal) = self.forbidden(session) {
                    return Admission::Denied(End::Forbidden(refusal));
                }
                self.enter(session);
                self.disclose(session);
            }
            let admission = self.ask(session, day, day_room, may_ask);
            if let Admission::Granted(ticket) = &admission {
                granted = Some(ticket.hold.id.clone());
            }
            admission
        });
        if let (Err(LedgerError::InDoubt(_)), Some(hold)) = (&admission, granted) {
            self.shared.arrears.add(self.release(hold));
        }
        let Ok(Admission::Granted(ticket)) = &admission else { return admission };
        let Some(day) = &ticket.day else { return admission };
        let fits = day.hold(&ticket.hold, &ticket.plan);
        match fits {
            Ok(true) => return admission,
            Err(LedgerError::InDoubt(_)) => self.shared.arrears.add(day.settlement(&ticket.hold.id, Money(0))),
            _ => {}
        }
        let release = self.release(ticket.hold.id.clone());
        release(accounts).inspect_err(|_| self.shared.arrears.add(release))?;
        accounts.has_settled();
        fits.map(|_| Admission::Wait)
    }

    /// The end of this request alone, if the budget of a label of its own can never take `hold`.
    pub fn turn_away(&self, session: &mut Session, hold: &Hold) -> Option<End> {
        let text = session.turn_away(hold)?;
        self.shared.accounts.report(text.trim_start_matches("checkrein ").to_owned());
        Some(End::Stopped { text, is_news: false })
    }

    /// The update that ends the hold of a request that was never sent, which would else lapse and be charged.
    fn release(&self, hold: String) -> impl Fn(&Accounts) -> Result<(), LedgerError> + use<> {
        let caller = self.caller.clone();
        move |accounts| {
            accounts.update(&caller, false, |session| {
                if session.run().is_some_and(|run| run.account().is_holding(&hold)) {
                    session.settle(&caller.agent, &hold, Usage::default());
                }
            })
        }
    }

    fn ask(&self, session: &mut Session, day: Option<Day<'s>>, day_room: Option<Room>, may_ask: bool) -> Admission<'s> {
        let (agent, now) = (self.caller.agent.as_str(), session.now());
        // Another request may have come in between, while this one waited.
        session.show_labels();
        if let Verdict::Stop(hand_back) = session.turn(agent) {
            return Admission::Denied(self.hand_back(session, &hand_back));
        }
        let run_room = session.room(agent).within(&session.room_of_request());
        let room = day_room.map_or(run_room, |day_room| run_room.within(&day_room));
        let (notes, billed) =
            (Notes::load(session), Billed::load(session).with(day.as_ref().and_then(|day| day.billed)));
        let known = self.server.known();
        let model = &self.expected_model(session, &known);
        let takes_a_cap = known.dialect.unwrap_or_default().takes_a_cap();
        let outlook = Outlook { model, billed, takes_a_cap, longest: known.pace.longest };
        let rates = |input| self.dearest_rates(&known, model, tariff_of(session, model, input));
        let plan = match self.fixed_charge(session, model) {
            Some(most) => Plan::fixed(&most.tokens, most.cost),
            None => Plan::new(&self.request, &self.input, notes.tokens(), &outlook, &room, rates),
        };
        let (id, tokens) = (self.shared.accounts.new_id(), plan.input.saturating_add(plan.output));
        let hold = Hold { id: format!("{id:x}"), is_turn: self.is_turn, tokens, cost: plan.cost, until: lease(now) };
        let (holds, is_untried) =
            session.run().map_or((0, true), |run| (run.account().holds.len(), run.spent().tokens == 0));
        let in_run = run_room.fit(&hold, &plan.unseen(if is_untried { holds as u64 + 1 } else { 0 }));
        let in_day = day.as_ref().zip(day_room).map(|(day, room)| (day, room.fit(&hold, &day.margin(&plan))));
        let is_hindered = plan.cap.is_some() || in_run != Fit::Now || in_day.is_some_and(|(_, fit)| fit != Fit::Now);
        if may_ask && is_hindered && plan.cost.0 > 0 {
            return Admission::AskServer;
        }
        if let Some(end) = self.turn_away(session, &hold) {
            return Admission::Denied(end);
        }
        match (in_run, in_day) {
            // The engine says what becomes of the run.
            (Fit::Never(_), _) => {}
            (_, Some((day, Fit::Never(_)))) => {
                return Admission::Denied(End::OverDailyCost(day.refuse(room.left.cost, session.policy())));
            }
            (Fit::Later, _) | (_, Some((_, Fit::Later))) => {
                // A wait for the last steps, or for a place among the requests in flight, is not about money.
                if room.free.steps > 0 {
                    session.caveat(SLOWED);
                    self.shared.accounts.report(SLOWED.to_owned());
                }
                return Admission::Wait;
            }
            _ => {}
        }
        match session.set_aside(agent, hold.clone()) {
            Verdict::Stop(hand_back) => Admission::Denied(self.hand_back(session, &hand_back)),
            // Another run has taken the room in a period since it was looked at.
            Verdict::Refuse(Cause::MustWait) => Admission::Wait,
            Verdict::Refuse(why) => Admission::Denied(self.stop(session, why.to_string())),
            _ => {
                let deadline = Instant::now() + room.left.time.min(Duration::from_hours(24 * 365));
                let has_own_checks = session.policy().rules.iter().any(|rule| rule.check.spec().is_none());
                let (trip, _held) = (Mutex::default(), self.shared.metrics.hold(hold.cost));
                let cuts_refrains = session.policy().stuck.mode == Mode::Enforce;
                let ticket = Ticket { hold, plan, notes, day, deadline, has_own_checks, cuts_refrains, trip, _held };
                Admission::Granted(Box::new(ticket))
            }
        }
    }
}
