//! What a request is charged.

use checkrein_core::{Money, Rates, Tokens, Usage};
use checkrein_models::{ModelResponse, Pricing, Quote, Tariff, fast, free, with_media};
use checkrein_session::Session;

use crate::admission::Ticket;
use crate::estimate::{self, Pace, Spared};
use crate::exchange::Exchange;
use crate::memo::Kept;
use crate::servers::Known;
use crate::worst_case::{Billed, tariff_of};

const ESTIMATED: &str = "A response was cut off or gave no usage. It is charged what the model can have produced.";

/// What a request came to.
#[derive(Clone, Copy)]
pub enum Outcome<'a> {
    /// The provider did no work: it rejected the request, in whatever shape, or never had it.
    Unbilled,
    /// The response was lost, after this much of it.
    Lost(&'a ModelResponse),
    /// The response is whole. After a refusal the model can be asked again, if `can_ask_again`.
    Answered { answer: &'a ModelResponse, can_ask_again: bool },
}

/// What a request is charged.
#[derive(Clone, Debug, Default)]
pub struct Charge {
    /// The name that it is priced under.
    pub model: String,
    pub tokens: Tokens,
    pub cost: Money,
    /// Whether its tokens are an estimate.
    pub is_estimate: bool,
    /// Whether its price is a guess.
    is_unpriced: bool,
}

impl Charge {
    /// That for what `model` has `used`. A model whose tokens are free is free in all else.
    fn of(session: &Session, model: &str, used: Quote) -> Self {
        let (Quote { tokens, media }, tariff) = (used, tariff_of(session, model, 0));
        let is_free = tariff.rates.input.0 == 0 && tariff.rates.output.0 == 0;
        let (fee, is_listed) = if is_free { (Money(0), true) } else { media.cost(model) };
        let cost = Money(tariff.rates.cost(&tokens).0.saturating_add(fee.0));
        let is_unpriced = if tokens.total() > 0 { !tariff.known } else { !is_listed };
        Self { model: model.to_owned(), tokens, cost, is_estimate: false, is_unpriced }
    }

    /// Ends a hold at this charge. Doing so again changes nothing.
    pub fn settle(&self, session: &mut Session, agent: &str, hold: &str) {
        if self.is_estimate {
            session.caveat(ESTIMATED);
        }
        if self.is_unpriced {
            session.unpriced(&self.model);
        }
        let Self { model, tokens, cost, is_estimate, .. } = self.clone();
        session.settle(agent, hold, Usage { response: None, model, tokens, cost, is_estimate });
    }
}

impl Exchange<'_> {
    /// What the ticket's request came to.
    pub fn charge(&self, session: &mut Session, ticket: &Ticket, outcome: Outcome) -> Charge {
        match outcome {
            Outcome::Unbilled => Charge { model: self.model.clone(), ..Charge::default() },
            Outcome::Lost(answer) | Outcome::Answered { answer, .. } => match self.request.terms.pricing {
                Pricing::Tokens => self.bill(session, ticket, answer),
                Pricing::Quoted(quote) => self.bill_quoted(session, quote, answer),
                Pricing::Unmetered(_) => Charge::default(),
            },
        }
    }

    /// The name that the request is expected to be priced under.
    pub fn expected_model(&self, session: &Session, known: &Known) -> String {
        self.priced_as(session, known.answers_as.as_deref(), self.request.terms.is_fast, known.is_local)
    }

    /// The most that the request can be charged on `model`, where no cap can lower that.
    pub fn fixed_charge(&self, session: &Session, model: &str) -> Option<Charge> {
        match self.request.terms.pricing {
            Pricing::Tokens => None,
            Pricing::Quoted(quote) => Some(Charge::of(session, model, quote)),
            Pricing::Unmetered(_) => Some(Charge::default()),
        }
    }

    /// The rates to allow for, given the listed ones of `model`.
    pub fn dearest_rates(&self, known: &Known, model: &str, listed: Tariff) -> Rates {
        with_media(known.rates(listed), model, self.input.may_have_media())
    }

    fn bill_quoted(&self, session: &Session, quote: Quote, answer: &ModelResponse) -> Charge {
        let is_told = answer.tokens.is_some() || !answer.media.is_empty();
        let used =
            if is_told { Quote { tokens: answer.tokens.unwrap_or_default(), media: answer.media } } else { quote };
        let listed = Charge::of(session, &self.expected_model(session, &self.server.known()), used);
        match answer.cost {
            Some(cost) => Charge { cost, is_unpriced: false, ..listed },
            None => listed,
        }
    }

    fn bill(&self, session: &mut Session, ticket: &Ticket, answer: &ModelResponse) -> Charge {
        let (known, is_local) = (self.server.known(), self.server.ran_locally(answer));
        let is_fast = answer.is_fast || (self.request.terms.is_fast && !answer.is_standard);
        let model = self.priced_as(session, answer.model.as_deref().or(known.answers_as.as_deref()), is_fast, is_local);
        let answers_as = dearer(session, known.answers_as.clone(), answer.model.as_ref());
        self.server.learn(|known| (known.is_local, known.answers_as) = (is_local, answers_as));
        let input = answer.tokens.or(answer.input).map_or(ticket.plan.input, |used| used.total() - used.output);
        let tariff = tariff_of(session, &model, input);
        let stated = answer.cost.filter(|_| !tariff.own);
        let (tokens, cost) = match answer.tokens {
            Some(used) => {
                let listed = Money(tariff.rates.cost(&used).0.saturating_add(answer.fees(&model).0));
                stated.iter().for_each(|&stated| self.server.learn(|known| known.was_billed(&used, listed, stated)));
                let (cost, billed) = (stated.unwrap_or(listed), self.learn(session, ticket, answer, &used));
                let due =
                    if billed.outruns_the_clock { self.due(session, ticket, &used, cost) } else { Spared::default() };
                (
                    Tokens { output: used.output.saturating_add(due.output), ..used },
                    Money(cost.0.saturating_add(due.cost.0)),
                )
            }
            None => {
                let (tokens, cost) =
                    self.estimate(session, ticket, answer, &known.pace, self.dearest_rates(&known, &model, tariff));
                (tokens, stated.unwrap_or(cost))
            }
        };
        let is_estimate = answer.tokens.is_none() && stated.is_none();
        Charge { model, tokens, cost, is_estimate, is_unpriced: !tariff.known && stated.is_none() }
    }

    /// Takes in what a response with its usage shows of its server.
    fn learn(&self, session: &mut Session, ticket: &Ticket, answer: &ModelResponse, used: &Tokens) -> Billed {
        let (trip, unseen) = (*ticket.trip(), estimate::unseen(answer, used, &ticket.plan));
        self.server.learn(|known| known.pace.learn(&self.input, &trip, used, unseen));
        let is_stored = answer.id.as_ref().is_some_and(|id| id.starts_with("resp_"));
        let billed = Billed::change(session, |billed| {
            billed.outruns_the_clock |= trip.outran_the_clock(unseen);
            billed.learn(&self.input, &ticket.plan, used, is_stored)
        });
        ticket.day.iter().for_each(|day| day.learn(billed));
        billed
    }

    /// What earlier estimates fall short by, as far as the free budget and the rest of this ticket's hold go.
    /// It is a worst case too, and so no reason to say that the limit was passed.
    fn due(&self, session: &mut Session, ticket: &Ticket, used: &Tokens, cost: Money) -> Spared {
        if Spared::load(session) == Spared::default() {
            return Spared::default();
        }
        let (free, plan) = (session.room(&self.caller.agent).free, &ticket.plan);
        let tokens = free.tokens.saturating_add(plan.input.saturating_add(plan.output).saturating_sub(used.total()));
        let money = Money(free.cost.0.saturating_add(plan.cost.0.saturating_sub(cost.0)));
        Spared::change(session, |spared| spared.take(tokens, money))
    }

    /// What a response with no usage can have used.
    fn estimate(
        &self,
        session: &mut Session,
        ticket: &Ticket,
        answer: &ModelResponse,
        pace: &Pace,
        rates: Rates,
    ) -> (Tokens, Money) {
        let (plan, billed) = (&ticket.plan, Billed::load(session).with(ticket.day.as_ref().and_then(|day| day.billed)));
        let output = if billed.outruns_the_clock { plan.output } else { pace.output(&ticket.trip(), answer, plan) };
        let input = answer.input.unwrap_or(Tokens { input: pace.input(&self.input, plan), ..Tokens::default() });
        let cost_of = |output| match answer.input {
            Some(_) => rates.cost(&Tokens { output, ..input }),
            None => plan.cost_at(rates, &Tokens { output, ..input }).min(plan.cost),
        };
        if !pace.is_known() {
            Spared::change(session, |spared| {
                spared.output = spared.output.saturating_add(plan.output - output);
                spared.cost.0 = spared.cost.0.saturating_add(cost_of(plan.output).0 - cost_of(output).0);
            });
        }
        (Tokens { output, ..input }, Money(cost_of(output).0.saturating_add(answer.fees(&self.model).0)))
    }

    /// The project's own price comes first. A deployment, or a name with no price, has that of the model that `answered`.
    fn priced_as(&self, session: &Session, answered: Option<&str>, is_fast: bool, is_local: bool) -> String {
        let (name, asked) = (&self.request.terms.model, tariff_of(session, &self.model, 0));
        let answered = answered.filter(|_| !asked.known || self.server.is_deployment).map(|name| fast(name, is_fast));
        match answered {
            _ if asked.own => self.model.clone(),
            _ if is_local || self.request.terms.is_local => free(name),
            Some(answered) if tariff_of(session, &answered, 0).known => answered,
            _ => fast(name, is_fast),
        }
    }
}

/// Of the models that have answered for one name, as for a router, the one that later holds must allow for.
fn dearer(session: &Session, before: Option<String>, now: Option<&String>) -> Option<String> {
    if before.as_ref() == now {
        return before;
    }
    before.into_iter().chain(now.cloned()).max_by_key(|name| tariff_of(session, name, 0).rates.output)
}
