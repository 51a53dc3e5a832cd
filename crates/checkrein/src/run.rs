//! A run of the caller's own agent loop.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use checkrein_core::{MAIN, Tokens, Verdict};
use serde_json::Value;

use crate::{Governor, PolicyError, Project, Prompt, Request, Response, Session};

const HOST: &str = "library";

/// One agent's handle on a governed run. Tell it each thing that the agent does, and obey its verdicts.
#[derive(Clone, Debug)]
pub struct Run {
    governor: Governor,
    session: String,
    cwd: PathBuf,
    agent: String,
}

/// A name that no other run or agent has.
fn fresh_id() -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    format!("{now:x}-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed))
}

impl Governor {
    /// Begins an unattended run on `task`, under the settings of the project that `cwd` is in.
    pub fn start(&self, task: &str, cwd: impl AsRef<Path>) -> Result<Run, PolicyError> {
        let cwd = std::path::absolute(&cwd).unwrap_or_else(|_| cwd.as_ref().to_owned());
        if self.policy.is_none() {
            let project = Project::find(&cwd);
            project.policy()?;
            project.rules().strict()?;
        }
        let governor = if self.fresh.is_some() { self.clone() } else { self.clone().warm() };
        governor.fresh.iter().for_each(|fresh| fresh.forget());
        let run = Run { governor, session: fresh_id(), cwd, agent: MAIN.to_owned() };
        run.update(|session| session.begin(Prompt { text: task, ..Prompt::default() }));
        Ok(run)
    }
}

impl Run {
    /// The handle for a new subagent of this one. What it spends counts here too.
    pub fn subagent(&self, name: &str) -> Self {
        let child = Self { agent: fresh_id(), ..self.clone() };
        self.update(|session| session.spawned(&child.agent, name, &self.agent));
        child
    }

    /// Counts a model response.
    pub fn used(&self, model: &str, tokens: Tokens) {
        self.update(|session| session.used(&self.agent, Response { model, tokens, ..Response::default() }));
    }

    /// Keeps what the model said beside its calls, for the hand-back.
    pub fn words(&self, words: &str) {
        self.update(|session| session.words(&self.agent, words));
    }

    /// Asks before a tool call: proceed, refuse or stop.
    pub fn call(&self, tool: &str, args: &Value) -> Verdict {
        self.update(|session| session.call(&self.agent, Request::new(tool, args)))
    }

    /// Reports that call's result or error: proceed, add a note to what the model gets, or stop.
    pub fn outcome(&self, tool: &str, args: &Value, result: Result<&str, &str>) -> Verdict {
        self.update(|session| session.outcome(&self.agent, Request::new(tool, args), result))
    }

    /// Reports the agent's final answer: proceed to end, refuse to send it back, or stop.
    pub fn finish(&self, words: &str) -> Verdict {
        self.update(|session| session.finished(&self.agent, words))
    }

    fn update<T>(&self, change: impl FnOnce(&mut Session) -> T) -> T {
        let mut session = self.governor.session(HOST, &self.session, &self.cwd);
        let answer = change(&mut session);
        session.commit().iter().for_each(|fault| eprintln!("checkrein: {fault}"));
        answer
    }
}
