//! The state of one run, and the way of an event through it.

mod compactions;
mod continuation;
mod conversations;
mod holds;
mod labels;
mod limits;
mod messages;
mod outline;
mod periods;
mod plan;
mod reins;
mod ruling;
mod subagents;
mod tree;
mod waiting;
mod watching;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use self::compactions::Compactions;
use self::continuation::Continuation;
use self::labels::Labels;
pub use self::messages::Message;
pub use self::outline::{Branch, Warning};
use self::periods::Periods;
use self::plan::Plan;
use self::tree::Tree;
use self::waiting::Waits;
pub use self::waiting::{Awaited, Wait};
use crate::recent::Recent;
use crate::rules::{Breach, Changes, Conduct, Ruling};
use crate::stuck::{Asked, Move, SideEffects, Step, Watch};
use crate::{
    Amounts, Bill, Call, CallKey, Cause, Done, Effect, Entry, Event, HandBack, Happening, Held, LIBRARY, MAIN, Moment,
    Outcome, Policy, Reason, Role, Sighting, Start, Stop, Terms, Usage, Verdict, one_line,
};

/// In an attended run a silence counts for at most this long, since it may be a question waiting for the person.
const LONGEST_ATTENDED_SILENCE: Duration = Duration::from_mins(10);
/// How many more times one call may arrive, through other hooks, and still be the same call.
const MOST_COPIES: u8 = 3;
/// One that waits for a person comes again whenever its framework resumes, as for each other approval in its batch.
const MOST_COPIES_WHILE_HELD: u8 = 32;
const MAY_DIFFER: &str = "A send that takes a framework's context was repeated, and let through, as it may be for \
    somebody else. To tell conversations apart, meter the model or start the program with `checkrein run`.";
const MOST_CAVEATS: usize = 10;
const CAVEAT_WIDTH: usize = 500;

/// Where a run stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It is under way, or was interrupted from outside.
    #[default]
    Open,
    /// Its top agent ended by itself.
    Finished,
    /// Its program ended in an error.
    Failed,
    /// checkrein ended it.
    Stopped(Reason),
}

/// All that the engine remembers of a run. Its size is bounded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunState {
    start: Start,
    /// Whether it has gone on in another process than the one that began it, or may have.
    was_resumed: bool,
    terms: Terms,
    roles: Vec<Role>,
    /// The time of the last event.
    now: Moment,
    /// That of the last before any stop.
    worked_at: Moment,
    labels: Labels,
    tree: Tree,
    open: Recent<OpenCall, 128>,
    answered: Recent<CallKey, 128>,
    bills: Recent<Bill, 64>,
    side_effects: SideEffects,
    /// The steps of the conversations that are not their agent's current one.
    parked_steps: u64,
    /// How many subagents were counted by the calls that started them, and have not been heard of.
    awaited_subagents: u32,
    continuation: Continuation,
    compactions: Compactions,
    waits: Waits,
    sighting: Sighting,
    done: Done,
    conduct: Conduct,
    caveats: Vec<String>,
    periods: Periods,
    plan: Plan,
    is_lifted: bool,
    has_failed: bool,
    is_halted: bool,
    stop: Option<Stop>,
}

/// A call that has not come back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct OpenCall {
    key: CallKey,
    request: CallKey,
    agent: String,
    conversation: u64,
    made: Move,
    finishes: bool,
    /// Whether it starts a subagent that has yet to be counted.
    is_starting: bool,
    /// Whether stuck detection is to see its outcome.
    is_watched: bool,
    refusal: Option<Cause>,
    /// What a person was asked about it.
    question: Option<Cause>,
    /// What `warn` rules have to tell the model when it comes back.
    warning: Option<Cause>,
    /// The files that it turns out to have put back as they were.
    undone: Vec<String>,
    copies: u8,
}

