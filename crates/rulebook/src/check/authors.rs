//! Tells which of a diff's changes an agent made, for the rules that bind only agents.

use std::collections::HashSet;
use std::env;

use checkrein_core::rules::{Account, Finding, Rule};

use super::git::{Delta, Git, Span};
use super::{Error, Row, file_of};

/// One of these, in lower case, is in the name or the address with which a coding agent signs a commit.
const SIGNATURES: [&str; 16] = [
    "noreply@anthropic.com",
    "claude[bot]",
    "codex@openai.com",
    "noreply@openai.com",
    "codex-connector[bot]",
    "cursoragent@cursor.com",
    "cursor[bot]",
    "+copilot@users.noreply.github.com",
    "copilot-swe-agent",
    "gemini-cli",
    "google-labs-jules",
    "noreply@opencode.ai",
    "opencode-agent[bot]",
    "@aider.chat",
    "devin-ai-integration",
    "openhands@all-hands.dev",
];
/// A commit's authors, and then the trailers that name an agent whatever they say.
const FORMAT: &str = "--format=%x01%an <%ae> %cn <%ce> %(trailers:key=Co-authored-by)\
                      %x02%(trailers:key=Assisted-by,key=Generated-by)";
/// One of these is set in the shell of a coding agent.
const VARIABLES: [&str; 7] =
    ["AI_AGENT", "CLAUDECODE", "CODEX_THREAD_ID", "CURSOR_AGENT", "GEMINI_CLI", "OPENCODE", "CHECKREIN_RUN"];

/// Who made all of a diff, where the caller knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    /// An agent.
    Agent,
    /// A person.
    Person,
}

/// The part of a diff that agents made.
pub(super) struct ByAgents {
    account: Account,
    /// Whether the rest is known to be a person's.
    is_sure: bool,
}

impl ByAgents {
    /// That of the `whole` diff over `span`, whose files are `deltas`.
    pub fn of(
        whole: &Account,
        author: Option<Author>,
        git: &Git,
        span: &Span,
        deltas: &[Delta],
    ) -> Result<Self, Error> {
        let mut account = whole.clone();
        match author {
            Some(Author::Agent) => {}
            Some(Author::Person) => account.changes.clear(),
            None => {
                let mut files = committed(git, span)?;
                if span.to.is_none() && VARIABLES.iter().any(|name| env::var_os(name).is_some()) {
                    files.extend(uncommitted(git, span, deltas)?);
                }
                account.changes.retain(|change| file_of(change).is_some_and(|file| files.contains(file)));
            }
        }
        Ok(Self { account, is_sure: author.is_some() })
    }

    /// How a rule that binds only agents came out, given its row for the `whole` diff. `score` gives its row for a part.
    pub fn row(&self, rule: &Rule, whole: Row, score: impl FnOnce(&Account) -> Row) -> Row {
        let Some(breach) = whole.breaches.iter().find(|breach| breach.fails()) else { return whole };
        let own = Some(&self.account).filter(|own| !own.changes.is_empty()).map(score);
        let finding = match own.filter(|own| !own.passed || !own.breaches.is_empty()) {
            Some(own) => return own,
            None if self.is_sure => Finding::Passed,
            None => Finding::NotJudged(format!("it binds only agents, and nothing shows that one did this: {breach}")),
        };
        Row::new(rule, finding, Vec::new(), 0)
    }
}

/// The files that are changed by those commits of `span` that an agent signed.
fn committed(git: &Git, span: &Span) -> Result<HashSet<String>, Error> {
    let range = format!("{}..{}", span.from, span.to.as_deref().unwrap_or("HEAD"));
    let log = ["log", "-z", "--name-only", "--no-renames", "--relative", "--cc", "--no-show-signature", FORMAT, &range];
    let log = if span.commits.len() > 1 { git.line(&[&log[..], &["--"]].concat())? } else { String::new() };
    let by_agent = |commit: &'_ str| {
        let (authors, rest) = commit.split_once('\u{2}')?;
        let (trailers, files) = rest.split_once('\0')?;
        let authors = authors.to_lowercase();
        let is_signed = !trailers.trim().is_empty() || SIGNATURES.iter().any(|signature| authors.contains(signature));
        is_signed.then(|| files.trim_start_matches('\n').split('\0').map(str::to_owned).collect::<Vec<_>>())
    };
    Ok(log.split('\u{1}').filter_map(by_agent).flatten().collect())
}

/// The files that differ from the last commit.
fn uncommitted(git: &Git, span: &Span, deltas: &[Delta]) -> Result<Vec<String>, Error> {
    let names = |deltas: &[Delta]| deltas.iter().flat_map(|it| [it.path.clone(), it.old_path.clone()]).collect();
    Ok(if span.commits.len() > 1 { names(&git.changes(&git.span("HEAD", None)?)?) } else { names(deltas) })
}
