//! Finds the run of an enclosing `checkrein run`.

use std::env;

/// Names that run's session in the user's ledger, as `HOST/ID`.
const VARIABLE: &str = "CHECKREIN_RUN";

/// The host and the id of the session that this process was started in, if any.
pub(super) fn session() -> Option<(String, String)> {
    let named = env::var(VARIABLE).ok()?;
    let (host, id) = named.split_once('/')?;
    Some((host.to_owned(), id.to_owned()))
}
