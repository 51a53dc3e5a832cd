//! What the system tells of a process: Linux through `/proc`, and macOS and Windows through their own calls.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod system;

mod shell;

use std::fs::File;
use std::path::PathBuf;

pub use shell::shell;
pub use system::{own_parent, place};

/// Where this process's ids hold. A part is empty if the system has no such thing, or does not tell.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// What tells the machine from others.
    pub machine: Vec<u8>,
    /// What tells this start of its system from others.
    pub boot: Vec<u8>,
    /// What tells a container from the rest of the system.
    pub namespace: Vec<u8>,
}

/// A live process, as it was started.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launched {
    /// Its parent's id.
    pub parent: u32,
    /// Its program and arguments.
    pub words: Vec<String>,
}

/// Whether a process lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    /// It began at this time, in the system's own unit. That tells it from a later process with its id.
    Since(u64),
    /// It has ended, though it may wait to be reaped.
    Ended,
    /// The system does not say, as of another user's.
    Unknown,
}

/// The id of a process, which may have ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Id(pub u32);

impl Id {
    /// Whether it lives.
    pub fn life(self) -> Life {
        // The system may hide other users' processes from all but a signal.
        system::life(self.0).unwrap_or_else(|| if self.is_free() { Life::Ended } else { Life::Unknown })
    }

    /// How it was started.
    pub fn launched(self) -> Option<Launched> {
        system::launched(self.0)
    }

    /// The file of its program.
    pub fn program(self) -> Option<PathBuf> {
        system::program(self.0)
    }

    /// Whether it was started with this `NAME=value` in its environment.
    pub fn inherited(self, setting: &str) -> bool {
        system::environment(self.0).iter().any(|own| own == setting)
    }

    /// Whether its stdin and stdout are a terminal. Windows does not tell.
    pub fn is_on_terminal(self) -> bool {
        let is_terminal = |path: PathBuf| {
            let path = path.read_link().unwrap_or(path);
            path.to_str().is_some_and(|path| path.starts_with("/dev/pts/") || path.starts_with("/dev/tty"))
        };
        [0, 1].into_iter().all(|number| system::stream(self.0, number).is_some_and(is_terminal))
    }

    /// Its stderr, to be added to. macOS gives no way to a pipe, nor Windows to anything.
    pub fn stderr(self) -> Option<File> {
        let mut options = File::options();
        // Or a pipe that has lost its reader would be waited for, and a terminal become this process's own.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(
            &mut options,
            (rustix::fs::OFlags::NONBLOCK | rustix::fs::OFlags::NOCTTY).bits().cast_signed(),
        );
        options.append(true).open(system::stream(self.0, 2)?).ok()
    }

    /// Does what Ctrl-C does, and says whether it could. Windows has no way to do so to one process.
    pub fn interrupt(self) -> bool {
        #[cfg(unix)]
        return self.pid().is_some_and(|pid| rustix::process::kill_process(pid, rustix::process::Signal::INT).is_ok());
        #[cfg(not(unix))]
        false
    }

    fn is_free(self) -> bool {
        #[cfg(unix)]
        return self.pid().is_some_and(|pid| rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH));
        // Windows lists every process.
        #[cfg(not(unix))]
        true
    }

    #[cfg(unix)]
    fn pid(self) -> Option<rustix::process::Pid> {
        rustix::process::Pid::from_raw(self.0.try_into().ok()?)
    }
}
