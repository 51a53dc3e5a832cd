//! Where a hand-back goes.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use checkrein::HandBack;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::{Error, tell};

const TO_NOTIFY: Duration = Duration::from_secs(15);

/// Where a hand-back goes, besides stderr.
#[derive(Debug, Default)]
pub struct Delivery {
    /// A file, which gets JSON if its name ends in `.json`.
    pub file: Option<PathBuf>,
    /// A shell line, which gets the text on its stdin.
    pub notifier: Option<String>,
}

impl Delivery {
    /// Finds a mistake before the command has spent anything.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let Some(file) = &self.file else { return Ok(()) };
        let has_folder = std::path::absolute(file).is_ok_and(|file| file.parent().is_some_and(Path::is_dir));
        if has_folder && !file.is_dir() { Ok(()) } else { Err(Error::HandBackFile(file.clone())) }
    }

    /// One way that fails does not close the others.
    pub(crate) fn deliver(&self, hand_back: &HandBack) {
        let text = format!("{hand_back}\n");
        let _ = write!(io::stderr(), "\n{text}");
        if let Some(file) = &self.file
            && let Err(error) = write(file, hand_back, &text)
        {
            tell(&format!("cannot write the hand-back to {}: {error}", file.display()));
        }
        if let Some(Err(error)) = self.notifier.as_ref().map(|line| notify(line, text)) {
            tell(&format!("the notifier failed: {error}"));
        }
    }
}

fn write(file: &Path, hand_back: &HandBack, text: &str) -> io::Result<()> {
    if file.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("json")) {
        fs::write(file, serde_json::to_string_pretty(hand_back)? + "\n")
    } else {
        fs::write(file, text)
    }
}

fn notify(line: &str, text: String) -> io::Result<()> {
    let mut shell = Command::new("/bin/sh");
    let mut child = shell.args(["-c", line]).stdin(Stdio::piped()).stdout(io::stderr()).process_group(0).spawn()?;
    let (group, (ended, end)) = (Pid::from_child(&child), mpsc::channel());
    thread::spawn(move || {
        // It need not read the text.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(text.as_bytes()));
        ended.send(child.wait())
    });
    let Ok(status) = end.recv_timeout(TO_NOTIFY) else {
        let _ = kill_process_group(group, Signal::KILL);
        return Err(io::Error::other(format!("it took more than {} seconds", TO_NOTIFY.as_secs())));
    };
    status.and_then(|status| if status.success() { Ok(()) } else { Err(io::Error::other(status.to_string())) })
}
