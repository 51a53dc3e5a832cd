//! Atomic updates of a run, and its record: on local disk, in memory, or in PostgreSQL.
//!
//! Start at [`Ledger::session`], which locks one conversation's runs until [`Session::commit`]. The modules `disk`,
//! `memory` and `postgres` each hold one kind of store.

mod account;
mod disk;
mod error;
mod fault;
mod follow;
mod format_1;
mod id;
mod listing;
mod local;
mod memory;
#[cfg(feature = "postgres")]
mod postgres;
mod record;
mod search;
mod session;
mod slots;
mod snapshot;
mod store;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fmt, process};

use parking_lot::Mutex;

pub use error::Error;
pub use fault::Fault;
pub use follow::Follower;
pub use listing::Listing;
pub use record::{FORMAT, Record, RecordLine, Summary};
pub use search::{Origin, Search};
pub use session::Session;
pub use store::Pin;

use disk::Disk;
use memory::Memory;
use store::Store;

/// The stored record of runs. Its clones are cheap, and share its open files or connections.
///
/// It is shown as its folder, as `memory`, or as its URL without the password.
#[derive(Clone)]
pub struct Ledger {
    /// Or why its URL is wrong.
    store: Result<Arc<dyn Store>, String>,
    /// Has what concerns this machine alone, and stands in for a store that cannot be reached.
    local: Arc<Disk>,
}

impl Ledger {
    /// The ledger in the folder `home`, which is made when first written.
    pub fn at(home: impl Into<PathBuf>) -> Self {
        let local = Arc::new(Disk::new(home.into()));
        Self { store: Ok(local.clone()), local }
    }

    /// A new ledger that ends with this process.
    pub fn memory() -> Self {
        Self::named("memory")
    }

    /// The ledger at a folder, at a `postgres://` URL, or in `memory`. Nothing is opened until it is used or
    /// [reached](Self::reach), which is when a wrong URL shows.
    pub fn named(place: impl AsRef<OsStr>) -> Self {
        let place = place.as_ref();
        let store: Result<Arc<dyn Store>, _> = match place.to_str().filter(|_| !is_folder(place)).map(str::trim) {
            None => return Self::at(place),
            Some(word) if word.eq_ignore_ascii_case("memory") => Ok(Arc::new(Memory::default())),
            #[cfg(feature = "postgres")]
            Some(url) => postgres::Postgres::new(url).map(|database| Arc::new(database) as _),
            #[cfg(not(feature = "postgres"))]
            Some(_) => Err("this build of checkrein lacks the `postgres` feature".to_owned()),
        };
        Self { store, ..Self::at(user_home()) }
    }

    /// The ledger that `$CHECKREIN_LEDGER` or else `$CHECKREIN_HOME` names; or the one in the user's state directory.
    ///
    /// All who ask for it in one process share its open files or connections.
    pub fn of_user() -> Self {
        static SHARED: Mutex<Option<((PathBuf, u32), Ledger)>> = Mutex::new(None);
        let place = variable("CHECKREIN_LEDGER").or_else(|| variable("CHECKREIN_HOME")).unwrap_or_else(user_home);
        let (wanted, mut shared) = ((place, process::id()), SHARED.lock());
        shared.take_if(|(known, _)| *known != wanted);
        shared.get_or_insert_with(|| (wanted.clone(), Self::named(wanted.0))).1.clone()
    }

    /// The same runs, with another [`home`](Self::home).
    #[must_use]
    pub fn with_home(self, home: impl Into<PathBuf>) -> Self {
        Self { local: Arc::new(Disk::new(home.into())), ..self }
    }

    /// Its folder on this machine. Wherever the runs are, this has approvals, trust and the last good settings.
    pub fn home(&self) -> &Path {
        &self.local.home
    }

    /// Whether an update waits on the network. Async code must then make it on a thread that may block.
    pub fn blocks(&self) -> bool {
        self.store.as_ref().is_ok_and(|store| store.blocks())
    }

    /// Whether it is a folder of this machine.
    pub fn is_on_disk(&self) -> bool {
        self.store.as_ref().is_ok_and(|store| store.is_on_disk())
    }

    /// Makes sure that a database answers and has its tables.
    pub fn reach(&self) -> Result<(), Error> {
        self.store()?.reach()
    }

    fn store(&self) -> Result<&dyn Store, Error> {
        self.store.as_deref().map_err(|why| Error::Unreachable(why.clone()))
    }
}

impl fmt::Display for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.store.as_ref().map_or_else(|_| "the ledger's URL".to_owned(), |store| store.place()))
    }
}

impl fmt::Debug for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Ledger({self})")
    }
}

/// What may hold a password is never made a folder's name.
fn is_folder(place: &OsStr) -> bool {
    let text = place.to_string_lossy();
    !(text.trim().eq_ignore_ascii_case("memory") || text.contains("://") || text.contains("password="))
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The folder for this machine's state, wherever the runs are kept.
pub fn user_home() -> PathBuf {
    let state = || variable("XDG_STATE_HOME").or_else(|| variable("LOCALAPPDATA"));
    let state = || state().or_else(|| Some(env::home_dir()?.join(".local/state"))).unwrap_or_else(env::temp_dir);
    variable("CHECKREIN_HOME").filter(|home| is_folder(home.as_os_str())).unwrap_or_else(|| state().join("checkrein"))
}
