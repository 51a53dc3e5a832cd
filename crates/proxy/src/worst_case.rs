//! The most that a request can be billed, and the output cap with which that fits the room that is left.

use checkrein_core::{Amounts, Money, Rates, Room, Tokens};
use checkrein_models::wire::Request;
use checkrein_models::{Tariff, tariff};
use checkrein_session::Session;
use serde::{Deserialize, Serialize};

use crate::memo::Kept;
use crate::seen::{Earlier, hash};

/// The most that any model writes when it is given no cap.
const UNCAPPED: u64 = 131_072;
/// A lower cap than this is of no use, and the run stops instead.
const LEAST_USEFUL: u64 = 32;
/// A request that has no cap is given at least this, while there is room for it.
const AMPLE: u64 = 4_096;
/// Beside other requests it is given at least this, or four times the longest answer so far.
const AMPLE_IN_A_CROWD: u64 = 8_192;
/// The smallest part of the free room that it is given beside them.
const MOST_PARTS: u64 = 64;
/// The allowance for what frames a request's messages, the proxy's own edits among it.
const FRAMING: u64 = 64;
/// The allowance for files and stored context: the largest context window.
const CONTEXT: u64 = 1_048_576;
/// What they are taken to have had in a request with no usage, unless a finished one had more.
const USUAL_CONTEXT: u64 = 131_072;
/// A file in the request is taken to have no more than this. A short page of a document is also sent as a picture.
const TOKENS_A_FILE_BYTE: u64 = 2;
const FIRST_PAGE: u64 = 8_000;

/// Until the first bill of a run or of a key, this much is allowed for a prompt that the server may add to each request.
const UNSEEN_PROMPT: u64 = 65_536;

/// The highest cap that models of each family accept. The first that the name has counts.
const HIGHEST_CAPS: &[(&str, u64)] = &[
    ("gpt-3", 4_096),
    ("gpt-4o-2024-05", 4_096),
    ("gpt-4o", 16_384),
    ("gpt-4.1", 32_768),
    ("gpt-4", 4_096),
    ("-chat", 8_192),
    ("gpt-oss", 8_192),
    ("gpt-", 100_000),
    ("o3", 100_000),
    ("o4", 100_000),
    ("gemini-1", 8_192),
    ("gemini-2.0", 8_192),
    ("gemini-", 65_535),
    ("claude-3", 4_096),
    ("claude-", 32_000),
];
const HIGHEST_UNKNOWN_CAP: u64 = 8_192;

/// How far bills have gone past what their requests showed, as with a server that adds a prompt of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Billed {
    /// Input beyond [`Input::by_bytes`].
    over_bytes: u64,
    /// Input beyond [`Input::by_growth`].
    over_growth: u64,
    /// The most output, of the responses that passed their cap.
    output: u64,
    /// The largest context that a provider has stored or fetched.
    stored: u64,
    /// Whether output was billed faster than an estimate allows for, so that time sets no bound on a cut response.
    #[serde(default)]
    pub outruns_the_clock: bool,
}

impl Kept for Billed {
    const KEY: &str = "proxy billed";
}

impl Billed {
    /// Takes in the real usage of a request. `is_stored` if later ones may carry on from its response by id.
    pub fn learn(&mut self, input: &Input, plan: &Plan, used: &Tokens, is_stored: bool) -> Self {
        let billed = used.total() - used.output;
        if input.is_open || is_stored {
            self.stored = self.stored.max(used.total());
        }
        if !input.is_open {
            self.over_bytes = self.over_bytes.max(billed.saturating_sub(input.by_bytes.unwrap_or(u64::MAX)));
            self.over_growth = self.over_growth.max(billed.saturating_sub(input.by_growth.unwrap_or(u64::MAX)));
        }
        if used.output > plan.output {
            self.output = used.output;
        }
        *self
    }

    /// With what the server has billed other runs beyond their requests. Their stored context is theirs alone.
    pub fn with(self, others: Option<Self>) -> Self {
        let others = others.unwrap_or_default();
        Self {
            over_bytes: self.over_bytes.max(others.over_bytes),
            over_growth: self.over_growth.max(others.over_growth),
            output: self.output.max(others.output),
            stored: self.stored,
            outruns_the_clock: self.outruns_the_clock || others.outruns_the_clock,
        }
    }
}

