//! The state of one reading: the facts so far, and what is left of the limits.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use crate::context::Context;
use crate::limits::{MAX_NESTING, MAX_WORK, Unreadable};
use crate::marks::Unknowns;
use crate::scope::Scope;
use crate::target::{self, Extent};
use crate::{How, Machine, Put, Reading, Target, windows};

/// What a word, command or path costs against [`MAX_WORK`] besides its length.
const OVERHEAD: usize = 32;
/// What it costs to ask the machine for a file.
const QUESTION: usize = 4096;

#[derive(Default)]
pub struct Shell {
    pub reading: Reading,
    pub scope: Scope,
    /// The folder in which the line starts.
    pub start: Rc<str>,
    /// That folder is one of Windows.
    pub is_on_windows: bool,
    pub unknowns: Unknowns,
    /// The words of each wrapper round the present command.
    pub wrappers: Vec<Arc<[String]>>,
    /// The text that the line itself put in files, by path, in case it goes on to run them.
    pub written: BTreeMap<String, String>,
    /// The patterns of the last `find`, and of the files that it leaves out.
    pub found: (Vec<String>, Vec<String>),
    machine: Option<&'static dyn Machine>,
    depth: usize,
    work: usize,
}

impl Shell {
    pub fn new(cwd: &Path, machine: Option<&'static dyn Machine>) -> Self {
        let mut shell = Self { machine, is_on_windows: windows::has_folder(cwd), ..Self::default() };
        let cwd = cwd.to_string_lossy();
        shell.scope.cwd = if shell.is_on_windows { windows::plain(&cwd).into() } else { cwd.into() };
        shell.start = Rc::clone(&shell.scope.cwd);
        shell
    }

    pub fn finish(self) -> Reading {
        let mut reading = self.reading;
        drop_repeats(&mut reading.reads);
        drop_repeats(&mut reading.writes);
        drop_repeats(&mut reading.external);
        drop_repeats(&mut reading.installs);
        if reading.unreadable.is_some() {
            reading.opaque = true;
            reading.runs.iter_mut().for_each(|command| command.proven = false);
        }
        reading
    }

    pub fn give_up(&mut self, why: Unreadable) {
        self.reading.unreadable.get_or_insert_with(|| why.to_string());
    }

    /// Accounts for handling `bytes` of text. `None` once the line has taken too much.
    pub fn spend(&mut self, bytes: usize) -> Option<()> {
        self.work = self.work.saturating_add(bytes).saturating_add(OVERHEAD);
        if self.work > MAX_WORK {
            self.give_up(Unreadable::TooMuchWork);
            return None;
        }
        Some(())
    }

    /// Runs `inner` one level deeper, if the limits allow.
    pub fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.spend(0)?;
        if self.depth >= MAX_NESTING {
            self.give_up(Unreadable::TooDeep);
            return None;
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }

