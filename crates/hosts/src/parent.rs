//! The process that runs this hook.

use std::fs;
use std::path::Path;
use std::process::Command;

use rustix::process::{Pid, getppid};

const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "ksh", "fish"];
const MOST_SHELLS: usize = 3;

/// This process's parent, past any shells that run the hook's command line.
pub(crate) struct Parent {
    pub pid: Pid,
    /// Its program and arguments.
    pub words: Vec<String>,
}

impl Parent {
    pub fn find() -> Option<Self> {
        let mut pid = getppid()?;
        for _ in 0..=MOST_SHELLS {
            let (parent, words) = from_proc(pid).or_else(|| from_ps(pid))?;
            if !is_shell_line(&words) {
                return Some(Self { pid, words });
            }
            pid = Pid::from_raw(parent)?;
        }
        None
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

pub(crate) fn program(words: &[String]) -> &str {
    words.first().and_then(|path| Path::new(path).file_name()?.to_str()).unwrap_or_default()
}

fn is_shell_line(words: &[String]) -> bool {
    SHELLS.contains(&program(words)) && words.get(1).is_some_and(|option| ["-c", "-lc"].contains(&option.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_of_looking_at_a_process_agree() {
        let own = rustix::process::getpid();
        for (parent, words) in [from_proc(own), from_ps(own)].into_iter().flatten() {
            assert_eq!(Pid::from_raw(parent), getppid());
            assert!(program(&words).starts_with("checkrein_hosts"), "{words:?}");
        }
    }
}