impl RunState {
    /// A run that has just begun.
    pub fn new(start: Start) -> Self {
        Self {
            now: start.at,
            worked_at: start.at,
            labels: Labels::new(&start.labels),
            tree: Tree::new(start.agent.as_deref()),
            start,
            was_resumed: false,
            terms: Terms::default(),
            roles: Vec::new(),
            open: Recent::default(),
            answered: Recent::default(),
            bills: Recent::default(),
            side_effects: SideEffects::default(),
            parked_steps: 0,
            awaited_subagents: 0,
            continuation: Continuation::default(),
            compactions: Compactions::default(),
            waits: Waits::default(),
            sighting: Sighting::default(),
            done: Done::default(),
            conduct: Conduct::default(),
            caveats: Vec::new(),
            periods: Periods::default(),
            plan: Plan::default(),
            is_lifted: false,
            has_failed: false,
            is_halted: false,
            stop: None,
        }
    }

    /// Takes in one event and answers it. Once the run is stopped, every answer is that stop until it is lifted.
    pub fn decide(&mut self, policy: &Policy, event: &Event) -> Verdict {
        self.weigh(policy, event).0
    }

    /// The verdict on an event, and the rules that it ran into.
    fn weigh(&mut self, policy: &Policy, event: &Event) -> (Verdict, Vec<Breach>) {
        let is_new = self.is_new_request(&event.agent, &event.what);
        let ruling = if is_new { self.ruling(policy, &event.agent, &event.what) } else { Ruling::default() };
        self.advance_to(event);
        self.follow_waits(event);
        let id = event.agent.as_str();
        match &event.what {
            Happening::Spawned { name, parent } => self.meet(id, name, parent),
            _ => self.meet(id, "subagent", MAIN),
        }
        self.take_facts(id, &event.what);
        let verdict = match &event.what {
            Happening::Outcome(outcome) => self.on_outcome(policy, outcome),
            Happening::Hold(hold) if self.stop.is_some() => self.renew(hold),
            _ if self.stop.is_some() => Verdict::Proceed,
            Happening::Hold(hold) => self.on_hold(policy, id, hold),
            Happening::Spawned { .. } => {
                self.tree.get_mut(id).ended &= id != MAIN;
                Verdict::Proceed
            }
            Happening::NoRoom(full) => self.on_no_room(policy, full),
            Happening::StoppedByPerson => self.on_stopped_by_person(policy),
            Happening::Changed(_) => ruling.in_hindsight(),
            Happening::Resent(resent) => self.on_resent(policy, id, resent),
            Happening::Compacting => self.on_compacting(policy, id),
            Happening::Turn => self.stop_if_over(policy, id),
            Happening::Call(call) => self.on_call(policy, id, call, &ruling),
            Happening::Said { words, reply } => self.on_said(policy, id, words, reply),
            Happening::Withheld => self.on_withheld(policy, id),
            Happening::Failed(how) => {
                self.has_failed = true;
                self.add_caveat(how);
                Verdict::Proceed
            }
            Happening::Finished(words) => self.on_finished(policy, id, words, &ruling),
            _ => Verdict::Proceed,
        };
        if self.sighting.noted_at.is_some() {
            self.conduct.doubt("you were stuck");
        }
        ruling.caveats().for_each(|caveat| self.add_caveat(&caveat));
        let is_request = matches!(event.what, Happening::Call(_) | Happening::Finished(_));
        let (step, is_news) = (self.spent().steps, is_new || !is_request);
        let breaches =
            if is_news { self.conduct.take(&policy.rules, event, step, &verdict, &ruling) } else { Vec::new() };
        (self.hand_back().map_or(verdict, |hand_back| Verdict::Stop(Box::new(hand_back))), breaches)
    }

