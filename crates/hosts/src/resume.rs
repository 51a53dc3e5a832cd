//! The command that takes a conversation up again with nobody watching.

use checkrein_core::{printable, redacted, shell_word};

use crate::parent::Parent;

/// Longer options than these would crowd out the hand-back.
const MOST_OPTIONS: usize = 600;

/// How a host resumes a conversation. Each list of options is of names with spaces between.
///
/// The options are those that it was started with and would forget: its model, and what its agent may do.
pub struct Resume {
    /// Its program.
    pub program: &'static str,
    /// The arguments, with `{id}` and `{options}` among them.
    pub arguments: &'static str,
    /// The options that take no value.
    pub switches: &'static str,
    /// Those that take one.
    pub valued: &'static str,
    /// Those that take every word up to the next option.
    pub lists: &'static str,
    /// Those with which it keeps no conversation to resume.
    pub forgetful: &'static str,
}

impl Resume {
    /// The shell line for a conversation of the host that runs this hook, which may have `told` how it was started.
    pub fn line(&self, id: &str, told: &[String]) -> Option<String> {
        if !told.is_empty() {
            return self.line_after(id, told);
        }
        let started = Parent::find().map(|parent| parent.words);
        // Node and its own options may come first.
        let is_host = |words: &Vec<String>| words.iter().take(4).any(|word| word.contains(self.program));
        self.line_after(id, &started.filter(is_host).unwrap_or_default())
    }

    fn line_after(&self, id: &str, started: &[String]) -> Option<String> {
        if id.is_empty() || id.starts_with('-') || !is_plain(id) || started.iter().any(|it| has(self.forgetful, it)) {
            return None;
        }
        let options = self.options_in(started);
        let words = self.arguments.split(' ').flat_map(|word| match word {
            "{id}" => vec![id],
            "{options}" => options.clone(),
            word => vec![word],
        });
        Some([self.program].into_iter().chain(words).map(shell_word).collect::<Vec<_>>().join(" "))
    }

    /// All or none, since an option that allows something may have been meant only with one that forbids.
    fn options_in<'w>(&self, started: &'w [String]) -> Vec<&'w str> {
        let mut words = started.iter().map(String::as_str).take_while(|word| *word != "--").peekable();
        let mut options = Vec::new();
        while let Some(word) = words.next() {
            let (name, is_whole) = word.split_once('=').map_or((word, false), |(name, _)| (name, true));
            if [self.switches, self.valued, self.lists].iter().any(|names| has(names, name)) {
                options.push(word);
            }
            if !is_whole && (has(self.valued, name) || has(self.lists, name)) {
                options.extend(words.next());
                // The list of a process's arguments ends with an empty one.
                let is_more = |word: &&str| has(self.lists, name) && !word.is_empty() && !word.starts_with('-');
                options.extend(std::iter::from_fn(|| words.next_if(is_more)));
            }
        }
        let all = options.join(" ");
        if all.len() <= MOST_OPTIONS && is_plain(&all) && redacted(&all) == all { options } else { Vec::new() }
    }
}

fn has(names: &str, word: &str) -> bool {
    names.split_whitespace().any(|name| name == word)
}

/// Whether a text can be shown as it is, on one line.
fn is_plain(text: &str) -> bool {
    !text.contains(char::is_control) && printable(text) == text
}

#[cfg(test)]
mod tests {
    fn line(host: &str, id: &str, started: &str) -> Option<String> {
        let started: Vec<_> = started.split('|').map(str::to_owned).collect();
        crate::named(host)?.resume?.line_after(id, &started)
    }

    #[test]
    fn the_options_that_say_what_the_agent_may_do_are_kept_and_the_prompt_is_not() {
        assert_eq!(
            line("claude", "7f3a", "claude|-p|Fix it|--allowedTools|Bash(git *)|Read|--verbose|--model=opus|").unwrap(),
            "claude --resume 7f3a -p continue --allowedTools 'Bash(git *)' Read '--model=opus'"
        );
        assert_eq!(
            line("codex", "7f3a", "codex|exec|-s|read-only|resume|7f3a|--|--oss").unwrap(),
            "codex exec -s read-only resume 7f3a continue"
        );
    }

    #[test]
    fn an_id_stays_one_word() {
        assert_eq!(line("opencode", "a'; $(b)", "").unwrap(), r"opencode run --session 'a'\''; $(b)' continue");
        for id in ["", "--yolo", "a\nb", "\u{1b}[2J"] {
            assert_eq!(line("gemini", id, ""), None, "{id:?}");
        }
    }

    #[test]
    fn a_secret_is_not_kept_and_a_conversation_that_is_not_saved_has_no_line() {
        let secret = format!("codex|exec|--oss|-c|api_key=sk-proj-{}", "aB3dE6gH9".repeat(5));
        assert_eq!(line("codex", "7f3a", &secret).unwrap(), "codex exec resume 7f3a continue");
        assert_eq!(line("codex", "7f3a", "codex|exec|--ephemeral"), None);
    }
}
