//! Turns instruction files into draft rules, with no model.
//!
//! Start at [`Import`]. `instructions` finds the lines of a file, `guess` reads checks out of their `words`, `draft`
//! makes rules of those and tries them on the engine, `interview` asks for the rest, and `report` says what came of it.

mod draft;
mod guess;
mod instructions;
mod interview;
mod report;
mod words;

use std::path::{Path, PathBuf};

use checkrein_core::one_line;
use checkrein_core::rules::{Category, Check, Rule};
use checkrein_policy::rules::{CHECKER_FILES, functions_in};
use jiff::civil::Date;

use self::instructions::Instruction;
pub use self::report::Report;
use self::report::Sorted;
use self::words::Words;
use crate::book::append;
use crate::{Error, Rulebook, age};

/// More drafts than this are more than anyone would read.
const MOST_DRAFTS: usize = 150;

/// Draft rules for a project, not yet written.
#[derive(Debug)]
pub struct Import {
    book: Rulebook,
    today: Date,
    drafts: Vec<Rule>,
    sorted: Vec<Sorted>,
}

impl Import {
    /// Reads `files`, or with none the usual ones of the project at `root`.
    pub fn read(root: &Path, files: &[PathBuf], today: Date) -> Result<Self, Error> {
        let files = if files.is_empty() { instructions::files(root) } else { files.to_vec() };
        if files.is_empty() {
            return Err(Error::NoInstructions(root.to_owned()));
        }
        let mut import = Self { book: Rulebook::open_or_empty(root)?, today, drafts: Vec::new(), sorted: Vec::new() };
        let mut texts = Vec::new();
        for file in &files {
            let text = checkrein_policy::read(file)?;
            // CLAUDE.md is often a link to AGENTS.md, or a copy of it.
            if !texts.contains(&text) {
                let path = one_line(&file.strip_prefix(root).unwrap_or(file).to_string_lossy(), 200);
                instructions::lines(&text).into_iter().for_each(|line| import.sort(&path, &line));
                texts.push(text);
            }
        }
        Ok(import)
    }

    /// Drafts a rule with a stub for each wish that says "never", "always" or "must".
    pub fn stub_firm_wishes(&mut self) {
        let mut sorted = std::mem::take(&mut self.sorted);
        for wish in sorted.iter_mut().filter(|line| line.rules.is_empty()) {
            if Words(&Words::split(&wish.text)).has("never|always|must|do not|don't") {
                // It is judged once, at the end, rather than on every call.
                let rule = draft::of_stub(Category::DefinitionOfDone, &wish.text);
                wish.rules.push(self.add(rule, prose(&wish.path, &wish.text)));
            }
        }
        self.sorted = sorted;
    }

    /// Appends the drafts to the rule file and their stubs to `rule_checker.py`, unless this `is_dry`.
    pub fn finish(self, is_dry: bool) -> Result<Report, Error> {
        let (root, file) = (&self.book.root, self.book.main_file());
        let sections: String = self.drafts.iter().map(draft::section).collect();
        let stubs: String = self.drafts.iter().filter_map(draft::stub).collect();
        let mut sources = self.book.sources.clone();
        sources.functions.extend(functions_in(&stubs));
        sources.files.retain(|(name, _)| name != file);
        sources.files.push((file.to_owned(), format!("# Rules\n{}\n{sections}", self.book.text_of(file))));
        let unfit = |why: &str| Error::Unfit(file.to_owned(), why.to_owned());
        sources.parse().strict().map_err(|error| unfit(&error.message))?;
        if self.drafts.len() > MOST_DRAFTS {
            return Err(unfit(&format!("there are more than {MOST_DRAFTS}; import less at a time")));
        }
        if self.book.text_of(file).len() + sections.len() > 250 * 1024 {
            return Err(unfit("it would pass 250 KiB; import less"));
        }
        let checker = CHECKER_FILES.into_iter().find(|file| root.join(file).exists()).unwrap_or(CHECKER_FILES[0]);
        if !is_dry {
            append(&root.join(checker), "\"\"\"This project's own checks, named in its agent rules.\"\"\"\n", &stubs)?;
            append(&root.join(file), "# Agent rules\n", &sections)?;
        }
        Ok(Report::new(&self, sections, (!stubs.is_empty()).then_some(checker), is_dry))
    }

    fn sort(&mut self, path: &str, line: &Instruction) {
        if self.drafts.len() > MOST_DRAFTS {
            return;
        }
        let rules: Vec<_> =
            guess::guesses(line).into_iter().filter_map(|guess| draft::of_guess(guess, &self.book.root)).collect();
        let is_led = line.lead.split(' ').count() < 6 && instructions::is_instruction(&line.lead);
        if rules.is_empty() && (line.text.ends_with(':') || !(is_led || instructions::is_instruction(&line.text))) {
            return;
        }
        let is_completed = is_led || line.lead.to_lowercase().starts_with("before ");
        let text = if is_completed {
            format!("{}: {}", line.lead.trim_end_matches(':'), line.text)
        } else {
            line.text.clone()
        };
        let text = one_line(&text, 600);
        let rules = rules.into_iter().map(|rule| self.add(rule, prose(path, &text))).collect();
        self.sorted.push(Sorted { path: path.to_owned(), line: line.number, text, rules });
    }

    /// Takes a draft, unless a rule says the same already. Returns the id of the one that stands.
    fn add(&mut self, mut rule: Rule, prose: String) -> String {
        // Past the limit nothing will be written.
        if self.drafts.len() > MOST_DRAFTS {
            return rule.id;
        }
        // The owner may have mended the check of an earlier draft.
        let wording = prose.split_once(": ").map_or("", |(_, wording)| wording);
        let earlier =
            self.book.rules.iter().find(|old| old.prose.split_once(": ").is_some_and(|(_, old)| old == wording));
        if let Some(twin) = self.twin_of(&rule).or(earlier) {
            return twin.id.clone();
        }
        let function = |id: &str| format!("check_{}", id.replace('-', "_"));
        let is_free = |id: &String| {
            !self.book.rules.iter().chain(&self.drafts).any(|rule| rule.id.eq_ignore_ascii_case(id))
                && !self.book.sources.functions.contains(&function(id))
        };
        let numbered = (2..).map(|number| format!("{}-{number}", rule.id));
        let id = [rule.id.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default();
        if let Check::Function(name) = &mut rule.check {
            *name = function(&id);
        }
        let expires_at = Some(age::default_expiry(self.today).to_string());
        self.drafts.push(Rule { id: id.clone(), prose, expires_at, ..rule });
        id
    }

    /// The rule or draft whose check covers that of `rule`.
    fn twin_of(&self, rule: &Rule) -> Option<&Rule> {
        let new = rule.check.built_in()?;
        self.book.rules.iter().chain(&self.drafts).find(|old| {
            old.check.built_in().is_some_and(|old| {
                let is_within = new.arguments.listed.iter().all(|argument| old.arguments.listed.contains(argument));
                old.spec().name == new.spec().name && is_within
            })
        })
    }
}

fn prose(path: &str, text: &str) -> String {
    format!("From {path}: {text}")
}
