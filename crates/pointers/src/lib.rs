//! The paths that an instruction file points to, and which of them lead nowhere.
//!
//! [`find`] reads the Markdown, and [`Files`] looks for what it names.

mod files;
mod markdown;

use std::path::Path;

use checkrein_core::rules::ROUTERS;

pub use files::{Files, walker};
pub use markdown::{Pointer, find, is_path};

/// The first dead pointers of the routers at the top of a project, each as `path (AGENTS.md:12)`. A hook waits for
/// this, so a very large project is not searched through, and only its links are judged.
pub fn dead_at(root: &Path) -> Vec<String> {
    const MOST_PATHS: usize = 20_000;
    const MOST_NAMED: usize = 5;
    let (files, mut texts, mut dead) = (Files::at_most(root.to_owned(), MOST_PATHS), Vec::new(), Vec::new());
    for name in ROUTERS {
        let path = root.join(name);
        // One router is often a link to another.
        let Some(text) = checkrein_policy::read(&path).ok().filter(|text| !texts.contains(text)) else { continue };
        let markdown = text.trim_start_matches('\u{feff}');
        let line = |at| markdown.bytes().take(at).filter(|byte| *byte == b'\n').count() + 1;
        let found = files.dead(&path, markdown).into_iter().take(MOST_NAMED - dead.len());
        dead.extend(
            found.map(|it| format!("{} ({name}:{})", checkrein_core::one_line(&it.path, 120), line(it.span.start))),
        );
        texts.push(text);
    }
    dead
}
