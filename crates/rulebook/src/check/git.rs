//! Asks git for commits and changed files.

use std::path::PathBuf;

use checkrein_session::git;

use super::Error;

/// git, run in one folder of a repository. Paths are relative to that folder.
pub struct Git {
    pub folder: PathBuf,
}

/// The commits that bound a change, by their ids.
pub struct Span {
    /// The tip of the base.
    pub base: String,
    /// Where the change parted from it.
    pub from: String,
    /// Where it ends; none for the work tree.
    pub to: Option<String>,
    /// `from`, and every commit of the change.
    pub commits: Vec<String>,
}

/// One changed file.
pub struct Delta {
    pub path: String,
    /// Where it was, which differs if it was renamed.
    pub old_path: String,
    pub before: Content,
    pub after: Content,
}

/// Where one version of a file is kept.
pub enum Content {
    Absent,
    /// It is a repository of its own.
    Folder,
    Blob(String),
    OnDisk(PathBuf),
}

impl Git {
    /// What a command prints, without the last line break.
    pub fn line(&self, args: &[&str]) -> Result<String, Error> {
        Ok(git::text(&self.folder, args)?)
    }

    /// The id of the commit that `name` names.
    fn commit(&self, name: &str) -> Result<String, Error> {
        git::commit(&self.folder, name)
            .ok_or_else(|| self.unless_shallow(name, Error::NoSuchCommit(super::inert(name))))
    }

    /// What `head`, or else the work tree, has changed since it parted from the commit called `name`.
    pub fn span(&self, name: &str, head: Option<&str>) -> Result<Span, Error> {
        if (name, head) == ("HEAD", None) && self.commit(name).is_err() {
            // Before the first commit, every file is new.
            let nothing = self.line(&["hash-object", "-t", "tree", "--stdin"])?;
            return Ok(Span { base: nothing.clone(), from: nothing, to: None, commits: Vec::new() });
        }
        let (base, last) = (self.commit(name)?, self.commit(head.unwrap_or("HEAD"))?);
        let unrelated = |_| self.unless_shallow(name, Error::Unrelated(super::inert(name)));
        let from = self.line(&["merge-base", &base, &last]).map_err(unrelated)?;
        let later = self.line(&["rev-list", &format!("{from}..{last}"), "--"])?;
        let commits = later.lines().chain([from.as_str()]).map(str::to_owned).collect();
        Ok(Span { base, from, to: head.map(|_| last), commits })
    }

    fn unless_shallow(&self, name: &str, error: Error) -> Error {
        if git::is_shallow(&self.folder) { Error::Shallow(super::inert(name)) } else { error }
    }

    /// The paths in `commit` that `git ls-tree` lists with these `options`.
    pub fn list(&self, commit: &str, options: &[&str]) -> Result<Vec<String>, Error> {
        let listing = git::output(&self.folder, &[&["ls-tree", "-z", "--name-only", commit], options].concat())?;
        Ok(fields(&listing).map(text).collect())
    }

    /// The files that differ between the ends of a span. In the work tree, untracked ones count.
    pub fn changes(&self, Span { from, to, .. }: &Span) -> Result<Vec<Delta>, Error> {
        // Without this a file that was only touched would count as changed.
        let refresh = ["-c", "diff.autoRefreshIndex=true"];
        let diff = ["diff", "--raw", "-z", "--no-abbrev", "--find-renames", "--relative", "--ignore-submodules=dirty"];
        let raw =
            git::output(&self.folder, &[&refresh[..], &diff, &[from], to.as_deref().as_slice(), &["--"]].concat())?;
        let (mut fields_left, mut deltas) = (fields(&raw), Vec::new());
        while let Some(header) = fields_left.next() {
            let delta = self.delta(&text(header), &mut fields_left);
            deltas.push(delta.ok_or_else(|| Error::Git("its list of changes cannot be read".to_owned()))?);
        }
        if to.is_none() {
            for name in fields(&git::output(&self.folder, &["ls-files", "-z", "--others", "--exclude-standard"])?) {
                let after = if name.ends_with(b"/") { Content::Folder } else { self.on_disk(name) };
                let path = text(name).trim_end_matches('/').to_owned();
                deltas.push(Delta { old_path: path.clone(), path, before: Content::Absent, after });
            }
        }
        Ok(deltas)
    }

    /// Reads `:MODE MODE ID ID STATUS`, and the one or two paths that follow it.
    fn delta<'a>(&self, header: &str, paths: &mut impl Iterator<Item = &'a [u8]>) -> Option<Delta> {
        let parts: Vec<_> = header.strip_prefix(':')?.split(' ').collect();
        let [old_mode, mode, old_id, id, status] = parts.try_into().ok()?;
        let old_path = paths.next()?;
        let path = if status.starts_with('R') { paths.next()? } else { old_path };
        let content = |mode: &str, id: &str| match mode {
            "000000" => Content::Absent,
            "160000" => Content::Folder,
            _ if id.bytes().all(|digit| digit == b'0') => self.on_disk(path),
            _ => Content::Blob(id.to_owned()),
        };
        let (before, after) = (content(old_mode, old_id), content(mode, id));
        Some(Delta { path: text(path), old_path: text(old_path), before, after })
    }

    fn on_disk(&self, name: &[u8]) -> Content {
        #[cfg(unix)]
        let name = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name);
        #[cfg(not(unix))]
        let name = text(name);
        Content::OnDisk(self.folder.join(name))
    }
}

fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty())
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
