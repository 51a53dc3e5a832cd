//! What a person must be told of an update that went on all the same.

use std::path::PathBuf;

use crate::Error;

/// Something that went wrong in a session, and what checkrein did about it. A `cause` is the words of an [`Error`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum Fault {
    /// The database cannot be reached, so the local ledger stands in.
    #[error("checkrein counts this run in {} for now, apart from what it has spent elsewhere: {cause}.", home.display())]
    Offline { home: PathBuf, cause: String },
    /// The home cannot be written, so a temporary folder stands in.
    #[error(
        "checkrein cannot use its ledger ({cause}). The limits still hold, but until it can, this session is recorded \
         in {}, which a restart empties. Free some space in {}, or set CHECKREIN_HOME to a folder that you can write.",
        fallback.display(),
        home.display()
    )]
    Unwritable { home: PathBuf, fallback: PathBuf, cause: String },
    /// The record cannot be opened.
    #[error("checkrein cannot read this run's record ({cause}), and counts from zero.")]
    Unreadable { cause: String },
    /// Part of a record is damaged.
    #[error("{} is damaged: some steps are lost from it. The limits still hold.", .0.display())]
    Damaged(PathBuf),
    /// All of a record is damaged.
    #[error("{} is damaged beyond reading, so checkrein counts from zero.", .0.display())]
    Lost(PathBuf),
    /// A later release wrote the record.
    #[error("The limits hold, but stuck detection and rules may miss things: {cause}.")]
    Newer { cause: String },
    /// Another process took the lock during the update.
    #[error("checkrein decided this step on an old count: {}.", Error::Overtaken)]
    Overtaken,
    /// The update was not saved.
    #[error("checkrein has not recorded this step: {cause}.")]
    NotRecorded { cause: String },
}