    /// As [`decide`](Self::decide), with the entry that the run's record should get. There is none for an event that
    /// changes nothing, so a model that asks for ever after a stop cannot fill the disk.
    pub fn record(&mut self, policy: &Policy, mut event: Event) -> (Verdict, Option<Entry>) {
        let (was_stopped, known_caveats) = (self.stop.is_some(), self.caveats.len());
        let is_news = match &event.what {
            Happening::Used(_) | Happening::Words(_) | Happening::Bound(_) => true,
            Happening::Halted => !self.is_halted,
            Happening::Waiting(_) | Happening::Waited(_) => true,
            _ if self.ends_a_wait(&event) => true,
            Happening::Changed(_) | Happening::Extended(_) | Happening::NewPeriod | Happening::Resumed(_) => true,
            Happening::Waived(rule) => !self.conduct.waived().contains(rule),
            Happening::Periods(_) | Happening::NoRoom(_) | Happening::Plan(_) => !was_stopped,
            Happening::StoppedByPerson => !was_stopped,
            Happening::InConversation(id) => *id != self.conversation(&event.agent),
            Happening::Messaged(_) => !was_stopped,
            Happening::Labelled(labels) => self.is_relabelled_by(labels),
            Happening::Joined(role) => !self.has(role),
            Happening::Left(role) => self.has(role),
            Happening::Outcome(outcome) => self.awaits(outcome.call),
            Happening::Caveat(caveat) => !self.caveats.contains(&one_line(caveat, CAVEAT_WIDTH)),
            Happening::Unread(_) => self.conduct.unread().is_none(),
            Happening::Hold(hold) => !was_stopped || self.account().is_holding(&hold.id),
            _ if was_stopped => false,
            _ if !self.knows_agent(&event.agent) => true,
            Happening::Spawned { .. } => event.agent == MAIN && self.status() == Status::Finished,
            Happening::Turn => false,
            Happening::Continued(message) => self.starts_turn(*message),
            Happening::Compacting => true,
            Happening::Resent(resent) => resent.is_endless() && self.sighting.stop.is_none(),
            Happening::Call(call) => self.first_arrival(&event.agent, call).is_none(),
            Happening::Said { .. } | Happening::Withheld | Happening::Failed(_) | Happening::Given(_) => true,
            Happening::Finished(_) => !self.tree.get(&event.agent).ended,
        };
        let (verdict, breaches) = self.weigh(policy, &event);
        if let Happening::Call(Call { facts: Some(facts), .. }) = &mut event.what {
            facts.trim(&policy.rules);
        }
        let recorded = || if was_stopped { Verdict::Proceed } else { verdict.clone().worded() };
        let stops = !was_stopped && self.stop.is_some();
        let caveat = self.caveats.get(known_caveats).filter(|_| !matches!(event.what, Happening::Caveat(_))).cloned();
        let entry = (is_news || stops).then(|| Entry {
            steps: self.spent().steps,
            event,
            verdict: recorded(),
            caveat,
            breaches,
        });
        (verdict, entry)
    }

    /// Takes in an event that was decided before, keeping the verdict that it got then.
    pub fn restore(&mut self, entry: &Entry) {
        let is_request = matches!(entry.event.what, Happening::Call(_) | Happening::Finished(_) | Happening::Hold(_));
        let mut conduct = std::mem::take(&mut self.conduct);
        conduct.restore(entry);
        if !is_request || matches!(entry.verdict, Verdict::Proceed | Verdict::Note(_) | Verdict::Ask(_)) {
            let known_caveats = self.caveats.len() + usize::from(matches!(entry.event.what, Happening::Caveat(_)));
            // The periods had their say at the time, by a policy that is not known.
            let periods = (!entry.event.what.is_of_periods()).then(|| std::mem::take(&mut self.periods));
            let _ = self.decide(&Policy::onlooker(), &entry.event);
            periods.into_iter().for_each(|periods| self.periods = periods);
            // What the engine had to add at the time is in the entry.
            self.caveats.truncate(known_caveats);
        }
        self.conduct = conduct;
        self.tree.spent_mut().steps = entry.steps;
        entry.caveat.iter().for_each(|caveat| self.add_caveat(caveat));
        if let Verdict::Stop(hand_back) = &entry.verdict {
            self.stop = Some(hand_back.stop.clone());
        }
    }

