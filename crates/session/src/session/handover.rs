//! A call that both the proxy and the library see counts once, in the proxy's conversation.
//!
//! Only the proxy sees conversations, a person's turns and unwrapped tools. Only the library has the program's checks and
//! approver, and sees how a tool ended. So the proxy offers it each call. It leaves those of guarded tools to the library,
//! and reports one late if the library never took it. It judges the rest, and if the library takes one of those all the
//! same, the library's report replaces the proxy's.

use checkrein_core::rules::{Category, Given, Rule, Waiver};
use checkrein_core::{Args, Call, CallKey, Happening, LIBRARY, MAIN, Message, Role, Status, Verdict};
use checkrein_models::ToolResult;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Session;
use crate::Request;
use crate::request::unwrapped;

const OFFERS: &str = "offers";
const TOOLS: &str = "guarded tools";
/// Stands for every tool, as a framework's adapter guards them.
const EVERY_TOOL: &str = "*";
const MOST_OFFERS: usize = 256;
/// How many are kept that the proxy has judged, or that have had their result. A call that only carries a typed answer
/// never gets one, and every update records all that are kept.
const MOST_SPARE: usize = 16;
const MOST_TOOLS: usize = 512;

/// What is known of the tools that the library guards.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Tools {
    guarded: Vec<String>,
    /// Those that were left to it, and ran without it.
    unguarded: Vec<String>,
    /// Whether it has listed its tools. Until then it may guard any.
    is_listed: bool,
    has_checks: bool,
}

impl Tools {
    fn has(&self, tool: &str) -> bool {
        self.guarded.iter().any(|it| it == tool || it == EVERY_TOOL)
    }
}

/// A call that a model has made through the proxy.
#[derive(Serialize, Deserialize)]
struct Offer {
    key: CallKey,
    id: Option<String>,
    tool: String,
    args: Args,
    agent: String,
    conversation: u64,
    /// Whether the proxy has put it to the engine.
    is_judged: bool,
    /// Whether that used up a person's approval.
    is_approved: bool,
    /// The library's agent that took it, and its own key for it.
    taker: Option<(String, CallKey)>,
    has_ended: bool,
    /// What the library was given for the model, and may have no way to pass on.
    note: Option<String>,
    /// Whether the proxy has had its result.
    is_closed: bool,
}

impl Offer {
    fn is_free(&self) -> bool {
        self.taker.is_none() && !self.is_closed
    }

    fn is_held_by(&self, agent: &str, call: CallKey) -> bool {
        !self.has_ended && self.taker.as_ref().is_some_and(|(taker, key)| taker == agent && *key == call)
    }

    /// Whether `args` has all its arguments. A framework adds defaults.
    fn is_within(&self, args: &Value) -> bool {
        let (own, args) = (unwrapped(&self.args), unwrapped(args));
        let has = |(name, value): (&String, &Value)| args.get(name) == Some(value);
        own.as_object().map_or(own == args, |fields| fields.iter().all(has))
    }
}

/// What the proxy had made of a call that the library takes.
#[derive(Clone, Copy)]
pub(super) struct Taken {
    /// The key of its report, if it made one.
    pub replaced: Option<CallKey>,
    pub is_approved: bool,
}

fn add_once(names: &mut Vec<String>, name: &str) {
    if names.len() < MOST_TOOLS && !names.iter().any(|it| it == name) {
        names.push(name.to_owned());
    }
}

