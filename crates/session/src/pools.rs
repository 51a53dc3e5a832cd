//! The pools that a run's spending counts in, and their books in the ledger.

use std::path::Path;

use checkrein_core::{Allowance, Book, Moment, Money, Period, PeriodBudget, Policy, Pool, Standing, Start};
use checkrein_ledger::{Error as LedgerError, Ledger};
use jiff::tz::TimeZone;

use crate::{Governor, LIBRARY, Project, calendar, labels_in};

/// With no cost written for any period, a machine's unattended runs get this a day, or else this many runs' cost.
const A_DAY: (Money, u64) = (Money(500 * Money::DOLLAR.0), 10);

/// The books of one run's pools, and the budgets in them.
#[derive(Debug, Default)]
pub(crate) struct Pools {
    names: Vec<String>,
    /// Each with the place of its book among the names.
    budgets: Vec<(usize, PeriodBudget)>,
}

impl Pools {
    /// Those of the run that began at `start`.
    pub fn of(start: &Start, governor: &Governor, project: &Project, policy: &Policy) -> Self {
        let mut pools = Self::default();
        let mut add = |budget| pools.add(budget, project);
        for (at, budget) in policy.periods.iter().enumerate() {
            match &budget.pool {
                Pool::Project if governor.is_remote => add(PeriodBudget { pool: Pool::All, ..*budget }),
                Pool::Label(pattern) => {
                    // A file's patterns come before its exact labels, and the user's file comes last.
                    let has_its_own = |label: &String| {
                        let is_it =
                            |pool: &Pool| matches!(pool, Pool::Label(own) if labels_in(own).eq([label.clone()]));
                        policy.periods.iter().skip(at + 1).any(|it| it.period == budget.period && is_it(&it.pool))
                    };
                    let is_exact = |label: &String| labels_in(pattern).eq([label.clone()]);
                    let labels = start.labels.iter().map(|label| label.to_lowercase());
                    let fitting = labels.filter(|it| is_exact(it) || covers(pattern, it) && !has_its_own(it));
                    fitting.for_each(|label| add(PeriodBudget { pool: Pool::Label(label), ..*budget }));
                }
                _ => add(budget.clone()),
            }
        }
        if !governor.ledger.is_on_disk() {
            return pools;
        }
        let has_cost = pools.budgets.iter().any(|(_, budget)| budget.limits.cost.is_some());
        if !(has_cost || start.attended || governor.is_remote || start.host == LIBRARY) {
            let cost = A_DAY.0.max(Money(policy.budget.cost.0.saturating_mul(A_DAY.1)));
            let limits = Allowance { cost: Some(cost), ..Allowance::default() };
            pools.add(PeriodBudget { pool: Pool::Unattended, period: Period::Day, limits }, project);
        }
        // On a disk it costs next to nothing to count all along, so a limit that is set at noon knows of the morning.
        pools.book_of(&Pool::All, project);
        pools
    }

    /// Whether no book is kept.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Whether any has a limit.
    pub fn bind(&self) -> bool {
        !self.budgets.is_empty()
    }

    /// Changes their books, as of `now`, while nobody else does.
    pub fn change<T>(
        &self,
        ledger: &Ledger,
        now: Moment,
        change: impl FnOnce(&mut [Book]) -> T,
    ) -> Result<T, LedgerError> {
        ledger.books(&self.names, |books| {
            books
                .iter_mut()
                .for_each(|book| book.turn(now, |period| calendar::end_of(period, now, &TimeZone::system())));
            change(books)
        })
    }

    /// How they stand with each budget, by their `books`.
    pub fn standings(&self, books: &[Book]) -> Vec<Standing> {
        self.budgets.iter().filter_map(|(at, budget)| Some(books.get(*at)?.standing(budget))).collect()
    }

    fn add(&mut self, budget: PeriodBudget, project: &Project) {
        let book = self.book_of(&budget.pool, project);
        self.budgets.push((book, budget));
    }

    fn book_of(&mut self, pool: &Pool, project: &Project) -> usize {
        let name = match pool {
            Pool::All => "all".to_owned(),
            Pool::Unattended => "unattended".to_owned(),
            Pool::Project => format!("project {}", project.main_tree.as_ref().unwrap_or(&project.root).display()),
            Pool::Label(label) => format!("label {label}"),
        };
        self.names.iter().position(|known| *known == name).unwrap_or_else(|| {
            self.names.push(name);
            self.names.len() - 1
        })
    }
}

/// Whether `pattern` stands for many labels, as `customer=*` and `customer` do, and this is one.
fn covers(pattern: &str, label: &str) -> bool {
    labels_in(pattern).any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => label.starts_with(start),
        None => label.split_once('=').is_some_and(|(key, _)| key == pattern),
    })
}

impl Governor {
    /// The budgets for periods that bind an unattended run in `cwd`, as they stand.
    ///
    /// A ledger on disk adds the totals of all its runs, with no limits, for each period in which they have none.
    pub fn standings(&self, cwd: &Path) -> Result<Vec<Standing>, LedgerError> {
        let project = Project::find(cwd);
        let (policy, start) =
            (project.policy_in_force(&self.ledger).0, Start { labels: self.labels.clone(), ..Start::default() });
        let mut pools = Pools::of(&start, self, &project, &policy);
        for period in Period::ALL.into_iter().filter(|_| self.ledger.is_on_disk()) {
            if !pools.budgets.iter().any(|(_, budget)| budget.pool == Pool::All && budget.period == period) {
                pools.add(PeriodBudget { pool: Pool::All, period, limits: Allowance::default() }, &project);
            }
        }
        // A mere look makes no folder.
        let is_unused = pools.is_empty() || (self.ledger.is_on_disk() && !self.ledger.home().is_dir());
        let ledger = if is_unused { &Ledger::memory() } else { &self.ledger };
        pools.change(ledger, crate::now(), |books| pools.standings(books))
    }
}
