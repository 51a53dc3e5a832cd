//! The rules in force: those of every file that applies, the last good ones of a broken file, and the built-in ones.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::path::Path;

use checkrein_core::BUILD;
use checkrein_core::rules::{Rule, paths};
use checkrein_ledger::Ledger;
use checkrein_policy::rules::{CHECKER_FILES, FILE, Parsed, Sources, join};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

use crate::checks::Functions;
use crate::facts::{Disk, plain};
use crate::grants::{OVERRIDES_FILES, SIGNERS_FILES};
use crate::project::has_rules;
use crate::{Fault, Project, packages};

/// The ledger keeps the rules, ready to use, as if they were this file of the project.
const COMPILED: &str = "agent-rules.compiled";

/// The rules that decide a project's calls.
#[derive(Debug, Default)]
pub(crate) struct InForce {
    pub rules: Vec<Rule>,
    /// The rule files that are there, but for those of another work tree.
    pub files: Vec<String>,
    /// What the person must be told.
    pub fault: Option<Fault>,
}

impl Project {
    /// All the written rules that apply in it, and the mistakes in them.
    pub fn rules(&self) -> Parsed {
        self.sources().parse()
    }

    /// Every rule file that applies in it: its own, its packages', and the user's.
    pub fn sources(&self) -> Sources {
        // A folder that nothing marks as a project may hold anything, as a home folder does.
        let is_marked = [".git", checkrein_policy::FILE_NAME].iter().any(|mark| self.root.join(mark).exists());
        let is_home = std::env::home_dir().is_some_and(|home| home.starts_with(&self.root));
        let is_searched = !is_home && (is_marked || has_rules(&self.root));
        let (files, gave_up) = if is_searched { packages::search(&self.root) } else { Default::default() };
        let mut sources = self.sources_with(files);
        sources.unreadable.extend(gave_up);
        sources
    }

    /// The rules that apply in its folder, for a program that has these `functions` as checks; or their first mistake.
    pub fn rules_here(&self, functions: &Functions) -> Result<Vec<Rule>, checkrein_policy::Error> {
        Sources { supplied: functions.names().cloned().collect(), ..self.sources_with(Vec::new()) }.parse().strict()
    }

    /// The paths of the user's own rule files.
    pub fn user_rule_files() -> Vec<String> {
        let folder = Self::user_settings().and_then(|path| Some(path.parent()?.to_owned()));
        folder.filter(|folder| folder.is_dir()).map(|folder| rule_files_of(&folder)).unwrap_or_default()
    }

    /// The ways to spell its root in a pattern.
    pub fn spellings(&self) -> Vec<String> {
        let at_home =
            std::env::home_dir().and_then(|home| Some(Path::new("~").join(self.root.strip_prefix(home).ok()?)));
        let all = at_home.iter().chain([&self.root]).filter_map(|path| path.to_str());
        all.map(|path| path.replace(std::path::MAIN_SEPARATOR, "/").trim_end_matches('/').to_owned())
            .filter(|path| !path.is_empty())
            .collect()
    }

    /// These `files`, and those that take no search to find.
    fn sources_with(&self, mut files: Vec<String>) -> Sources {
        for package in self.folders().filter(|folder| has_rules(&self.root.join(folder))) {
            let names = Sources::names(&self.root.join(package)).into_iter().map(|name| join(package, &name));
            files.extend(names.filter(|file| packages::is_package_file(&self.root, file)));
        }
        files.extend(Sources::names(&self.root));
        files.extend(self.main_tree.iter().flat_map(|main| rule_files_of(main)).chain(Self::user_rule_files()));
        Sources::sort(&mut files);
        let main_tree = self.main_tree.as_ref().map(|main| main.to_string_lossy().into_owned());
        let mut sources = Sources { main_tree, roots: self.spellings(), ..Sources::of(&self.root, files) };
        if let Some(main) = &self.main_tree {
            let is_lent = |file: &str| Path::new(file).starts_with(main);
            let own: Vec<_> = sources.files.iter().filter(|(file, _)| !is_lent(file)).map(|it| it.1.clone()).collect();
            sources.files.retain(|(file, text)| !is_lent(file) || !own.contains(text));
        }
        sources
    }

    /// Adds to `rules` the built-in one, which guards them, the settings, the hooks and `ledger`.
    pub fn add_guard(&self, rules: &mut Vec<Rule>, ledger: &Ledger) {
        let (disk, host_files) = (Disk::new(&self.root), checkrein_hosts::guarded_files());
        let users = Self::user_settings().and_then(|path| Some(path.parent()?.to_owned()));
        let own = std::path::absolute(ledger.home()).into_iter().chain(users).chain(self.settings.iter().cloned());
        // A change to the script of a check would switch that check off, until it is trusted again.
        let scripts = rules.iter().flat_map(|rule| {
            let folder = self.root.join(&rule.package);
            let scripts = crate::checks::scripts(&folder, std::slice::from_ref(rule));
            scripts.into_iter().map(move |script| folder.join(script))
        });
        let mut paths: Vec<_> = own.chain(scripts).map(|path| disk.pattern_for(&plain(&path))).collect();
        let written = rules.iter().filter(|rule| !rule.package.is_empty());
        let files: BTreeSet<_> = written.clone().map(|rule| &rule.place.file).collect();
        paths.extend(files.into_iter().map(|file| paths::moved(file, ".")));
        // A host that is started in a package may take its hooks from there.
        let packages: BTreeSet<_> = written.map(|rule| rule.package.as_str()).chain(self.folders()).collect();
        for package in packages {
            let hosts = host_files.iter().map(String::as_str).filter(|_| paths::holds(package, &self.folder));
            let beside = [CHECKER_FILES, OVERRIDES_FILES, SIGNERS_FILES].concat().into_iter().chain(hosts);
            let beside = beside.filter(|file| !paths::is_outside(file));
            paths.extend(beside.map(|file| paths::moved(package, &format!("./{}", file.trim_start_matches("./")))));
        }
        Rule::add_guard(rules, paths, host_files);
    }

