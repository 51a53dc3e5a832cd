//! How Gemini CLI was started. No payload says, so this looks at its process.

use crate::parent::Parent;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Launch {
    /// Its UI is on a terminal.
    Interactive,
    /// It was given its one prompt on the command line.
    Headless { process: i32 },
    /// An editor runs it, its prompt was piped, or the system has no `/proc`.
    Unknown,
}

impl Launch {
    pub fn of_host() -> Self {
        let Some(Parent { pid, words }) = Parent::find() else { return Self::Unknown };
        let is_terminal = |file| {
            let target = std::fs::read_link(format!("/proc/{pid}/fd/{file}")).unwrap_or_default();
            target.to_str().is_some_and(|path| path.starts_with("/dev/pts/") || path.starts_with("/dev/tty"))
        };
        Self::of(pid.as_raw_pid(), &words, is_terminal(0) && is_terminal(1) && std::env::var_os("CI").is_none())
    }

    fn of(process: i32, words: &[String], on_terminal: bool) -> Self {
        let is_gemini = words.first().is_some_and(|program| program == "gemini")
            || words.iter().any(|word| word.ends_with("/gemini") || word.contains("/gemini-cli/"));
        let has_prompt = words.iter().any(|word| matches!(word.split('=').next(), Some("-p" | "--prompt")));
        match (is_gemini, has_prompt, on_terminal) {
            (true, true, _) => Self::Headless { process },
            (true, false, true) => Self::Interactive,
            _ => Self::Unknown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_its_ui_on_a_terminal_is_interactive() {
        for (line, on_terminal, launch) in [
            ("node /usr/bin/gemini --prompt-interactive fix", true, Launch::Interactive),
            ("node /usr/bin/gemini --prompt=fix", true, Launch::Headless { process: 7 }),
            ("node /usr/bin/gemini --acp", false, Launch::Unknown),
            ("cargo test -p hosts gemini", true, Launch::Unknown),
        ] {
            let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
            assert_eq!(Launch::of(7, &words, on_terminal), launch, "{line}");
        }
    }
}
