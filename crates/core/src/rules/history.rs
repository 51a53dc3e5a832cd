//! What a run has read, changed and proved, as far as checks on its state need to know. Its size is bounded.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Arguments, Changes, Content, Ran, Stir, paths};
use crate::{Call, Effect, Outcome};

const MOST_FILES: usize = 256;
const MOST_TRIALS: usize = 32;
/// With more files read than this, no rule can say that one was not.
const MOST_KNOWN: usize = 20_000;
/// An agent that says one of these of its own work is unsure.
const DOUBTS: [&str; 10] = [
    "i'm not sure",
    "i am not sure",
    "i'm unsure",
    "i am unsure",
    "i'm not certain",
    "i am not certain",
    "i'm guessing",
    "i am guessing",
    "i'll just guess",
    "my best guess",
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct History {
    /// Counts the calls that have changed the project.
    pub edits: u64,
    pub read: Vec<String>,
    /// A hash of each file that was read or changed, if a rule asks.
    known: BTreeSet<u32>,
    /// Whether some call's reads were not gathered.
    pub missed_reads: bool,
    /// Whether nothing was gathered of some call.
    pub missed_facts: bool,
    /// Whether a linked work tree that the agent worked in has been removed.
    pub has_lost_a_tree: bool,
    /// Each changed file, with the count of edits at its last change.
    pub changed: Vec<(String, u64)>,
    /// The commands whose exit status was their call's, oldest first.
    pub trials: Vec<Trial>,
    /// The work trees as they were last seen, if no call can have changed them since.
    contents: Vec<Content>,
    /// The arguments of each `called` check that a call has met.
    pub called: Vec<Arguments>,
    /// Why the agent counts as unsure.
    pub doubt: Option<String>,
    /// Whether it has put a question to a person.
    pub has_asked: bool,
}

/// One run of a command.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Trial {
    pub ran: Ran,
    /// None if its exit status was not told.
    pub has_passed: Option<bool>,
    /// The count of edits that it had seen.
    pub edits: u64,
    /// The content that it ran on, for each scope, if that was seen.
    pub digests: Vec<(Vec<String>, u64)>,
    /// Whether it ran on the files as its line left them, which is what `digests` are of.
    #[serde(default)]
    pub saw: Saw,
    /// Whether it failed, and not for want of tests or of its program.
    #[serde(default)]
    pub found_faults: bool,
}

/// Which files a command ran on, where others on its line may write too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Saw {
    #[default]
    TheEnd,
    /// Files were written, either before it or after it.
    Unknown,
    EarlierFiles,
}

impl Saw {
    fn of(ran: &Ran, stir: Option<Stir>) -> Self {
        // A later part of the line may have made the change, or undone one that an earlier part made.
        let most = if ran.is_preceded { Stir::Still } else { Stir::Rewritten };
        if !ran.is_followed || stir.map_or(!ran.is_reformatted, |stir| stir <= most) {
            Self::TheEnd
        } else if ran.is_preceded && !ran.is_moved {
            Self::Unknown
        } else {
            Self::EarlierFiles
        }
    }
}

/// Whether a command that failed with this `output` had tests to run, and ran.
fn found_faults(ran: &Ran, output: &str) -> bool {
    let is_missing =
        |program| ["command not found", "not found"].iter().any(|it| output.contains(&format!("{program}: {it}")));
    (ran.is_declared || tells_of_failures(output)) && !ran.words.first().is_some_and(is_missing)
}

/// Whether a test runner's `output` has a word such as `FAILED`, or a count such as `2 failed`.
fn tells_of_failures(output: &str) -> bool {
    let words: Vec<_> = output.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty()).collect();
    let is_count = |[count, what]: &[&str; 2]| what.starts_with("fail") && count.parse().is_ok_and(|it: u32| it > 0);
    words.iter().any(|word| word.starts_with("FAIL")) || words.array_windows().any(is_count)
}

