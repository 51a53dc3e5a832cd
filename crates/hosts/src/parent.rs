//! The process that runs this hook.

use std::fs;
use std::path::Path;
use std::process::Command;

const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "ksh", "fish"];
const MOST_SHELLS: usize = 3;

/// This process's parent, past any shells that run the hook's command line.
pub(crate) struct Parent {
    pub pid: u32,
    /// Its program and arguments.
    pub words: Vec<String>,
}

impl Parent {
    pub fn find() -> Option<Self> {
        let mut pid = own_parent()?;
        for _ in 0..=MOST_SHELLS {
            let (parent, words) = from_proc(pid).or_else(|| from_ps(pid))?;
            if !is_shell_line(&words) {
                return Some(Self { pid, words });
            }
            pid = parent;
        }
        None
    }

    /// Whether it is one of these programs, or Node running one.
    pub fn is_one_of(&self, programs: &[&str]) -> bool {
        let is_script = ["node", "bun"].contains(&program(&self.words));
        let name = self.words.iter().skip(is_script.into()).find(|word| !word.starts_with('-'));
        name.and_then(|name| Path::new(name).file_stem()?.to_str()).is_some_and(|name| programs.contains(&name))
    }

    /// What tells it from every other process. Its id alone does not: each container counts from 1.
    pub fn identity(&self) -> String {
        format!("{} {}", self.pid, start_time(self.pid).unwrap_or_default())
    }
}

fn own_parent() -> Option<u32> {
    #[cfg(unix)]
    return Some(std::os::unix::process::parent_id());
    #[cfg(not(unix))]
    None
}

/// In clock ticks since the system started, on Linux.
fn start_time(pid: u32) -> Option<u64> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit_once(')')?.1.split_whitespace().nth(19)?.parse().ok()
}

/// A process's parent and arguments, on Linux.
fn from_proc(pid: u32) -> Option<(u32, Vec<String>)> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()?;
    let words = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    Some((parent, String::from_utf8_lossy(&words).split('\0').map(str::to_owned).collect()))
}

/// The same elsewhere, where arguments are known only as words.
fn from_ps(pid: u32) -> Option<(u32, Vec<String>)> {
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
    #[cfg(target_os = "linux")]
    fn a_process_starts_after_its_parent() {
        let (own, parent) = (start_time(std::process::id()).unwrap(), start_time(own_parent().unwrap()).unwrap());
        assert!(own > 0 && own >= parent);
    }

    #[test]
    fn both_ways_of_looking_at_a_process_agree() {
        let own = std::process::id();
        for (parent, words) in [from_proc(own), from_ps(own)].into_iter().flatten() {
            assert_eq!(Some(parent), own_parent());
            assert!(program(&words).starts_with("checkrein_hosts"), "{words:?}");
        }
    }
}
