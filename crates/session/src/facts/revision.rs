//! The facts of a change that has been made already, as a diff shows it.

use checkrein_core::rules::{Added, Facts, Need, Rule, Touched};

use super::{dependencies, edits, manifests, needs};

/// One file's text before and after a change.
#[derive(Clone, Copy, Debug)]
pub struct Revision<'a> {
    /// Its path in the project.
    pub path: &'a str,
    /// The path that it had, which differs if it was renamed.
    pub old_path: &'a str,
    /// Its text before; empty if it is new.
    pub before: &'a str,
    /// Its text after; empty if it is gone.
    pub after: &'a str,
}

impl Revision<'_> {
    /// Whether any of `rules` looks into the file at `path`.
    pub fn is_read_by(rules: &[Rule], path: &str) -> bool {
        needs(rules, Need::Added) || (needs(rules, Need::Dependencies) && manifests::reader(path).is_some())
    }

    /// What the rules need to know of it.
    pub fn facts(&self) -> Facts {
        let listed = |path, text| manifests::reader(path).map(|read| read(text)).unwrap_or_default();
        let added = Added { path: self.path.to_owned(), text: edits::added_between(self.before, self.after) };
        Facts {
            writes: vec![Touched::file(self.path)],
            dependencies: Some(dependencies::new_among(
                listed(self.path, self.after),
                listed(self.old_path, self.before),
            )),
            added: Some(vec![added]),
            ..Facts::default()
        }
    }
}
