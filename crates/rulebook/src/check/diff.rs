//! Scores a git diff, with no run at all.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use checkrein_core::Call;
use checkrein_core::rules::{Account, Added, Binds, Facts, Fate, Finding, Need, Rule, Scope, Touched, paths};
use checkrein_core::units::counted;
use checkrein_session::Revision;
use checkrein_session::grants::{OVERRIDES_FILES, Occasion};

use super::authors::ByAgents;
use super::base::Base;
use super::blobs::Blobs;
use super::git::{Content, Delta, Git};
use super::{Breach, Check, Error, Report, change, file_of, overrides, row};

/// For each file, the lines that were added to it, with their numbers.
type Numbered = HashMap<String, Vec<(usize, String)>>;

impl Check<'_> {
    /// Scores what `head`, or else the work tree, has changed since it parted from the commit called `name`.
    pub(super) fn diff(&self, name: &str, head: Option<&str>) -> Result<Report, Error> {
        let git = Git { folder: self.cwd.to_owned() };
        let top = git.line(&["rev-parse", "--show-toplevel"]).map_err(|error| match error {
            Error::Git(words) => Error::NoRepository(words),
            error => error,
        })?;
        let span = git.span(name, head)?;
        let base = Base::open(name, &span.base, Path::new(&top), self.cwd)?;
        let mut notes = Vec::new();
        let mut rules = base.rules(self, &mut notes)?;
        let named = match self.scope.map(|path| base.version_of(path)).transpose()?.flatten() {
            Some((copy, _)) => Some(super::read_scope(&copy)?),
            None => self.scope.map(super::read_scope).transpose()?,
        };
        let named = named.map(|scope| Scope { package: base.package.clone(), ..scope });
        let scope = |facts: &Facts| {
            let holds = |package: &str| facts.writes.iter().any(|file| paths::holds(package, &file.path));
            named.clone().or_else(|| checkrein_session::scope_of(&rules, base.files(), holds))
        };

        let chain = overrides::verify(&base, &span)?;
        notes.extend(chain.faults());

        let mut deltas = base.git.changes(&span)?;
        let outputs: Vec<_> = self.outputs.iter().filter_map(|path| super::within(&base.git.folder, path)).collect();
        deltas.retain(|delta| !(matches!(delta.after, Content::OnDisk(_)) && outputs.contains(&delta.path)));
        // Sound overrides need no override of their own.
        if chain.valid().next().is_some() && chain.faults().is_empty() {
            let files = OVERRIDES_FILES.map(|file| checkrein_policy::rules::join(&base.signed, file));
            deltas.retain(|delta| delta.old_path != delta.path || !files.contains(&delta.path));
        }
        let (changes, numbered) = changes(&base.git, &deltas, &rules)?;
        let changes = changes.into_iter().map(|facts| change(Facts { scope: scope(&facts), ..facts })).collect();
        let mut account = Account { changes, ..Account::default() };
        notes.extend(account.files().filter_map(|file| base.remark_on(file)));
        account.given.outcomes = self.own_on_diff(&base, &rules, &account);
        // Pointers are followed on the disk, which shows the work tree only.
        account.given.dead_pointers =
            head.is_none().then(|| checkrein_pointers::dead_at(&base.git.folder.join(&base.package)));
        if self.rules.is_none() && account.given.dead_pointers.as_ref().is_some_and(|dead| !dead.is_empty()) {
            Rule::add_router(&mut rules);
        }

        let changed: Vec<_> = account.files().map(str::to_owned).collect();
        let breach = |rule: &Rule, call: Option<&Call>, what: &str| {
            let breach = match chain.waiver(rule, Occasion { call, changed: &changed, commits: &span.commits }) {
                Some(waiver) => Breach::new(&format!("{what}; {}", waiver.note), Fate::Waived),
                None => Breach::new(what, Fate::Happened),
            };
            let file = call.and_then(file_of);
            breach.at(file, file.and_then(|file| first_line(rule, file, &numbered)))
        };
        let is_for_agents = |rule: &Rule| rule.binds == Binds::Agents;
        let by_agents = || ByAgents::of(&account, self.author, &base.git, &span, &deltas);
        let by_agents = rules.iter().any(is_for_agents).then(by_agents).transpose()?;
        let rows = rules.iter().map(|rule| {
            let score = |account: &Account| row(account, rule, |call, what| breach(rule, call, what));
            match by_agents.as_ref().filter(|_| is_for_agents(rule)) {
                Some(by_agents) => by_agents.row(rule, score(&account), score),
                None => score(&account),
            }
        });
        let files = counted(deltas.len(), "file");
        if deltas.is_empty() && name == "HEAD" {
            notes.push("Nothing is uncommitted. To score a branch's commits, name its base: `--base main`.".to_owned());
        }
        let scored = match head {
            None if name == "HEAD" => format!("the uncommitted changes ({files})"),
            _ => format!("the changes from {name} to {} ({files})", head.unwrap_or("the work tree")),
        };
        Ok(Report { prefix: base.prefix.clone(), ..Report::new(&scored, &notes, rows.collect()) })
    }
}

