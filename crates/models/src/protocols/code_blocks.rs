//! Shell or Python in a fenced block or a tag, which the agent runs: mini-swe-agent, AG2, smolagents.

use std::collections::BTreeSet;

use serde_json::json;

use super::prompt::Prompt;
use super::protocol::{Actions, Protocol};
use super::python;
use super::syntax::fences::{FENCE, blocks};
use super::syntax::tags;
use super::syntax::text::is_in_name;

const FOREIGN: &str = "the agent ran code in a language that checkrein does not read";
/// The words after a fence that any writer of Markdown uses. Others are an agent's own.
const COMMON: [&str; 9] = ["", "bash", "sh", "shell", "zsh", "console", "python", "py", "python3"];
const OTHER_LANGUAGES: [&str; 6] = ["javascript", "typescript", "ruby", "powershell", "applescript", "sql"];

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Shell,
    Python,
}

pub struct CodeBlocks;

impl Protocol for CodeBlocks {
    fn is_taught(&self, prompt: &Prompt) -> bool {
        const BLOCKS: &[&str] = &["code block", "coding block", "bash block", "shell block", "backticks", "fenced"];
        const RUN: &[&str] = &[
            "be executed",
            "is executed",
            "are executed",
            "gets executed",
            "will be run",
            "is run ",
            "are run ",
            "i will run",
            "i'll run",
            "i run ",
            "will execute",
            "you can execute",
            "and execute",
            "you can run",
        ];
        let style = Style::of(prompt);
        let has_form = !style.tags.is_empty() || style.fences.iter().any(|(name, _)| !name.is_empty());
        let has_end = || prompt.closing_command().is_some() || prompt.has("final_answer(");
        let is_told = || prompt.has_any(BLOCKS) && prompt.has_any(&["command", "shell", "bash", "python", "script"]);
        // A person who pastes a script may well say that it is executed.
        let is_run = || prompt.is_standing() && prompt.has_any(RUN);
        let is_one_a_turn = || prompt.is_standing() && prompt.says(&[&["exactly one"], &["command", "action"]]);
        (has_form || is_told()) && (prompt.promises_results() || has_end() || is_run() || is_one_a_turn())
    }

    fn read(&self, prompt: &Prompt, words: &str) -> Actions {
        let (style, mut actions) = (Style::of(prompt), Actions::default());
        let tagged = tags::find(words, |tag| style.tag(tag.name).is_some());
        let mut scripts: Vec<_> = tagged.iter().filter_map(|(tag, code)| Some((style.tag(tag.name)?, *code))).collect();
        for block in blocks(words).iter().filter(|_| tagged.is_empty()) {
            let name = block.language.to_ascii_lowercase();
            if OTHER_LANGUAGES.contains(&name.as_str()) && prompt.has(&name) {
                actions.miss(FOREIGN);
            }
            scripts.extend(style.fence(&name, block.body).map(|language| (language, block.body)));
        }
        // smolagents runs a turn that is all code.
        if scripts.is_empty() && prompt.has("final_answer(") && looks_like_python(words) {
            scripts.push((Language::Python, words));
        }
        for (language, code) in scripts.into_iter().filter(|(_, code)| !code.trim().is_empty()) {
            match language {
                Language::Shell => actions.add("shell", json!({"command": code.trim()})),
                Language::Python => python::read(prompt, code, &mut actions),
            }
        }
        actions
    }

    fn openers(&self, prompt: &Prompt) -> Vec<String> {
        let tags = Style::of(prompt).tags.into_iter().map(|(name, _)| format!("<{name}"));
        tags.chain([FENCE.to_owned()]).chain(prompt.closing_word().map(str::to_owned)).collect()
    }

    fn last_word(&self, prompt: &Prompt, text: &str) -> String {
        let style = Style::of(prompt);
        if let Some(code) = python::last_word(prompt, text) {
            format!("Thought: I must stop here.\n{}", style.block(Language::Python, &code))
        } else if let Some(command) = prompt.closing_command() {
            format!("{text}\n\n{}", style.block(Language::Shell, &command))
        } else if let Some(tag) =
            ["solution", "final_answer", "answer"].iter().find(|tag| prompt.has(&format!("</{tag}>")))
        {
            format!("<{tag}>{text}</{tag}>")
        } else if prompt.has("final answer:") {
            format!("Final Answer: {text}")
        } else {
            match prompt.closing_word() {
                Some(word) if prompt.text().contains(&format!("{word}:")) => format!("{word}: {text}"),
                Some(word) => format!("{text}\n\n{word}"),
                None => text.to_owned(),
            }
        }
    }
}

