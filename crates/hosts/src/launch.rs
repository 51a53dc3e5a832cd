//! The process of the host that runs this hook, for what its protocol neither tells nor can do.

use std::io::Write;
use std::time::Duration;
use std::{env, thread};

use checkrein_process::Id;

use crate::parent::Parent;

/// Long enough for a host to act on a signal, before an answer lets it ask its model again.
const SIGNAL_TIME: Duration = Duration::from_millis(250);
/// Room for what a host prints last, which in a plain file lands on top of what others appended.
const ROOM: usize = 80;

/// A process that is certainly the host's.
pub(crate) struct Launch {
    pub parent: Parent,
    /// Whether it was given its one prompt on the command line, and ends with the answer.
    pub is_headless: bool,
}

impl Launch {
    /// The parent if it `is_host`. It is headless if it has one of these arguments.
    pub fn find(is_host: impl Fn(&Parent) -> bool, headless: &[&str]) -> Option<Self> {
        let parent = Parent::find().filter(is_host)?;
        let is_headless = parent.words.iter().any(|word| headless.contains(&word.split('=').next().unwrap_or(word)));
        Some(Self { parent, is_headless })
    }

    /// Whether its UI is on a terminal.
    pub fn is_attended(&self) -> bool {
        !self.is_headless && env::var_os("CI").is_none() && self.id().is_on_terminal()
    }

    /// Does what Ctrl-C does, unless more than this one run would end.
    pub fn interrupt(&self) {
        if self.is_headless && self.id().interrupt() {
            thread::sleep(SIGNAL_TIME);
        }
    }

    pub fn can_take_last_words(&self) -> bool {
        self.id().stderr().is_some()
    }

    /// Adds to its stderr where the system lets us, for a host that prints nothing that a hook says to the person.
    pub fn leave_last_words(&self, words: &str) {
        if let Some(mut stderr) = self.id().stderr().filter(|_| !words.is_empty()) {
            let room = if stderr.metadata().is_ok_and(|found| found.is_file()) { ROOM } else { 0 };
            let _ = stderr.write_all(format!("{:room$}\n{words}\n", "").as_bytes());
        }
    }

    fn id(&self) -> Id {
        Id(self.parent.pid)
    }
}