    /// Runs `inner`, then undoes its changes of folder, variables and options.
    pub fn subshell<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let result = inner(self);
        self.scope = outer;
        result
    }

    pub fn absolute(&self, path: &str) -> String {
        target::normalise(&self.joined(path))
    }

    fn joined(&self, path: &str) -> String {
        match self.is_on_windows.then(|| windows::plain(path)) {
            Some(path) if windows::has_drive(&path) => path,
            plain => target::join(&self.scope.cwd, plain.as_deref().unwrap_or(path)),
        }
    }

    /// The present folder, if it is known.
    pub fn folder(&self) -> Option<String> {
        self.known(".")
    }

    /// The one file that `path` names, spelt as a target's path.
    fn known(&self, path: &str) -> Option<String> {
        Target::new(&self.absolute(path), Extent::File).filter(|target| !target.glob).map(|target| target.path)
    }

    pub fn change_folder(&mut self, path: &str) {
        if self.spend(self.scope.cwd.len()).is_some() {
            self.scope.cwd = self.absolute(path).into();
        }
    }

    pub fn reads(&mut self, path: &str, extent: Extent) {
        self.reading.reads_astray |= self.is_astray(path);
        let target = self.target(path, extent);
        self.reading.reads.extend(target);
    }

    pub fn writes(&mut self, path: &str, extent: Extent) -> Option<&mut Target> {
        let target = self.target(path, extent)?;
        self.reading.order.push((target.path.clone(), self.reading.runs.len().saturating_sub(1)));
        self.reading.writes.push(target);
        self.reading.writes.last_mut()
    }

    pub fn reads_all<'a>(&mut self, paths: impl IntoIterator<Item = &'a str>, extent: Extent) {
        paths.into_iter().filter(|&path| path != "-").for_each(|path| self.reads(path, extent));
    }

    pub fn writes_all<'a>(&mut self, paths: impl IntoIterator<Item = &'a str>, extent: Extent) {
        for path in paths.into_iter().filter(|&path| path != "-") {
            self.writes(path, extent);
        }
    }

    pub fn removes_all<'a>(&mut self, paths: impl IntoIterator<Item = &'a str>, extent: Extent) {
        for path in paths {
            self.reading.removes_astray |= self.is_astray(path);
            self.writes(path, extent).into_iter().for_each(|target| target.removed = true);
        }
    }

    fn target(&mut self, path: &str, extent: Extent) -> Option<Target> {
        self.spend(self.scope.cwd.len() + path.len())?;
        let path = Some(path).filter(|path| !path.is_empty()).map(|path| self.joined(path))?;
        if target::is_stream(&path) {
            self.reading.opaque |= path.starts_with("/dev/tcp/") || path.starts_with("/dev/udp/");
            return None;
        }
        let target = Target::new(&path, extent);
        self.reading.opaque |= target.as_ref().is_none_or(|target| target.vague);
        let mut target = target?;
        target.search = self.unknowns.search_of(&path).cloned().map(Box::new);
        let (found, left_out) = &self.found;
        let mut work = found.len();
        if target.glob && found.contains(&target.path) {
            target.except.clone_from(left_out);
            work += left_out.iter().map(String::len).sum::<usize>();
        }
        work += target
            .search
            .iter()
            .flat_map(|search| [&search.texts, &search.names, &search.left_out])
            .flatten()
            .map(|text| text.len() + 1)
            .sum::<usize>();
        self.spend(work).map(|()| target)
    }

    pub fn puts(&mut self, path: &str, text: &str, how: How) {
        let target = Target::new(&self.absolute(path), Extent::File).filter(|target| !target::is_stream(&target.path));
        if let Some(Target { path, .. }) =
            target.filter(|_| self.spend(if how == How::Sed { text.len() } else { 0 }).is_some())
        {
            self.reading.texts.push(Put { path, text: text.chars().map(crate::marks::typed).collect(), how });
        }
    }

    /// Notes the text that was put in, or added to, a file.
    pub fn remember(&mut self, path: &str, text: Option<&str>, append: bool) {
        text.into_iter().for_each(|text| self.puts(path, text, if append { How::Appended } else { How::Whole }));
        let path = self.absolute(path);
        match text {
            Some(text) if append => self.written.get_mut(&path).into_iter().for_each(|old| old.push_str(text)),
            Some(text) => drop(self.written.insert(path, text.to_owned())),
            None => drop(self.written.remove(&path)),
        }
    }

    /// The text of a file, if the line itself wrote it.
    pub fn recall(&mut self, path: &str) -> Option<String> {
        self.spend(self.scope.cwd.len())?;
        let text = self.written.get(&self.absolute(path))?.clone();
        self.spend(text.len()).map(|()| text)
    }

    /// The text of a file, as the line would leave it or else as it is on the disk.
    pub fn load(&mut self, path: &str) -> Option<String> {
        self.recall(path).or_else(|| {
            self.spend(QUESTION + self.reading.order.len())?;
            let path =
                self.known(path).filter(|path| !self.reading.order.iter().any(|(written, _)| written == path))?;
            let text = self.machine?.text(&path)?.replace(crate::marks::is_unknown, "\u{fffd}");
            self.spend(text.len()).map(|()| text)
        })
    }

    /// The text of a command's input, though it come from a file on the disk.
    pub fn input(&mut self, context: Context<'_>) -> Option<String> {
        context.stdin.map(str::to_owned).or_else(|| self.load(context.input_file?))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.machine.zip(self.known(path)).is_some_and(|(machine, path)| machine.has(&path))
    }

    /// The nearest folder that has an entry of this `name`, from the present one upwards.
    pub fn nearest(&mut self, name: &str) -> Option<String> {
        let here = Rc::clone(&self.scope.cwd);
        self.folder().and_then(|_| self.spend(QUESTION * here.matches('/').count()))?;
        let above = here.rmatch_indices('/').filter_map(|(at, _)| here.get(..at)).filter(|folder| !folder.is_empty());
        [&*here].into_iter().chain(above).find(|folder| self.exists(&format!("{folder}/{name}"))).map(str::to_owned)
    }

    /// The top of the present work tree. With no machine to ask, the line is taken to start there.
    pub fn top(&mut self) -> Option<String> {
        self.reading.opaque |= self.machine.is_none();
        if self.machine.is_none() { Some(self.start.to_string()) } else { self.nearest(".git") }
    }

    /// Whether `path` starts at the present folder, and that is not known.
    fn is_astray(&self, path: &str) -> bool {
        self.scope.cwd.contains(crate::marks::is_unknown) && self.joined(path) != path
    }

    pub fn git_alias(&mut self, name: &str) -> Option<String> {
        self.spend(16 * QUESTION)?;
        self.machine?.git_alias(&self.folder()?, name)
    }
}

pub fn drop_repeats<T: Ord + Clone>(items: &mut Vec<T>) {
    if items.len() > 1 {
        let mut seen = BTreeSet::new();
        items.retain(|item| seen.insert(item.clone()));
    }
}
