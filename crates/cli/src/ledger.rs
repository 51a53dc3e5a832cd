//! `--ledger`, for every command that reads or writes runs.

use std::ffi::OsString;

use checkrein_ledger::{Error as LedgerError, Ledger};

#[derive(clap::Args, Default)]
pub struct Choice {
    /// Where runs are kept: a folder, a postgres:// URL, or `memory` [default: $CHECKREIN_LEDGER, else $CHECKREIN_HOME]
    #[arg(long, value_name = "PLACE")]
    pub ledger: Option<OsString>,
}

impl Choice {
    /// The ledger, which has answered if it is a database.
    pub fn open(&self) -> Result<Ledger, LedgerError> {
        let ledger = self.ledger.as_ref().map_or_else(Ledger::of_user, Ledger::named);
        ledger.reach().map(|()| ledger)
    }
}