/// Whether all that make had to say is that it ran no recipe.
fn ran_nothing(output: &str) -> bool {
    let says_so = |line: &str| line.ends_with("is up to date.") || line.contains(": Nothing to be done for ");
    output.contains("make: ")
        && output.lines().any(says_so)
        && output.lines().all(|it| it.is_empty() || it.contains("make"))
}

/// What a run leaves to the next in its conversation: what it knows, what it has tried, and any work not yet done.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Earlier {
    edits: u64,
    known: BTreeSet<u32>,
    changed: Vec<(String, u64)>,
    trials: Vec<Trial>,
}

/// What a call adds to the history, once it has come back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Deed {
    reads: Vec<String>,
    writes: Vec<String>,
    known: Vec<u32>,
    proves: Vec<Ran>,
    called: Vec<Arguments>,
    /// What its work tree held at its end.
    digests: Vec<(Vec<String>, u64)>,
    /// How much was written while it ran, if the work tree was looked at.
    stir: Option<Stir>,
    is_command: bool,
    is_question: bool,
    /// The count of edits when it began.
    edits: u64,
}

impl Deed {
    pub fn writes_files(&self) -> bool {
        !self.writes.is_empty()
    }

    /// An edit began after it did, so what it ran on is known only if nothing has been written yet.
    pub fn doubt_its_files(&mut self) {
        if self.stir != Some(Stir::Still) {
            self.digests.clear();
        }
    }
}

/// Whether a change to this path is a change to the project's work.
pub fn is_work(path: &str) -> bool {
    !paths::is_outside(path) && !path.starts_with(".git/") && !path.ends_with(".log")
}

/// Whether a call changes something, as far as is known.
pub(super) fn is_change(call: &Call) -> bool {
    match call.facts.as_deref().filter(|facts| !facts.writes.is_empty()) {
        Some(facts) => call.effect == Effect::External || facts.writes.iter().any(|file| is_work(&file.path)),
        None => matches!(call.effect, Effect::Write | Effect::External),
    }
}

/// Whether a tool of this name puts a question to a person.
fn is_question(tool: &str) -> bool {
    const NAMES: [&str; 5] = ["askuser", "askhuman", "askfollowup", "askquestion", "requestuserinput"];
    // Each has one of two rare letters.
    tool.bytes().any(|letter| matches!(letter | 0x20, b'k' | b'q')) && {
        let tool = tool.to_ascii_lowercase().replace(['_', '-'], "");
        tool == "question" || NAMES.iter().any(|name| tool.contains(name))
    }
}

impl History {
    pub fn begin(&mut self, rules: &(impl Watched + ?Sized), call: &Call) -> Deed {
        let mut deed = Deed {
            is_command: call.command.is_some(),
            is_question: is_question(&call.tool),
            called: rules.met_by(call),
            edits: self.edits,
            ..Deed::default()
        };
        if call.effect != Effect::Read {
            self.contents.clear();
        }
        self.missed_facts |= call.facts.is_none();
        self.missed_reads |= call.facts.as_ref().is_none_or(|facts| facts.reads.is_none());
        let Some(facts) = &call.facts else { return deed };
        let written = facts.writes.iter().map(|file| &file.path).filter(|path| is_work(path));
        deed.reads = facts.reads.iter().flatten().map(|path| crate::redacted(path)).collect();
        deed.writes = written.map(|path| crate::redacted(path)).collect();
        if rules.asks_what_is_known() {
            deed.known = deed.reads.iter().chain(&deed.writes).take(MOST_KNOWN).map(|path| hash(path)).collect();
            self.missed_reads |= facts.partial;
        }
        thin_files(&mut deed.reads, MOST_FILES, rules, |path| path);
        thin_files(&mut deed.writes, MOST_FILES, rules, |path| path);
        deed.proves = facts.commands.iter().filter(|ran| ran.proven).map(Ran::redacted).collect();
        thin(&mut deed.proves, MOST_TRIALS, |ran| rules.askers(ran));
        deed
    }

