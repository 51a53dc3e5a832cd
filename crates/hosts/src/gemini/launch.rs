//! How Gemini CLI was started. No payload says, so this looks at its process.

use checkrein_core::CallKey;

use crate::parent::Parent;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Launch {
    /// Its UI is on a terminal.
    Interactive,
    /// It was given its one prompt on the command line.
    Headless { process: CallKey },
    /// An editor runs it, its prompt was piped, or the system has no `/proc`.
    Unknown,
}

impl Launch {
    pub fn of_host() -> Self {
        let Some(parent) = Parent::find() else { return Self::Unknown };
        let (pid, process) = (parent.pid, CallKey::of_id(&parent.identity()));
        let is_terminal = |file| {
            let target = std::fs::read_link(format!("/proc/{pid}/fd/{file}")).unwrap_or_default();
            target.to_str().is_some_and(|path| path.starts_with("/dev/pts/") || path.starts_with("/dev/tty"))
        };
        Self::of(process, &parent.words, is_terminal(0) && is_terminal(1) && std::env::var_os("CI").is_none())
    }

    fn of(process: CallKey, words: &[String], on_terminal: bool) -> Self {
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
        let process = CallKey::of_id("7");
        for (line, on_terminal, launch) in [
            ("node /usr/bin/gemini --prompt-interactive fix", true, Launch::Interactive),
            ("node /usr/bin/gemini --prompt=fix", true, Launch::Headless { process }),
            ("node /usr/bin/gemini --acp", false, Launch::Unknown),
            ("cargo test -p hosts gemini", true, Launch::Unknown),
        ] {
            let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
            assert_eq!(Launch::of(process, &words, on_terminal), launch, "{line}");
        }
    }
}
