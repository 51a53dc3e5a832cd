//! What the engine is told. Events are also what a run's record holds.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::rules::{Changes, Facts, Given};
use crate::units::for_json;
use crate::{
    Amounts, Args, Awaited, Excerpt, Limits, Message, Moment, Money, PlanUse, Role, Standing, Terms, Tokens, Wait,
    one_line,
};

/// The id, and the default name, of a run's top agent.
pub const MAIN: &str = "main";
/// The host of the runs that `checkrein run` begins, and the start of the names of its nested agents.
pub const COMMAND: &str = "run";
/// The host of the runs that a shared proxy begins.
pub const PROXY: &str = "proxy";
/// The host of the library's runs. It may be behind any client.
pub const LIBRARY: &str = "library";

/// How a run began.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Start {
    /// The run's id in its ledger.
    pub id: String,
    /// When.
    pub at: Moment,
    /// What runs the agent: `claude`, `codex`, …
    pub host: String,
    /// The project's folder.
    pub project: String,
    /// The prompt.
    pub task: Excerpt,
    /// The top agent's name, if it has one of its own.
    pub agent: Option<String>,
    /// Whether a person is watching.
    pub attended: bool,
    /// Its host's id for the conversation. It is empty if no command can reach the run.
    #[serde(default)]
    pub conversation: String,
    /// What its client calls it.
    #[serde(default)]
    pub name: Option<String>,
    /// Whom its spending is put down to, such as `team=search`.
    #[serde(default)]
    pub labels: Vec<String>,
    /// The folder of its ledger, if that is not the user's usual one.
    #[serde(default)]
    pub ledger: Option<String>,
    /// The shell line that has its host go on, or the command that `checkrein run` wraps.
    #[serde(default)]
    pub resume: Option<String>,
    /// The process without which it cannot go on, if that is known.
    #[serde(default)]
    pub process: Option<Process>,
}

/// One process of one machine.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    /// Where its id means something.
    pub machine: String,
    /// Its id.
    pub id: u32,
    /// When it started, by the system's own count, which tells it from a later one with that id.
    pub began: u64,
}

/// One thing that happened in a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// When.
    pub at: Moment,
    /// To which agent: [`MAIN`] or a subagent's id.
    pub agent: String,
    /// What.
    pub what: Happening,
}

/// The kinds of event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Happening {
    /// The agent has started. One that is never announced counts as a child of the top agent. Said of the top
    /// agent itself, it reopens a finished run.
    Spawned {
        /// Its name, which selects its share.
        name: String,
        /// The id of the agent that started it.
        parent: String,
    },
    /// Its next events are of the conversation with this id, which is not zero.
    InConversation(u64),
    /// It has answered, and is now sent this message.
    Messaged(Message),
    /// Its next model requests are put down to these labels, and no others.
    Labelled(Vec<String>),
    /// The top agent had ended, and its host has it take another turn. If a message started that, this is its hash.
    Continued(Option<u64>),
    /// Its host is replacing its history with a summary, unasked.
    Compacting,
    /// It sends a model request that it has sent before.
    Resent(Resent),
    /// It is about to ask its model for the next turn.
    Turn,
    /// It is about to send a model request, or is still waiting for one.
    Hold(Hold),
    /// Its model answered, at a cost.
    Used(Usage),
    /// It said something beside its calls.
    Words(Excerpt),
    /// What the rules need to know for its next call or finish, which follows at once.
    Given(Given),
    /// It wants to make a call. This is a step.
    Call(Call),
    /// A look at the work tree found this.
    Changed(Box<Changes>),
    /// A call came back.
    Outcome(Outcome),
    /// It took a turn with no call, and goes on. This is a step.
    Said {
        /// What it said.
        words: Excerpt,
        /// What it was answered, if anything.
        reply: Excerpt,
    },
    /// Its host held a call back, as one repeat too many, without saying which. This is a step.
    Withheld,
    /// It may have done more than its calls show, for this reason. No rule on its work can pass after that.
    Unread(String),
    /// It means to end, with these words. A refusal sends it back to work.
    Finished(Excerpt),
    /// The program that ran it has ended in an error, which this describes.
    Failed(String),
    /// It waits for a person.
    Waiting(Wait),
    /// That wait is over, whether or not they came.
    Waited(Awaited),
    /// Something weakens the guard or its figures, and the hand-back must say so.
    Caveat(String),
    /// The run is held to these terms from now on.
    Bound(Terms),
    /// Somebody has taken this role in the run.
    Joined(Role),
    /// Somebody has given it up.
    Left(Role),
    /// The command that the run wraps has ended, and nobody can join any more.
    Halted,
    /// These budgets, which it shares with other runs, are nearly spent.
    Periods(Vec<Standing>),
    /// It has just begun, and this budget has no room for it.
    NoRoom(Box<Standing>),
    /// Its host has reported this of its subscription.
    Plan(PlanUse),
    /// The period or window whose budget stopped it is over, which lifts the stop.
    NewPeriod,
    /// A person stops it.
    StoppedByPerson,
    /// A person adds this to its limits, and lifts any stop.
    Extended(Limits),
    /// It goes on after its stop was lifted, or after a restart, in this process if that is known.
    Resumed(Option<Process>),
    /// A person sets the rule with this id aside.
    Waived(String),
}