    /// Takes in a look at the work tree, made at the end of this `deed` or else between calls.
    pub fn see(&mut self, rules: &(impl Watched + ?Sized), changes: &Changes, deed: Option<&mut Deed>) {
        let scopes = LazyCell::new(|| rules.scopes());
        for (path, edit) in self.changed.extract_if(.., |(path, _)| changes.undone.contains(path)) {
            // What ran since that edit ran on other files, and only its digests could show otherwise.
            if scopes.iter().any(|scope| paths::in_scope(scope, &path)) {
                self.trials.retain(|trial| trial.edits < edit || !trial.digests.is_empty());
            }
        }
        if rules.asks_what_is_known() {
            self.know(changes.files.iter().map(|path| hash(path)));
        }
        self.has_lost_a_tree |= changes.has_lost_a_tree;
        self.contents = changes.contents.clone().unwrap_or_default();
        let Some(deed) = deed else { return self.edit(rules, changes.files.clone()) };
        deed.writes.retain(|path| !changes.undone.contains(path) && !changes.files.contains(path));
        deed.writes.extend(changes.files.iter().cloned());
        let here = self.contents.iter().filter(|content| !content.is_elsewhere);
        let digests = here.flat_map(|content| {
            let parts = content.parts.iter().filter_map(|part| Some((part.key(&content.scope), part.digest?)));
            parts.chain([(content.scope.clone(), content.digest)])
        });
        deed.digests = digests.collect();
        deed.stir = Some(changes.stir);
    }

    pub fn end(&mut self, rules: &(impl Watched + ?Sized), deed: Deed, outcome: &Outcome) {
        // A shell line that fails may have done a part of its work.
        if outcome.failed && !deed.is_command {
            return;
        }
        self.has_asked |= deed.is_question;
        self.called.retain(|known| !deed.called.contains(known));
        self.called.extend(deed.called);
        // What ran beside another call's edit has not seen that edit.
        let was_alone = deed.edits == self.edits;
        self.know(deed.known);
        self.add_reads(rules, deed.reads);
        self.edit(rules, deed.writes);
        let (edits, digests) = if was_alone { (self.edits, deed.digests) } else { (deed.edits, Vec::new()) };
        for mut ran in deed.proves {
            let failed = outcome.failed || ((ran.is_lax || ran.is_unheeded) && tells_of_failures(&outcome.text));
            let has_passed = (failed || !(outcome.is_unconfirmed || ran.is_unheeded)).then_some(!failed);
            let (saw, found_faults) = (Saw::of(&ran, deed.stir), failed && found_faults(&ran, &outcome.text));
            ran.has_no_tests |= ran_nothing(&outcome.text);
            if saw == Saw::TheEnd || !failed {
                self.trials.retain(|known| known.ran != ran || known.digests != digests || known.saw != saw);
                self.trials.push(Trial { ran, has_passed, edits, digests: digests.clone(), saw, found_faults });
            }
        }
        thin(&mut self.trials, MOST_TRIALS, |trial| rules.askers(&trial.ran));
    }

    fn edit(&mut self, rules: &(impl Watched + ?Sized), paths: Vec<String>) {
        self.edits += u64::from(!paths.is_empty());
        self.changed.retain(|(known, _)| !paths.contains(known));
        self.changed.extend(paths.into_iter().map(|path| (path, self.edits)));
        thin_files(&mut self.changed, MOST_FILES, rules, |(path, _)| path);
    }

    fn know(&mut self, hashes: impl IntoIterator<Item = u32>) {
        let room = MOST_KNOWN.saturating_sub(self.known.len());
        self.known.extend(hashes.into_iter().take(room));
        self.missed_reads |= self.known.len() >= MOST_KNOWN;
    }

    /// Whether this file was read or changed in the conversation.
    pub fn knows(&self, path: &str) -> bool {
        let path = crate::redacted(path);
        self.known.contains(&hash(&path)) || self.read.contains(&path)
    }

    pub fn add_reads(&mut self, rules: &(impl Watched + ?Sized), reads: Vec<String>) {
        self.read.retain(|known| !reads.contains(known));
        self.read.extend(reads);
        thin_files(&mut self.read, MOST_FILES, rules, |path| path);
    }

