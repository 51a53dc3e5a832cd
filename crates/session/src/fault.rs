//! What a person must be told, because it weakens the guard or waits for them.

use std::fmt;

/// Something for a person to know of. It is shown as a sentence.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// The settings have this mistake, and the last good ones stand in if there are any.
    Settings {
        /// The mistake, with its place and cure.
        error: String,
        /// Whether there are.
        has_last_good: bool,
    },
    /// Likewise the rules.
    Rules {
        /// The mistake, with its place and cure.
        error: String,
        /// Whether there are last good ones.
        has_last_good: bool,
    },
    /// The ledger has a fault.
    Ledger(checkrein_ledger::Fault),
    /// The books of the periods cannot be had, because of this error.
    Periods(String),
    /// It had this one at an event where the host could show nothing.
    Earlier(String),
    /// What was remembered under this key cannot be read.
    Memo(String),
    /// A host's transcript cannot be read, as this says.
    Transcript(String),
    /// An override does not count, as this says.
    Override(String),
    /// A request for approval cannot be kept, because of this error.
    RequestLost(String),
    /// A call waits for approval, as this says.
    Waiting(String),
    /// A notice was held back or lost, as this says.
    Notice(String),
    /// The check of this rule could not run, for this reason.
    Unenforced(String, String),
    /// Some of the agent's actions could not be read, for this reason.
    Unread(String),
    /// Changes to files may have been missed, for this reason.
    Missed(String),
    /// The changes call for a person's eye, as this says.
    Remark(String),
    /// This rule, which only warns, was broken in this way.
    Warned(String, String),
}

impl Fault {
    /// The sentence for a place where others write too, with checkrein's name in front if it has none in it.
    pub fn signed(&self) -> String {
        match self {
            Self::Waiting(_)
            | Self::Notice(_)
            | Self::Unenforced(..)
            | Self::Unread(_)
            | Self::Warned(..)
            | Self::Missed(_)
            | Self::Remark(_) => {
                format!("checkrein: {self}")
            }
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Settings { error, has_last_good } => {
                let limits =
                    if *has_last_good { "its last good settings" } else { "its other settings and the default limits" };
                write!(f, "{error}. Until that is fixed, checkrein goes on under {limits}.")
            }
            Self::Rules { error, has_last_good } => {
                let rules = if *has_last_good {
                    "the valid rules, and the last good rules in place of the broken ones"
                } else {
                    "only the rules that have no mistake"
                };
                write!(f, "{error}. Until that is fixed, checkrein enforces {rules}.")
            }
            Self::Memo(key) => {
                write!(f, "checkrein cannot read its own note `{key}` in this run, and goes on without it.")
            }
            Self::Periods(error) => {
                write!(
                    f,
                    "checkrein cannot count what runs spend together, so no day, week or month is limited: {error}."
                )
            }
            Self::RequestLost(error) => write!(f, "checkrein cannot keep a request for approval ({error})."),
            Self::Unenforced(rule, why) => {
                f.write_str(&checkrein_core::one_line(&format!("rule `{rule}` is NOT enforced, as {why}."), 490))
            }
            Self::Unread(why) => write!(f, "this run's rules are NOT judged, as {why}. Its limits still held."),
            Self::Missed(why) => write!(f, "rules on files are NOT judged in full, as {why}."),
            Self::Warned(rule, what) => write!(f, "this run broke the rule `{rule}`, which only warns: {what}"),
            Self::Ledger(fault) => fault.fmt(f),
            Self::Earlier(words)
            | Self::Transcript(words)
            | Self::Override(words)
            | Self::Waiting(words)
            | Self::Notice(words)
            | Self::Remark(words) => f.write_str(words),
        }
    }
}
