//! Why nothing could be scored.

use std::io;
use std::path::{Path, PathBuf};

use checkrein_ledger::Error as LedgerError;
use checkrein_policy::Error as PolicyError;
use checkrein_session::git;

/// A reason that nothing could be scored.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There are no rules in this place.
    #[error(
        "no rules in {0}; write some in docs/agent-rules.md, draft them with `checkrein rules import`, or name a rule \
         file with --rules"
    )]
    NoRules(String),
    /// The rules have a mistake.
    #[error(transparent)]
    Rules(#[from] PolicyError),
    /// The base's rules have a mistake.
    #[error("{1}\nThat is the file as it is in {0}, whose rules judge this change; fix it there")]
    BaseRules(String, Box<PolicyError>),
    /// The run cannot be read.
    #[error(transparent)]
    Ledger(#[from] LedgerError),
    /// A file cannot be used.
    #[error("{}: {}", .0.display(), .1)]
    File(PathBuf, String),
    /// git cannot be started.
    #[error("git cannot be run: {0}; install it, or name a run or a trace file")]
    NoGit(io::Error),
    /// git failed, with these words.
    #[error("git: {0}")]
    Git(String),
    /// There is no repository here.
    #[error("there is no diff to score here ({0}); go to a git repository, or name a run or a trace file")]
    NoRepository(String),
    /// No commit has this name.
    #[error("`{0}` is not a commit here; check its spelling, or `git fetch` it (a remote's branch is origin/NAME)")]
    NoSuchCommit(String),
    /// A commit was given where a run or a trace belongs.
    #[error("`{0}` is a branch or commit; to score the changes since it, use `--base {0}`")]
    IsCommit(String),
    /// The change does not descend from anything in this base.
    #[error("`{0}` has no history in common with this change; name the branch that it was made from")]
    Unrelated(String),
    /// The history stops short of this base.
    #[error(
        "this clone is shallow, and does not reach `{0}`; run `git fetch --unshallow`, or give actions/checkout \
         `fetch-depth: 0`"
    )]
    Shallow(String),
}

impl From<git::Error> for Error {
    fn from(error: git::Error) -> Self {
        match error {
            git::Error::Missing(cause) => Self::NoGit(cause),
            git::Error::Failed(words) => Self::Git(super::inert(&words)),
        }
    }
}

impl Error {
    pub(super) fn at<E: ToString>(path: &Path) -> impl FnOnce(E) -> Self {
        move |error| Self::File(path.to_owned(), super::inert(&error.to_string()))
    }
}
