//! The files that a path or a pattern comes to, under the names that rules know them by.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::rc::Rc;
use std::{env, fs};

use checkrein_core::rules::{Touched, paths};
use checkrein_shell::Target;
use fast_glob::glob_match;
use walkdir::WalkDir;

use super::case;
use super::worktrees::Worktrees;

/// How many entries of folders one call may have looked at.
const MOST_ENTRIES: usize = 100_000;
const MOST_LINKS: usize = 8;
/// On Windows, the name of the folder for temporary files, as it is in Git Bash.
const TMP: &str = "/tmp";
/// Folders that tools fill. A search at any depth leaves out what is in them.
const GENERATED: [&str; 7] = [".git", "node_modules", "target", ".venv", "venv", "__pycache__", ".tox"];

/// The disk as seen from a project.
#[derive(Clone)]
pub(crate) struct Disk<'a> {
    root: Cow<'a, Path>,
    worktrees: Rc<Worktrees<'a>>,
    real_root: OnceCell<PathBuf>,
    home: OnceCell<Option<PathBuf>>,
    ignores_case: OnceCell<bool>,
    entries: Rc<Cell<usize>>,
}

impl<'a> Disk<'a> {
    pub fn new(root: &'a Path) -> Self {
        let (real_root, home, ignores_case, entries) = Default::default();
        Self { root: root.into(), worktrees: Rc::new(Worktrees::of(root)), real_root, home, ignores_case, entries }
    }

    /// The disk as seen from the work tree of the project's repository that holds this absolute `path`, if one does.
    pub fn at(&self, path: &Path) -> Self {
        match (path != self.root).then(|| self.worktrees.holding(path)).flatten().filter(|top| *top != self.root) {
            Some(top) => Self { root: top.into(), real_root: OnceCell::new(), ..self.clone() },
            None => self.clone(),
        }
    }

    fn home(&self) -> Option<&PathBuf> {
        self.home.get_or_init(|| env::home_dir().filter(|home| home.parent().is_some())).as_ref()
    }

    pub fn ignores_case(&self) -> bool {
        *self.ignores_case.get_or_init(|| case::is_ignored(&self.root))
    }

