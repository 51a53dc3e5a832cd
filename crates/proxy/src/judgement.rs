//! After a response: its hold is settled, and its calls are put to the engine before the client has them.

use std::time::Duration;

use checkrein_core::{Amounts, Cause, Fit, Hold, Reason, Status, Verdict};
use checkrein_models::wire::LastExchange;
use checkrein_models::{Actions, ModelResponse, ToolCall};
use checkrein_session::{LIBRARY, Request, Session};

use crate::admission::Ticket;
use crate::billing::{Charge, Outcome};
use crate::entry::{arguments, keys_of};
use crate::exchange::{End, Exchange};
use crate::memo::{Agents, Notes};

/// How long to wait before a second try at the ledger.
const PAUSE: Duration = Duration::from_millis(100);
const UNRECORDED: &str = "The ledger was down when an answer arrived. It was judged by the rules alone, without the \
    run's history or budget, and recorded later.";

/// What to do with a response.
pub enum Judgement {
    Pass,
    /// A call or an end was refused, and a note now tells the model so.
    AskAgain(String),
    /// The client gets this in its place.
    Replace(End),
}

impl Exchange<'_> {
    /// Settles the ticket, and judges the response in the same update.
    pub async fn judge(&self, ticket: &Ticket<'_>, outcome: Outcome<'_>) -> Judgement {
        let actions = match outcome {
            Outcome::Answered { answer, .. } if self.caller.client == LIBRARY => self.request.actions(answer),
            // A coding host acts by native calls, whatever its side requests quote.
            Outcome::Answered { answer, .. } => answer.calls().into(),
            _ => Actions::default(),
        };
        let accounts = &self.shared.accounts;
        let update = || {
            accounts.update(self.caller, ticket.has_own_checks, |session| {
                let charge = self.charge(session, ticket, outcome);
                charge.settle(session, &self.caller.agent, &ticket.hold.id);
                let judgement = self.decide(session, ticket, outcome, &actions);
                if let Outcome::Answered { answer, .. } = outcome {
                    session.hear_of_plan(self.caller.client, &answer.plan);
                }
                (charge, judgement)
            })
        };
        let mut done = update();
        if done.is_err() {
            tokio::time::sleep(PAUSE).await;
            done = update();
        }
        let (charge, judgement) = done.unwrap_or_else(|_| self.judge_without_ledger(ticket, outcome, &actions));
        let Charge { tokens, cost, .. } = charge;
        if let Some(settle) = ticket.day.as_ref().map(|day| day.settlement(&ticket.hold.id, cost))
            && settle(accounts).is_err()
        {
            self.shared.arrears.add(settle);
        }
        accounts.has_settled();
        self.shared.metrics.charge(&charge);
        match outcome {
            Outcome::Answered { answer, .. } => {
                self.remember(answer, &actions.calls, tokens, matches!(judgement, Judgement::Pass));
            }
            Outcome::Unbilled => self.leave_unanswered(true),
            Outcome::Lost(_) => self.leave_unanswered(false),
        }
        judgement
    }

    /// An answer that is paid for goes to the client if the rules allow it. It is recorded when the ledger is back.
    fn judge_without_ledger(&self, ticket: &Ticket, outcome: Outcome, actions: &Actions) -> (Charge, Judgement) {
        let (outcome, words) = match outcome {
            Outcome::Answered { answer, .. } => {
                self.shared.accounts.report(UNRECORDED.to_owned());
                (Outcome::Answered { answer, can_ask_again: false }, Some(answer.words.clone()))
            }
            other => (other, None),
        };
        let (charge, judgement) = self.shared.accounts.stand_in(self.caller, |session| {
            (self.charge(session, ticket, outcome), self.decide(session, ticket, outcome, actions))
        });
        let (caller, hold, owed) = (self.caller.clone(), ticket.hold.id.clone(), charge.clone());
        let (Actions { calls, unread }, is_step) =
            (actions.clone(), self.is_turn && matches!(judgement, Judgement::Pass));
        let record = move |session: &mut Session| {
            // An update that was in doubt may have been kept after all.
            let is_new = session.run().is_some_and(|run| run.account().is_holding(&hold));
            owed.settle(session, &caller.agent, &hold);
            let Some(words) = &words else { return };
            session.caveat(UNRECORDED);
            if !(is_new && is_step) || session.has_reporter_for(caller.client) {
                return;
            }
            session.converse(&caller.agent, caller.conversation());
            unread.iter().for_each(|why| session.unread(&caller.agent, why));
            if calls.is_empty() {
                let _ = session.said(&caller.agent, words, "");
            }
            for call in &calls {
                let args = arguments(call);
                let request = Request { id: call.id.as_deref(), ..Request::new(&call.tool, &args) };
                if !session.is_left_to_library(&caller.agent, request) {
                    let _ = session.call(&caller.agent, request);
                }
            }
        };
        let (caller, is_slow) = (self.caller.clone(), ticket.has_own_checks);
        self.shared.arrears.add(move |accounts| accounts.update(&caller, is_slow, &record));
        (charge, judgement)
    }

    fn decide(&self, session: &mut Session, ticket: &Ticket, outcome: Outcome, actions: &Actions) -> Judgement {
        let agent = self.caller.agent.as_str();
        self.converse(session);
        if let Outcome::Answered { answer: ModelResponse { refrain: Some(refrain), .. }, .. } = outcome {
            let act = if ticket.cuts_refrains { "cut" } else { "would have cut" };
            session.caveat(&format!("Stuck detection {act} a response that said {refrain}."));
        }
        let verdict = match outcome {
            Outcome::Answered { answer, can_ask_again } if self.is_turn => {
                if let Some(end) = self.check_length(session, ticket, answer) {
                    return Judgement::Replace(end);
                }
                if session.has_reporter_for(self.caller.client) {
                    Verdict::Proceed
                } else {
                    let verdict = self.put_calls(session, answer, &actions.calls);
                    if let Some(why) = actions.unread.filter(|_| verdict.is_proceed()) {
                        session.unread(agent, why);
                    }
                    if actions.calls.is_empty() {
                        return self.hear(session, answer, can_ask_again && actions.unread.is_none());
                    }
                    verdict
                }
            }
            Outcome::Lost(_) if tokio::time::Instant::now() >= ticket.deadline || is_stopped_by_person(session) => {
                session.turn(agent).worded()
            }
            _ => Verdict::Proceed,
        };
        match verdict {
            Verdict::Proceed | Verdict::Note(_) => Judgement::Pass,
            Verdict::Stop(hand_back) => Judgement::Replace(self.hand_back(session, &hand_back)),
            Verdict::Refuse(why) | Verdict::Ask(why) => {
                let can_ask_again = matches!(outcome, Outcome::Answered { can_ask_again: true, .. });
                if self.request.tail.end.is_some_and(|place| can_ask_again && Notes::add(session, place, &why)) {
                    return Judgement::AskAgain(why);
                }
                Agents::leave_note(session, self.caller, why.clone(), false);
                Judgement::Replace(End::CallRefused(why))
            }
        }
    }

    /// An answer that ran into a cap of the proxy's is not the model's last word, and must not pass for it.
    fn check_length(&self, session: &mut Session, ticket: &Ticket, answer: &ModelResponse) -> Option<End> {
        ticket.plan.cap.zip(answer.tokens).filter(|(cap, used)| used.output >= *cap)?;
        let again = Hold { id: format!("{}+", ticket.hold.id), is_turn: false, ..ticket.hold.clone() };
        let fit = session.room(&self.caller.agent).fit(&again, &Amounts::default());
        if ticket.plan.is_last && matches!(fit, Fit::Never(_)) {
            return match session.set_aside(&self.caller.agent, again).worded() {
                Verdict::Stop(hand_back) => Some(self.hand_back(session, &hand_back)),
                Verdict::Refuse(why) => Some(self.stop(session, why)),
                _ => None,
            };
        }
        if let Some(end) = ticket.plan.is_last.then(|| self.turn_away(session, &again)).flatten() {
            return Some(end);
        }
        session.caveat("An answer was cut short by an output cap that the budget left no room to raise.");
        None
    }

    /// A turn with no call. It is paid for, so the client has it, and any stop waits for the next request.
    fn hear(&self, session: &mut Session, answer: &ModelResponse, can_ask_again: bool) -> Judgement {
        let (agent, tail) = (self.caller.agent.as_str(), &self.request.tail);
        // The calls of a request beside this one may have taken the last step.
        if self.is_repeat || answer.has_failed || session.room(agent).left.steps == 0 {
            session.words(agent, &answer.words);
            return Judgement::Pass;
        }
        if let Verdict::Note(note) = session.said(agent, &answer.words, news_in(tail, session)) {
            // A budget's figures do not belong among a person's words.
            let can_wait = matches!(note, Cause::NearLimit(..) | Cause::PeriodLow(..) | Cause::PlanLow(..));
            Agents::leave_note(session, self.caller, note.to_string(), can_wait);
        }
        // A host offers its tools when it asks for a summary too, and has hooks for its real end.
        let may_be_final = self.caller.client == LIBRARY
            && session.has_rules_for_the_end()
            && !session.library_has_checks()
            && (self.request.offers_tools() || self.request.acts_in_text());
        if let Some(place) = tail.end.filter(|_| may_be_final && can_ask_again)
            && let Verdict::Refuse(why) = session.may_be_finished(agent, &answer.words).worded()
            && Notes::add(session, place, &why)
        {
            return Judgement::AskAgain(why);
        }
        Judgement::Pass
    }

    /// The calls of a response reach the client all together, or not at all.
    fn put_calls(&self, session: &mut Session, answer: &ModelResponse, calls: &[ToolCall]) -> Verdict<String> {
        let (agent, mut allowed) = (self.caller.agent.as_str(), Vec::new());
        if !calls.is_empty() {
            session.words(agent, &answer.words);
        }
        let all_args: Vec<_> = calls.iter().map(arguments).collect();
        for (call, args) in calls.iter().zip(&all_args) {
            let named = Request { id: call.id.as_deref(), ..Request::new(&call.tool, args) };
            // Some servers use an id again, which the engine would take for the same call.
            let is_taken = !self.is_repeat && session.run().is_some_and(|run| run.awaits(named.key()));
            let request = Request { id: named.id.filter(|_| !is_taken), ..named };
            let is_answer = self.request.is_answer(call);
            if !is_answer && session.is_left_to_library(agent, named) {
                allowed.push((named, false));
                continue;
            }
            match if is_answer { session.answer(agent, request) } else { session.call(agent, request) } {
                Verdict::Proceed | Verdict::Note(_) => allowed.push((request, true)),
                Verdict::Stop(hand_back) => return Verdict::Stop(hand_back),
                Verdict::Refuse(why) | Verdict::Ask(why) => {
                    let not_run = Err("Not run, since another call of its turn was refused.");
                    let judged = allowed.into_iter().filter_map(|(request, is_judged)| is_judged.then_some(request));
                    let closed = judged.chain([request]).map(|it| session.outcome_of(agent, it.key(), not_run));
                    let stop = closed.fold(Verdict::Proceed, Verdict::tighten).worded();
                    let label = checkrein_core::one_line(&format!("{}({args})", call.tool), 200);
                    let others = if calls.len() > 1 { " Nor were the other calls of that turn." } else { "" };
                    return Verdict::Refuse(format!("checkrein: your call {label} was not run.{others}\n{why}"))
                        .tighten(stop);
                }
            }
        }
        allowed.into_iter().for_each(|(request, is_judged)| session.offer(agent, request, is_judged));
        Verdict::Proceed
    }
}

/// What a turn with no call was a response to, unless the engine has had that as the outcome of a call.
fn news_in<'t>(tail: &'t LastExchange, session: &Session) -> &'t str {
    let Some((at, result)) = tail.results.iter().enumerate().next_back() else { return &tail.words };
    let is_known = |key| session.run().is_some_and(|run| run.has_answered(key)) || session.was_taken(key);
    if keys_of(tail, at, result).any(is_known) { "" } else { &result.text }
}

pub fn is_stopped_by_person(session: &mut Session) -> bool {
    session.run().is_some_and(|run| run.status() == Status::Stopped(Reason::Person))
}
