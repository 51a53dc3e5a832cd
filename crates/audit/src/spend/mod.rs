//! What was spent, by the ledger and the hosts' own logs. Only usage is read, and no run is replayed.
//!
//! Start at [`Spend::of`]. `reading` takes the charges out of each file, `once` leaves one for each response, `totals`
//! adds them up, and `table` lays them out.

mod charge;
mod once;
mod reading;
mod table;
mod totals;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use checkrein_core::Policy;
use serde::Serialize;

pub use self::totals::{By, Row, Total};
use crate::audit::in_parallel;
use crate::{Fault, Sources};

/// What some responses come to.
#[derive(Debug, Default, Serialize)]
pub struct Spend {
    /// What the rows are told apart by.
    pub by: Vec<By>,
    /// By day if that is the first of those, and else the dearest first.
    pub rows: Vec<Row>,
    /// All of it. A response with two labels is in two rows, and here once.
    pub total: Total,
    /// The part of that which is a high estimate, for requests whose usage never came, if any is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated: Option<Total>,
    /// The models in the logs that have no known price, for which a high one was assumed.
    pub unpriced_models: BTreeSet<String>,
    /// How many responses are left out of a period since they have no date.
    pub undated: u64,
    /// How many files were read.
    pub files: usize,
    /// The files that were not.
    pub skipped: Vec<Fault>,
    /// The files that were read but for some lines.
    pub damaged: Vec<Fault>,
}

impl Spend {
    /// Adds up the responses in `sources`. Those that no ledger has priced get the prices of `policy`.
    pub fn of(sources: &Sources, policy: &Policy, by: &[By]) -> Self {
        let mut spend = Self { skipped: sources.faults.clone(), ..Self::default() };
        for by in by {
            spend.by.extend((!spend.by.contains(by)).then_some(*by));
        }
        // With the largest first, the threads end together.
        let mut files: Vec<_> = sources.files.iter().collect();
        files.sort_by_key(|file| Reverse(file.bytes));
        let mut readings = Vec::new();
        for (file, reading) in files.iter().zip(in_parallel(&files, |file| reading::read(file))) {
            match reading {
                Ok(reading) => readings.extend(reading),
                Err(why) => spend.skipped.extend((!file.is_spare).then(|| Fault::new(&file.path, why))),
            }
        }
        let mut readings = reading::without_strangers(readings);
        spend.files = readings.len();
        spend.damaged = readings.iter_mut().filter_map(|reading| reading.damage.take()).collect();
        spend.add(&once::each(readings), policy, &sources.period);
        spend
    }
}