    /// Takes recorded totals over its own, which fall short where part of the record is lost.
    pub fn restore_totals(&mut self, spent: Amounts) {
        *self.tree.spent_mut() = spent;
    }

    /// How the run began.
    pub fn start(&self) -> &Start {
        &self.start
    }

    /// The time of its last event.
    pub fn now(&self) -> Moment {
        self.now
    }

    /// How long it has been idle, or stopped, by `now`.
    pub fn rest(&self, now: Moment) -> Duration {
        now.since(self.worked_at)
    }

    /// What it is held to.
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// Who reports what in it.
    pub fn roles(&self) -> &[Role] {
        &self.roles
    }

    /// Whether somebody has this role in it.
    pub fn has(&self, role: &Role) -> bool {
        self.roles.contains(role)
    }

    /// Whether the command that it wraps has ended.
    pub fn is_halted(&self) -> bool {
        self.is_halted
    }

    /// What it has spent, over all its agents.
    pub fn spent(&self) -> &Amounts {
        self.tree.spent()
    }

    /// What it has done.
    pub fn done(&self) -> &Done {
        &self.done
    }

    /// What weakened the guard or its figures.
    pub fn caveats(&self) -> &[String] {
        &self.caveats
    }

    /// What stuck detection has found in it.
    pub fn sighting(&self) -> &Sighting {
        &self.sighting
    }

    /// Where it stands.
    pub fn status(&self) -> Status {
        match &self.stop {
            Some(stop) => Status::Stopped(stop.reason),
            None if self.has_failed => Status::Failed,
            None if self.tree.get(MAIN).ended => Status::Finished,
            None => Status::Open,
        }
    }

    /// Its hand-back as of now, if it was stopped.
    pub fn hand_back(&self) -> Option<HandBack> {
        self.stop.clone().map(|stop| self.hand_back_with(stop))
    }

    fn hand_back_with(&self, stop: Stop) -> HandBack {
        let (run, done, caveats) = (self.start.id.clone(), self.done.clone(), self.caveats.clone());
        HandBack { run, stop, done, spent: *self.spent(), held: Held::of(self.account()), caveats }
    }

    /// Whether this agent has been heard of.
    pub fn knows_agent(&self, id: &str) -> bool {
        self.tree.knows(id)
    }

    /// Whether this call is waiting for its outcome.
    pub fn awaits(&self, call: CallKey) -> bool {
        self.open.iter().any(|open| open.key == call)
    }

    /// Whether this call is waiting for its outcome, and is a shell line.
    pub fn awaits_command(&self, call: CallKey) -> bool {
        self.open.iter().any(|open| open.key == call && open.made.is_command)
    }

    /// Whether this call is waiting for its outcome, and may have written a file.
    pub fn may_write(&self, call: CallKey) -> bool {
        self.open.iter().any(|open| open.key == call && open.made.effect != Some(Effect::Read))
    }

    /// What a person is being asked about the call with this key, if it is this `request`.
    pub fn question_on(&self, call: CallKey, request: CallKey) -> Option<&Cause> {
        self.open.iter().filter(|open| open.key == call && open.request == request).find_map(|it| it.question.as_ref())
    }

    /// Whether this call came back lately.
    pub fn has_answered(&self, call: CallKey) -> bool {
        self.answered.contains(&call)
    }

    fn advance_to(&mut self, event: &Event) {
        let silence = self.silence_until(event.at);
        self.now = event.at;
        if self.stop.is_none() {
            self.worked_at = event.at;
        }
        // A finished run's clock stands still, unless a subagent works on in the background.
        if self.stop.is_none() && (self.status() == Status::Open || event.agent != MAIN) {
            let counted = self.counted(silence);
            let spent = self.tree.spent_mut();
            spent.time = spent.time.saturating_add(counted);
        }
    }