/// The proxy's side.
impl Session<'_> {
    /// Whether the library is to judge this call. What a rule forbids is not left to anybody.
    pub fn is_left_to_library(&self, agent: &str, request: Request) -> bool {
        let tools = self.tools();
        let may_guard = !tools.is_listed
            && self.has(&Role::ReportsSteps(LIBRARY.to_owned()))
            && !tools.unguarded.iter().any(|it| it == request.tool);
        (may_guard || tools.has(request.tool))
            && self.run().is_some_and(|run| !matches!(run.status(), Status::Stopped(_)))
            && !matches!(self.foresee(agent, request), Verdict::Refuse(_))
    }

    /// Whether the library has checks that only it can run, so that it must judge the agent's end.
    pub fn library_has_checks(&self) -> bool {
        self.tools().has_checks
    }

    /// A call goes to its client, where the library may take it. `is_judged`: the proxy has put it to the engine.
    pub fn offer(&mut self, agent: &str, request: Request, is_judged: bool) {
        let Some(run) = self.run().filter(|_| self.member.is_some()) else { return };
        let (agent, mut offers) = (self.agent(agent).to_owned(), self.offers());
        let may_ask = self.policy.rules.iter().any(|rule| rule.category == Category::Approval);
        offers.push(Offer {
            key: request.key(),
            id: request.id.map(str::to_owned),
            tool: request.tool.to_owned(),
            args: request.args.into(),
            conversation: run.conversation(&agent),
            is_approved: is_judged && may_ask && matches!(self.foresee(&agent, request), Verdict::Ask(_)),
            agent,
            is_judged,
            taker: None,
            has_ended: false,
            note: None,
            is_closed: false,
        });
        self.keep_offers(offers);
    }

    /// Whether a call of another conversation is under way, which may be waiting for this one's answer.
    pub(super) fn is_delegate(&self) -> bool {
        let Some(run) = self.run() else { return false };
        let own = run.conversation(MAIN);
        let is_under_way = |offer: &Offer| !offer.is_closed && !offer.is_judged && offer.conversation != own;
        run.awaits_outside(own) || self.offers().iter().any(is_under_way)
    }

    /// Whether the library has reported this call.
    pub fn was_taken(&self, call: CallKey) -> bool {
        self.offers().iter().any(|offer| offer.key == call && offer.taker.is_some())
    }

    /// The result of the call with one of these `keys` has come. `None` unless that call was the library's.
    pub fn close_offer(&mut self, agent: &str, keys: &[CallKey], result: &ToolResult) -> Option<Verdict<String>> {
        let (mut offers, conversation) = (self.offers(), self.run()?.conversation(self.agent(agent)));
        let open = offers.iter().enumerate().filter(|(_, offer)| !offer.is_closed && keys.contains(&offer.key));
        // Some servers give the calls of two conversations one id.
        let at = open.min_by_key(|(_, offer)| offer.conversation != conversation)?.0;
        let mut offer = offers.remove(at);
        // Of two equal calls that were made at once, the library cannot tell which it took.
        let is_twin = |it: &&mut Offer| it.has_ended && !it.is_closed && it.tool == offer.tool && it.args == offer.args;
        if let Some(twin) = offers.iter_mut().find(is_twin).filter(|_| offer.is_free() && !offer.is_judged) {
            std::mem::swap(&mut twin.key, &mut offer.key);
            std::mem::swap(&mut twin.id, &mut offer.id);
            std::mem::swap(twin, &mut offer);
        }
        let verdict = if offer.taker.is_some() {
            let note = offer.note.take().filter(|note| !result.text.contains(note.lines().next().unwrap_or_default()));
            offers.push(Offer { is_closed: true, args: Args::default(), ..offer });
            Some(note.map_or(Verdict::Proceed, Verdict::Note))
        } else {
            (!offer.is_judged).then(|| self.report_late(agent, &offer, result).worded())
        };
        self.keep_offers(offers);
        verdict
    }

    /// A message is news to the library's subagent that works in this conversation, too.
    pub fn pass_on(&mut self, agent: &str, message: Message) {
        let (agent, offers) = (self.agent(agent), self.offers());
        let conversation = self.run().map(|run| run.conversation(agent));
        let latest = offers.iter().rfind(|offer| Some(offer.conversation) == conversation);
        if let Some((taker, _)) = latest.and_then(|offer| offer.taker.as_ref()).filter(|(taker, _)| taker != agent) {
            self.messaged(taker, message);
        }
    }

    fn report_late(&mut self, agent: &str, offer: &Offer, result: &ToolResult) -> Verdict {
        let request = Request { id: offer.id.as_deref(), ..Request::new(&offer.tool, &offer.args) };
        let mut tools = self.tools();
        if !tools.has(&offer.tool) {
            add_once(&mut tools.unguarded, &offer.tool);
            self.keep_tools(&tools);
        } else if matches!(self.foresee(agent, request), Verdict::Ask(_)) {
            // Its framework turned it down, so nothing ran unasked.
            return Verdict::Proceed;
        }
        self.call_in_hindsight(agent, request).tighten(self.result_of(agent, request.key(), result))
    }

    /// What the rules would say to a call.
    fn foresee(&self, agent: &str, request: Request) -> Verdict {
        let call = Happening::Call(request.describe(&self.policy, &self.project.root, &self.cwd));
        self.ruling(self.agent(agent), &call).on_call()
    }
}

