//! An account on disk.

use std::io::{self, Seek};

use checkrein_core::Account;

use super::Disk;
use super::folder::ACCOUNTS;
use super::state::StateFile;
use crate::Error;
use crate::id::Name;

impl Disk {
    pub(super) fn change_account(&self, name: Name, change: &mut dyn FnMut(&mut Account)) -> Result<(), Error> {
        let path = || self.home.join(ACCOUNTS).join(name.to_string());
        let mut slot = self.accounts.lock(name);
        let is_usable = |state: &StateFile| state.is_own() && state.file.try_lock().is_ok() && state.is_linked();
        let mut state = slot.take().filter(is_usable).map_or_else(|| StateFile::lock(&path()), Ok)?;
        revise(&mut state, change).map_err(|error| Error::at(&path())(error))?;
        *slot = Some(state);
        Ok(())
    }
}

fn revise(state: &mut StateFile, change: &mut dyn FnMut(&mut Account)) -> io::Result<()> {
    state.file.rewind()?;
    let mut balance = crate::account::decode(&state.read()?).map_err(io::Error::other)?;
    change(&mut balance);
    state.write(&crate::account::encode(&balance))?;
    state.file.unlock()
}