/// Upper bounds on the tokens of a request's input.
#[derive(Clone, Copy, Debug, Default)]
pub struct Input {
    /// From its size alone.
    by_bytes: Option<u64>,
    /// From the real usage of the request before, and what is new since.
    by_growth: Option<u64>,
    /// Whether files or stored context of unknown size come on top.
    is_open: bool,
    /// From its size, if those are all in it.
    with_files: Option<u64>,
}

impl Input {
    /// The bounds of a request that was read with the marks of `earlier`.
    pub fn of(request: &Request, earlier: &[Earlier]) -> Self {
        let size = request.size();
        let with_files = size.file_bytes.map(|bytes| size.tokens + bytes * TOKENS_A_FILE_BYTE + FIRST_PAGE);
        let alone = Self { by_bytes: Some(size.tokens), by_growth: None, is_open: size.is_open, with_files };
        if let Some(parent) = request.terms.parent.as_deref().map(hash) {
            let stored = earlier.iter().find(|earlier| earlier.response == parent);
            let by_growth = stored.map(|stored| stored.input.saturating_add(stored.output).saturating_add(size.tokens));
            return if stored.is_some() {
                Self { by_bytes: None, by_growth, with_files: None, ..alone }
            } else {
                Self { is_open: true, with_files: None, ..alone }
            };
        }
        let grown = request.growth().and_then(|(at, added)| Some((earlier.get(at)?, added)));
        let Some((before, added)) = grown.filter(|(before, _)| before.model == hash(&request.terms.model)) else {
            return alone;
        };
        let output = if added.has_references { before.output } else { 0 };
        let by_growth = Some(before.input.saturating_add(output).saturating_add(added.tokens));
        Self { by_bytes: alone.by_bytes.filter(|_| !size.is_open), by_growth, is_open: added.is_open, with_files }
    }

    /// Its size at one token a byte, if it brings in nothing else.
    pub fn bytes(&self) -> Option<u64> {
        self.by_bytes.filter(|_| !self.is_open)
    }

    /// A high estimate of it, where files or stored context leave its bound open. Others have had up to `largest`.
    pub fn open_estimate(&self, largest: u64) -> Option<u64> {
        let known = self.by_growth.or(self.by_bytes).filter(|_| self.is_open)?;
        Some(known.saturating_add(USUAL_CONTEXT).max(largest).min(self.with_files.unwrap_or(u64::MAX)))
    }

    /// Whether it has files or stored context, which may be sound.
    pub fn may_have_media(&self) -> bool {
        self.is_open || self.by_bytes.is_none()
    }

    fn bound(&self, billed: &Billed) -> u64 {
        let by_bytes = self.by_bytes.map(|tokens| tokens.saturating_add(billed.over_bytes));
        let by_growth = self.by_growth.map(|tokens| tokens.saturating_add(billed.over_growth));
        let stored = if self.is_open && by_growth.is_none() { billed.stored } else { 0 };
        by_bytes.into_iter().chain(by_growth).min().unwrap_or(0).saturating_add(stored).saturating_add(FRAMING)
    }
}

/// What is known of a request's server when it is planned.
pub struct Outlook<'a> {
    /// The model that is expected to answer.
    pub model: &'a str,
    pub billed: Billed,
    pub takes_a_cap: bool,
    /// The tokens of its longest answer so far.
    pub longest: u64,
}

/// How a request is to be sent, and the most that it can then use.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plan {
    /// The cap to give it, in place of its own.
    pub cap: Option<u64>,
    /// Whether that cap takes all that is left.
    pub is_last: bool,
    pub input: u64,
    /// How much of that input is the proxy's own notes.
    pub notes: u64,
    pub output: u64,
    /// How many answers that output is of.
    pub copies: u64,
    pub cost: Money,
    may_cache_long: bool,
    /// The rates that this cost is at.
    rates: Rates,
}

impl Plan {
    /// That of a request whose worst case follows from itself.
    pub fn fixed(tokens: &Tokens, cost: Money) -> Self {
        Self { input: tokens.input, output: tokens.output, cost, ..Self::default() }
    }

    /// The margin for so many `requests` like it, to a server that may add a prompt of its own.
    pub fn unseen(&self, requests: u64) -> Amounts {
        let tokens = UNSEEN_PROMPT.saturating_mul(requests);
        Amounts { tokens, cost: self.rates.cost(&Tokens { input: tokens, ..Tokens::default() }), ..Amounts::default() }
    }

    /// What `tokens` cost at `rates`, if all their input is of the dearest kind that the request can have.
    pub fn cost_at(&self, rates: Rates, tokens: &Tokens) -> Money {
        Dearest::of(rates, self.may_cache_long).cost(tokens.input, tokens.output)
    }