    /// How much of a silence counts as time spent.
    fn counted(&self, silence: Duration) -> Duration {
        if self.start.attended { silence.min(LONGEST_ATTENDED_SILENCE) } else { silence }
    }

    /// Takes in what needs no verdict, and counts in a stopped run too.
    fn take_facts(&mut self, id: &str, what: &Happening) {
        match what {
            Happening::Used(usage) => self.on_usage(id, usage),
            Happening::Caveat(caveat) => self.add_caveat(caveat),
            Happening::Unread(why) => self.add_caveat(&format!("Rules are not judged, as {why}.")),
            Happening::Words(words) => self.done.hear(words),
            Happening::Changed(changes) => self.on_changes(changes),
            Happening::Bound(terms) => self.terms.clone_from(terms),
            Happening::Joined(role) if !self.has(role) => self.roles.push(role.clone()),
            Happening::Left(role) => self.roles.retain(|known| known != role),
            Happening::InConversation(conversation) => self.switch_conversation(id, *conversation),
            Happening::Messaged(message) => self.on_message(id, *message),
            Happening::Labelled(labels) => self.on_labelled(labels),
            Happening::Continued(message) => self.on_continued(*message),
            Happening::Halted => self.is_halted = true,
            Happening::Extended(more) => self.lift(Some(more)),
            Happening::NewPeriod => self.lift(None),
            Happening::Plan(reported) if self.stop.is_none() => self.on_plan(reported),
            Happening::Periods(standings) => self.on_periods(standings),
            Happening::Resumed(process) => {
                (self.is_lifted, self.is_halted, self.has_failed) = (false, false, false);
                self.start.process.clone_from(process);
                self.was_resumed = true;
            }
            Happening::Waived(rule) => self.add_caveat(&format!("A person waived the rule `{rule}` for this session.")),
            Happening::Call(_) | Happening::Said { .. } | Happening::Hold(_) => self.is_lifted = false,
            _ => {}
        }
    }

    fn on_changes(&mut self, changes: &Changes) {
        self.done.see(changes);
        if let Some(open) = self.open.iter_mut().find(|open| Some(open.key) == changes.call) {
            open.undone.clone_from(&changes.undone);
            open.made.has_changed_files |= !changes.files.is_empty();
        }
        changes
            .missed
            .iter()
            .for_each(|why| self.add_caveat(&format!("Changes to files may have been missed: {why}.")));
        changes.remarks.iter().for_each(|remark| self.add_caveat(remark));
    }

    /// The limits wait for the next step: a final answer that passes one is no reason to call the run stopped.
    fn on_usage(&mut self, id: &str, usage: &Usage) {
        let response = usage.response.as_deref().map(CallKey::of_id);
        let mut bill = self.bills.take(|known| known.response == response).unwrap_or_default();
        let more = bill.raise(usage);
        if response.is_some() {
            self.bills.add(Bill { response, ..bill });
        }
        self.tree.charge(id, more);
        // It is charged already, so a late bill for a hold that has lapsed counts too.
        usage.response.iter().for_each(|hold| self.tree.accounts().for_each(|account| account.release(hold)));
    }

    /// Where this call already is among the open ones, if it has come again through another hook.
    fn first_arrival(&self, id: &str, call: &Call) -> Option<usize> {
        let key = CallKey::of_id(call.id.as_ref()?);
        let is_same = |open: &OpenCall| open.key == key && open.agent == id && open.request == call.request();
        let most = |open: &OpenCall| if open.question.is_some() { MOST_COPIES_WHILE_HELD } else { MOST_COPIES };
        self.open.iter().position(|open| is_same(open) && open.copies < most(open))
    }

    /// Whether this is the second half of an edit, which its host makes as a read and a write under one id.
    fn completes_a_read(&self, call: &Call) -> bool {
        let is_first_half = |open: &OpenCall| open.key == call.key() && open.made.effect == Some(Effect::Read);
        call.effect == Effect::Write && call.id.is_some() && self.open.iter().any(is_first_half)
    }

