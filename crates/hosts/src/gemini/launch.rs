//! How Gemini CLI was started. No payload says, so this looks at its process.

use checkrein_core::CallKey;
use checkrein_process::Id;

use crate::parent::Parent;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Launch {
    /// Its UI is on a terminal.
    Interactive,
    /// It was given its one prompt on the command line.
    Headless { process: CallKey },
    /// An editor runs it, its prompt was piped, or the system is Windows.
    Unknown,
}

impl Launch {
    pub fn of_host() -> Self {
        let Some(parent) = Parent::find() else { return Self::Unknown };
        let on_terminal = std::env::var_os("CI").is_none() && Id(parent.pid).is_on_terminal();
        Self::of(CallKey::of_id(&parent.identity()), &parent.words, on_terminal)
    }

    fn of(process: CallKey, words: &[String], on_terminal: bool) -> Self {
        let is_gemini = words.first().is_some_and(|program| program == "gemini")
            || words.iter().any(|word| word.ends_with("/gemini") || word.replace('\\', "/").contains("/gemini-cli/"));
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