/// The library's side.
impl Session<'_> {
    /// The library guards these tools, and with `are_all` no others that it knows of.
    pub fn guards(&mut self, names: &[String], are_all: bool) {
        if self.is_joined_library() {
            let mut tools = self.tools();
            names.iter().for_each(|name| add_once(&mut tools.guarded, name));
            tools.is_listed |= are_all;
            tools.has_checks |= self.governor.functions.names().next().is_some();
            self.keep_tools(&tools);
        }
    }

    /// Takes the offer of this call, if there is one, and enters its conversation.
    pub(super) fn take_offer(&mut self, agent: &str, request: Request) -> Option<Taken> {
        let mut offers = self.is_joined_library().then(|| self.offers())?;
        let (agent, key, args) = (self.agent(agent), request.key(), Args::from(request.args));
        let is_asked_again = |offer: &Offer| offer.is_held_by(agent, key) && self.question_on(&request).is_some();
        // A framework may show a tool under another name. A rule on that name needs the proxy's report.
        let is_alias = |offer: &Offer| {
            let has_args = offer.args.as_object().is_some_and(|fields| !fields.is_empty());
            let is_ruled = self.policy.rules.iter().any(|rule| rule.names_tool(&offer.tool));
            offer.is_judged && !is_ruled && offer.is_within(&args) && (has_args || offer.tool.contains(request.tool))
        };
        let rank = |offer: &Offer| match offer.tool == request.tool {
            _ if is_asked_again(offer) || request.id.is_some() && offer.is_held_by(agent, key) => Some(0),
            _ if !offer.is_free() => None,
            true if offer.key == key => Some(1),
            true => Some(if offer.is_within(&args) { 2 } else { 3 }),
            false => is_alias(offer).then_some(4),
        };
        let offer = offers.iter_mut().filter_map(|offer| Some((rank(offer)?, offer))).min_by_key(|it| it.0)?.1;
        let replaced = (offer.is_judged && offer.is_free()).then_some(offer.key);
        let taken = Taken { replaced, is_approved: offer.is_approved };
        offer.taker = Some((agent.to_owned(), key));
        self.enter(agent, offer);
        self.guards(&[request.tool.to_owned()], false);
        self.keep_offers(offers);
        // It has not run yet, so the files that it named are not missed.
        replaced.into_iter().for_each(|call| drop(self.review_call(agent, call, true)));
        Some(taken)
    }

    /// A person has approved this call already, when the proxy judged it.
    pub(super) fn carry_approval(&mut self, agent: &str, call: &Call) {
        let ruling = self.ruling(agent, &Happening::Call(call.clone()));
        let waiver = |rule: &Rule| Waiver { rule: rule.id.clone(), note: "approved at the proxy".to_owned() };
        let waivers = ruling.blocking().filter(|rule| rule.category == Category::Approval).map(waiver).collect();
        self.give(agent, Given { waivers, ..Given::default() });
    }

    /// Has `report` tell a call's outcome in the conversation of its offer.
    pub(super) fn end_offer(
        &mut self,
        agent: &str,
        call: CallKey,
        report: impl FnOnce(&mut Self) -> Verdict,
    ) -> Verdict {
        let agent = self.agent(agent);
        let offers = if self.is_joined_library() { self.offers() } else { Vec::new() };
        let Some(offer) = offers.iter().find(|offer| offer.is_held_by(agent, call)) else { return report(self) };
        self.enter(agent, offer);
        let (verdict, mut offers) = (report(self), self.offers());
        if let Some(offer) = offers.iter_mut().find(|offer| offer.is_held_by(agent, call)) {
            offer.has_ended = true;
            offer.note = if let Verdict::Note(note) = &verdict { Some(note.to_string()) } else { None };
        }
        self.keep_offers(offers);
        verdict
    }

    fn enter(&mut self, agent: &str, offer: &Offer) {
        if offer.conversation != 0 {
            self.converse(&offer.agent, offer.conversation);
            self.converse(agent, offer.conversation);
        }
    }

    fn tools(&self) -> Tools {
        self.recall_shared(TOOLS)
    }

    fn keep_tools(&mut self, tools: &Tools) {
        if *tools != self.tools() {
            self.remember_shared(TOOLS, tools);
        }
    }

    fn offers(&self) -> Vec<Offer> {
        self.recall_shared(OFFERS)
    }

    fn keep_offers(&mut self, mut offers: Vec<Offer>) {
        let is_spare = |offer: &Offer| offer.is_closed || offer.is_judged && offer.is_free();
        if offers.iter().filter(|offer| is_spare(offer)).count() > MOST_SPARE || offers.len() > MOST_OFFERS {
            offers.remove(offers.iter().position(is_spare).unwrap_or(0));
        }
        self.remember_shared(OFFERS, &offers);
    }
}
