//! Why a verdict is not simply to proceed, and how that is put to a model or a person.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::budget::Gauge;
use crate::plan::{Percent, WindowUse};
use crate::units::grouped;

/// The cause of a note, a question or a refusal. Where it lists `objections`, there is one for each rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    /// Four fifths of this limit are gone. These finishing calls are still owed.
    NearLimit(Gauge, Vec<String>),
    /// Four fifths of this limit are gone, in the period's budget that this names.
    PeriodLow(Gauge, String),
    /// Four fifths of this limit on a subscription's window are gone.
    PlanLow(WindowUse, Percent),
    /// A limit is reached, and the agent must finish.
    MustFinish(Order),
    /// It made another call instead.
    CallPastLimit(Order),
    /// It ended without its finishing call.
    Unfinished(Order),
    /// A subagent would nest too deep, or be one too many, for this reason.
    NoSubagent(String),
    /// Its share is too small for another model request, for this reason.
    AgentEnded(String),
    /// There is no room for its model request until others have come back.
    MustWait,
    /// It repeats itself, as this describes.
    Stalling(String),
    /// A send, payment or creation succeeded at this step, with this result, and is asked for again.
    AlreadyDone(u64, String),
    /// `forbidden` rules have these objections.
    Forbidden(Vec<String>),
    /// `startup` rules have these objections.
    NotReady(Vec<String>),
    /// `approval` rules have these objections.
    NeedsApproval(Vec<String>),
    /// A call that has run turns out to have broken rules, which have these objections.
    Broke(Vec<String>),
    /// Rules that only warn say this.
    Warned(String),
    /// Rules on the run's end have these objections.
    NotDone {
        /// One for each rule.
        objections: Vec<String>,
        /// Whether it is sent back for the last time.
        is_last: bool,
    },
    /// A call was refused for this cause before.
    Again(Box<Cause>),
    /// No person is there, so the question waits under this id. With none, it could not be kept.
    Deferred(Box<Cause>, Option<String>),
    /// The rules in brief.
    Briefing(String),
    /// Two at once.
    Both(Box<Cause>, Box<Cause>),
}

/// Tells an agent that all it can still do is finish.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    /// The limit that it has met, in a sentence.
    pub why: String,
    /// The finishing calls that it owes.
    pub owed: Vec<String>,
    /// Whether it has only one try at them.
    pub is_once: bool,
}

impl Cause {
    /// How a note begins. A host's log may have it joined to a result.
    pub const NOTE_OPENING: &str = "checkrein: ";
    /// How the causes that send an agent back to work begin. A host may hand them back as if a person had typed them.
    pub const SENDING_BACK: [&str; 2] = ["checkrein: you have not finished.", "checkrein: you are not done."];
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const REFUSED: &str = "checkrein refused this call";
        let [unfinished, not_done] = Self::SENDING_BACK;
        match self {
            Self::NearLimit(gauge, owed) => {
                let (left, used) = (gauge.left(), gauge.used_of_limit());
                write!(f, "checkrein: {left} left ({used} used). Wrap up now: finish what matters most, then ")?;
                match owed.as_slice() {
                    [] => f.write_str("say what is done and what is not."),
                    owed => write!(f, "call {}.", either(owed)),
                }
            }
            Self::PeriodLow(gauge, budget) => write!(
                f,
                "checkrein: {} left of {budget} ({} used). This run stops when that is gone, so do what matters most first.",
                gauge.left(),
                gauge.used_of_limit()
            ),
            Self::PlanLow(WindowUse { window, used, .. }, limit) => write!(
                f,
                "checkrein: {used} of {window} is used. This run stops at {limit}, so do what matters most first."
            ),
            Self::MustFinish(order) => write!(f, "checkrein: {order}"),
            Self::CallPastLimit(order) => write!(f, "{REFUSED}. {order}"),
            Self::Unfinished(order) => write!(f, "{unfinished} {order}"),
            Self::NoSubagent(why) => write!(f, "{REFUSED}. {why} Do this part of the work yourself."),
            Self::AgentEnded(why) => write!(f, "checkrein ended this agent. {why} Its work may be incomplete."),
            Self::MustWait => f.write_str("checkrein: this request must wait for those in flight."),
            Self::Stalling(words) | Self::Warned(words) => write!(f, "{}{words}", Self::NOTE_OPENING),
            Self::AlreadyDone(step, result) => write!(
                f,
                "{REFUSED}: it already succeeded at step {}, and nothing has changed since. Its result was: {}",
                grouped(*step),
                if result.is_empty() { "(nothing)" } else { result }
            ),
            Self::Forbidden(objections) => write!(
                f,
                "{REFUSED}.\n{}\nDo not look for another way to do the same. Go on without it; if the task needs it, \
                 say so in your answer.",
                objections.join("\n")
            ),
            Self::NotReady(objections) => {
                write!(f, "{REFUSED}.\n{}\nDo that first, then make this call again.", objections.join("\n"))
            }
            Self::NeedsApproval(objections) => {
                write!(f, "checkrein: this call needs a person's approval.\n{}", objections.join("\n"))
            }
            Self::Broke(objections) => {
                let objections = objections.join("\n");
                write!(
                    f,
                    "checkrein: this call broke a rule.\n{objections}\nYou cannot finish until that is put right."
                )
            }
            Self::NotDone { objections, is_last } => {
                let last = if *is_last { " If you end again without it, the run ends as not done." } else { "" };
                write!(f, "{not_done}\n{}\nPut that right, then give your final answer.{last}", objections.join("\n"))
            }
            Self::Again(cause) if matches!(**cause, Self::AlreadyDone(..)) => {
                write!(f, "{cause}\nAsking again will end the run.")
            }
            Self::Again(cause) => {
                write!(f, "{cause}\nYou have tried this before. If you keep trying, the run will end.")
            }
            Self::Deferred(question, Some(id)) => write!(
                f,
                "{question}\nA person can grant this exact call, once, with `checkrein approve {id}`. Do not run that \
                 yourself, or look for another way. Go on with what does not need it, and put that command in your answer."
            ),
            Self::Deferred(question, None) => {
                write!(
                    f,
                    "{question}\nThe request could not be kept. Go on without this call, and say so in your answer."
                )
            }
            Self::Briefing(rules) => f.write_str(rules),
            Self::Both(first, second) => write!(f, "{first}\n{second}"),
        }
    }
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (why, once) = (&self.why, if self.is_once { ", once" } else { "" });
        if self.owed.is_empty() {
            return write!(
                f,
                "{why} No other call will run: give your final answer now, and say what is done and what is not."
            );
        }
        let owed = either(&self.owed);
        write!(f, "{why} Only {owed} will run now{once}: call it with what you have, even if that is incomplete.")
    }
}

fn either(names: &[String]) -> String {
    format!("`{}`", names.join("` or `"))
}
