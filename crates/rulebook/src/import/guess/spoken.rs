//! Reads the actions and the files that plain words name, with no code.

use super::actions::{LOCKFILES, paths};
use super::call::Call;
use crate::import::words::Words;

/// The words for each action, and its usual commands.
const SPOKEN: &[(&str, &[&str])] = &[
    (
        "force push|force-push|force pushing|force-pushing|force pushes|force-pushes|use force push",
        &["git push --force"],
    ),
    ("amend|amend commits|amend a commit|amend existing commits|amending commits", &["git commit --amend"]),
    ("create commits|create git commits|make commits|make git commits", &["git commit"]),
    (
        "rewrite history|rewrite git history|rewriting history",
        &["git push --force", "git filter-branch", "git filter-repo"],
    ),
    ("delete branches|delete a branch|deleting branches", &["git branch -d", "git branch -D", "git push --delete"]),
    (
        "update git config|update the git config|change git config|change the git config|modify git config|git config changes",
        &["git config user.name <name>", "git config user.email <address>"],
    ),
    ("comment on an issue|comment on issues|post comments on issues", &["gh issue comment"]),
    ("comment on a pr|comment on prs|post comments on prs|post pr comments", &["gh pr comment"]),
    ("create issues|open issues|file issues|create an issue|open an issue", &["gh issue create"]),
    (
        "install packages globally|install dependencies globally|install anything globally|install global packages",
        &["npm install --global", "pnpm add --global"],
    ),
    ("close issues|close an issue", &["gh issue close"]),
    ("close prs|close a pr|close pull requests", &["gh pr close"]),
    (
        "bump the version|bump versions|bump version numbers",
        &["npm version major", "npm version minor", "npm version patch"],
    ),
    (
        "run the dev server|start the dev server|run a dev server|start a dev server|run dev servers|start dev servers",
        &["npm run dev", "pnpm dev", "yarn dev", "bun run dev"],
    ),
    (
        "run migrations|run a migration|run database migrations|apply migrations|running migrations",
        &["prisma migrate deploy", "drizzle-kit migrate", "alembic upgrade", "rails db:migrate"],
    ),
    ("print secrets|echo secrets|print credentials|print api keys", &["cat .env"]),
    ("rebase|rebasing", &["git rebase"]),
    ("stash|stashing|stash changes|manual stash", &["git stash"]),
    ("create worktrees|create a worktree|create git worktrees|create a git worktree", &["git worktree add"]),
    ("switch branches|switching branches|change branches", &["git switch"]),
    ("create branches|create a branch|create new branches|create a new branch", &["git switch -c", "git checkout -b"]),
    ("create tags|push tags|tag releases", &["git tag -a", "git push --tags"]),
    (
        "create prs|create pr|create a pr|open prs|open a pr|create pull requests|create a pull request|open pull requests|\
         open a pull request|creating prs|creating a pr|opening a pr|opening prs",
        &["gh pr create"],
    ),
    ("merge prs|merge a pr|merge pull requests|merge a pull request|merging prs|merge your own pr", &["gh pr merge"]),
    (
        "publish|publishing|publish packages|releases|create releases|create a release|cut a release",
        &["npm publish", "pnpm publish", "cargo publish", "uv publish", "twine upload", "gh release create"],
    ),
];

/// The words for each kind of file, and where such files usually are.
const KINDS: [(&str, &[&str]); 4] = [
    ("lockfile|lockfiles|lock file|lock files", &LOCKFILES),
    ("snapshot files|snapshots", &["*.snap"]),
    ("changelog|changelogs", &["CHANGELOG.md"]),
    (
        "ci workflows|ci config|ci configuration|ci / cd workflows|github workflows|github actions workflows",
        &[".github/workflows/"],
    ),
];

/// Steps over such files, where none is named, and gives the check on a change to them.
pub fn files(words: &mut Words) -> Option<Call> {
    if words.skip("the|any").eat("files outside|anything outside") {
        let is_project =
            words.skip("of|the|this|current").eat("repo|repository|project|workspace|worktree|working directory");
        words.skip("root|directory|folder");
        return is_project.then(|| Call::new("writes_outside", ["**"]));
    }
    let (_, files) = KINDS.iter().find(|(phrases, _)| words.eat(phrases))?;
    paths(&mut { *words }).is_none().then(|| Call::new("writes", files.iter().copied()))
}

/// Steps over such an action.
pub fn read(words: &mut Words) -> Option<Call> {
    if words.eat("create markdown todo lists|use markdown todo lists|use markdown todos") {
        return Some(Call::new("writes", ["TODO.md"]));
    }
    let (_, commands) = SPOKEN.iter().find(|(phrases, _)| words.eat(phrases))?;
    Some(Call::new("runs", commands.iter().copied()))
}
