//! The source files that deal with a model, and the calls between them.

use std::collections::{HashMap, HashSet};

use aho_corasick::{AhoCorasick, Match};

use super::calls::{is_request, sounds_like_request, waits_for_input};
use super::language::Role;
use super::outline::{Outline, Piece};
use super::words::{has_word, is_among, last, names, words};
use crate::{File, Kind, parallel};

/// A file is parsed only if it has one of these, or names a function that asks a model.
const SIGNS: &str = "llm openai anthropic claude gemini genai ollama bedrock mistral langchain langgraph pydantic_ai \
    baml_client completions completion( messages.create messages.stream responses.create generatetext streamtext \
    generateobject generate_content generatecontent tool_call toolcall tool_use function_call stop_reason stopwhen \
    subagent agent. agent( model.invoke model.generate call_model callmodel max_turns maxturns request_limit \
    recursion_limit recursionlimit max_llm_calls agentexecutor /api/chat finish_reason finishreason";
/// How many files away from a request a loop is still looked for.
const HOPS: usize = 3;
/// A name with more definitions than this says nothing of which is meant.
const MAX_NAMESAKES: usize = 32;

/// A function's file and place.
type Id = (usize, usize);

fn id(function: Piece) -> Id {
    (function.outline.file, function.index)
}

#[derive(Default)]
pub struct Program {
    outlines: HashMap<usize, Outline>,
    /// The files that were not parsed, and why.
    pub(super) skipped: Vec<(usize, String)>,
    /// The name by which each file is imported.
    stems: HashMap<usize, String>,
    folders: HashMap<usize, String>,
    /// Each function under its name, and again under `folder/name`.
    functions: HashMap<String, Vec<Id>>,
    classes: HashMap<String, Vec<Id>>,
    /// The functions that ask a model, themselves or through others.
    asking: HashSet<Id>,
}

impl Program {
    pub(crate) fn read(files: &[File]) -> Self {
        let mut program = Self::default();
        let mut unread: Vec<_> =
            files.iter().enumerate().filter(|(_, file)| file.kind == Kind::Source && file.is_in_use()).collect();
        let mut signs: Vec<_> = SIGNS.split(' ').map(str::to_owned).collect();
        for _ in 0..HOPS {
            if unread.is_empty() || signs.is_empty() {
                break;
            }
            let Ok(finder) = AhoCorasick::builder().ascii_case_insensitive(true).build(&signs) else { break };
            let read = parallel::map(&unread, |&(index, file)| {
                // `scrollMargin` has no LLM in it.
                let is_sign = |hit: Match| file.text().get(hit.range()) != Some("llM");
                finder.find_iter(file.text()).any(is_sign).then(|| Outline::read(index, file))
            });
            for ((index, file), outline) in std::mem::take(&mut unread).into_iter().zip(read) {
                match outline {
                    None => unread.push((index, file)),
                    Some(Err(why)) => program.skipped.push((index, why)),
                    Some(Ok(outline)) => program.add(outline, file),
                }
            }
            let asking = program.find_asking();
            let new = asking.difference(&program.asking).filter_map(|id| program.piece(*id));
            let uses = |name| [format!("{name}("), format!("({name},"), format!(" {name} as ")];
            signs = new.flat_map(|function| uses(last(function.head()))).collect();
            program.asking = asking;
        }
        program
    }

    fn add(&mut self, outline: Outline, file: &File) {
        let folder = file.absolute.parent().unwrap_or(&file.absolute);
        for function in outline.pieces().filter(|it| it.is(Role::Function) && !it.head().is_empty()) {
            let name = last(function.head());
            for key in [name.to_owned(), format!("{}/{name}", folder.display())] {
                self.functions.entry(key).or_default().push(id(function));
            }
        }
        for class in outline.pieces().filter(|it| it.is(Role::Class)) {
            self.classes.entry(class.head().to_owned()).or_default().push(id(class));
        }
        let stem = file.path.file_stem().filter(|it| *it != "index" && *it != "__init__").or(folder.file_name());
        self.stems.insert(outline.file, stem.unwrap_or_default().to_string_lossy().into_owned());
        self.folders.insert(outline.file, folder.display().to_string());
        self.outlines.insert(outline.file, outline);
    }

