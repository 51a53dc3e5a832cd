//! Picks runs out of a ledger's listing.

use std::collections::HashMap;
use std::path::Path;

use checkrein_core::{PROXY, Start, printable};
use checkrein_ledger::{Error as LedgerError, Ledger, Origin, Search};

use crate::Project;

/// Of a session's name, with which its runs' ids start.
const ID_LENGTH: usize = 12;

/// Which runs are wanted. What is left out picks them all.
#[derive(Debug, Default)]
pub struct Filter {
    /// Their project, in any of its work trees.
    pub project: Option<Project>,
    /// The end of their project's path, such as its folder's name.
    pub project_name: Option<String>,
    /// Their name.
    pub name: Option<String>,
    /// Labels that they all have. One with no `=` stands for any value.
    pub labels: Vec<String>,
    /// Their host.
    pub host: Option<String>,
}

impl Filter {
    /// Returns a test of a run, which looks at each project's folder once.
    pub fn test(&self) -> impl FnMut(&Origin) -> bool {
        let mut folders = HashMap::new();
        move |run| {
            let has = |wanted: &String| {
                let is_it = |label: &String| label == wanted || label.split_once('=').is_some_and(|it| it.0 == wanted);
                run.labels.iter().any(is_it)
            };
            self.name.as_ref().is_none_or(|name| run.name.as_ref() == Some(name))
                && self.host.as_ref().is_none_or(|host| run.host.eq_ignore_ascii_case(host))
                && self.labels.iter().all(has)
                && *folders.entry(run.project.clone()).or_insert_with(|| self.takes(run.project.as_ref()))
        }
    }

    fn takes(&self, root: &Path) -> bool {
        let is_called = |name: &String| root.ends_with(name) || Project::at(root, root).repository().ends_with(name);
        self.project.as_ref().is_none_or(|project| project.owns(root))
            && self.project_name.as_ref().is_none_or(is_called)
    }
}

impl Project {
    /// Its root, or that of its repository's main work tree.
    pub fn repository(&self) -> &Path {
        self.main_tree.as_deref().unwrap_or(&self.root)
    }

    /// Whether a run that began at `root` is one of its own.
    pub fn owns(&self, root: &Path) -> bool {
        let is_same = || root.canonicalize().is_ok_and(|real| self.root.canonicalize().is_ok_and(|own| own == real));
        self.is_kin(root) || (root.starts_with(&self.root) && root == self.package_root()) || is_same()
    }
}

/// Why no run was found.
#[derive(Debug, thiserror::Error)]
pub enum NotFound {
    /// The project has none.
    #[error("no runs in {} yet; `checkrein init` installs the hooks, and `checkrein runs` lists other projects' runs", .0)]
    NoneHere(String),
    /// Only another project has one of this name.
    #[error(
        "no run of this project is called `{}`; for that of {}, give its id: {id}",
        printable(name),
        printable(project)
    )]
    Elsewhere {
        /// The name.
        name: String,
        /// The other project's folder.
        project: String,
        /// The id of the run there.
        id: String,
    },
    /// The ledger cannot be read.
    #[error(transparent)]
    Ledger(#[from] LedgerError),
}

/// The id, or the start of it, of the run that a person in `project` means by `text`; with none, of its latest.
///
/// Only an id reaches another project's run. A work tree's own runs come before those of its repository's others.
pub fn find(ledger: &Ledger, project: Project, text: Option<&str>) -> Result<String, NotFound> {
    if let Some(id) = text.filter(|text| is_whole_id(text) && ledger.has(text)) {
        return Ok(id.to_owned());
    }
    let is_named = |run: &Origin| text.is_none() || run.name.as_deref() == text;
    let root = project.root.clone();
    let newest = |is_from: &mut dyn FnMut(&Origin) -> bool| ledger.newest(|run| is_named(run) && is_from(run));
    if let Some(run) = newest(&mut |run| root == run.project) {
        return Ok(run.id);
    }
    let mut anywhere = ledger.search(Search::of(is_named), 1);
    let filter = Filter { project: Some(project), ..Filter::default() };
    // The project of a shared proxy's run is only the folder that the proxy was started in.
    let is_shared = &mut |run: &Origin| text.is_some() && run.host == PROXY;
    match (anywhere.runs.pop().map(|run| run.start), text) {
        (Some(_), _) if let Some(run) = newest(&mut filter.test()).or_else(|| newest(is_shared)) => Ok(run.id),
        (Some(Start { project, id, .. }), Some(name)) => {
            Err(NotFound::Elsewhere { name: name.to_owned(), project, id })
        }
        (None, Some(id)) => Ok(id.to_owned()),
        (None, None) if !anywhere.errors.is_empty() => Err(anywhere.errors.swap_remove(0).into()),
        (_, None) => Err(NotFound::NoneHere(printable(&root.to_string_lossy()))),
    }
}

pub(crate) fn is_whole_id(text: &str) -> bool {
    text.split('-').next().is_some_and(|it| it.len() == ID_LENGTH && it.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
