//! The `codex exec` process that runs this hook. A signal to it is the only way to end its run.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, thread};

use rustix::process::{Pid, Signal, getppid, kill_process};

const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "ksh", "fish"];
const MOST_SHELLS: usize = 3;
/// Codex's options that may come before its subcommand and take a value.
const VALUED_OPTIONS: &str = "-c --config -m --model -p --profile -C --cd -s --sandbox -a --ask-for-approval -i --image --add-dir --enable --disable";
/// Codex sets this for the commands of its agent, and not for its hooks.
const AGENTS_MARK: &str = "CODEX_THREAD_ID";
/// Long enough for Codex to act on the signal, before an answer lets it ask its model again.
const SIGNAL_TIME: Duration = Duration::from_millis(250);
/// Room for the token count that Codex prints last, which in a plain file lands on top of what others appended.
const ROOM: usize = 80;

/// A process that is certainly `codex exec`, and runs this one as its hook.
pub(super) struct Exec(Pid);

impl Exec {
    /// Looks at the parent, past any shells that run the hook's command line.
    pub fn find() -> Option<Self> {
        let mut pid = getppid()?;
        for _ in 0..=MOST_SHELLS {
            let (parent, words) = from_proc(pid).or_else(|| from_ps(pid))?;
            if !is_shell_line(&words) {
                return (is_exec(&words) && !is_agents_command(pid)).then_some(Self(pid));
            }
            pid = Pid::from_raw(parent)?;
        }
        None
    }

    /// Does what Ctrl-C does: every agent ends, and Codex exits with 1.
    pub fn interrupt(&self) {
        if kill_process(self.0, Signal::INT).is_ok() {
            thread::sleep(SIGNAL_TIME);
        }
    }

    pub fn can_take_last_words(&self) -> bool {
        self.stderr().is_some()
    }

    /// Adds to its stderr where the system lets us, since it prints nothing that a hook says to the person.
    pub fn leave_last_words(&self, words: &str) {
        if let Some(mut stderr) = self.stderr() {
            let room = if stderr.metadata().is_ok_and(|found| found.is_file()) { ROOM } else { 0 };
            let _ = stderr.write_all(format!("{:room$}\n{words}\n", "").as_bytes());
        }
    }

    fn stderr(&self) -> Option<File> {
        use std::os::unix::fs::OpenOptionsExt;
        // Without this flag, opening a pipe that has lost its reader would wait for ever.
        let at_once = rustix::fs::OFlags::NONBLOCK.bits().cast_signed();
        File::options().append(true).custom_flags(at_once).open(format!("/proc/{}/fd/2", self.0)).ok()
    }
}

/// A process's parent and arguments, on Linux.
fn from_proc(pid: Pid) -> Option<(i32, Vec<String>)> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()?;
    let words = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    Some((parent, String::from_utf8_lossy(&words).split('\0').map(str::to_owned).collect()))
}

/// The same elsewhere, where arguments are known only as words.
fn from_ps(pid: Pid) -> Option<(i32, Vec<String>)> {
    let listing =
        Command::new("/bin/ps").args(["-ww", "-o", "ppid=", "-o", "args=", "-p", &pid.to_string()]).output().ok()?;
    let listing = String::from_utf8_lossy(&listing.stdout);
    let mut words = listing.split_whitespace();
    Some((words.next()?.parse().ok()?, words.map(str::to_owned).collect()))
}

fn program(words: &[String]) -> &str {
    words.first().and_then(|path| Path::new(path).file_name()?.to_str()).unwrap_or_default()
}

fn is_shell_line(words: &[String]) -> bool {
    SHELLS.contains(&program(words)) && words.get(1).is_some_and(|option| ["-c", "-lc"].contains(&option.as_str()))
}

fn is_exec(words: &[String]) -> bool {
    let name = program(words);
    // A release's binary is named after its platform.
    let is_codex = name == "codex" || ["codex-x86_64-", "codex-aarch64-"].iter().any(|start| name.starts_with(start));
    let mut rest = words.iter().skip(1);
    while let Some(word) = rest.next() {
        if VALUED_OPTIONS.split(' ').any(|option| option == word) {
            rest.next();
        } else if word == "--" || !word.starts_with('-') {
            return is_codex && ["exec", "e"].contains(&word.as_str());
        }
    }
    false
}

/// Whether Codex's agent started this process, say to try a payload, rather than Codex as a hook.
fn is_agents_command(codex: Pid) -> bool {
    let Ok(thread) = env::var(AGENTS_MARK) else { return false };
    // A Codex that was itself started by an agent hands its own mark down.
    let inherited = fs::read(format!("/proc/{codex}/environ")).unwrap_or_default();
    !inherited.split(|byte| *byte == 0).any(|variable| variable == format!("{AGENTS_MARK}={thread}").as_bytes())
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

    #[test]
    fn both_ways_of_looking_at_a_process_agree() {
        let own = rustix::process::getpid();
        for (parent, words) in [from_proc(own), from_ps(own)].into_iter().flatten() {
            assert_eq!(Pid::from_raw(parent), getppid());
            assert!(program(&words).starts_with("checkrein_hosts"), "{words:?}");
        }
    }
}
