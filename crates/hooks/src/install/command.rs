//! The line that a host runs for each event.
//!
//! It tries the link that `init` left, for a host with a bare PATH; then the PATH, for a teammate. With neither it warns
//! and exits with 0, since some hosts pass over a missing binary in silence and others refuse every call.
//! It is one command, so that a host can add a here-document, and means the same in sh, bash, zsh and fish.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use checkrein_hosts::setup::Layout;
use checkrein_hosts::{Host, Reply};

use super::link;
use crate::timeout;

const MISSING: &str = "checkrein was not found, so this run is not guarded. Install it, then run: checkrein init";

const SHELL: &str = "/bin/sh -c ";
const TIMEOUT: &str = " --timeout ";
const STATUS: &str = "checkrein status";

/// The shell's own special characters, and `$`, which Gemini CLI expands even between quotes.
const ESCAPED: [char; 3] = ['\\', '\'', '$'];

/// What a line does when it finds no binary.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfMissing {
    /// Give the host's own warning reply.
    Warn,
    /// Fail with the shell's "not found".
    Fail,
}

impl IfMissing {
    /// What the line for this event does.
    pub fn at(layout: &Layout, event: &str) -> Self {
        if layout.fails_aloud == Some(event) { Self::Fail } else { Self::Warn }
    }
}

/// The seconds that the hook for this event needs, if it is one at which a run can `wait`.
pub fn timeout_at(layout: &Layout, event: &str, wait: Option<Duration>) -> Option<u64> {
    wait.filter(|_| layout.waits_at.contains(&event)).map(|wait| timeout::for_wait(wait).as_secs())
}

/// The line for a host. It is the only way for a hook to learn of its own `timeout`.
pub fn line(host: &Host, if_missing: IfMissing, timeout: Option<u64>) -> String {
    let hook = plain(host) + &timeout.map(|seconds| format!("{TIMEOUT}{seconds}")).unwrap_or_default();
    match if_missing {
        _ if cfg!(windows) => hook,
        IfMissing::Fail => with_link(&format!("exec {hook}")),
        IfMissing::Warn => {
            let Reply { stdout, stderr, .. } = (host.warn)(MISSING);
            let warning = if stdout.is_empty() { quote(&stderr) + " >&2" } else { quote(stdout.trim()) };
            with_link(&format!("command -v checkrein >/dev/null && exec {hook}; cat >/dev/null; printf %s {warning}"))
        }
    }
}

fn with_link(script: &str) -> String {
    format!("{SHELL}{}", quote(&format!("PATH={}:$PATH; {script}", link::IN_SHELL)))
}

/// The command of a status line.
pub fn status_line() -> String {
    if cfg!(windows) { STATUS.to_owned() } else { with_link(&format!("exec {STATUS}")) }
}

/// Whether `init` wrote this status line, on any system.
pub fn is_our_status_line(line: &str) -> bool {
    line == status_line() || (is_generated(line) && line.trim_end_matches('\'').ends_with(&format!("; exec {STATUS}")))
}

/// Whether a line opens as those do that any release writes on Unix.
fn is_generated(line: &str) -> bool {
    line.starts_with(with_link("").trim_end_matches('\'')) || line.starts_with("test -x '")
}

fn plain(host: &Host) -> String {
    format!("checkrein hook {}", host.name)
}

/// The timeout, in seconds, that a line tells its hook of.
pub fn timeout_in(line: &str) -> Option<u64> {
    line.rsplit_once(TIMEOUT)?.1.split([';', '\'']).next()?.parse().ok()
}

/// The line of a hook that waits for nobody.
pub fn without_timeout(line: &str) -> String {
    timeout_in(line).map_or_else(|| line.to_owned(), |seconds| line.replace(&format!("{TIMEOUT}{seconds}"), ""))
}

/// Whether `init` wrote this line, in any release, or it is a bare call of checkrein. A person's wrapper is theirs.
pub fn is_ours(host: &Host, line: &str) -> bool {
    let is_checkrein = |program: &str| {
        !program.contains([';', '|', '&', '='])
            && Path::new(program.trim_matches(['\'', '"'])).file_stem().is_some_and(|name| name == "checkrein")
    };
    (is_generated(line) && line.contains(&plain(host)))
        || without_timeout(line).strip_suffix(&format!(" hook {}", host.name)).is_some_and(is_checkrein)
}

/// Whether a line is just as this release writes it. No other is run: the file may have come with a clone.
pub fn is_current(host: &Host, found: &str, if_missing: IfMissing) -> bool {
    without_timeout(found) == plain(host) || found == line(host, if_missing, timeout_in(found))
}

fn quote(text: &str) -> String {
    let spelled = |c| if ESCAPED.contains(&c) { format!("'\\{c}'") } else { c.to_string() };
    format!("'{}'", text.chars().map(spelled).collect::<String>())
}

/// The files of this name on the PATH.
pub fn on_path(program: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let name = format!("{program}{}", env::consts::EXE_SUFFIX);
    folders.into_iter().map(move |folder| folder.join(&name)).filter(|path| path.is_absolute() && path.is_file())
}
