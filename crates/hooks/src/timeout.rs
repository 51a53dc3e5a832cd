//! How a wait for a person fits in a hook's timeout. A host that times a hook out lets its call through.

use std::time::Duration;

/// For all that a hook does besides waiting, such as to run the project's checks before the wait and again after it.
const MARGIN: Duration = Duration::from_mins(1);

/// The timeout, in whole seconds, of a hook that is to wait this long.
pub fn for_wait(wait: Duration) -> Duration {
    Duration::from_secs(wait.saturating_add(MARGIN).as_secs())
}

/// How long after its start a hook with this timeout must be done with waiting.
pub fn patience(timeout: Duration) -> Duration {
    timeout.saturating_sub(MARGIN / 2)
}
