//! `agent-rules.lock.json`: the rules as data, for review and for other tools. It never decides a call.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use checkrein_core::one_line;
use checkrein_core::rules::{Binds, Rule};
use checkrein_core::units::counted;
use checkrein_session::git;
use serde::Serialize;
use serde_json::{Value, json};

use crate::book::{load, save};
use crate::{Error, Rulebook};

const NAME: &str = "agent-rules.lock.json";
const FORMAT: u32 = 1;

/// What a lock should hold, and how the one that is there differs.
#[derive(Debug, Serialize)]
pub struct Lock {
    /// Its path in the project.
    path: String,
    rules: usize,
    differences: Vec<String>,
    written: bool,
    #[serde(skip)]
    wanted: Value,
}

impl Lock {
    /// That of the rules in the work tree.
    pub fn of(book: &Rulebook) -> Result<Self, Error> {
        let path = book.main_file().rsplit_once('/').map_or(NAME.to_owned(), |(folder, _)| format!("{folder}/{NAME}"));
        let wanted = json!({"format": FORMAT, "rules": book.rules.iter().map(entry).collect::<Vec<_>>()});
        let found = load(&book.root.join(&path))?
            .map(|bytes| serde_json::from_str::<Value>(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}')));
        let differences = match found {
            None => vec!["it is missing".to_owned()],
            Some(Err(error)) => vec![format!("it is not JSON: {error}")],
            Some(Ok(found)) => differences(&found, &wanted),
        };
        Ok(Self { path, rules: book.rules.len(), differences, written: false, wanted })
    }

    /// That of the rules in git's index, beside the lock in the index. None if the index has no rules.
    pub fn of_staged(root: &Path) -> Result<Option<Self>, Error> {
        let copy = tempfile::tempdir().map_err(Error::at(&std::env::temp_dir()))?;
        let names = [":(glob,icase)**/agent-rules*", ":(glob)**/rule_checker.py"];
        let listed = git::text(root, &[&["ls-files", "-z", "--"][..], &names].concat())?;
        let prefix = format!("--prefix={}/", copy.path().display());
        let files = listed.split('\0').filter(|file| !file.is_empty());
        git::text(
            root,
            &["checkout-index", "--ignore-skip-worktree-bits", &prefix, "--"]
                .into_iter()
                .chain(files)
                .collect::<Vec<_>>(),
        )?;
        match Rulebook::open(&copy.path().join(git::text(root, &["rev-parse", "--show-prefix"])?)) {
            Err(Error::NoRules(_)) => Ok(None),
            book => Self::of(&book?).map(Some),
        }
    }

    /// Whether it is missing, or differs from the rules.
    pub fn is_stale(&self) -> bool {
        !self.written && !self.differences.is_empty()
    }

    /// Writes it in the project at `root`, if it is stale.
    pub fn write(&mut self, root: &Path) -> Result<(), Error> {
        if self.is_stale() {
            save(&root.join(&self.path), format!("{:#}\n", self.wanted))?;
            self.written = true;
        }
        Ok(())
    }

    /// Adds it to git's index, if it was written.
    pub fn stage(&self, root: &Path) -> Result<(), Error> {
        if self.written {
            git::text(root, &["add", "--", &self.path])?;
        }
        Ok(())
    }
}

/// A rule without its line number, which a blank line would change, and with no date that it does not state.
fn entry(rule: &Rule) -> Value {
    let mut entry = json!({
        "id": rule.id, "file": rule.place.file, "category": rule.category, "severity": rule.severity,
        "check": rule.check.to_string(), "prose": rule.prose, "expires_at": rule.expires_at,
        "matches": rule.matches, "spares": rule.spares,
    });
    if let Some(fields) = entry.as_object_mut().filter(|_| rule.binds != Binds::default()) {
        fields.insert("binds".to_owned(), json!(rule.binds));
    }
    entry.sort_all_objects();
    entry
}

fn differences(found: &Value, wanted: &Value) -> Vec<String> {
    fn by_id(lock: &Value) -> BTreeMap<&str, &Value> {
        let rules = lock.get("rules").and_then(Value::as_array).into_iter().flatten();
        rules.filter_map(|rule| Some((rule.get("id")?.as_str()?, rule))).collect()
    }
    let (old, new) = (by_id(found), by_id(wanted));
    let mut differences = Vec::new();
    for (id, rule) in &new {
        let Some(was) = old.get(id) else {
            differences.push(format!("rule `{id}` is new"));
            continue;
        };
        for (key, value) in rule.as_object().into_iter().flatten() {
            let was = was.get(key).unwrap_or(&Value::Null);
            let shown = |value: &Value| one_line(&value.as_str().map_or(value.to_string(), str::to_owned), 120);
            differences
                .extend((was != value).then(|| format!("rule `{id}`: {key} was {}, is {}", shown(was), shown(value))));
        }
    }
    differences.extend(
        old.keys().filter(|id| !new.contains_key(*id)).map(|id| format!("rule `{}` is gone", one_line(id, 200))),
    );
    if differences.is_empty() && found != wanted {
        differences.push("its order or format differs".to_owned());
    }
    differences
}

impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (path, rules) = (&self.path, counted(self.rules, "rule"));
        if self.written {
            return write!(f, "Wrote {path}: {rules}.");
        }
        if !self.is_stale() {
            return write!(f, "{path} is up to date: {rules}.");
        }
        writeln!(f, "{path} is stale:")?;
        self.differences.iter().try_for_each(|difference| writeln!(f, "  {difference}"))?;
        write!(f, "Run `checkrein rules lock`, and commit the result.")
    }
}
