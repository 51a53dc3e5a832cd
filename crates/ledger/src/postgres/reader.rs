//! Reads records from their rows, a page at a time.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use checkrein_core::Entry;
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use super::Postgres;
use super::failure::Failure;
use super::watcher::Versions;
use crate::disk::folder::{self, Folder};
use crate::id::{Name, RunId};
use crate::store::{Known, Reader, Watcher};
use crate::{Error, Listing, Record, Search, Summary, snapshot};

const PAGE: usize = 1000;
const RUNS: &str = "(SELECT *, 0::bigint AS position FROM checkrein_runs) runs WHERE (session, run) > ($1, $2)";
const LINES: &str = "checkrein_lines WHERE (session, run, position) > ($1, $2, $3)";

impl Reader for Postgres {
    fn runs(&self, search: &mut Search, _: usize) -> Result<Listing, Error> {
        let mut listing = Listing::default();
        self.scan(RUNS, None, &mut |run, row| {
            let ends = Summary::of_ends(self.line(row, "first_line")?, self.line(row, "last_line")?);
            listing.add(ends.map_or_else(|| self.read(run, &mut |_| {}).and_then(Summary::of_whole), Ok));
            Ok(())
        })?;
        listing.runs.retain(|run| search.takes(run));
        Ok(listing)
    }

    fn find(&self, prefix: &str) -> Result<Vec<RunId>, Error> {
        let find = "SELECT session, run FROM checkrein_lines WHERE position = 0 AND session BETWEEN $1 AND $1 || 'z'";
        self.query(find, &[(&prefix, Type::TEXT)])?.iter().map(|row| self.run_of(row)).collect()
    }

    fn read(&self, run: RunId, visit: &mut dyn FnMut(&Entry)) -> Result<Record, Error> {
        self.read_on(run, Record::blank(run), visit)
    }

    fn last_runs(&self, sessions: &[Name], known: Known) -> Result<Vec<(Name, Record)>, Error> {
        let states = "SELECT name AS session, run, state FROM checkrein_sessions WHERE name = ANY($1) AND run > 0";
        let names: Vec<_> = sessions.iter().map(Name::to_string).collect();
        let last_run = |row: &Row| {
            let run = self.run_of(row)?;
            let record = match snapshot::decode(self.column(row, "state")?) {
                Some((record, _)) => record,
                None => self.read_on(run, known(run).unwrap_or_else(|| Record::blank(run)), &mut |_| {})?,
            };
            Ok((run.session, record))
        };
        self.query(states, &[(&names, Type::TEXT_ARRAY)])?.iter().map(last_run).collect()
    }

    fn watch(&self, within: Duration) -> Result<Box<dyn Watcher + '_>, Error> {
        Ok(Box::new(Versions::new(self, within)))
    }

    /// Writes every record as a ledger on disk would have it.
    fn files(&self, scratch: &Path) -> Result<PathBuf, Error> {
        self.scan(LINES, None, &mut |run, row| {
            let path = Folder::of(scratch, run.session).record(run.number);
            let mut file = folder::create(&path, File::options().append(true))?;
            file.write_all(self.line(row, "line")?).map_err(Error::at(&path))
        })?;
        Ok(scratch.to_owned())
    }
}

impl Postgres {
    /// Reads what `record` lacks of its run.
    fn read_on(&self, run: RunId, mut record: Record, visit: &mut dyn FnMut(&Entry)) -> Result<Record, Error> {
        self.scan(&format!("{LINES} AND session = $1 AND run = $2"), Some((run, record.length)), &mut |_, row| {
            record.length = self.column::<i64>(row, "position")?.cast_unsigned();
            record.replay(self.line(row, "line")?, None, visit);
            Ok(())
        })?;
        Ok(record)
    }

    /// Shows `visit` the `rows` in order, from the `first` run and position on.
    fn scan(
        &self,
        rows: &str,
        first: Option<(RunId, u64)>,
        visit: &mut dyn FnMut(RunId, &Row) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let statement = format!("SELECT * FROM {rows} ORDER BY session, run, position LIMIT {PAGE}");
        let mut after = first.map(|(run, _)| run);
        let mut position = first.map_or(0, |(_, position)| position.cast_signed()) - 1;
        loop {
            let (session, run) =
                after.map(|run| (run.session.to_string(), run.number.cast_signed())).unwrap_or_default();
            let page =
                self.query(&statement, &[(&session, Type::TEXT), (&run, Type::INT8), (&position, Type::INT8)])?;
            for row in &page {
                position = self.column(row, "position")?;
                visit(*after.insert(self.run_of(row)?), row)?;
            }
            if page.len() < PAGE {
                return Ok(());
            }
        }
    }

    pub(super) fn run_of(&self, row: &Row) -> Result<RunId, Error> {
        let session = row.try_get("session").ok().and_then(Name::parse);
        let session = session.ok_or_else(|| self.refused(Failure::Other("a session's name is damaged".to_owned())))?;
        Ok(RunId { session, number: self.column::<i64>(row, "run")?.cast_unsigned() })
    }

    fn line<'r>(&self, row: &'r Row, column: &str) -> Result<&'r [u8], Error> {
        self.column(row, column).map(str::as_bytes)
    }
}
