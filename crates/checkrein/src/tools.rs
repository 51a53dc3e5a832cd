//! An agent's tool calls: the question before each, a person's approval, and the outcome.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::{panic, thread};

use crate::run::{Run, Stopped, Verdict, told};
use checkrein_session::{Outcome, Request};

const REJECTED: &str = "checkrein: a person declined this call, so it did not run. Do not look for another way.";
const TIMED_OUT: &str = "checkrein gave up waiting for this call at the run's time limit. It may still take effect.";

impl Run {
    /// Runs `tool` if the call may run. Returns what the model should get: the result, with any note, or a refusal.
    ///
    /// A call that needs approval is put to the [approver](crate::RunBuilder::approver). With none it is
    /// [deferred](Self::defer).
    pub fn guard<'o, O: Into<Outcome<'o>>>(&self, call: Request, tool: impl FnOnce() -> O) -> Result<String, Stopped> {
        self.admit(call)?.map_or_else(|| self.answer(call, tool().into()), Ok)
    }

    /// As [`guard`](Self::guard), but `tool` runs on a thread of its own, and is left behind at the run's time limit.
    pub fn guard_timed<O>(&self, call: Request, tool: impl FnOnce() -> O + Send + 'static) -> Result<String, Stopped>
    where
        O: Into<Outcome<'static>>,
    {
        if let Some(refusal) = self.admit(call)? {
            return Ok(refusal);
        }
        let (sender, receiver) = mpsc::channel();
        let worker = thread::spawn(move || drop(sender.send(tool().into())));
        match receiver.recv_timeout(self.time_left()) {
            Ok(outcome) => self.answer(call, outcome),
            Err(RecvTimeoutError::Disconnected) => panic::resume_unwind(worker.join().err().unwrap_or(Box::new(()))),
            Err(RecvTimeoutError::Timeout) => told(self.timed_out(call)).map(Option::unwrap_or_default),
        }
    }

    /// Asks before a tool call. The verdict is never a note.
    ///
    /// A call that has an id may be asked about again until its outcome, as by a node that is resumed, and counts once.
    /// Answer an [`Ask`](Verdict::Ask) with [`settle`](Self::settle), or with [`approve`](Self::approve),
    /// [`reject`](Self::reject) or [`defer`](Self::defer).
    pub fn call(&self, call: Request) -> Verdict {
        self.agent.uncounted.lock().take();
        self.ask(|session| session.call_or_resume(&self.agent.id, call))
    }

    /// Reports how a call ended. The verdict is to proceed, to add a note to what the model gets, or to stop.
    ///
    /// A call that was never asked about is counted now. One that has an id and has ended before is not counted again.
    pub fn outcome<'o>(&self, call: Request, outcome: impl Into<Outcome<'o>>) -> Verdict {
        self.report(call, &outcome.into())
    }

    /// As [`outcome`](Self::outcome), for a tool that returned without saying whether it succeeded.
    ///
    /// A shell command has then passed only if the text gives its exit status.
    pub fn returned<'o>(&self, call: Request, outcome: impl Into<Outcome<'o>>) -> Verdict {
        self.tell(|session| session.returned(&self.agent.id, call, &outcome.into()))
    }

    /// Acts on a person's answer to an [`Ask`](Verdict::Ask). The verdict is to proceed, a refusal or a stop.
    ///
    /// `approved` is `None` if nobody was there to ask. The model is told the `reason` of a person who declines.
    pub fn settle(&self, call: Request, approved: Option<bool>, reason: &str) -> Verdict {
        match approved {
            Some(true) => self.approve(call),
            Some(false) => return self.reject(call, reason),
            None => return self.defer(call),
        };
        // The run may have ended while the person thought it over.
        match self.call(call) {
            Verdict::Ask(_) => self.defer(call),
            verdict => verdict,
        }
    }

    /// A person lets a held call run, once. Run it now, or ask about it again: it is not counted a second time.
    ///
    /// Returns whether this very call was held.
    pub fn approve(&self, call: Request) -> bool {
        self.update(|session| session.approve(call))
    }

    /// A person declines a held call, for a `reason` that may be empty. The verdict is a refusal or a stop.
    pub fn reject(&self, call: Request, reason: &str) -> Verdict {
        self.end_unrun(call, format!("{REJECTED} {reason}").trim_end())
    }

    /// Nobody is there to ask, so a held call is left for `checkrein approve`. The verdict is a refusal or a stop.
    pub fn defer(&self, call: Request) -> Verdict {
        let advice = self.update(|session| session.defer(call));
        self.end_unrun(call, &advice)
    }

    /// Gives up a call that has outlasted [`time_left`](Self::time_left).
    ///
    /// The verdict is a stop; or a refusal, if the agent still owes a finishing call.
    pub fn timed_out(&self, call: Request) -> Verdict {
        self.await_deadline();
        self.end_unrun(call, TIMED_OUT)
    }

    /// The refusal of a call, if it may not run.
    fn admit(&self, call: Request) -> Result<Option<String>, Stopped> {
        let verdict = if self.shared.may_wait && self.shared.approver.is_none() {
            self.agent.uncounted.lock().take();
            self.ask(|session| session.call(&self.agent.id, call))
        } else {
            self.call(call)
        };
        told(match verdict {
            Verdict::Ask(question) => self.settle(call, self.shared.approver.as_ref().map(|ask| ask(&question)), ""),
            verdict => verdict,
        })
    }

    fn answer(&self, call: Request, outcome: Outcome) -> Result<String, Stopped> {
        Ok(match told(self.report(call, &outcome))? {
            Some(note) => format!("{}\n\n{note}", outcome.text),
            None => outcome.text.into_owned(),
        })
    }

    fn end_unrun(&self, call: Request, why: &str) -> Verdict {
        self.answer(call, Outcome::error(why)).map_or_else(Verdict::Stop, Verdict::Refuse)
    }

    fn report(&self, call: Request, outcome: &Outcome) -> Verdict {
        self.tell(|session| session.ended(&self.agent.id, call, outcome))
    }
}