    fn piece(&self, (file, index): Id) -> Option<Piece<'_>> {
        self.outlines.get(&file)?.piece(index)
    }

    fn find_asking(&self) -> HashSet<Id> {
        let (mut callers, mut found) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for call in self.outlines.values().flat_map(Outline::pieces).filter(|it| it.is(Role::Call)) {
            let Some(caller) = call.function().map(id) else { continue };
            let targets = self.targets(call);
            found.extend(asks_directly(call, &targets).then_some(caller));
            targets.into_iter().for_each(|target| callers.entry(id(target)).or_default().push(caller));
        }
        let mut asking = HashSet::new();
        while let Some(function) = found.pop() {
            asking.insert(function);
            found.extend(callers.remove(&function).unwrap_or_default());
        }
        asking
    }

    /// Whether a call asks a model, itself or through wrappers.
    pub(super) fn asks_model(&self, call: Piece) -> bool {
        let targets = self.targets(call);
        asks_directly(call, &targets) || targets.into_iter().any(|target| self.is_asking(target))
    }

    pub(super) fn is_asking(&self, function: Piece) -> bool {
        self.asking.contains(&id(function))
    }

    /// The functions that a call may mean. With no types to go by, names and imports decide.
    pub(super) fn targets(&self, call: Piece) -> Vec<Piece<'_>> {
        let callee = call.callee();
        let (receiver, name) = match callee.rsplit_once('.').unwrap_or(("", call.outline.unaliased(&callee))) {
            ("", name) if !self.functions.contains_key(name) && call.outline.changes(name).next().is_some() => {
                (name, "__call__")
            }
            parts => parts,
        };
        let file = call.outline.file;
        let namesakes = self.namesakes(name, file);
        if namesakes.is_empty() {
            return namesakes;
        }
        let class = |piece: Piece| piece.around().find(|it| it.is(Role::Class)).map(|it| it.head().to_owned());
        let stem = |it: Piece| self.stems.get(&it.outline.file).map_or("", String::as_str);
        let is_imported = |name: &str| {
            let is_named = |it: &str| it.rsplit('.').find(|part| !is_among(part, "js mjs cjs jsx ts")) == Some(name);
            names(&call.outline.imports).any(is_named)
        };
        let is_method = |it: Piece| it.text().trim_start_matches("async ").starts_with(&format!("{name}("));
        let is_free =
            |it: Piece| !it.around().next().is_some_and(|it| it.is(Role::Class) || it.is(Role::Key)) && !is_method(it);
        let first_of = |tests: &[&dyn Fn(Piece) -> bool]| {
            let passing = tests.iter().map(|test| namesakes.iter().copied().filter(|it| test(*it)).collect());
            passing.into_iter().find(|found: &Vec<_>| !found.is_empty()).unwrap_or_default()
        };
        match receiver {
            "" if callee.starts_with('.') => Vec::new(),
            "" => first_of(&[
                &|it| it.outline.file == file && is_free(it),
                &|it| is_free(it) && is_imported(name) && is_imported(stem(it)),
                &|it| is_free(it) && is_imported(name) && words(name).count() > 1,
            ]),
            "self" | "this" | "cls" => first_of(&[&|it| it.outline.file == file && class(it) == class(call), &|it| {
                class(it).is_some_and(|class| it.outline.file == file || is_imported(&class))
            }]),
            _ => {
                let holder = call.outline.unaliased(last(receiver));
                let made_by =
                    |class: &str| call.outline.changes(holder).any(|it| names(it.text()).any(|it| it == class));
                let is_alike = |class: String| {
                    words(holder).last().zip(words(&class).last()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
                };
                first_of(&[
                    &|it| class(it).is_some_and(|class| made_by(&class)),
                    &|it| class(it).is_some_and(is_alike) || stem(it) == holder,
                    &|it| words(name).count() > 2 && class(it).is_some(),
                ])
            }
        }
    }

    /// The class that a call makes an object of: the one in its file, or else the nearest that it may have imported.
    pub(super) fn class(&self, call: Piece) -> Option<Piece<'_>> {
        let (all, file) = (self.classes.get(call.head())?, call.outline.file);
        let is_imported = || names(&call.outline.imports).any(|it| it == call.head());
        let nearest = all.iter().min_by_key(|id| id.0.abs_diff(file)).filter(|id| id.0 == file || is_imported())?;
        self.piece(*nearest)
    }

    /// The functions of one name: all, or if they are too many, those in a file's folder, or else in the file.
    fn namesakes(&self, name: &str, file: usize) -> Vec<Piece<'_>> {
        let Some(all) = self.functions.get(name) else { return Vec::new() };
        let nearby = || self.functions.get(&format!("{}/{name}", self.folders.get(&file)?));
        let Some(ids) = Some(all).filter(|it| it.len() <= MAX_NAMESAKES).or_else(nearby) else { return Vec::new() };
        let kept = ids.iter().filter(|id| ids.len() <= MAX_NAMESAKES || id.0 == file).take(MAX_NAMESAKES);
        kept.filter_map(|id| self.piece(*id)).collect()
    }

    /// The functions that any of some calls may mean, each once.
    pub(super) fn all_targets<'a>(&self, calls: impl Iterator<Item = Piece<'a>>) -> Vec<Piece<'_>> {
        let mut seen = HashSet::new();
        calls.flat_map(|call| self.targets(call)).filter(|it| seen.insert(id(*it))).collect()
    }

    /// Whether some code of a function uses what a person answered there.
    pub(super) fn uses_answer(&self, function: Piece, code: &str) -> bool {
        let asks_person = |call: Piece| {
            let waits_inside = |it: Piece| it.own_calls().any(waits_for_input);
            !self.asks_model(call) && (waits_for_input(call) || self.targets(call).into_iter().any(waits_inside))
        };
        let is_answer = |set: Piece| function.holds(set) && set.all(Role::Call).take(1).any(asks_person);
        names(code).any(|name| function.outline.changes(name).any(|set| set.head() == name && is_answer(set)))
    }

    /// Whether any file gives a number to a setting of this name.
    pub(super) fn has_number_for(&self, name: &str) -> bool {
        let is_number = |it: &str| it.starts_with(char::is_numeric) && it != "0" || has_word(it, "default");
        let mut changes = self.outlines.values().flat_map(|it| it.changes(name));
        changes.any(|it| names(it.value()).any(is_number))
    }

    /// The pieces of every file.
    pub(super) fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        self.outlines.values().flat_map(Outline::pieces)
    }
}

/// A name is trusted unless the code behind it can be seen, and does something.
fn asks_directly(call: Piece, targets: &[Piece]) -> bool {
    let is_seen = || !targets.is_empty() && targets.iter().all(|it| it.all(Role::Call).next().is_some());
    is_request(call) || sounds_like_request(call) && (has_word(&call.callee(), "llm") || !is_seen())
}