    /// What the next run is to know. Once the work `is_done`, nothing more is owed for it.
    pub fn bequeath(&self, rules: &(impl Watched + ?Sized), is_done: bool) -> Earlier {
        let asked = self.trials.iter().filter(|trial| !rules.askers(&trial.ran).is_empty()).cloned();
        let known = self.known.clone();
        if !is_done {
            return Earlier { edits: self.edits, known, changed: self.changed.clone(), trials: asked.collect() };
        }
        let trials = asked.filter(|trial| !trial.digests.is_empty()).map(|trial| Trial { edits: 0, ..trial });
        Earlier { known, trials: trials.collect(), ..Earlier::default() }
    }

    pub fn inherit(&mut self, earlier: Earlier) {
        Earlier { edits: self.edits, known: self.known, changed: self.changed, trials: self.trials } = earlier;
    }

    pub fn hear(&mut self, words: &str) {
        let words = words.to_lowercase().replace('’', "'");
        if let Some(doubt) = DOUBTS.iter().find(|doubt| words.contains(*doubt)) {
            self.doubt.get_or_insert_with(|| {
                format!("you said \"{}\"", doubt.replacen("i'", "I'", 1).replacen("i am", "I am", 1))
            });
        }
    }

    pub fn has_read<'a>(&self, patterns: impl Iterator<Item = &'a str> + Clone) -> bool {
        self.read.iter().any(|path| paths::cover(patterns.clone(), path, false))
    }

    /// The last file in `scope` that a call changed, with the count of edits at its change.
    pub fn last_change(&self, scope: &[String]) -> Option<&(String, u64)> {
        self.changed.iter().rfind(|(path, _)| paths::in_scope(scope, path))
    }

    /// What each work tree holds in `scope`, if that is known.
    pub fn contents_of<'h>(&'h self, scope: &[String]) -> impl Iterator<Item = &'h Content> {
        self.contents.iter().filter(move |content| content.scope == scope)
    }

    /// A file in `scope` that the work has changed: by the work trees if they were seen, and else by its calls.
    pub fn changed_in(&self, scope: &[String]) -> Option<&str> {
        match self.contents_of(scope).next() {
            Some(_) => self.contents_of(scope).find_map(|content| content.changed.as_deref()),
            None => self.last_change(scope).map(|(path, _)| path.as_str()),
        }
    }
}

/// The files and commands that rules ask about. The last of each kind is never forgotten.
pub(super) trait Watched {
    /// The sets of files that rules on the run's state ask about.
    fn scopes(&self) -> Vec<Vec<String>>;
    /// A number for each command of a rule that this one is an instance of.
    fn askers(&self, command: &Ran) -> Vec<usize>;
    /// The arguments of each `called` check that this call meets.
    fn met_by(&self, call: &Call) -> Vec<Arguments>;
    /// Whether a rule asks of any file whether it was read.
    fn asks_what_is_known(&self) -> bool;
}

fn hash(path: &str) -> u32 {
    (xxhash_rust::xxh3::xxh3_64(path.as_bytes()) >> 32).try_into().unwrap_or_default()
}

/// As [`thin`], for items that each have a `path`.
pub(super) fn thin_files<T>(
    items: &mut Vec<T>,
    most: usize,
    rules: &(impl Watched + ?Sized),
    path: impl Fn(&T) -> &String,
) {
    if items.len() > most {
        let scopes = rules.scopes();
        let holding = |item: &T| {
            scopes
                .iter()
                .enumerate()
                .filter(|(_, scope)| paths::in_scope(scope, path(item)))
                .map(|(index, _)| index)
                .collect()
        };
        thin(items, most, holding);
    }
}

/// Shortens a list that has grown past `most` to its latest items, and the latest of each of their `kinds`.
fn thin<T>(items: &mut Vec<T>, most: usize, kinds: impl Fn(&T) -> Vec<usize>) {
    if items.len() > most {
        let (mut age, mut met) = (0, BTreeSet::new());
        items.reverse();
        items.retain(|item| {
            let known = met.len();
            met.extend(kinds(item));
            age += 1;
            age <= most - most / 4 || met.len() > known
        });
        items.reverse();
    }
}
