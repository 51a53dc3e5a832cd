//! A person's trust in what a project would run or post to. The ledger keeps it as hashes, under a file's name.

use std::path::Path;

use checkrein_ledger::{Error, Ledger};

/// How many hashes are kept, so that going back to another branch needs no new trust.
const MOST_TRUSTED: usize = 16;

/// The trust that is kept in one place.
pub(crate) struct Trust<'a> {
    pub ledger: &'a Ledger,
    pub place: &'a Path,
}

impl Trust<'_> {
    pub fn has(&self, digest: &str) -> bool {
        self.ledger.kept(self.place).unwrap_or_default().lines().any(|known| known == digest)
    }

    pub fn add(&self, digest: &str) -> Result<(), Error> {
        let earlier = self.ledger.kept(self.place).unwrap_or_default();
        let all = [digest].into_iter().chain(earlier.lines().filter(|known| *known != digest));
        self.ledger.keep(self.place, &all.take(MOST_TRUSTED).collect::<Vec<_>>().join("\n"))
    }

    pub fn revoke(&self) -> Result<(), Error> {
        self.ledger.keep(self.place, "")
    }
}