impl Happening {
    /// Whether it is about how the run is governed, and not about its work.
    pub fn is_of_terms(&self) -> bool {
        matches!(self, Self::Bound(_) | Self::Joined(_) | Self::Left(_) | Self::Halted)
            || self.is_of_periods()
            || matches!(self, Self::StoppedByPerson | Self::Resumed(_) | Self::Plan(_))
    }

    pub(crate) fn is_of_periods(&self) -> bool {
        matches!(self, Self::Periods(_) | Self::NoRoom(_) | Self::NewPeriod | Self::Extended(_) | Self::Labelled(_))
    }
}

/// A model request that comes again, with nothing else in between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resent {
    /// How often it came before.
    pub times: u64,
    /// Whether the provider rejected it each time, or else answered it.
    pub was_rejected: bool,
}

/// What a call does to the world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// Looks, and changes nothing.
    Read,
    /// Changes the agent's own workspace.
    Write,
    /// Acts outside the workspace, for good: a send, a payment, a creation.
    External,
    /// Lets time pass.
    Wait,
    /// Starts a subagent.
    Spawn,
    /// May do any of these: a program, a click.
    #[default]
    Unknown,
}

/// A tool call, with what is known of its doings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    /// The caller's id for it. With one, a call that arrives twice counts once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The tool's name.
    pub tool: String,
    /// Its arguments.
    pub args: Args,
    /// What it does.
    pub effect: Effect,
    /// The shell line, if it is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Excerpt>,
    /// The first words of each command on that line.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<String>,
    /// The files that it changes, relative to the project where they are in it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<String>,
    /// Whether it is how its host takes the agent's final answer.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_answer: bool,
    /// A proxy's report of the same call, which this one replaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<CallKey>,
    /// Whether more than its arguments says whom it acts on, and its conversation is not known either.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_partial: bool,
    /// What the rules need to know of it. None if no rule was in force.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub facts: Option<Box<Facts>>,
}

impl Call {
    /// What ties an [`Outcome`] to this call.
    pub fn key(&self) -> CallKey {
        self.id.as_deref().map_or_else(|| self.request(), CallKey::of_id)
    }

    /// The same for any two calls of one tool with equal arguments.
    pub(crate) fn request(&self) -> CallKey {
        CallKey::of_request(&self.tool, &self.args)
    }

    /// The call on one short line.
    pub fn label(&self) -> String {
        const WIDTH: usize = 100;
        match &self.command {
            Some(command) => one_line(command, WIDTH),
            None => one_line(&[&self.tool, "(", &self.args.sketch(WIDTH), ")"].concat(), WIDTH),
        }
    }
}

/// Ties an outcome to its call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CallKey(pub(crate) u64);

impl CallKey {
    /// The key of a call that has an id.
    pub fn of_id(id: &str) -> Self {
        Self(for_json(xxh3_64(id.as_bytes())))
    }

    /// The key of a call that has none.
    pub fn of_request(tool: &str, args: &Args) -> Self {
        Self(for_json(xxh3_64_with_seed(tool.as_bytes(), args.fingerprint())))
    }
}

/// How a call ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// Which call.
    pub call: CallKey,
    /// What the model gets back.
    pub text: Excerpt,
    /// Whether the tool reported a failure.
    pub failed: bool,
    /// Whether it may have failed all the same, since its agent marks no result either way.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unconfirmed: bool,
    /// What the tool says that it changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed: Option<Excerpt>,
}

impl Outcome {
    /// That of a call that came back with a result or an error.
    pub fn new(call: CallKey, result: Result<&str, &str>) -> Self {
        let (Ok(text) | Err(text)) = result;
        Self { call, text: text.into(), failed: result.is_err(), is_unconfirmed: false, changed: None }
    }
}

/// What one model response used.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// The response's id. A response reported several times counts once, at its highest figures.
    pub response: Option<String>,
    /// The model's name.
    pub model: String,
    /// Its tokens.
    pub tokens: Tokens,
    /// Their price.
    #[serde(rename = "cost_usd")]
    pub cost: Money,
    /// Whether no usage came, so that these are the most that it can have used.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_estimate: bool,
}

/// The most that one model request can use, set aside while it is in flight.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    /// Unique in the run. The [`Usage`] that has it for its `response` settles the hold.
    pub id: String,
    /// Whether the request is a turn, which takes at least one step.
    pub is_turn: bool,
    /// Its tokens, input and output.
    pub tokens: u64,
    /// Their price.
    #[serde(rename = "cost_usd")]
    pub cost: Money,
    /// When it lapses, unless it is renewed.
    pub until: Moment,
}

impl Hold {
    /// What it sets aside.
    pub fn amounts(&self) -> Amounts {
        Amounts { steps: self.is_turn.into(), tokens: self.tokens, cost: self.cost, ..Amounts::default() }
    }
}
