//! Scores a run from the ledger.

use std::path::{Path, PathBuf};

use checkrein_core::Status;
use checkrein_core::rules::{Conduct, Finding, Rule, Score};
use checkrein_ledger::Ledger;
use checkrein_session::Project;

use super::{Breach, Check, Error, Report, Row};

impl Check<'_> {
    /// The id of the latest run in the project. A linked worktree with none of its own has those of the main one.
    pub(super) fn latest_run(&self) -> Option<String> {
        let project = Project::find(self.cwd);
        let latest = |roots: &[PathBuf]| self.ledger.newest(|run| roots.iter().any(|root| *root == run.project));
        let own = latest(&[project.package_root(), project.root.clone()]);
        own.or_else(|| latest(project.main_tree.as_slice())).map(|run| run.id)
    }

    /// Replays the run against the rules that its project has now.
    pub(super) fn run(&self, id: &str) -> Result<Report, Error> {
        let record = self.ledger.read(id, |_| {})?;
        let start = record.run.start();
        let root = Some(Path::new(&start.project)).filter(|folder| folder.is_dir());
        let project = root.map_or_else(|| Project::find(self.cwd), |root| Project::at(root, self.cwd));
        let mut rules = self.rules_of(&project)?;
        if self.rules.is_none() {
            Rule::add_router(&mut rules);
        }
        let mut notes = Vec::new();
        if record.run.status() == Status::Open {
            notes.push("The run is under way, or was interrupted. It is scored as it stands.".to_owned());
        }
        notes.extend_from_slice(record.run.conduct().remarks());
        Ok(Report::new(&format!("run {}", start.id), &notes, replay(self.ledger, &start.id, &rules)?))
    }
}

fn replay(ledger: &Ledger, id: &str, rules: &[Rule]) -> Result<Vec<Row>, Error> {
    let mut conduct = Conduct::default();
    let damaged = ledger.read(id, |entry| drop(conduct.replay(rules, entry)))?.damaged;
    let row = |(rule, Score { finding, breaches, count, .. }): (&Rule, Score)| {
        let finding = match finding {
            Finding::Passed if damaged > 0 => Finding::NotJudged("a part of the run's record is damaged".to_owned()),
            finding => finding,
        };
        let breaches =
            breaches.iter().map(|seen| Breach { step: Some(seen.step), ..Breach::new(&seen.what, seen.fate) });
        Row::new(rule, finding, breaches.collect(), count)
    };
    let is_news = |(rule, score): &(&Rule, Score)| rule.id != Rule::ROUTER || !score.breaches.is_empty();
    Ok(rules.iter().zip(conduct.scorecard(rules)).filter(is_news).map(row).collect())
}
