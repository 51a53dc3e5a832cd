//! What a line asks of git, as far as the outcome depends on the state of the repository.

/// One thing that a line does to a repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GitStep {
    /// The folder that it is done in, spelt as a [path](crate::Target::path). None if that is not known.
    pub folder: Option<String>,
    /// What is done.
    pub action: GitAction,
}

/// What is done to a repository. A word that only running the line would tell has [`UNKNOWN`](crate::UNKNOWN) in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GitAction {
    /// Goes to this branch, or with `-` to the last one. After a bare `git checkout` it may be a file's name instead.
    Switch(String),
    /// Makes a branch, perhaps from a start point, and goes to it.
    Branch(String, Option<String>),
    /// Pushes.
    Push(Push),
    /// Adds changes to the index.
    Stage(Changes),
    /// Commits what is in the index.
    Commit,
    /// Puts changes in the stash.
    Stash(Changes),
    /// Takes the stash back into the work tree, and keeps it.
    ApplyStash,
    /// Drops this entry of the stash, or all of them.
    DropStash(Option<String>),
    /// Removes by force a linked worktree whose path ends so. That is empty if the line does not tell which.
    RemoveWorktree(String),
    /// Throws changes away.
    Discard(Changes),
    /// Runs `git clean` with these options and paths, which reach ignored files or other repositories.
    Sweep(Vec<String>),
}

/// A `git push`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Push {
    /// The remote, if it is named.
    pub remote: Option<String>,
    /// The refspecs. An option such as `--all` or `--delete` is written out as one.
    pub refspecs: Vec<String>,
    /// Whether it may overwrite history.
    pub forced: bool,
    /// The settings that it is given with `-c`.
    pub settings: Vec<String>,
}

/// Some of the changes in a work tree.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Changes {
    /// Git's patterns for their files. With none, the whole work tree.
    pub paths: Vec<String>,
    /// Whether the first of those may be a revision instead, as in `git checkout main`.
    pub may_be_revision: bool,
    /// The revision whose files take their place, if it is named apart from the paths.
    pub source: Option<String>,
    /// Whether it takes the changes that are in the index.
    pub staged: bool,
    /// Whether it takes those of tracked files that are not.
    pub unstaged: bool,
    /// Whether it takes files that git neither tracks nor ignores.
    pub untracked: bool,
    /// Whether it leaves the folders in which nothing is tracked.
    pub spares_folders: bool,
    /// Further patterns of files to take as ignored.
    pub ignored: Vec<String>,
}
