//! The rules in force: a project's own, or its last good ones, and the built-in one.

use std::hash::{Hash, Hasher};

use checkrein_core::BUILD;
use checkrein_core::rules::Rule;
use checkrein_ledger::Ledger;
use checkrein_policy::rules::{FILE, Parsed, Sources};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

use crate::checks::Functions;
use crate::facts::{Disk, plain};
use crate::{Fault, Project};

/// The ledger keeps the rules, ready to use, as if they were this file of the project.
const COMPILED: &str = "agent-rules.compiled";

/// The rules that decide a project's calls.
#[derive(Debug, Default)]
pub(crate) struct InForce {
    pub rules: Vec<Rule>,
    /// The rule files that are there.
    pub files: Vec<String>,
    /// What the person must be told.
    pub fault: Option<Fault>,
}

impl Project {
    /// Its written rules, and the mistakes in them.
    pub fn rules(&self) -> Parsed {
        Sources::read(&self.root).parse()
    }

    /// Its rule files, for a program that has these `functions` as checks.
    pub fn sources(&self, functions: &Functions) -> Sources {
        let mut sources = Sources::read(&self.root);
        sources.functions.splice(..0, functions.names().cloned());
        sources
    }

    /// Adds to `rules` the built-in one, which guards them, the settings, the hooks and `ledger`.
    pub fn add_guard(&self, rules: &mut Vec<Rule>, ledger: &Ledger) {
        let disk = Disk::new(&self.root);
        let settings = Self::user_settings().and_then(|path| Some(path.parent()?.to_owned()));
        let own = [std::path::absolute(ledger.home()).ok(), settings, self.settings.clone()];
        // A change to the script of a check would switch that check off, until it is trusted again.
        let scripts = crate::checks::scripts(&self.root, rules).into_iter().map(|script| self.root.join(script));
        let paths = own.into_iter().flatten().chain(scripts).map(|path| disk.pattern_for(&plain(&path))).collect();
        Rule::add_guard(rules, paths, checkrein_hosts::guarded_files());
    }

    /// Its rules; or the last good ones, if they are broken or one of the files that the run `began_with` has gone.
    pub(crate) fn rules_in_force(&self, ledger: &Ledger, began_with: &[String], functions: &Functions) -> InForce {
        let sources = self.sources(functions);
        let names: Vec<_> = sources.files.iter().map(|(name, _)| name.clone()).collect();
        let gone = began_with.iter().find(|name| !names.contains(name) && sources.unreadable.is_empty());
        let read = match gone {
            Some(gone) => Err((format!("{gone} has gone; put it back, or send a new prompt"), sources.parse().rules)),
            None => self.compile(ledger, &sources),
        };
        let (mut rules, fault) = match read {
            Ok(rules) => (rules, None),
            Err((error, sound)) => {
                let last_good = self.last_good(ledger);
                let fault = Fault::Rules { error, has_last_good: last_good.is_some() };
                (last_good.unwrap_or(sound), Some(fault))
            }
        };
        if checkrein_core::rules::ROUTERS.iter().any(|name| self.root.join(name).is_file()) {
            Rule::add_router(&mut rules);
        }
        self.add_guard(&mut rules, ledger);
        InForce { rules, files: names, fault }
    }

    /// The rules in `sources`, which are parsed only when they have changed; or their first mistake and the sound ones.
    fn compile(&self, ledger: &Ledger, sources: &Sources) -> Result<Vec<Rule>, (String, Vec<Rule>)> {
        if *sources == Sources::default() {
            return Ok(Vec::new());
        }
        let mut hasher = Xxh3Default::new();
        (BUILD, env!("CARGO_PKG_VERSION"), &sources.files, &sources.functions, sources.unreadable.len())
            .hash(&mut hasher);
        // It is right only for these sources and this build, and only if no byte is damaged.
        let checksum = |compiled: &[u8]| xxh3_64_with_seed(compiled, hasher.finish()).to_le_bytes();
        let place = self.root.join(COMPILED);
        if let Some((sum, compiled)) = ledger.kept_bytes(&place).unwrap_or_default().split_first_chunk()
            && *sum == checksum(compiled)
            && let Ok(rules) = postcard::from_bytes(compiled)
        {
            return Ok(rules);
        }
        let Parsed { mut rules, errors } = sources.parse();
        if let Some(error) = errors.first() {
            return Err((error.to_string(), rules));
        }
        // No example decides a call.
        rules.iter_mut().for_each(|rule| (rule.matches, rule.spares) = Default::default());
        // The texts are kept too, since they outlast an upgrade. A ledger that cannot be written is reported by the session.
        let texts = postcard::to_stdvec(&(&sources.files, &sources.functions));
        let _ = texts.map(|texts| ledger.keep(&self.root.join(FILE), &texts));
        let _ = postcard::to_stdvec(&rules).map(|it| ledger.keep(&place, &[&checksum(&it), &it[..]].concat()));
        Ok(rules)
    }

    fn last_good(&self, ledger: &Ledger) -> Option<Vec<Rule>> {
        let (files, functions) = postcard::from_bytes(&ledger.kept_bytes(&self.root.join(FILE))?).ok()?;
        Some(Sources { files, functions, unreadable: Vec::new() }.parse().rules)
    }
}