    /// Its rules, for a run that `began_with` these files; or, for a new run, from all that a search finds.
    ///
    /// Where a file is broken or has gone, its last good rules stand in for those that are lost.
    pub(crate) fn rules_in_force(&self, ledger: &Ledger, began_with: Option<&[String]>, own: &Functions) -> InForce {
        let sources = began_with.map_or_else(|| self.sources(), |files| self.sources_with(files.to_vec()));
        let mut sources = Sources { supplied: own.names().cloned().collect(), ..sources };
        let is_lent = |file: &String| self.main_tree.as_ref().is_some_and(|main| Path::new(file).starts_with(main));
        let files: Vec<_> = sources.files.iter().map(|(file, _)| file.clone()).filter(|file| !is_lent(file)).collect();
        for file in began_with.unwrap_or_default().iter().filter(|file| !files.contains(file)) {
            let (message, cure) = ("it has gone".to_owned(), "put it back, or send a new prompt".to_owned());
            sources.unreadable.push(checkrein_policy::Error { path: file.into(), place: None, message, cure });
        }
        let (mut rules, fault) = self.compile(ledger, &sources);
        if checkrein_core::rules::ROUTERS.iter().any(|name| self.root.join(name).is_file()) {
            Rule::add_router(&mut rules);
        }
        self.add_guard(&mut rules, ledger);
        InForce { rules, files, fault }
    }

    /// The rules in `sources`, which are parsed only when they have changed or have a mistake.
    fn compile(&self, ledger: &Ledger, sources: &Sources) -> (Vec<Rule>, Option<Fault>) {
        let Sources { files, functions, supplied, unreadable, .. } = sources;
        if files.is_empty() && unreadable.is_empty() {
            return (Vec::new(), None);
        }
        let mut hasher = Xxh3Default::new();
        (BUILD, env!("CARGO_PKG_VERSION"), files, functions, supplied, unreadable.len()).hash(&mut hasher);
        // It is right only for these sources and this build, and only if no byte is damaged.
        let checksum = |compiled: &[u8]| xxh3_64_with_seed(compiled, hasher.finish()).to_le_bytes();
        let place = self.root.join(COMPILED);
        if let Some((sum, compiled)) = ledger.kept_bytes(&place).unwrap_or_default().split_first_chunk()
            && *sum == checksum(compiled)
            && let Ok(rules) = postcard::from_bytes(compiled)
        {
            return (rules, None);
        }
        let Parsed { mut rules, errors } = sources.parse();
        let Some(error) = errors.first() else {
            // No example decides a call.
            rules.iter_mut().for_each(|rule| (rule.matches, rule.spares) = Default::default());
            self.keep_texts(ledger, sources);
            let _ = postcard::to_stdvec(&rules).map(|it| ledger.keep(&place, &[&checksum(&it), &it[..]].concat()));
            return (rules, None);
        };
        let is_broken = |file: &str| errors.iter().any(|error| self.root.join(&error.path) == self.root.join(file));
        let mended = self.mended(ledger, sources, is_broken);
        self.keep_texts(ledger, &mended);
        let has_last_good = mended.files.iter().any(|(file, _)| is_broken(file));
        for old in mended.parse().rules.into_iter().filter(|rule| is_broken(&rule.place.file)) {
            if rules.iter().all(|rule| rule.id != old.id) {
                rules.push(old);
            }
        }
        (rules, Some(Fault::Rules { error: error.to_string(), has_last_good }))
    }

    /// `sources` with the last good text of each file that `is_broken`, and without one that never had any.
    fn mended(&self, ledger: &Ledger, sources: &Sources, is_broken: impl Fn(&str) -> bool) -> Sources {
        let kept = ledger.kept_bytes(&self.root.join(FILE)).and_then(|bytes| postcard::from_bytes(&bytes).ok());
        let (old_files, old_functions): (Vec<(String, String)>, Vec<String>) = kept.unwrap_or_default();
        let mut mended = Sources { unreadable: Vec::new(), ..sources.clone() };
        mended.files.retain(|(file, _)| !is_broken(file));
        mended.files.extend(old_files.into_iter().filter(|(file, _)| is_broken(file)));
        mended.functions.extend(old_functions.into_iter().filter(|old| !sources.functions.contains(old)));
        mended
    }

    /// The texts are kept, since they outlast an upgrade. A ledger that cannot be written is reported by the session.
    fn keep_texts(&self, ledger: &Ledger, sources: &Sources) {
        let texts = postcard::to_stdvec(&(&sources.files, &sources.functions));
        let _ = texts.map(|texts| ledger.keep(&self.root.join(FILE), &texts));
    }
}

/// The absolute paths of the rule files of a folder that is not the project's.
fn rule_files_of(folder: &Path) -> Vec<String> {
    Sources::names(folder).into_iter().map(|name| folder.join(name).to_string_lossy().into_owned()).collect()
}
