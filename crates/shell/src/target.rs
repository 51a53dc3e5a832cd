//! The files that a word names.

use crate::marks::{self, HOME, is_unknown, is_wild};
use crate::search::Search;
use crate::windows;

/// A file, or a set of files, that a line reads or writes.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Target {
    /// Absolute, with no `.` or `..`. The home folder is a leading `~`, and a drive is as in `C:/`.
    pub path: String,
    /// `path` is a pattern over the files that exist: `*`, `?`, `[…]` and `**`, with `\` before a literal one.
    /// As in the shell, a wildcard skips names that start with a dot, unless it follows `**`.
    pub glob: bool,
    /// If the path is a folder, all that lies under it is covered too.
    pub tree: bool,
    /// A `*` in `path` stands for a value that is not known, as in `logs/$name`.
    pub vague: bool,
    /// The path with its `..` still in, if it had any. Follow symbolic links on this one.
    pub spelled: Option<String>,
    /// If `path` is an existing folder, what is written is its entry of this name instead: `cp a.txt docs`.
    pub entry: Option<String>,
    /// What is copied or moved there. Of a folder, only the files that the source has are written.
    pub source: Option<Box<Target>>,
    /// Patterns like `path` for the files that a search leaves out, as with `find -not -name`.
    pub except: Vec<String>,
    /// If the last `*` of `path` stands for what a search lists, that search. Before it may be one file's name.
    pub search: Option<Box<Search>>,
    /// It is read only to be copied, to a target that has it as its `source`.
    pub copied: bool,
    /// It is deleted for good.
    pub removed: bool,
    /// Git changes only those of its files that one of the line's [steps](crate::GitStep) comes to.
    pub by_git: bool,
}

/// A text that a line puts in a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Put {
    /// The file's absolute path; for a patch, the folder that it is applied in.
    pub path: String,
    /// The text.
    pub text: String,
    /// How it gets there.
    pub how: How,
}

/// How a text gets into a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum How {
    /// It takes the place of all that was there.
    Whole,
    /// It goes at the end.
    Appended,
    /// It is a patch.
    Patch,
    /// It is the script of a `sed` that edits in place. The path may be a pattern.
    Sed,
}

/// How much of a folder a command covers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    File,
    Tree,
}

impl Extent {
    pub(crate) fn tree_if(recursive: bool) -> Self {
        if recursive { Self::Tree } else { Self::File }
    }
}

impl Target {
    /// The one file that a tool calls `path` in the folder `cwd`.
    pub fn named(path: &str, cwd: &std::path::Path) -> Self {
        let plain = |path: &str| if windows::has_folder(cwd) { windows::plain(path) } else { path.to_owned() };
        let path = plain(path);
        let is_whole = path.starts_with("~/") || (windows::has_folder(cwd) && windows::has_drive(&path));
        let path = if is_whole { path } else { plain(&cwd.join(path).to_string_lossy()) };
        Self { path, ..Self::default() }
    }

    /// `None` if it is not known where the path starts.
    pub(crate) fn new(joined: &str, extent: Extent) -> Option<Self> {
        if joined.starts_with(is_unknown) {
            return None;
        }
        let normal = normalise(joined);
        let folder = normal.strip_suffix(&marks::anywhere("", "*"));
        let folder = folder.map(|folder| normalise(&format!("{folder}/")));
        let path = folder.as_deref().unwrap_or(&normal);
        let vague = path.contains(is_unknown);
        let glob = vague || path.contains(is_wild);
        Some(Self {
            path: render(path, glob),
            glob,
            tree: extent == Extent::Tree || folder.is_some(),
            vague,
            spelled: joined.split('/').any(|part| part == "..").then(|| render(joined, glob)),
            ..Self::default()
        })
    }
}

fn render(path: &str, glob: bool) -> String {
    let mut rendered = String::with_capacity(path.len());
    for c in path.chars() {
        match c {
            // There a backslash parts folders.
            '*' | '?' | '[' | '{' | '}' if glob && cfg!(windows) => rendered.extend(['[', c, ']']),
            '*' | '?' | '[' | '{' | '}' | '\\' if glob => rendered.extend(['\\', c]),
            _ if is_unknown(c) => rendered.extend((!rendered.ends_with('*')).then_some('*')),
            _ => rendered.push(marks::typed(c)),
        }
    }
    rendered
}

pub(crate) fn join(folder: &str, path: &str) -> String {
    if path.starts_with(|c| c == '/' || c == HOME || is_unknown(c)) {
        path.to_owned()
    } else {
        [folder.trim_end_matches('/'), path].join("/")
    }
}

/// Resolves `.` and `..` by the text alone.
pub(crate) fn normalise(path: &str) -> String {
    let mut parts = path.split('/');
    let mut kept: Vec<&str> = parts.next().into_iter().collect();
    for part in parts {
        match (part, kept.as_slice()) {
            ("" | ".", _) | ("..", [""]) => {}
            ("..", [drive]) if windows::has_drive(drive) => {}
            ("..", [_, .., last]) if *last != ".." => drop(kept.pop()),
            _ => kept.push(part),
        }
    }
    match kept.as_slice() {
        [top] if top.is_empty() || windows::has_drive(top) => format!("{top}/"),
        // A server's share.
        _ if cfg!(windows) && path.starts_with("//") => format!("/{}", kept.join("/")),
        _ => kept.join("/"),
    }
}

pub(crate) fn base_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

/// Whether the last part of `path` looks like `name.ext`.
pub(crate) fn has_extension(path: &str) -> bool {
    // `1.x` is a version.
    base_name(path).rsplit_once('.').is_some_and(|(_, ext)| ext != "x" && ext.starts_with(char::is_alphabetic))
}

/// Whether the path is a device that keeps nothing, such as `/dev/null`.
pub(crate) fn is_stream(path: &str) -> bool {
    let streams = ["null", "zero", "full", "random", "urandom", "std", "tty", "fd/", "pts/", "tcp/", "udp/"];
    path.strip_prefix("/dev/").is_some_and(|device| streams.iter().any(|stream| device.starts_with(stream)))
}
