//! The agents of a run. What one spends counts against itself and every ancestor.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::conversations::{Conversation, Parked};
use crate::recent::Recent;
use crate::stuck::{Move, Watch};
use crate::{Account, Amounts, CallKey, MAIN, Policy, Share, Stop, one_line};

/// Past this many subagents, one that has ended, or else the oldest, is forgotten. Its ancestors keep its spending.
const MOST_SUBAGENTS: usize = 128;
const MOST_FULLY_WATCHED: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Agent {
    pub id: String,
    pub name: String,
    /// The ids of its ancestors between it and the top agent, nearest first.
    between: Vec<String>,
    /// How many levels below the top agent it is.
    pub level: u32,
    /// The run's time when it started.
    born: Duration,
    /// With that of its subagents. The time is kept for the top agent alone: see [`Tree::spent_by`].
    pub account: Account,
    pub ended: bool,
    /// The step and the label of its latest move.
    pub last_move: (u64, String),
    /// The step at which it was told that a limit is near.
    pub warned_at: Option<u64>,
    /// The step at which it was told to finish.
    pub closed_at: Option<u64>,
    /// How often it has tried to go on since then, or to nest too deep.
    pub attempts: u32,
    /// How many subagents it was refused, as too many.
    pub refused_subagents: u32,
    /// How often it was sent back to make its finishing call.
    pub sent_back: u32,
    /// Whether a finishing call of its share has succeeded.
    pub delivered: bool,
    /// Whether it has given its final answer through a call, past a limit.
    pub has_answered: bool,
    /// A stop that waits for the finishing call.
    pub deferred: Option<Stop>,
    /// Why its share let it send no more model requests.
    pub cut_off: Option<Box<Stop>>,
    /// What a person has added to its limits.
    pub extension: Amounts,
    /// Whether it was told that a period's budget is nearly spent.
    pub knows_of_period: bool,
    /// The same for its share of a subscription.
    pub knows_of_plan: bool,
    /// Its current conversation, and what stuck detection knows of that.
    pub conversation: Conversation,
    pub watch: Watch,
    /// Its other conversations, the latest last.
    pub parked: Vec<Parked>,
}

impl Agent {
    /// Adds `more` to its limits, and takes back what it was told of them.
    pub fn extend(&mut self, more: &Amounts) {
        self.extension = self.extension.extended(more);
        (self.warned_at, self.closed_at, self.deferred, self.cut_off) = (None, None, None, None);
        (self.attempts, self.refused_subagents, self.sent_back, self.has_answered) = (0, 0, 0, false);
    }

    /// Has stuck detection start afresh.
    pub fn forget_repeats(&mut self) {
        self.watch = Watch::default();
        self.parked.iter_mut().for_each(Parked::forget_repeats);
    }

    pub fn note_move(&mut self, made: &Move) {
        self.last_move.0 = made.step;
        self.last_move.1.clone_from(&made.label);
    }

    /// Its shares, each with the name of its table.
    pub fn shares<'p>(&self, policy: &'p Policy) -> impl Iterator<Item = (&'p String, &'p Share)> {
        let is_mine = |name: &str| name.eq_ignore_ascii_case(&self.name) || (name == MAIN && self.id == MAIN);
        policy.agents.iter().filter(move |(name, _)| is_mine(name))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Tree {
    top: Agent,
    subagents: Vec<Agent>,
    /// The ids of those that have been forgotten, so that one which comes back is not counted again.
    forgotten: Recent<CallKey, 256>,
}

impl Tree {
    pub fn new(name: Option<&str>) -> Self {
        let top = Agent { id: MAIN.to_owned(), name: one_line(name.unwrap_or(MAIN), 80), ..Agent::default() };
        Self { top, subagents: Vec::new(), forgotten: Recent::default() }
    }

    pub fn all(&self) -> impl Iterator<Item = &Agent> {
        self.subagents.iter().chain([&self.top])
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Agent> {
        self.subagents.iter_mut().chain([&mut self.top])
    }

    pub fn knows(&self, id: &str) -> bool {
        self.all().any(|agent| agent.id == id)
    }

    pub fn get(&self, id: &str) -> &Agent {
        self.subagents.iter().find(|agent| agent.id == id).unwrap_or(&self.top)
    }

    pub fn get_mut(&mut self, id: &str) -> &mut Agent {
        self.subagents.iter_mut().find(|agent| agent.id == id).unwrap_or(&mut self.top)
    }

    /// Adds a subagent, unless it is known. Says whether it is new to the run.
    pub fn spawn(&mut self, id: &str, name: &str, parent: &str) -> bool {
        if self.knows(id) {
            return false;
        }
        let is_new = self.forgotten.take(|known| *known == CallKey::of_id(id)).is_none();
        if self.subagents.len() >= MOST_SUBAGENTS {
            let at = self.subagents.iter().position(|agent| agent.ended).unwrap_or(0);
            self.forgotten.add(CallKey::of_id(&self.subagents.remove(at).id));
        }
        let between = self.lineage(parent).filter(|agent| agent.id != MAIN).map(|agent| agent.id.clone()).collect();
        let (level, born) = (self.get(parent).level.saturating_add(1), self.top.account.spent.time);
        self.subagents.push(Agent {
            id: id.to_owned(),
            name: one_line(name, 80),
            between,
            level,
            born,
            ..Agent::default()
        });
        self.update_lineage(id, |agent| {
            agent.account.charge(&Amounts { depth: level.saturating_sub(agent.level), ..Amounts::default() })
        });
        is_new
    }

    /// An agent, then its ancestors.
    pub fn lineage(&self, id: &str) -> impl Iterator<Item = &Agent> {
        let own = self.get(id);
        let below_top =
            self.subagents.iter().rev().filter(|agent| agent.id == own.id || own.between.contains(&agent.id));
        below_top.chain([&self.top])
    }

    pub fn update_lineage(&mut self, id: &str, mut change: impl FnMut(&mut Agent)) {
        let between = self.get(id).between.clone();
        self.subagents.iter_mut().filter(|agent| agent.id == id || between.contains(&agent.id)).for_each(&mut change);
        change(&mut self.top);
    }

    /// Shortens the watches of all but the newest few subagents at work, so that the state stays small.
    pub fn shorten_watches(&mut self) {
        let at_work = self.subagents.iter_mut().rev().filter(|agent| !agent.ended);
        at_work.skip(MOST_FULLY_WATCHED).for_each(|agent| agent.watch.shorten());
    }

    pub fn charge(&mut self, id: &str, more: Amounts) {
        self.get_mut(id).conversation.steps += more.steps;
        self.update_lineage(id, |agent| agent.account.charge(&more));
    }

    /// Takes back one step of the agent's current conversation.
    pub fn refund_step(&mut self, id: &str) {
        let refund = |steps: &mut u64| *steps = steps.saturating_sub(1);
        refund(&mut self.get_mut(id).conversation.steps);
        self.update_lineage(id, |agent| refund(&mut agent.account.spent.steps));
    }

    pub fn accounts(&mut self) -> impl Iterator<Item = &mut Account> {
        self.all_mut().map(|agent| &mut agent.account)
    }

    /// What the whole run has spent.
    pub fn spent(&self) -> &Amounts {
        &self.top.account.spent
    }

    pub fn spent_mut(&mut self) -> &mut Amounts {
        &mut self.top.account.spent
    }

    pub fn spent_by(&self, agent: &Agent) -> Amounts {
        Amounts { time: self.top.account.spent.time.saturating_sub(agent.born), ..agent.account.spent }
    }
}