    /// Fits a request to the room. One that cannot be fitted gets its smallest plan, for the engine to turn down.
    /// `notes` are tokens added to it, and `rates` gives those of a request with so much input.
    pub fn new(
        request: &Request,
        input: &Input,
        notes: u64,
        outlook: &Outlook,
        room: &Room,
        rates: impl Fn(u64) -> Rates,
    ) -> Self {
        let (terms, billed) = (&request.terms, &outlook.billed);
        let known = input.bound(billed).saturating_add(notes);
        let own = rates(known);
        let may_cache_long = own.cache_write_long > own.cache_write && request.may_cache_long();
        let (copies, dearest) = (terms.copies.max(1), Dearest::of(own, may_cache_long));
        let least_cap = terms.least_cap.filter(|_| terms.cap.is_some() || outlook.takes_a_cap);
        let affordable = |room| dearest.output_within(room, known) / copies;
        let wanted = terms.cap.unwrap_or(UNCAPPED);
        // Others in flight are waited for: they are no reason to lower a request's own cap.
        let alone = affordable(&room.left);
        // With no cap of its own it must leave most of the room to other requests, and to a retry if it is cut off.
        let mut each = if alone / 4 >= wanted && affordable(&room.free) >= wanted {
            wanted
        } else {
            let share = || (alone / 8).max(AMPLE).min(highest_cap(outlook.model));
            let least = least_cap.map_or(AMPLE, |least| least.max(LEAST_USEFUL));
            terms.cap.or(least_cap.map(|_| share())).unwrap_or(UNCAPPED).min(alone).max(least.min(wanted))
        };
        // The more requests are in flight, the smaller a part it takes, so that there is room for as many again.
        if terms.cap.is_none() && least_cap.is_some() && room.free != room.left {
            let others = room.left.steps - room.free.steps;
            let part = affordable(&room.free) / others.saturating_add(1).saturating_mul(2).min(MOST_PARTS);
            let part = part.max(AMPLE_IN_A_CROWD).max(outlook.longest.saturating_mul(4));
            each = if part < each { part.min(highest_cap(outlook.model)) } else { each };
        }
        let output = each.saturating_mul(copies).max(billed.output * u64::from(wanted > 0));
        let cap = (each < wanted && least_cap.is_some()).then_some(each);
        let cost = dearest.cost(known, output);
        let firm = Self {
            cap,
            is_last: each >= alone,
            input: known,
            notes,
            output,
            copies,
            cost,
            may_cache_long,
            rates: dearest.0,
        };
        if !input.is_open {
            return firm;
        }
        // What cannot be measured gets a whole context window, or else all that there is.
        let input = known.saturating_add(CONTEXT).min(room.left.tokens.saturating_sub(output)).max(known);
        let cost = Dearest::of(rates(input), may_cache_long).cost(input, output);
        Self { input, cost: cost.min(room.left.cost).max(firm.cost), ..firm }
    }
}

fn highest_cap(model: &str) -> u64 {
    HIGHEST_CAPS.iter().find(|(family, _)| model.contains(family)).map_or(HIGHEST_UNKNOWN_CAP, |(_, cap)| *cap)
}

/// Rates by which all input is of the dearest kind.
struct Dearest(Rates);

impl Dearest {
    fn of(rates: Rates, may_cache_long: bool) -> Self {
        let write = if may_cache_long { rates.cache_write.max(rates.cache_write_long) } else { rates.cache_write };
        Self(Rates { input: rates.input.max(rates.cache_read).max(write), ..rates })
    }

    fn cost(&self, input: u64, output: u64) -> Money {
        self.0.cost(&Tokens { input, output, ..Tokens::default() })
    }

    /// How much output there is room for, after so much input.
    fn output_within(&self, room: &Amounts, input: u64) -> u64 {
        let money = u128::from(room.cost.0.saturating_sub(self.cost(input, 0).0)) * 1_000_000;
        let by_cost = money.checked_div(self.0.output.0.into()).and_then(|tokens| tokens.try_into().ok());
        by_cost.unwrap_or(u64::MAX).min(room.tokens.saturating_sub(input))
    }
}

/// The rates of `model` in the session's project, for a request with so much `input`.
pub fn tariff_of(session: &Session, model: &str, input: u64) -> Tariff {
    tariff(&session.policy().prices, model, input, session.now())
}
