//! Accounts on disk.

use std::io;
use std::path::PathBuf;

use super::Disk;
use super::folder::ACCOUNTS;
use super::state::StateFile;
use crate::Error;
use crate::id::Name;
use crate::store::{DAMAGED, Revision};

/// Room for a balance with a few holds.
const USUAL_SIZE: usize = 512;

impl Disk {
    pub(super) fn change_accounts(&self, names: &[Name], change: Revision) -> Result<(), Error> {
        let failure = |name: Name| move |error| Error::at(&self.account_path(name))(error);
        let (mut locked, mut balances) = (Vec::new(), Vec::new());
        for &name in names {
            let mut slot = self.accounts.lock(name);
            let is_usable = |state: &StateFile| state.is_own() && state.file.try_lock().is_ok() && state.is_linked();
            let state = slot.take().filter(is_usable).map_or_else(|| StateFile::lock(&self.account_path(name)), Ok)?;
            balances.push(state.read(USUAL_SIZE).map_err(failure(name))?);
            locked.push((name, state, slot));
        }
        let before = balances.clone();
        change(&mut balances).map_err(|name| failure(name)(io::Error::other(DAMAGED)))?;
        for ((name, mut state, mut slot), (balance, before)) in locked.into_iter().zip(balances.iter().zip(before)) {
            let written = if before.starts_with(balance) { Ok(()) } else { state.write(balance) };
            written.and_then(|()| state.unlock()).map_err(failure(name))?;
            *slot = Some(state);
        }
        Ok(())
    }

    fn account_path(&self, name: Name) -> PathBuf {
        self.home.join(ACCOUNTS).join(name.to_string())
    }
}
