//! The process of Codex that runs this hook. A signal is the only way to end the run of a `codex exec`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, thread};

use checkrein_process::Id;

use crate::parent::{Parent, program};

/// Codex's options that may come before its subcommand and take a value.
const VALUED_OPTIONS: &str = "-c --config -m --model -p --profile -C --cd -s --sandbox -a --ask-for-approval -i --image --add-dir --enable --disable";
/// Codex sets this for the commands of its agent, and not for its hooks.
const AGENTS_MARK: &str = "CODEX_THREAD_ID";
/// Long enough for Codex to act on the signal, before an answer lets it ask its model again.
const SIGNAL_TIME: Duration = Duration::from_millis(250);
/// Room for the token count that Codex prints last, which in a plain file lands on top of what others appended.
const ROOM: usize = 80;

/// A process that is certainly `codex exec`, and runs this one as its hook.
pub(super) struct Exec(Id);

impl Exec {
    pub fn find() -> Option<Self> {
        let Parent { pid, words } = Parent::find()?;
        (is_exec(&words) && !is_agents_command(pid)).then_some(Self(Id(pid)))
    }

    /// Does what Ctrl-C does: every agent ends, and Codex exits with 1.
    pub fn interrupt(&self) {
        if self.0.interrupt() {
            thread::sleep(SIGNAL_TIME);
        }
    }

    pub fn can_take_last_words(&self) -> bool {
        self.0.stderr().is_some()
    }

    /// Adds to its stderr where the system lets us, since it prints nothing that a hook says to the person.
    pub fn leave_last_words(&self, words: &str) {
        if let Some(mut stderr) = self.0.stderr() {
            let room = if stderr.metadata().is_ok_and(|found| found.is_file()) { ROOM } else { 0 };
            let _ = stderr.write_all(format!("{:room$}\n{words}\n", "").as_bytes());
        }
    }
}

/// The program of the Codex that runs this hook, in any front end.
pub(super) fn own_program() -> Option<PathBuf> {
    let Parent { pid, words } = Parent::find().filter(|it| is_codex(&it.words) && !is_agents_command(it.pid))?;
    Id(pid).program().or(words.first().map(PathBuf::from))
}

fn is_codex(words: &[String]) -> bool {
    let name = program(words);
    // A release's binary is named after its platform.
    name == "codex" || ["codex-x86_64-", "codex-aarch64-"].iter().any(|start| name.starts_with(start))
}

fn is_exec(words: &[String]) -> bool {
    let mut rest = words.iter().skip(1);
    while let Some(word) = rest.next() {
        if VALUED_OPTIONS.split(' ').any(|option| option == word) {
            rest.next();
        } else if word == "--" || !word.starts_with('-') {
            return is_codex(words) && ["exec", "e"].contains(&word.as_str());
        }
    }
    false
}

/// Whether Codex's agent started this process, say to try a payload, rather than Codex as a hook.
fn is_agents_command(codex: u32) -> bool {
    let Ok(thread) = env::var(AGENTS_MARK) else { return false };
    // A Codex that was itself started by an agent hands its own mark down.
    !Id(codex).inherited(&format!("{AGENTS_MARK}={thread}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_codex_exec_is_taken_for_it() {
        let is_taken = |line: &str| is_exec(&line.split(' ').map(str::to_owned).collect::<Vec<_>>());
        for line in ["/opt/bin/codex exec --json fix", "codex e fix", "codex -c a=b --oss exec resume --last"] {
            assert!(is_taken(line), "{line}");
        }
        for line in
            ["codex", "codex app-server exec", "codex -p exec", "codex -- exec", "docker exec codex", "codex-test exec"]
        {
            assert!(!is_taken(line), "{line}");
        }
    }
}
