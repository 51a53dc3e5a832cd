//! Reads a pattern as people spell it. What could never match is a [`Flaw`].

use std::mem::take;

use super::{Pattern, Program, text};
use crate::args::among;
use crate::marks::STAR;
use crate::programs::options::{abbreviable, family, takes_files};
use crate::programs::{is_database, is_shell};
use crate::scope::{assignment, split_name};
use crate::target::base_name;

/// A word that stands for any number of words: two of [`STAR`].
pub const GAP: &str = "\u{FDD0}\u{FDD0}";

/// The hosts' names for their shell tools, as in the permission `Bash(git push:*)`.
const SHELL_TOOLS: &str = "bash shell run_shell_command shelltool";
const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];

const SEVERAL: Flaw = Flaw::new(
    "is several commands",
    r#"give each its own quotes, as in `runs("git push", "npm publish")`; a pipe is written `curl | sh`"#,
);
const REGEX: Flaw =
    Flaw::new("looks like a regular expression", "write the command as it is typed, with `*` for any text");

/// Why a pattern could not mean what its author did.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{what}; {cure}")]
pub struct Flaw {
    /// What is wrong with it, to follow the word "which".
    pub what: &'static str,
    /// What to write instead.
    pub cure: &'static str,
}

impl Flaw {
    pub(super) const fn new(what: &'static str, cure: &'static str) -> Self {
        Self { what, cure }
    }
}

/// A word as it was written, without its quotes.
#[derive(Default)]
struct Word {
    text: String,
    is_quoted: bool,
}

impl Pattern {
    /// Reads a command, or a pipe of two. `*` stands for any text and `<name>` for any word.
    pub fn parse(written: &str) -> Result<Self, Flaw> {
        let written = written.trim().trim_matches('`');
        let written = written.strip_prefix("$ ").unwrap_or(written);
        let tool = written.strip_suffix(')').and_then(|rest| rest.split_once('('));
        let (written, is_permission) = match tool.filter(|(tool, _)| split_name(tool).1.is_empty()) {
            Some((tool, inner)) if among(&tool.to_ascii_lowercase(), SHELL_TOOLS) => (inner, true),
            Some(_) => return Err(Flaw::new("is no shell command", "use `reads`, `writes` or `calls` for a tool")),
            None => (written, false),
        };
        let mut stages = stages(written)?.into_iter().map(|words| Self::of(words, is_permission));
        let last = stages.next_back().ok_or(SEVERAL)??;
        let Some(feeder) = stages.next().transpose()? else { return Ok(last) };
        if stages.next().is_some() {
            return Err(Flaw::new("is a pipe of more than two commands", "name its first and its last"));
        }
        let program = if is_shell(&last.program.name()) { Program::AnyShell } else { last.program };
        Ok(Self { feeder: Some(Box::new(feeder)), program, ..last })
    }

    fn of(mut words: Vec<Word>, is_permission: bool) -> Result<Self, Flaw> {
        if words.is_empty() {
            return Err(Flaw::new("names no command", "write one, as in `git push --force`"));
        }
        let count = words.iter().take_while(|word| assignment(&word.text).is_some()).count();
        let settings = words.drain(..count).map(|word| with_marks(&word.text)).collect();
        let statement = take_statement(&mut words);
        words.iter().filter(|word| !word.is_quoted).try_for_each(|word| check(&word.text))?;
        let program = match words.first().map(|word| word.text.as_str()) {
            None if statement.is_some() => Program::AnyDatabase,
            None | Some("*") => Program::Any,
            Some(option) if option.starts_with('-') => Program::Any,
            Some(name) if name.starts_with('!') => return Err(Flaw::new("starts with `!`", "give it as `except`")),
            Some(name) if name.contains(' ') => return Err(Flaw::new("has two pairs of quotes", "keep one pair")),
            Some(_) => Program::Named(with_marks(base_name(words.remove(0).text.trim_end_matches(":*")))),
        };
        let name = program.name();
        let arguments = arguments(family(&name), &words, is_permission)?;
        Ok(Self { feeder: None, settings, program, arguments, texts: statement.into_iter().collect() })
    }
}

/// The words of each command in a pipe.
fn stages(written: &str) -> Result<Vec<Vec<Word>>, Flaw> {
    let (mut stages, mut words, mut word) = (Vec::new(), Vec::new(), None::<Word>);
    let mut chars = written.chars();
    while let Some(c) = chars.next() {
        let rest = chars.as_str();
        let closer = match c {
            '<' if rest.starts_with(char::is_alphabetic) && rest.contains('>') => Some('>'),
            '[' if word.is_none() && !rest.starts_with(' ') => Some(']'),
            _ => QUOTES.iter().find(|(open, _)| *open == c).map(|&(_, close)| close),
        };
        match (c, closer) {
            (_, Some(closer)) => {
                let unclosed = Flaw::new("leaves a quote or a bracket open", "close it");
                let (inside, after) = rest.split_once(closer).ok_or(unclosed)?;
                let word = word.get_or_insert_default();
                match c {
                    '<' => word.text.push_str("<>"),
                    '[' => word.text.push_str("..."),
                    _ => *word = Word { text: take(&mut word.text) + inside, is_quoted: true },
                }
                chars = after.chars();
            }
            // Markdown's own escapes, which a formatter adds.
            ('\\', _) if rest.starts_with(['*', '_', '<', '[', '|', '$', '~']) => {}
            ('|', _) if rest.starts_with(' ') || is_shell(rest.split(' ').next().unwrap_or_default()) => {
                words.extend(word.take());
                stages.push(take(&mut words));
            }
            (';', _) if rest.trim().is_empty() => {}
            ('|' | ';' | '&' | '\n', _) => return Err(SEVERAL),
            ('<' | '>', _) => {
                return Err(Flaw::new("has a redirect", "leave it out; `writes` and `reads` guard files"));
            }
            _ if c.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().text.push(c),
        }
    }
    words.extend(word);
    stages.push(words);
    Ok(stages)
}

