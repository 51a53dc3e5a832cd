//! A run's agents as they stand, for a person who is watching.

use std::time::Duration;

use serde::Serialize;

use super::RunState;
use super::tree::Agent;
use crate::{Amounts, Awaited, Gauge, Held, Limits, MAIN, Moment, Policy, Process, Reason, Status};

/// One agent of a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Branch {
    /// Its name.
    pub name: String,
    /// How many levels below the top agent it is.
    pub level: u32,
    /// Whether it has ended.
    pub ended: bool,
    /// Its latest call, or the words of its latest turn with no call.
    pub last_action: String,
    /// What it has spent, with its subagents.
    pub spent: Amounts,
    /// Its limits. A subagent has only those of its share.
    pub limits: Limits,
    /// What it has been told.
    pub warning: Option<Warning>,
}

/// What an agent has been told, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Warning {
    /// That it repeats itself. It has made no progress since.
    Repeating,
    /// That all it can still do is finish.
    MustFinish,
    /// That a limit is near.
    NearLimit,
}

impl Gauge {
    /// What it measures.
    pub fn kind(&self) -> Reason {
        self.of
    }

    /// The share of the limit that is used, from 0 to 1. None if there is no limit.
    pub fn fullness(&self) -> Option<f64> {
        (self.limit < u64::MAX).then(|| (self.used as f64 / self.limit.max(1) as f64).min(1.0))
    }

    /// It in words: `17 of 40 steps`, or `17 steps` if there is no limit.
    pub fn words(&self) -> String {
        if self.limit < u64::MAX { self.used_of_limit() } else { self.amount(self.used) }
    }
}

impl Branch {
    /// Its steps, time, tokens and cost, against its limits.
    pub fn gauges(&self) -> [Gauge; 4] {
        self.spent.against(&self.limits.over(Amounts::ENDLESS))
    }
}

impl Warning {
    /// It in a few words.
    pub fn words(self) -> &'static str {
        match self {
            Self::Repeating => "repeats itself",
            Self::MustFinish => "must finish",
            Self::NearLimit => "is near a limit",
        }
    }
}

impl RunState {
    /// Its agents at the moment `now`: the top one first, and each followed by its own subagents.
    pub fn outline(&self, policy: &Policy, now: Moment) -> Vec<Branch> {
        let mut agents: Vec<_> = self.tree.all().collect();
        let place = |ancestor: &Agent| self.tree.all().position(|agent| agent.id == ancestor.id);
        agents.sort_by_cached_key(|agent| {
            let upwards: Vec<_> = self.tree.lineage(&agent.id).map(place).collect();
            upwards.into_iter().rev().collect::<Vec<_>>()
        });
        let time = self.counted(if self.status() == Status::Open { self.silence_until(now) } else { Duration::ZERO });
        let branch = |agent: &Agent| {
            let budget = (agent.id == MAIN).then(|| self.budget(policy));
            let shares = agent.shares(policy).map(|(_, share)| share.limits().after(&agent.extension));
            let (spent, _) = Held::of(&agent.account).as_of(now, &self.tree.spent_by(agent));
            Branch {
                name: agent.name.clone(),
                level: agent.level,
                ended: agent.ended,
                last_action: agent.last_move.1.clone(),
                spent: spent.plus(&Amounts { time, ..Amounts::default() }),
                limits: shares.fold(budget.map(Limits::from).unwrap_or_default(), |least, share| least.least(&share)),
                warning: warning_to(agent),
            }
        };
        agents.into_iter().map(branch).collect()
    }

    /// The call about which checkrein or its host has asked a person, if its agent has got no further.
    pub fn question(&self) -> Option<&str> {
        if let Some(prompt) = self.waits(self.now).find(|wait| wait.on == Awaited::Answer) {
            return (self.status() == Status::Open).then_some(&*prompt.about);
        }
        self.open.iter().find(|call| call.question.is_some())?;
        self.tree.all().find(|agent| self.is_put_to_a_person(agent)).map(|agent| agent.last_move.1.as_str())
    }

    /// The process that runs it, if that is known. One whose stop was just lifted may go on in any.
    pub fn process(&self) -> Option<&Process> {
        self.start.process.as_ref().filter(|_| !self.is_lifted)
    }

    /// Whether its [process](Self::process) may not be the one that began it.
    pub fn has_changed_hands(&self) -> bool {
        self.was_resumed || self.is_lifted
    }

    /// No host tells of a call that a person has declined, but the agent's next step shows that the question is past.
    fn is_put_to_a_person(&self, agent: &Agent) -> bool {
        let mut latest = self.open.iter().filter(|call| call.agent == agent.id && call.made.step == agent.last_move.0);
        self.status() == Status::Open
            && !agent.ended
            && latest.any(|call| call.question.is_some() && call.refusal.is_none())
    }
}

fn warning_to(agent: &Agent) -> Option<Warning> {
    let repeating = agent.watch.is_told().then_some(Warning::Repeating);
    repeating.or(agent.closed_at.map(|_| Warning::MustFinish)).or(agent.warned_at.map(|_| Warning::NearLimit))
}
