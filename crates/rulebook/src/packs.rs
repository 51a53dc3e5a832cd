//! Ready sets of rules. Each is a plain rule file in `packs/`, and is copied into a project's own.

use std::fmt;
use std::path::Path;

use checkrein_core::units::counted;
use serde::Serialize;

use crate::book::append;
use crate::{Error, Rulebook};

/// A ready set of rules.
#[derive(Debug)]
pub struct Pack {
    /// Its name on the command line.
    pub name: &'static str,
    text: &'static str,
}

/// The pack that `init` offers.
pub const SAFETY: Pack = Pack { name: "safety", text: include_str!("../packs/safety.md") };

/// Every pack.
pub static PACKS: [Pack; 4] = [
    SAFETY,
    Pack { name: "tests", text: include_str!("../packs/tests.md") },
    Pack { name: "databases", text: include_str!("../packs/databases.md") },
    Pack { name: "cloud", text: include_str!("../packs/cloud.md") },
];

/// What came of adding a pack.
#[derive(Debug, Serialize)]
pub struct Addition {
    pack: &'static str,
    path: String,
    added: Vec<&'static str>,
    /// The rules that the project had already, by their name.
    kept: Vec<&'static str>,
}

impl Pack {
    /// What it is for, in a sentence.
    pub fn about(&self) -> &'static str {
        self.text.lines().nth(2).unwrap_or_default()
    }

    /// Each rule's name, and all that follows its `## `.
    fn sections(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.text.split("\n## ").skip(1).map(|section| (section.lines().next().unwrap_or_default(), section))
    }

    /// Whether the project at `root` has none of its rules, in a rule file that is sound.
    pub fn is_new_to(&self, root: &Path) -> bool {
        Rulebook::open_or_empty(root).is_ok_and(|book| !self.sections().any(|(id, _)| has(&book, id)))
    }

    /// Appends its rules to the rule file of the project at `root`. A rule of the same name stays as it is.
    pub fn add_to(&self, root: &Path) -> Result<Addition, Error> {
        let book = Rulebook::open_or_empty(root)?;
        let (kept, added): (Vec<_>, Vec<_>) = self.sections().partition(|(id, _)| has(&book, id));
        let text: String = added.iter().map(|(_, section)| format!("\n## {}\n", section.trim_end())).collect();
        let text = text.replace("\r\n", "\n");
        let path = book.main_file().to_owned();
        // A code fence or a comment that the file leaves open would swallow them.
        let whole = format!("# Rules\n{}\n{text}", book.text_of(&path));
        let mut parsed = checkrein_policy::rules::Parsed::default();
        parsed.add(&path, &whole, &book.sources.functions);
        if let Some((id, _)) = added.iter().find(|(id, _)| !parsed.rules.iter().any(|rule| rule.id == *id)) {
            return Err(Error::Unfit(path, format!("`{id}` would not be read; close what is open at the file's end")));
        }
        append(&root.join(&path), "# Agent rules\n", &text)?;
        let ids = |sections: Vec<(&'static str, _)>| sections.into_iter().map(|(id, _)| id).collect();
        Ok(Addition { pack: self.name, path, added: ids(added), kept: ids(kept) })
    }
}

fn has(book: &Rulebook, id: &str) -> bool {
    book.rules.iter().any(|rule| rule.id.eq_ignore_ascii_case(id))
}

impl fmt::Display for Addition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.added.iter().try_for_each(|id| writeln!(f, "added    {id}"))?;
        self.kept.iter().try_for_each(|id| writeln!(f, "kept     {id}"))?;
        match self.added.len() {
            0 => write!(f, "The project has every rule of `{}` already.", self.pack),
            count => {
                write!(f, "{} now has {} of `{}`, which you may edit.", self.path, counted(count, "rule"), self.pack)
            }
        }
    }
}
