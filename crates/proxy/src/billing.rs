//! What a request is charged.

use checkrein_core::{Money, Tokens};
use checkrein_models::{ModelResponse, fast, price_with};
use checkrein_session::Session;

use crate::admission::Ticket;
use crate::exchange::Exchange;
use crate::memo::Kept;
use crate::worst_case::Billed;

const ESTIMATED: &str = "A response was cut off or gave no usage, and is charged at its worst case.";

/// What a request came to.
#[derive(Clone, Copy)]
pub enum Outcome<'a> {
    /// The provider did no work.
    Unbilled,
    /// The response was lost, after this much of it.
    Lost(&'a ModelResponse),
    /// The response is whole. After a refusal the model can be asked again, if `can_ask_again`.
    Answered { answer: &'a ModelResponse, can_ask_again: bool },
}

impl Exchange<'_> {
    /// Ends the ticket's hold at what its request came to.
    pub fn charge(&self, session: &mut Session, ticket: &Ticket, outcome: Outcome) -> (Tokens, Money) {
        let (tokens, cost) = match outcome {
            Outcome::Unbilled => Default::default(),
            Outcome::Lost(answer) | Outcome::Answered { answer, .. } => self.bill(session, ticket, answer),
        };
        session.settle(&self.caller.agent, &ticket.hold.id, &self.model, tokens, cost);
        (tokens, cost)
    }

    /// What a response used; or, where it does not say, the most that it can have.
    fn bill(&self, session: &mut Session, ticket: &Ticket, answer: &ModelResponse) -> (Tokens, Money) {
        let plan = &ticket.plan;
        if let Some(used) = &answer.tokens {
            let is_stored = answer.id.as_ref().is_some_and(|id| id.starts_with("resp_"));
            let billed = Billed::change(session, |billed| billed.learn(&self.input, plan, used, is_stored));
            ticket.day.iter().for_each(|day| day.learn(billed));
        } else if plan.output > 0 {
            session.caveat(ESTIMATED);
        }
        let Some(tokens) = answer.tokens.or(answer.input.map(|input| Tokens { output: plan.output, ..input })) else {
            return (Tokens { input: plan.input, output: plan.output, ..Tokens::default() }, plan.cost);
        };
        let price = |model: &str| price_with(&session.policy().prices, model, &tokens, session.now());
        // A deployment's name has no price, but its response names the model.
        let price = match (price(&self.model), answer.model.as_deref()) {
            (asked, Some(model)) if !asked.known => price(&fast(model, answer.is_fast)),
            (asked, _) if answer.is_fast && !asked.own => price(&fast(&self.request.terms.model, true)),
            (asked, _) => asked,
        };
        if !price.known {
            session.unpriced(&self.model);
        }
        (tokens, Money(price.cost.0.saturating_add(answer.fees().0)))
    }
}
