//! Adds charges up, in rows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use checkrein_core::{Money, Policy, Tokens, one_line};
use checkrein_models::Tariffs;
use checkrein_session::Project;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::Spend;
use super::charge::Charge;
use crate::period::{self, Period};

/// What rows can be told apart by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
pub enum By {
    /// The local day of the response.
    Day,
    /// The top folder of its project. A worktree is its repository.
    Project,
    /// What ran the agent.
    Host,
    /// The model's name.
    Model,
    /// Each label of its run.
    Label,
}

impl By {
    /// Every one.
    pub const ALL: [Self; 5] = [Self::Day, Self::Project, Self::Host, Self::Model, Self::Label];

    /// Its name on the command line, and in JSON and CSV.
    pub fn name(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Project => "project",
            Self::Host => "host",
            Self::Model => "model",
            Self::Label => "label",
        }
    }
}

impl From<By> for &str {
    fn from(by: By) -> Self {
        by.name()
    }
}

/// A sum of responses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Total {
    /// How many.
    pub responses: u64,
    /// Their tokens.
    pub tokens: u64,
    /// The same by kind.
    pub usage: Tokens,
    /// Their price.
    #[serde(rename = "cost_usd")]
    pub cost: Money,
}

impl Total {
    fn add(&mut self, more: &Self) {
        self.responses += more.responses;
        self.usage = self.usage.plus(&more.usage);
        self.tokens = self.usage.total();
        self.cost = Money(self.cost.0.saturating_add(more.cost.0));
    }
}

/// The responses that have the same day, project or whatever else was asked for.
#[derive(Debug, Serialize)]
pub struct Row {
    /// What they have in common. None where it is not known, or they have no label.
    #[serde(flatten)]
    pub key: BTreeMap<By, Option<String>>,
    /// Their sum.
    #[serde(flatten)]
    pub total: Total,
}

impl Spend {
    /// Adds up those of `charges` that are in `period`.
    pub(super) fn add(&mut self, charges: &[Charge], policy: &Policy, period: &Period) {
        let (zone, mut tariffs) = (TimeZone::system(), Tariffs::new(&policy.prices));
        // Neighbours mostly belong in the same rows, which are then looked up once for them all.
        let mut stretches = Vec::<(Option<Date>, &Charge, Total)>::new();
        for charge in charges {
            let (at, usage) = (period::dated(charge.at), &charge.usage);
            let is_in_period = period.has(at);
            if is_in_period != Some(true) {
                self.undated += u64::from(is_in_period.is_none());
                continue;
            }
            let cost = usage.cost.filter(|_| charge.is_priced).unwrap_or_else(|| {
                let price = tariffs.price(&usage.model, &usage.tokens, charge.at).or_stated(usage.cost);
                self.unpriced_models.extend((!price.known).then(|| one_line(&usage.model, 100)));
                price.cost
            });
            let one = Total { responses: 1, tokens: usage.tokens.total(), usage: usage.tokens, cost };
            if charge.is_estimate {
                self.estimated.get_or_insert_default().add(&one);
            }
            let day = at.map(|at| zone.to_datetime(at).date());
            match stretches.last_mut() {
                Some((on, first, total))
                    if *on == day && first.usage.model == usage.model && first.origin == charge.origin =>
                {
                    total.add(&one);
                }
                _ => stretches.push((day, charge, one)),
            }
        }
        let (mut rows, mut projects) = (BTreeMap::<_, Total>::new(), HashMap::new());
        for (day, charge, total) in stretches {
            self.total.add(&total);
            keys(&self.by, day, charge, &mut projects)
                .into_iter()
                .for_each(|key| rows.entry(key).or_default().add(&total));
        }
        let mut rows: Vec<_> = rows.into_iter().collect();
        let days = usize::from(self.by.first() == Some(&By::Day));
        rows.sort_by_cached_key(|(key, total)| {
            (key.iter().take(days).cloned().collect::<Vec<_>>(), Reverse(total.cost))
        });
        let row = |(key, total)| Row { key: self.by.iter().copied().zip(key).collect(), total };
        self.rows = rows.into_iter().map(row).collect();
    }
}

/// The keys of the rows that a charge is in. `projects` has the project of each folder so far.
fn keys<'c>(
    by: &[By],
    day: Option<Date>,
    Charge { origin, usage, .. }: &'c Charge,
    projects: &mut HashMap<&'c str, String>,
) -> Vec<Vec<Option<String>>> {
    let mut key = |label: Option<&String>| {
        let values = by.iter().map(|by| match by {
            By::Day => day.map(|day| day.to_string()),
            By::Project => Some(projects.entry(&origin.folder).or_insert_with(|| project_of(&origin.folder)).clone()),
            By::Host => Some(origin.host.clone()),
            By::Model => Some(one_line(&usage.model, 100)),
            By::Label => label.cloned(),
        });
        values.map(|value| value.filter(|value| !value.is_empty())).collect::<Vec<_>>()
    };
    if by.contains(&By::Label) && !origin.labels.is_empty() {
        origin.labels.iter().map(|label| key(Some(label))).collect()
    } else {
        vec![key(None)]
    }
}

/// The project that a folder is in, as far as this machine can tell.
fn project_of(folder: &str) -> String {
    if !Path::new(folder).is_absolute() {
        return folder.to_owned();
    }
    let project = Project::find(folder.as_ref());
    project.main_tree.unwrap_or(project.root).to_string_lossy().into_owned()
}