    /// What follows `folder` in `path`, if that is in there.
    fn within<'p>(&self, folder: &Path, path: &'p Path) -> Option<&'p Path> {
        path.strip_prefix(folder).ok().or_else(|| {
            let mut rest = path.iter();
            let is_in = folder.iter().all(|own| rest.next().is_some_and(|part| part.eq_ignore_ascii_case(own)));
            (is_in && self.ignores_case()).then_some(rest.as_path())
        })
    }

    fn fits(&self, pattern: &str, name: &str) -> bool {
        let name = name.replace(MAIN_SEPARATOR, "/");
        glob_match(pattern, &name) || (self.ignores_case() && glob_match(pattern.to_lowercase(), name.to_lowercase()))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Whether there was more to look at than one call may.
    pub fn gave_up(&self) -> bool {
        self.entries.get() > MOST_ENTRIES
    }

    /// An absolute path as rules know it: relative to the project, or else to `~`, if it is in there. A path in any work
    /// tree of the project's repository is relative to that tree.
    pub fn name(&self, path: &Path) -> String {
        let path = plain(&self.absolute(path));
        self.name_from(self.worktrees.holding(&path).as_deref(), path)
    }

    /// As [`name`](Self::name), but the top of another work tree is only a folder, which may be removed.
    pub fn name_of_entry(&self, path: &Path) -> String {
        let path = plain(&self.absolute(path));
        let folder = path.parent().filter(|_| path != self.root).unwrap_or(&path);
        self.name_from(self.worktrees.holding(folder).as_deref(), path)
    }

    fn name_from(&self, top: Option<&Path>, path: PathBuf) -> String {
        let top = top.unwrap_or(&self.root);
        if let Some(name) = inside(top, &path) {
            return name.to_owned();
        }
        let real_root = || self.within(self.real_root.get_or_init(|| real(&self.root)), &path);
        let name = match self.within(top, &path).or_else(real_root) {
            Some(inside) if inside.as_os_str().is_empty() => PathBuf::from("."),
            Some(inside) => inside.to_owned(),
            None => self.shortened(&path).unwrap_or(path),
        };
        name.to_string_lossy().replace(MAIN_SEPARATOR, "/")
    }

    /// `path` from the nearest folder above it that has a name of its own.
    fn shortened(&self, path: &Path) -> Option<PathBuf> {
        // The system may give that folder by its short name, as in `RUNNER~1`.
        let temporary = cfg!(windows).then(env::temp_dir).into_iter().flat_map(|folder| [real(&folder), folder]);
        let folders = self.home().map(|home| (home.clone(), "~")).into_iter().chain(temporary.map(|it| (it, TMP)));
        let names = folders.filter_map(|(folder, name)| Some((self.within(&folder, path)?, name)));
        names.min_by_key(|(rest, _)| rest.iter().count()).map(|(rest, name)| Path::new(name).join(rest))
    }

    /// The pattern that names this one file or folder.
    pub fn pattern_for(&self, path: &Path) -> String {
        let name = self.name(path);
        if paths::is_outside(&name) { name } else { format!("./{name}") }
    }

    /// The file that a name stands for.
    pub fn absolute(&self, name: &Path) -> PathBuf {
        if let Some(rest) = name.strip_prefix(TMP).ok().filter(|_| cfg!(windows)) {
            return env::temp_dir().join(rest);
        }
        name.strip_prefix("~")
            .ok()
            .and_then(|rest| Some(self.home()?.join(rest)))
            .unwrap_or_else(|| self.root.join(name))
    }

    /// The files that `target` comes to, under every name. A link at its end is followed only if it `follows`.
    pub fn touched(&self, target: &Target, follows: bool) -> Vec<Touched> {
        let path = self.absolute(Path::new(target.spelled.as_ref().unwrap_or(&target.path)));
        let mut found = if target.glob && !target.vague { self.expand(&path) } else { Vec::new() };
        // A search that finds nothing changes nothing; any other pattern is then taken as it stands.
        if found.is_empty() && !(target.glob && target.path.contains("**") && self.root.exists()) {
            found.push(path);
        }
        found.retain(|path| !target.except.iter().any(|except| self.fits(except, &plain(path).to_string_lossy())));
        let mut touched = Vec::new();
        for path in found {
            let path = match &target.entry {
                Some(entry) if path.is_dir() => path.join(entry),
                _ => path,
            };
            let path = if self.ignores_case() && !target.glob { case::as_stored(&path, &self.root) } else { path };
            if let Some(file) = self.unlinked_file(&path) {
                touched.push(file);
                continue;
            }
            let kind = if follows { path.metadata() } else { path.symlink_metadata() };
            let exists = kind.as_ref().is_ok_and(|kind| kind.is_file());
            let tree = target.tree && kind.map_or(true, |kind| kind.is_dir());
            let own = || Some(real(path.parent()?).join(path.file_name()?));
            let other = own().filter(|_| !follows).unwrap_or_else(|| real(&path));
            let (name, other) = (self.name_of_entry(&path), self.name_of_entry(&other));
            let other = Some(other).filter(|other| *other != name);
            touched.extend([name].into_iter().chain(other).map(|path| Touched { tree, exists, ..Touched::file(path) }));
        }
        touched
    }

    /// The usual case: a file of the project with no link on the way to it, and so with one name.
    fn unlinked_file(&self, path: &Path) -> Option<Touched> {
        let (name, whole) = (inside(&self.root, path)?, path.to_str()?);
        let kind =
            |end: usize| Some(fs::symlink_metadata(whole.get(..whole.len() - name.len() + end)?).ok()?.file_type());
        let is_unlinked = kind(name.len())?.is_file()
            && name.match_indices('/').all(|(end, _)| kind(end).is_some_and(|kind| kind.is_dir()));
        is_unlinked.then(|| Touched { exists: true, ..Touched::file(self.name_of_entry(path)) })
    }

    /// The files and folders that `patterns` name, that exist, and that lie in one of `folders`.
    pub fn named_in<'p>(&self, folders: &[PathBuf], patterns: impl Iterator<Item = &'p str>) -> BTreeSet<String> {
        let folders: BTreeSet<_> = folders.iter().filter(|path| path.is_dir()).map(|folder| plain(folder)).collect();
        if folders.is_empty() {
            return BTreeSet::new();
        }
        let (anywhere, anchored): (BTreeSet<_>, BTreeSet<_>) =
            patterns.filter(|pattern| !pattern.starts_with('!')).partition(|pattern| paths::goes_deep(pattern));
        let mut found = Vec::new();
        for pattern in anchored {
            let pattern = pattern.strip_suffix("**").map_or_else(|| pattern.to_owned(), |folder| format!("{folder}*"));
            for pattern in [pattern.as_str(), pattern.trim_start_matches('/')].into_iter().collect::<BTreeSet<_>>() {
                let stem = plain(&self.absolute(Path::new(paths::stem(pattern))));
                if folders.iter().any(|folder| stem.starts_with(folder) || folder.starts_with(&stem)) {
                    found.extend(self.matching(&plain(&self.absolute(Path::new(pattern))), true));
                }
            }
        }
        found.retain(|path| path.ancestors().skip(1).any(|folder| folders.contains(folder)));
        let mut names: BTreeSet<_> = found.iter().map(|path| self.name(path)).collect();
        let is_generated =
            |folder: &&PathBuf| folder.strip_prefix(&self.root).is_ok_and(|own| own.iter().any(is_generated));
        let is_near = |folder: &&PathBuf| folder.starts_with(&self.root) || self.root.starts_with(folder);
        for folder in folders.iter().filter(|folder| !anywhere.is_empty() && is_near(folder) && !is_generated(folder)) {
            let start = if folder.starts_with(&self.root) { folder } else { self.root() };
            let is_own = |path: &PathBuf| self.worktrees.holding(path).is_none_or(|top| top == self.root);
            let all = self.walk(start).filter(is_own).map(|path| self.name(&path));
            let respelt = all.map(|mut name| {
                case::respell(&mut name, anywhere.iter().copied().filter(|_| self.ignores_case()));
                name
            });
            names.extend(respelt.filter(|name| paths::cover(anywhere.iter().copied(), name, false)));
        }
        names
    }

    /// The names of the files that `source` would put at `place`, which `target` came to; none if that is not known.
    pub fn copied(&self, source: &Target, target: &Target, place: &Path) -> Option<Vec<String>> {
        let from = self.absolute(Path::new(&source.path));
        let pairs = match place.parent() {
            Some(folder) if source.glob && target.vague => {
                self.expand(&from).into_iter().filter_map(|from| Some((folder.join(from.file_name()?), from))).collect()
            }
            _ if from.exists() => vec![(place.to_owned(), from)],
            _ => return None,
        };
        let landing = pairs.iter().flat_map(|(to, from)| {
            let inside = self.walk(from).filter(|path| !path.is_dir());
            let inside = inside.filter_map(move |path| Some(to.join(path.strip_prefix(from).ok()?)));
            inside.chain(source.glob.then(|| to.clone()))
        });
        Some(landing.map(|path| self.name(&path)).collect())
    }

    /// The files that an absolute shell pattern matches.
    pub fn expand(&self, pattern: &Path) -> Vec<PathBuf> {
        self.matching(pattern, false)
    }

    fn matching(&self, pattern: &Path, mut sees_dots: bool) -> Vec<PathBuf> {
        let is_top = |part: &Component| matches!(part, Component::Prefix(_) | Component::RootDir);
        let mut found = vec![pattern.components().take_while(is_top).collect::<PathBuf>()];
        let mut parts = pattern.components().skip_while(is_top).map(|part| part.as_os_str().to_string_lossy());
        while let Some(part) = parts.next() {
            found = if part == "**" {
                sees_dots = true;
                let rest = parts.by_ref().fold("**".to_owned(), |rest, part| format!("{rest}/{part}"));
                let fits = |folder: &Path, path: &Path| {
                    path.strip_prefix(folder).is_ok_and(|own| self.fits(&rest, &own.to_string_lossy()))
                };
                found.iter().flat_map(|folder| self.walk(folder).filter(|path| fits(folder, path))).collect()
            } else if part.contains(['*', '?', '[', '{', '\\']) {
                let fits = |name: &str| {
                    (sees_dots || !name.starts_with('.') || part.starts_with('.'))
                        && (self.fits(&part, name) || part == name)
                };
                let entries = found.iter().flat_map(fs::read_dir).flatten().flatten().take_while(|_| self.may_look());
                entries.filter(|entry| fits(&entry.file_name().to_string_lossy())).map(|entry| entry.path()).collect()
            } else {
                found.iter().map(|folder| folder.join(&*part)).collect()
            };
        }
        found.retain(|path| path.symlink_metadata().is_ok());
        found.sort();
        found
    }

    /// All that is in a folder, at any depth.
    fn walk(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        let is_own = |entry: &walkdir::DirEntry| {
            entry.depth() < 2 || !entry.path().parent().and_then(Path::file_name).is_some_and(is_generated)
        };
        let entries = WalkDir::new(folder).min_depth(1).into_iter().filter_entry(is_own).flatten();
        entries.take_while(|_| self.may_look()).map(walkdir::DirEntry::into_path)
    }

    fn may_look(&self) -> bool {
        self.entries.set(self.entries.get() + 1);
        !self.gave_up()
    }
}

