//! What keeps more than one host from running its hooks.

use std::path::{Path, PathBuf};

use super::error::Error;
use super::layout::lookup;

/// The cure, if the first of these files to have this switch has it on.
pub(crate) fn switched_off(strongest_first: &[PathBuf], switch: &str) -> Result<Vec<String>, Error> {
    let found = lookup(strongest_first, &format!("/{switch}"))?.into_iter().take(1).filter(|(_, value)| value == true);
    Ok(found.map(|(path, _)| format!("`{switch}` in {} turns hooks off; take it out", path.display())).collect())
}

/// Whether the nearest rule in a `trustedFolders.json` trusts `root`, if it has one.
pub(crate) fn nearest_trust(list: PathBuf, root: &Path) -> Result<Option<bool>, Error> {
    let list = lookup(&[list], "")?;
    let rules = list.iter().filter_map(|(_, rules)| rules.as_object()).flatten().filter(|(path, level)| {
        let folder = Path::new(path).ancestors().nth(usize::from(*level == "TRUST_PARENT"));
        folder.is_some_and(|folder| holds(folder, root))
    });
    Ok(rules.max_by_key(|(path, _)| path.len()).map(|(_, level)| level != "DO_NOT_TRUST"))
}

/// Whether `root` is in a folder that a host's file names.
pub(crate) fn holds(folder: &Path, root: &Path) -> bool {
    dunce::canonicalize(folder).is_ok_and(|folder| dunce::canonicalize(root).is_ok_and(|root| root.starts_with(folder)))
}

/// How to trust a project in the host with this program.
pub(crate) fn trust_owed(program: &str, root: &Path) -> String {
    format!("trust is owed: start `{program}` in {} and choose to trust the folder", root.display())
}
