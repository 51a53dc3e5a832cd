//! How one thing that `doctor` looked at stands.

use serde::Serialize;

/// How a check came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    /// It works.
    Ok,
    /// It works, within a limit that the person should know.
    Note,
    /// The guard is not live, or not as it was set.
    Problem,
}

/// A grade, with what was found and any cure.
pub(super) type Finding = (Grade, String);
