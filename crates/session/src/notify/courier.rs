//! Delivers one notice from a process of its own, which holds none of its caller's pipes and outlives it.
//!
//! That process is a shell, since the caller may be any program that has checkrein as a library.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use checkrein_core::one_line;

use super::Notice;

/// The argument by which a courier is known among processes. It leads a process group, which has all that it starts.
pub const COURIER: &str = "checkrein-courier";
/// How long a delivery may take.
pub const TO_DELIVER: Duration = Duration::from_secs(15);
/// Has the kind of the notice that a process was started for.
pub(super) const KIND: &str = "CHECKREIN_NOTICE";

/// How many of this process's couriers have not ended.
static UNDER_WAY: AtomicUsize = AtomicUsize::new(0);

/// A delivery that is ready to be made.
pub struct Courier {
    name: String,
    command: Command,
}

impl Courier {
    /// One that gives `notice` to a person's shell `line`. A failure is reported under `name`.
    pub fn of_command(name: &str, line: &str, notice: &Notice) -> Self {
        Self::new(name, line, &notice.text, false, notice)
    }

    /// The errors of a person's line may hold anything, so only a line of checkrein's own has them quoted.
    pub(super) fn new(name: &str, line: &str, input: &str, quotes_errors: bool, notice: &Notice) -> Self {
        let shell = checkrein_process::shell();
        let mut command = Command::new(&shell);
        command.args(["-c", include_str!("courier.sh"), COURIER]).arg(shell).args([name, line]);
        command.arg(TO_DELIVER.as_secs().to_string()).arg(if quotes_errors { "yes" } else { "" });
        command.env(KIND, notice.kind).env("CHECKREIN_TEXT", input).stdin(Stdio::null());
        command.env("CHECKREIN_SUMMARY", &notice.summary).env("CHECKREIN_RUN_ID", &notice.run);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        Self { name: name.to_owned(), command }
    }

    pub(super) fn within(mut self, folder: &Path) -> Self {
        self.command.current_dir(folder);
        self
    }

    /// Delivers it and waits. What a command prints goes to stderr.
    pub fn deliver(mut self) -> Result<(), String> {
        let ended = self.command.stderr(io::stderr()).output().map_err(|error| self.not_started(&error))?;
        match one_line(&String::from_utf8_lossy(&ended.stdout), 500) {
            _ if ended.status.success() => Ok(()),
            why if why.is_empty() => Err(format!("{} failed: it ended with {}", self.name, ended.status)),
            why => Err(why),
        }
    }

    /// Sets it on its way. A failure is added to the file `failures`, and then `on_failure` is called if this process
    /// is still there.
    pub(super) fn dispatch(
        mut self,
        failures: &Path,
        on_failure: impl FnOnce() + Send + 'static,
    ) -> Result<(), String> {
        let started = self.command.arg(failures).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let mut child = started.map_err(|error| self.not_started(&error))?;
        UNDER_WAY.fetch_add(1, Relaxed);
        let reaper = thread::Builder::new().spawn(move || {
            if child.wait().is_ok_and(|status| !status.success()) {
                on_failure();
            }
            UNDER_WAY.fetch_sub(1, Relaxed);
        });
        UNDER_WAY.fetch_sub(reaper.is_err().into(), Relaxed);
        Ok(())
    }

    fn not_started(&self, error: &io::Error) -> String {
        format!("{} failed: {} did not start ({error})", self.name, self.command.get_program().display())
    }
}

/// Waits for the notices that this process has sent. Its end may be that of its container, and so theirs too.
pub fn finish() {
    let since = Instant::now();
    while UNDER_WAY.load(Relaxed) > 0 && since.elapsed() < TO_DELIVER {
        thread::sleep(Duration::from_millis(10));
    }
}
