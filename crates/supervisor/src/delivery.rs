//! Where a hand-back goes.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use checkrein_core::HandBack;
use checkrein_session::notify::{Courier, Notice};
use rustix::fs::{Access, access, fstat};
use serde_json::Value;

use crate::cure::where_to_find;
use crate::{Error, tell};

const SHELL: &str = "/bin/sh";
const LARGEST_HAND_BACK: u64 = 1 << 20;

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
        if let Some(file) = self.file.as_ref().filter(|file| !can_write(file)) {
            return Err(Error::HandBackFile(file.clone()));
        }
        self.notifier.as_deref().map_or(Ok(()), check_notifier)
    }

    /// Removes the hand-back of an earlier run, which would pass for that of this one. Any other file stays.
    pub(crate) fn withdraw(&self) {
        if let Some(file) = self.file.as_ref().filter(|file| holds_hand_back(file))
            && let Err(error) = fs::remove_file(file)
        {
            tell(format!("{} is the hand-back of an earlier run, and cannot be removed: {error}", file.display()));
        }
    }

    /// One way that fails does not close the others.
    pub(crate) fn deliver(&self, hand_back: &HandBack, is_printed_later: bool) {
        let text = format!("{hand_back}\n");
        if !is_printed_later {
            let _ = write!(io::stderr(), "\n{text}");
        }
        if let Some(file) = &self.file
            && let Err(error) = write(file, hand_back, &text)
        {
            tell(format!("cannot write the hand-back to {}: {error}", file.display()));
        }
        if let Some(line) = &self.notifier
            && let Err(failure) = Courier::of_command("the notifier", line, &Notice::of_stop(hand_back)).deliver()
        {
            tell(failure);
        }
    }
}

/// Whether stdout and stderr are one terminal, pipe or file.
pub(crate) fn is_one_screen() -> bool {
    let places = [fstat(io::stdout()), fstat(io::stderr())].map(|about| about.map(|it| (it.st_dev, it.st_ino)));
    matches!(places, [Ok(out), Ok(err)] if out == err)
}

fn can_write(file: &Path) -> bool {
    let Ok(file) = std::path::absolute(file) else { return false };
    let place = if file.exists() { Some(&*file) } else { file.parent().filter(|folder| folder.is_dir()) };
    !file.is_dir() && place.is_some_and(|place| access(place, Access::WRITE_OK).is_ok())
}

fn holds_hand_back(file: &Path) -> bool {
    let is_plain = file.symlink_metadata().is_ok_and(|about| about.is_file() && about.len() < LARGEST_HAND_BACK);
    let is_ours = |text: String| match serde_json::from_str::<Value>(&text) {
        Ok(json) => ["run", "reason", "why", "spent"].iter().all(|field| json.get(field).is_some()),
        Err(_) => text.starts_with("checkrein stopped "),
    };
    is_plain && fs::read_to_string(file).is_ok_and(is_ours)
}

/// Has the shell parse the line and look its first program up, and runs none of it.
fn check_notifier(line: &str) -> Result<(), Error> {
    let passes = |args: &[&str]| Command::new(SHELL).args(args).output().map(|ended| ended.status.success());
    if !passes(&["-n", "-c", line])? {
        return Err(Error::Notifier(format!("{SHELL} cannot parse this line; look at its quotes")));
    }
    let is_plain = |word: &&str| word.chars().all(|letter| letter.is_alphanumeric() || "/._-".contains(letter));
    match line.split_whitespace().next().filter(is_plain) {
        Some(program) if !passes(&["-c", r#"command -v -- "$0""#, program])? => {
            Err(Error::Notifier(format!("`{program}` is not found{}", where_to_find(program.as_ref()))))
        }
        _ => Ok(()),
    }
}

fn write(file: &Path, hand_back: &HandBack, text: &str) -> io::Result<()> {
    if file.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("json")) {
        fs::write(file, serde_json::to_string_pretty(hand_back)? + "\n")
    } else {
        fs::write(file, text)
    }
}