    fn on_call(&mut self, policy: &Policy, id: &str, call: &Call, ruling: &Ruling) -> Verdict {
        if let Some(first) = self.first_arrival(id, call).and_then(|at| self.open.get_mut(at)) {
            first.copies += 1;
            let asked = first.question.clone().map_or(Verdict::Proceed, Verdict::Ask);
            return first.refusal.clone().map_or(asked, Verdict::Refuse);
        }
        if let Some(replaced) = self.open.take(|open| Some(open.key) == call.replaces) {
            self.tree.refund_step(&replaced.agent);
        }
        let agent = self.tree.get_mut(id);
        (agent.ended, agent.conversation.has_acted) = (false, true);
        let finishes = self.finishes(policy, id, call);
        let (verdict, counts) = self.admit(policy, id, call, finishes);
        self.tree.charge(id, Amounts { steps: (counts && !self.completes_a_read(call)).into(), ..Amounts::default() });
        let made = Move {
            step: self.spent().steps,
            label: call.label(),
            asked: Asked::of_call(call),
            effect: Some(call.effect),
            is_command: call.command.is_some(),
            has_changed_files: false,
            response: self.bills.back().and_then(|bill| bill.response),
            writes: call.writes.iter().take(100).map(|file| one_line(&crate::printable(file), 200)).collect(),
        };
        self.tree.get_mut(id).note_move(&made);
        let verdict = if verdict.is_proceed() { self.enforce(policy, id, call, &made, ruling) } else { verdict };
        let question = if let Verdict::Ask(question) = &verdict { Some(question.clone()) } else { None };
        let may_differ = call.is_partial && call.effect == Effect::External;
        if may_differ && self.has_answered(call.key()) {
            self.add_caveat(MAY_DIFFER);
        }
        let is_exempt = may_differ || policy.tool(&call.tool).is_some_and(|tool| tool.exempt);
        let is_watched = (verdict.is_proceed() || question.is_some()) && !is_exempt;
        let repeat = if is_watched { self.check_side_effect(policy, id, &made) } else { None };
        let (is_watched, verdict) = (is_watched && repeat.is_none(), verdict.tighten(repeat.unwrap_or_default()));
        let refusal = match &verdict {
            Verdict::Refuse(refusal) => Some(refusal.clone()),
            Verdict::Stop(_) => return verdict,
            _ => None,
        };
        let request = call.request();
        let key = call.id.as_deref().map_or(request, CallKey::of_id);
        // An earlier call under this key that was refused, or whose id is used again, will not come back.
        self.open
            .retain(|open| open.key != key || (open.refusal.is_none() && open.question.is_none() && call.id.is_none()));
        let agent = id.to_owned();
        let warning = ruling.warning().map(Cause::Warned);
        self.open.add(OpenCall {
            key,
            request,
            agent,
            conversation: self.conversation(id),
            made,
            finishes,
            is_starting: call.effect == Effect::Spawn && refusal.is_none(),
            is_watched,
            refusal,
            question,
            warning,
            undone: Vec::new(),
            copies: 0,
        });
        verdict
    }

    fn on_outcome(&mut self, policy: &Policy, outcome: &Outcome) -> Verdict {
        let Some(call) = self.open.take(|open| open.key == outcome.call) else { return Verdict::Proceed };
        self.answered.add(call.key);
        if call.refusal.is_some() {
            return Verdict::Proceed;
        }
        self.done.add(&call.made, outcome);
        self.done.undo(&call.undone);
        if call.is_watched && call.made.effect != Some(Effect::Wait) {
            self.compactions.add(call.request, &outcome.text);
        } else {
            self.compactions.spare();
        }
        let changed = outcome.changed.as_deref();
        changed.iter().for_each(|change| self.done.report(change));
        if !outcome.failed {
            self.count_started_by(&call);
        }
        if call.finishes && !outcome.failed {
            self.settle(policy, &call.agent);
        }
        let step = Step {
            made: &call.made,
            said: "",
            text: &outcome.text,
            failed: outcome.failed,
            is_unconfirmed: outcome.is_unconfirmed,
            changed,
            was_refused: false,
            at: self.now,
        };
        let verdict = self.on_step_end(policy, &call.agent, call.is_watched.then_some(&step));
        call.warning.map_or(Verdict::Proceed, Verdict::Note).tighten(verdict)
    }