/// The facts of all the changed files. Only those that a rule looks into are read.
fn changes(git: &Git, deltas: &[Delta], rules: &[Rule]) -> Result<(Vec<Facts>, Numbered), Error> {
    let is_read = |delta: &Delta| !matches!(delta.after, Content::Absent) && Revision::is_read_by(rules, &delta.path);
    let versions = deltas.iter().filter(|delta| is_read(delta)).flat_map(|delta| [&delta.before, &delta.after]);
    let ids = versions.filter_map(|version| if let Content::Blob(id) = version { Some(id.clone()) } else { None });
    let (mut blobs, mut changes, mut numbered) = (Blobs::of(git, ids)?, Vec::new(), Numbered::new());
    for delta in deltas {
        let texts = match is_read(delta) {
            true => blobs.lines(&delta.before)?.zip(blobs.lines(&delta.after)?),
            false => Some(Default::default()),
        };
        changes.extend(facts(delta, texts, &mut numbered));
    }
    Ok((changes, numbered))
}

/// The facts of one changed file, given its `texts` if they could be read; and of the name that it left, if any.
fn facts(delta: &Delta, texts: Option<(String, String)>, numbered: &mut Numbered) -> Vec<Facts> {
    let Delta { path, old_path, before, after } = delta;
    let tree = matches!(before, Content::Folder) || matches!(after, Content::Folder);
    let writes = vec![Touched { tree, ..Touched::file(path) }];
    let facts = texts.map_or_else(Facts::default, |(before, after)| {
        let facts = Revision { path, old_path, before: &before, after: &after }.facts();
        let added: HashSet<_> = facts.added.iter().flatten().flat_map(|added| added.text.lines()).collect();
        let lines = (1..).zip(after.lines()).filter(|(_, line)| added.contains(line));
        numbered.insert(path.clone(), lines.map(|(number, line)| (number, line.to_owned())).collect());
        facts
    });
    let left = (old_path != path).then(|| Revision { path: old_path, old_path, before: "", after: "" }.facts());
    [Facts { writes, ..facts }].into_iter().chain(left).collect()
}

/// The first added line of `file` that would fail `rule` by itself.
fn first_line(rule: &Rule, file: &str, numbered: &Numbered) -> Option<usize> {
    let fails = |text: &String| {
        let added = Some(vec![Added { path: file.to_owned(), text: text.clone() }]);
        matches!(rule.judge(&change(Facts { added, ..Facts::default() })), Finding::Failed(_))
    };
    let lines = numbered.get(file).filter(|_| rule.check.needs(Need::Added))?;
    lines.iter().find(|(_, text)| fails(text)).map(|&(number, _)| number)
}
