//! One harness that owns time and speaks in an agent's verbs.

use std::time::Duration;

use checkrein_core::*;
use serde_json::{Value, json};

/// A call together with how it will turn out.
#[derive(Clone)]
pub struct Act {
    pub call: Call,
    result: String,
    failed: bool,
    takes: Duration,
}

pub fn tool(name: &str, args: Value) -> Act {
    let call = Call { tool: name.to_owned(), args: (&args).into(), ..Call::default() };
    Act { call, result: "ok".to_owned(), failed: false, takes: Duration::ZERO }
}

pub fn shell(command: &str) -> Act {
    let mut act = tool("shell", json!({"command": command}));
    (act.call.command, act.call.runs) = (Some(command.into()), vec![command.to_owned()]);
    act
}

pub fn edit(file: &str, old: &str, new: &str) -> Act {
    let mut act = tool("edit", json!({"path": file, "old": old, "new": new})).having(Effect::Write);
    act.call.writes = vec![file.to_owned()];
    act
}

impl Act {
    pub fn prints(self, result: &str) -> Self {
        Self { result: result.to_owned(), ..self }
    }

    pub fn fails(self, error: &str) -> Self {
        Self { failed: true, ..self.prints(error) }
    }

    pub fn takes(self, seconds: u64) -> Self {
        Self { takes: Duration::from_secs(seconds), ..self }
    }

    pub fn having(mut self, effect: Effect) -> Self {
        self.call.effect = effect;
        self
    }

    pub fn with_id(mut self, id: &str) -> Self {
        self.call.id = Some(id.to_owned());
        self
    }
}

pub struct Story {
    pub policy: Policy,
    pub state: RunState,
    pub record: Vec<Entry>,
    agent: String,
    now: Moment,
    fresh: u64,
}

impl Story {
    pub fn unattended() -> Self {
        Self::from(Start::default())
    }

    pub fn from(start: Start) -> Self {
        let state = RunState::new(Start { id: "7f3a-1".to_owned(), ..start });
        Self { policy: Policy::default(), state, record: Vec::new(), agent: MAIN.to_owned(), now: Moment(0), fresh: 0 }
    }

    pub fn with_share(mut self, name: &str, share: Share) -> Self {
        self.policy.agents.insert(name.to_owned(), share);
        self
    }

    pub fn tells(&mut self, what: Happening) -> Verdict {
        let (verdict, entry) = self.state.record(&self.policy, Event { at: self.now, agent: self.agent.clone(), what });
        self.record.extend(entry);
        verdict.worded()
    }

    pub fn passes(&mut self, seconds: i64) {
        self.now.0 = self.now.0.saturating_add_signed(seconds * 1000);
    }

    /// From here on the events are this agent's.
    pub fn as_agent(&mut self, id: &str) -> &mut Self {
        id.clone_into(&mut self.agent);
        self
    }

    /// The present agent starts a subagent, which takes over.
    pub fn spawns(&mut self, id: &str, name: &str) {
        let parent = self.agent.clone();
        let _ = self.as_agent(id).tells(Happening::Spawned { name: name.to_owned(), parent });
    }

    pub fn asks(&mut self, act: &Act) -> Verdict {
        self.tells(Happening::Call(act.call.clone()))
    }

    /// Thinks for five seconds, asks, and if it may, makes the call.
    pub fn does(&mut self, act: &Act) -> Verdict {
        self.passes(5);
        let verdict = self.asks(act);
        if !verdict.is_proceed() {
            return verdict;
        }
        self.passes(act.takes.as_secs() as i64);
        self.tells(Happening::Outcome(Outcome { failed: act.failed, ..Outcome::new(act.call.key(), Ok(&act.result)) }))
    }

    /// Takes a step that is like no other.
    pub fn works(&mut self) -> Verdict {
        self.fresh += 1;
        self.does(&shell(&format!("cat part{}", self.fresh)).prints(&format!("the text of part {}", self.fresh)))
    }

    pub fn works_for(&mut self, steps: usize) -> Vec<Verdict> {
        (0..steps).map(|_| self.works()).collect()
    }

    pub fn uses(&mut self, response: Option<&str>, tokens: u64, usd: f64) {
        let tokens = Tokens { input: tokens, ..Tokens::default() };
        let usage = Usage {
            response: response.map(str::to_owned),
            model: "m".to_owned(),
            tokens,
            cost: usd.into(),
            is_estimate: false,
        };
        let _ = self.tells(Happening::Used(usage));
    }

    pub fn says(&mut self, words: &str) -> Verdict {
        self.passes(5);
        self.tells(Happening::Said { words: words.into(), reply: "".into() })
    }

    pub fn finishes(&mut self) -> Verdict {
        self.tells(Happening::Finished("Done.".into()))
    }

    /// Goes on with `step` until the run is stopped, or panics.
    pub fn until_stopped(&mut self, mut step: impl FnMut(&mut Self, usize) -> Verdict) -> HandBack {
        match (0..1000).map(|turn| step(self, turn)).find(|verdict| matches!(verdict, Verdict::Stop(_))) {
            Some(Verdict::Stop(hand_back)) => *hand_back,
            _ => panic!("the run was never stopped"),
        }
    }

    pub fn repeats(&mut self, cycle: &[Act]) -> HandBack {
        self.until_stopped(|run, turn| run.does(cycle.get(turn % cycle.len()).unwrap()))
    }

    /// Each note so far, with its step.
    pub fn notes(&self) -> Vec<(u64, &str)> {
        let note = |entry: &'_ Entry| matches!(entry.verdict, Verdict::Note(_));
        self.record.iter().filter(|entry| note(entry)).map(|entry| (entry.steps, text(&entry.verdict))).collect()
    }

    #[track_caller]
    pub fn was_never_interrupted(&self) {
        assert_eq!(self.record.iter().find(|entry| !entry.verdict.is_proceed()), None);
    }
}

/// Stories are checked in the words that a model would read.
pub type Verdict = checkrein_core::Verdict<String>;

/// What a note or a refusal says.
#[track_caller]
pub fn text(verdict: &Verdict) -> &str {
    match verdict {
        Verdict::Note(text) | Verdict::Refuse(text) => text,
        other => panic!("{other:?} says nothing"),
    }
}

pub fn is_refusal(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Refuse(_))
}
