//! Finds the sessions in PostgreSQL that have changed, in one query that returns next to nothing while none has.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use tokio_postgres::types::Type;

use super::Postgres;
use crate::Error;
use crate::id::Name;
use crate::store::{Bookmark, Watcher};

/// A row is dated when its update begins, which is less than this long before others can see it.
const OVERLAP: Duration = Duration::from_secs(30);
const USED: &str = "SELECT name AS session, run, xmin::text AS version FROM checkrein_sessions
    WHERE used > now() - $1 * interval '1 second'";

pub(super) struct Versions<'p> {
    database: &'p Postgres,
    /// By this machine's clock, of which only the pace matters.
    asked: SystemTime,
    /// Of the rows in the last answer.
    versions: HashMap<Name, String>,
}

impl<'p> Versions<'p> {
    pub fn new(database: &'p Postgres, within: Duration) -> Self {
        let asked = SystemTime::now().checked_sub(within).unwrap_or(SystemTime::UNIX_EPOCH);
        Self { database, asked, versions: HashMap::new() }
    }
}

impl Watcher for Versions<'_> {
    fn changed(&mut self, _bookmarks: &HashMap<Name, Bookmark>) -> Result<Vec<Name>, Error> {
        let (database, now) = (self.database, SystemTime::now());
        let seconds = (self.asked.elapsed().unwrap_or_default() + OVERLAP).as_secs_f64();
        let rows = database.query(USED, &[(&seconds, Type::FLOAT8)])?;
        let versions = rows.iter().map(|row| Ok((database.run_of(row)?.session, database.column(row, "version")?)));
        let known = std::mem::replace(&mut self.versions, versions.collect::<Result<_, Error>>()?);
        self.asked = now;
        Ok(self.versions.iter().filter(|(name, version)| known.get(name) != Some(version)).map(|it| *it.0).collect())
    }
}