/// The blocks that a prompt shows, by which its agent tells an action from a quotation.
struct Style<'p> {
    prompt: &'p Prompt,
    tags: Vec<(&'p str, Language)>,
    fences: Vec<(&'p str, Option<Language>)>,
}

impl<'p> Style<'p> {
    fn of(prompt: &'p Prompt) -> Self {
        let (lesson, mut tried) = (prompt.lesson(), BTreeSet::new());
        let tags = tags::openings(lesson)
            .filter(|tag| tried.insert(tag.name))
            .filter_map(|tag| Some((tag.name, language_of(prompt, tag.name).filter(|_| prompt.has(&tag.closer()))?)));
        let tags = tags.collect();
        let names: BTreeSet<_> =
            lesson.split(FENCE).skip(1).filter_map(|rest| rest.split(|c| !is_in_name(c)).next()).collect();
        let mut fences: Vec<_> =
            names.into_iter().filter_map(|name| Some((name, Some(language_of(prompt, name)?)))).collect();
        let has_bare = blocks(lesson).iter().any(|block| block.language.is_empty());
        fences.extend(has_bare.then_some(("", None)));
        Self { prompt, tags, fences }
    }

    fn tag(&self, name: &str) -> Option<Language> {
        self.tags.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, language)| *language)
    }

    /// The language in which the agent would run a fenced block, if it would.
    fn fence(&self, name: &str, code: &str) -> Option<Language> {
        if let Some((_, language)) = self.fences.iter().find(|(known, _)| *known == name && !name.is_empty()) {
            return *language;
        }
        let has_own = self.fences.iter().any(|(known, _)| !COMMON.contains(known))
            || self.tags.iter().any(|(_, language)| *language == Language::Shell);
        let is_shown =
            self.fences.iter().any(|(known, _)| known.is_empty()) || self.fences.is_empty() && self.tags.is_empty();
        let language = match name {
            _ if has_own => return None,
            "" if !is_shown => return None,
            "" if looks_like_python(code) || !self.runs(Language::Shell) => Language::Python,
            "" => Language::Shell,
            name => language_of(self.prompt, name)?,
        };
        self.runs(language).then_some(language)
    }

    /// Whether the agent runs this language: one that the prompt shows, or else speaks of, or else any.
    fn runs(&self, language: Language) -> bool {
        let mut shown =
            self.tags.iter().map(|tag| tag.1).chain(self.fences.iter().filter_map(|fence| fence.1)).peekable();
        if shown.peek().is_some() {
            return shown.any(|known| known == language);
        }
        let (shell, python) = (self.prompt.has_any(&["bash", "shell", "command"]), self.prompt.has("python"));
        if language == Language::Shell { shell || !python } else { python || !shell }
    }

    fn block(&self, language: Language, code: &str) -> String {
        if let Some((tag, _)) = self.tags.iter().find(|(_, known)| *known == language) {
            return format!("<{tag}>\n{code}\n</{tag}>");
        }
        let shown = self.fences.iter().filter(|(_, known)| known.is_none_or(|known| known == language));
        let usual = if language == Language::Shell { "bash" } else { "python" };
        let name = shown.map(|(name, _)| *name).min_by_key(|name| COMMON.contains(name)).unwrap_or(usual);
        format!("{FENCE}{name}\n{code}\n{FENCE}")
    }
}

/// The language of a block or a tag, by the words in its name.
fn language_of(prompt: &Prompt, name: &str) -> Option<Language> {
    let has = |known: &[&str]| name.split(['_', '-']).any(|word| known.contains(&word));
    if has(&["output", "result", "response", "example", "exit", "return"]) {
        None
    } else if has(&["bash", "sh", "shell", "zsh", "console", "terminal", "cmd", "command"]) {
        Some(Language::Shell)
    } else if has(&["python", "py", "python3", "ipython", "repl"]) {
        Some(Language::Python)
    } else if has(&["code", "execute", "exec", "run"]) {
        Some(if prompt.has("python") { Language::Python } else { Language::Shell })
    } else {
        None
    }
}

fn looks_like_python(code: &str) -> bool {
    let code = code.trim_start();
    let after_name = code.trim_start_matches(is_in_name);
    let is_statement = after_name.len() < code.len() && (after_name.starts_with('(') || after_name.starts_with(" = "));
    is_statement || ["import ", "from ", "def "].iter().any(|start| code.starts_with(start))
}