pub(crate) fn is_generated(name: &std::ffi::OsStr) -> bool {
    GENERATED.iter().any(|generated| name == *generated)
}

/// The rest of `path` after `root`, where its spelling alone shows that it is in there.
fn inside<'p>(root: &Path, path: &'p Path) -> Option<&'p str> {
    path.to_str().filter(|_| is_plain(path))?.strip_prefix(root.to_str()?)?.strip_prefix('/')
}

/// Whether it is absolute, and surely has no `.`, `..` or spare `/`.
fn is_plain(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    let is_name = |part: &[u8]| !matches!(part, b"" | b"." | b"..");
    cfg!(unix) && bytes.strip_prefix(b"/").is_some_and(|rest| rest.split(|&byte| byte == b'/').all(is_name))
}

/// The file that a tool calls `path` in the folder `cwd`.
pub(crate) fn located(path: &str, cwd: &Path) -> PathBuf {
    if cfg!(windows) { cwd.join(Target::named(path, cwd).path) } else { cwd.join(path) }
}

/// `path` without its `.` and `..`.
pub fn plain(path: &Path) -> PathBuf {
    if is_plain(path) {
        return path.to_owned();
    }
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    plain
}

/// `path` with its symbolic links followed, though its end may not exist yet.
fn real(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Some(there) = path.ancestors().find(|part| part.symlink_metadata().is_ok()) else { break };
        let rest = path.strip_prefix(there).unwrap_or(&path);
        match (dunce::canonicalize(there), there.parent()) {
            (Ok(real), _) => return plain(&real.join(rest)),
            (Err(_), Some(folder)) if let Ok(link) = there.read_link() => {
                path = folder.join(link).join(rest).components().collect()
            }
            _ => break,
        }
    }
    path
}