    fn on_said(&mut self, policy: &Policy, id: &str, words: &str, reply: &str) -> Verdict {
        self.done.hear(words);
        self.end_turn(id);
        self.tree.get_mut(id).conversation.messages.get_or_insert_default().answered_at = self.now;
        self.compactions.add(CallKey::of_id(words), reply);
        self.tree.charge(id, Amounts { steps: 1, ..Amounts::default() });
        if let Verdict::Stop(hand_back) = self.insist(policy, id) {
            return Verdict::Stop(hand_back);
        }
        let (step, label) = (self.spent().steps, format!("\"{}\"", one_line(words, 100)));
        let made = Move {
            step,
            label,
            asked: Asked::of_words(words),
            effect: None,
            is_command: false,
            response: None,
            has_changed_files: false,
            writes: Vec::new(),
        };
        self.tree.get_mut(id).note_move(&made);
        let step = Step {
            made: &made,
            said: words,
            text: reply,
            failed: false,
            is_unconfirmed: false,
            changed: None,
            was_refused: false,
            at: self.now,
        };
        self.on_step_end(policy, id, Some(&step))
    }

    fn on_step_end(&mut self, policy: &Policy, id: &str, watched: Option<&Step>) -> Verdict {
        let verdict =
            watched.filter(|_| self.stop.is_none()).map_or(Verdict::Proceed, |step| self.watch(policy, id, step));
        if self.stop.is_some() { verdict } else { verdict.tighten(self.review(policy, id)) }
    }

    fn on_finished(&mut self, policy: &Policy, id: &str, words: &str, ruling: &Ruling) -> Verdict {
        if self.tree.get(id).ended {
            return Verdict::Proceed;
        }
        self.done.hear(words);
        let verdict = self.release(policy, id);
        let verdict = if verdict.is_proceed() { self.gate(policy, id, ruling) } else { verdict };
        if verdict.is_proceed() {
            // A final answer is a step, but never the one that passes the limit.
            let counts = !words.is_empty()
                && !self.is_library_behind_proxy()
                && self.spent().steps < self.budget(policy).steps
                && self.period_bounds().all(|bound| bound.spent.steps < bound.limits.steps);
            self.tree.charge(id, Amounts { steps: counts.into(), ..Amounts::default() });
            let was_continued = self.end_turn(id);
            let agent = self.tree.get_mut(id);
            agent.ended = true;
            if !was_continued {
                agent.watch = Watch::default();
            }
        }
        verdict
    }

    /// The proxy has then counted the turn that gave the library its final answer.
    fn is_library_behind_proxy(&self) -> bool {
        [Role::ReportsSteps, Role::Metered].iter().all(|role| self.has(&role(LIBRARY.to_owned())))
    }

    fn add_caveat(&mut self, caveat: &str) {
        let caveat = one_line(caveat, CAVEAT_WIDTH);
        if self.caveats.len() < MOST_CAVEATS && !self.caveats.contains(&caveat) {
            self.caveats.push(caveat);
        }
    }

    fn halt(&mut self, stop: Stop) -> Verdict {
        self.is_lifted = false;
        self.stop = Some(Stop { step: self.spent().steps, ..stop });
        self.hand_back().map_or(Verdict::Proceed, |hand_back| Verdict::Stop(Box::new(hand_back)))
    }
}