/// Takes off the end what a database is to be told: `DROP TABLE` in `psql -c DROP TABLE`.
fn take_statement(words: &mut Vec<Word>) -> Option<String> {
    let is_client = words.first().is_some_and(|word| is_database(family(base_name(&word.text))));
    let starts = |at: &usize| {
        let Some((word, rest)) = words.get(*at..).and_then(<[Word]>::split_first) else { return false };
        let is_shouted = |word: &Word| word.text.trim_start_matches('*').get(..2).is_some_and(is_capitals);
        // Elsewhere `delete` is a subcommand, and `-X DELETE` a method.
        let is_sql = is_shouted(word) && (*at == 0 || word.text.contains(' ') || rest.first().is_some_and(is_shouted));
        let is_phrase = *at == 0 && rest.first().is_some_and(|next| among(&next.text, "table database schema from"));
        (is_client || is_sql || is_phrase) && text::is_statement(&starred(&word.text))
    };
    let at = (0..words.len()).find(starts)?;
    let statement: Vec<_> = words.drain(at..).map(|word| with_marks(&word.text)).collect();
    words.pop_if(|word| among(&word.text, "-c -e -q -Q --command --execute --eval --query"));
    Some(statement.join(" ").trim_matches([STAR, ' ', ';', ':']).to_owned())
}

fn is_capitals(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_uppercase())
}

/// Finds what no command would have in a word that is not quoted.
fn check(word: &str) -> Result<(), Flaw> {
    let is_list = word.split_once('{').is_some_and(|(_, inside)| inside.contains(','));
    let is_regex = word.starts_with('^') || word.ends_with('$') || word.contains(['\\', '(']) && !word.contains("()");
    Err(if word.contains(|c| matches!(c, '\u{2010}'..='\u{2015}' | '\u{2212}')) {
        Flaw::new("has a typographer's dash", "write `-` or `--` in its place")
    } else if word.contains(|c: char| c.is_control() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}'))
    {
        Flaw::new("has a character that cannot be seen", "type it again")
    } else if word.ends_with(',') || is_list || among(word, "or OR and AND") {
        SEVERAL
    } else if is_regex || word.contains(".*-") || word.contains(".+") || word == ".*" {
        REGEX
    } else if word.ends_with('_') && !word.ends_with("__") {
        Flaw::new(
            "has a `_` that a Markdown formatter may have made of `*`",
            "write `*`, and put the check in backticks",
        )
    } else if word.starts_with('#') {
        Flaw::new("has a comment", "move it to the text under the rule")
    } else {
        return Ok(());
    })
}

/// The words after the program, with marks for their wildcards.
fn arguments(program: &str, words: &[Word], is_permission: bool) -> Result<Vec<String>, Flaw> {
    let is_option = |word: &&Word| word.text.starts_with('-');
    let verb = words.iter().find(|word| !is_option(word)).map_or("", |word| word.text.as_str());
    let lacks_dash =
        |word: &Word| word.text.strip_prefix('-').is_some_and(|name| among(name, abbreviable(program, verb)));
    if words.iter().any(lacks_dash) {
        return Err(Flaw::new("has a long option with one dash", "give it two, as in `--force`"));
    }
    let is_prose = verb.starts_with("force") || words.iter().any(|word| among(&word.text, "to on onto into"));
    if program == "git"
        && (is_prose || words.first().is_some_and(|word| word.text.contains(['/', '.']) && word.text == verb))
    {
        return Err(Flaw::new("is not what one types", r#"write the command itself, or use `pushes_to("main")`"#));
    }
    // `rm -r *` is a command as it stands.
    let is_star_meant = takes_files(program, verb) && !is_permission;
    let mut arguments: Vec<_> = words
        .iter()
        .map(|Word { text, .. }| match text.as_str() {
            "*" if is_star_meant => text.clone(),
            "*" | "**" | "..." | "…" => GAP.to_owned(),
            long if long.starts_with("--") => with_marks(long.trim_end_matches(":*")),
            short if short.starts_with('-') && !short.contains('=') => short.trim_end_matches([':', '*']).to_owned(),
            key if key.ends_with('=') => format!("{key}{STAR}"),
            _ => with_marks(text.strip_suffix("<>...").map_or(text, |_| "<>")),
        })
        .collect();
    // In `git push --force <remote>` the option is the point, and in `npm install <name>` the operand is.
    if words.iter().any(|word| is_option(&word)) {
        let open = arguments.iter_mut().rev().take_while(|word| word.chars().all(|c| c == STAR));
        open.for_each(|word| GAP.clone_into(word));
    }
    Ok(arguments)
}

pub fn starred(text: &str) -> String {
    text.chars().map(|c| if c == '*' { STAR } else { c }).collect()
}

/// `word` with a [`STAR`] for each wildcard, and for a name that stands for a value: `<name>`, `{name}`, `$NAME`.
fn with_marks(word: &str) -> String {
    let is_name = |name: &str| !name.is_empty() && split_name(name).1.is_empty();
    let word = word.replace("${HOME}", "~").replace("$HOME", "~").replace("<>", "*");
    let braced = word.trim_start_matches('$').strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
    if braced.or(word.strip_prefix('$')).is_some_and(is_name) { STAR.into() } else { starred(&word) }
}
