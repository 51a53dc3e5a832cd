//! Turns instruction files into draft rules, with no model.
//!
//! Start at [`Import`]. `files` finds the files and `markdown` their `instructions`. `guess` reads checks out of a line's
//! `words` and `names`, and `draft` makes rules of those and tries them on the engine. `interview` asks a person for
//! the rest, `brief` asks their agent, and `report` says what came of it.

mod brief;
mod draft;
mod files;
mod guess;
mod instructions;
mod interview;
mod markdown;
mod names;
mod report;
mod words;

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use checkrein_core::rules::{Category, Check, Rule};
use checkrein_core::{one_line, printable};
use checkrein_policy::rules::{CHECKER_FILES, FILE, functions_in, join, package_of};
use jiff::civil::Date;

use self::guess::Guess;
use self::instructions::{Form, Instruction};
pub use self::report::Report;
use self::report::Sorted;
use self::words::Words;
use crate::book::append;
use crate::{Error, Rulebook, age};

/// The most that is quoted of an instruction.
const QUOTE_WIDTH: usize = 1000;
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
        let files = if files.is_empty() { files::under(root) } else { files.to_vec() };
        if files.is_empty() {
            return Err(Error::NoInstructions(root.to_owned()));
        }
        let mut import = Self { book: Rulebook::open_or_empty(root)?, today, drafts: Vec::new(), sorted: Vec::new() };
        let in_package =
            |file: PathBuf| (files::package_of(root, &std::path::absolute(&file).unwrap_or_default()), file);
        let (mut queue, mut seen): (VecDeque<_>, _) = (files.into_iter().map(in_package).collect(), HashSet::new());
        while let Some((package, file)) = queue.pop_front() {
            let text = checkrein_policy::read(&file)?;
            // CLAUDE.md is often a link to AGENTS.md, or a copy of it.
            if seen.insert((package.clone(), text.clone())) {
                queue.extend(files::included(root, &file, &text).into_iter().map(|file| (package.clone(), file)));
                import.sort_file(
                    &printable(&file.strip_prefix(root).unwrap_or(&file).to_string_lossy()),
                    &package,
                    &text,
                );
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

    /// Appends the drafts to their rule files and their stubs to `rule_checker.py`, unless this `is_dry`.
    pub fn finish(self, is_dry: bool) -> Result<Report, Error> {
        let mut additions = BTreeMap::<_, String>::new();
        for rule in &self.drafts {
            *additions.entry(self.file_of(&rule.package)).or_default() += &draft::section(rule);
        }
        let stubs: String = self.drafts.iter().filter_map(draft::stub).collect();
        let mut sources = self.book.sources.clone();
        sources.functions.extend(functions_in(&stubs));
        let unfit = |file: &str, why: &str| Error::Unfit(file.to_owned(), why.to_owned());
        if self.drafts.len() > MOST_DRAFTS {
            return Err(unfit(
                self.book.main_file(),
                &format!("there are more than {MOST_DRAFTS}; import less at a time"),
            ));
        }
        for (file, sections) in &additions {
            sources.files.retain(|(name, _)| name != file);
            sources.files.push((file.clone(), format!("# Rules\n{}\n{sections}", self.book.text_of(file))));
            sources.parse().strict().map_err(|error| unfit(file, &error.message))?;
            if self.book.text_of(file).len() + sections.len() > 250 * 1024 {
                return Err(unfit(file, "it would pass 250 KiB; import less"));
            }
        }
        let root = &self.book.root;
        let checker = CHECKER_FILES.into_iter().find(|file| root.join(file).exists()).unwrap_or(CHECKER_FILES[0]);
        if !is_dry {
            append(&root.join(checker), "\"\"\"This project's own checks, named in its agent rules.\"\"\"\n", &stubs)?;
            additions.iter().try_for_each(|(file, sections)| append(&root.join(file), "# Agent rules\n", sections))?;
        }
        Ok(Report::new(&self, additions.into_values().collect(), (!stubs.is_empty()).then_some(checker), is_dry))
    }

    /// The rule file of a package, or of the project.
    fn file_of(&self, package: &str) -> String {
        let own = self.book.sources.files.iter().map(|(file, _)| file).find(|file| package_of(file) == package);
        own.cloned().unwrap_or_else(|| join(package, FILE))
    }

    fn sort_file(&mut self, path: &str, package: &str, text: &str) {
        let lines = markdown::lines(text);
        let offers = guess::offers(&lines);
        for line in lines.iter().filter(|line| !line.text.is_empty()) {
            if self.drafts.len() <= MOST_DRAFTS {
                self.sort(path, package, line, &offers);
            }
        }
    }

    /// Gives each sentence of `line` its drafts, or lists it as a wish.
    fn sort(&mut self, path: &str, package: &str, line: &Instruction, offers: &[String]) {
        let is_framed = guess::is_framed(line);
        let lead =
            line.leads.iter().rev().filter(|_| is_framed || line.form == Form::Cell || line.form == Form::Command);
        let lead: String = lead.map(|lead| format!("{}: ", lead.trim_end_matches([':', '.']))).collect();
        let quoted = |text: &str| one_line(&format!("{lead}{text}"), QUOTE_WIDTH);
        for (nth, (sentence, guesses)) in guess::guesses(line, offers).into_iter().enumerate() {
            let drafts: Vec<_> = guesses.into_iter().filter_map(|guess| self.draft(guess, package)).collect();
            let rules: Vec<_> =
                drafts.into_iter().map(|rule| self.add(rule, prose(path, &quoted(&line.text)))).collect();
            // A few words before a colon are only a lead, and are quoted with what they lead.
            let is_lead = sentence.ends_with(':') && sentence.split(' ').count() < 5;
            if !rules.is_empty() || !is_lead && (line.tells(sentence) || is_framed && nth == 0) {
                self.sorted.push(Sorted { path: path.to_owned(), line: line.number, text: quoted(sentence), rules });
            }
        }
    }

    /// The rule for a guess in a package's file, which may give paths from the package or from the root.
    fn draft(&self, mut guess: Guess, package: &str) -> Option<Rule> {
        let paths = guess.call.listed.iter_mut().chain(guess.call.named.iter_mut().map(|(_, value)| value));
        for path in paths.filter(|_| !package.is_empty()) {
            if let Some(inside) = path.strip_prefix(&format!("{package}/")) {
                *path = if inside.is_empty() { "**".to_owned() } else { inside.to_owned() };
            }
        }
        Some(Rule { package: package.to_owned(), ..draft::of_guess(guess, &self.book.root.join(package))? })
    }

    /// Takes a draft, unless a rule says the same already. Returns the id of the one that stands.
    fn add(&mut self, mut rule: Rule, prose: String) -> String {
        // Past the limit nothing will be written.
        if self.drafts.len() > MOST_DRAFTS {
            return rule.id;
        }
        // The owner may have mended the check of an earlier draft.
        let wording = prose.split_once(": ").map_or("", |(_, wording)| wording);
        let is_earlier = |old: &&Rule| old.prose.split_once(": ").is_some_and(|(_, old)| old == wording);
        let earlier = self.book.rules.iter().filter(|old| old.package == rule.package).find(is_earlier);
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
        self.book.rules.iter().chain(&self.drafts).filter(|old| old.package == rule.package).find(|old| {
            old.check.built_in().is_some_and(|old| {
                let is_within = new.arguments.listed.iter().all(|argument| old.arguments.listed.contains(argument));
                let is_as_wide = old.arguments.named == new.arguments.named || old.arguments.named.is_empty();
                let is_turned = new.spec().name == "changed_together"
                    && old.arguments.listed.first() != new.arguments.listed.first();
                old.spec().name == new.spec().name && !is_turned && is_within && is_as_wide
            })
        })
    }
}

fn prose(path: &str, text: &str) -> String {
    format!("From {path}: {text}")
}
