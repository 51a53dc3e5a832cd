//! The process that runs this hook.

use std::path::Path;

use checkrein_process::{Id, Launched, Life, own_parent};

const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "ksh", "fish"];
const WINDOWS_SHELLS: [&str; 3] = ["cmd", "powershell", "pwsh"];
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
            let Launched { parent, words } = Id(pid).launched()?;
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
        let began = if let Life::Since(time) = Id(self.pid).life() { time } else { 0 };
        format!("{} {began}", self.pid)
    }
}

pub(crate) fn program(words: &[String]) -> &str {
    let name = words.first().and_then(|path| Path::new(path).file_name()?.to_str()).unwrap_or_default();
    name.strip_suffix(".exe").unwrap_or(name)
}

fn is_shell_line(words: &[String]) -> bool {
    let is_given = |options: [&str; 2], word: &String| options.iter().any(|option| word.eq_ignore_ascii_case(option));
    match program(words) {
        shell if SHELLS.contains(&shell) => words.get(1).is_some_and(|word| is_given(["-c", "-lc"], word)),
        shell => WINDOWS_SHELLS.contains(&shell) && words.iter().any(|word| is_given(["/c", "-Command"], word)),
    }
}
