//! A store in PostgreSQL, which any number of machines share. An update is two round trips: lock and load, then save.

mod address;
mod claim;
mod pool;
mod schema;
mod shelf;
mod tls;

use std::path::{Path, PathBuf};

use checkrein_core::{Account, Entry};
use tokio::sync::Semaphore;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Row};

use self::address::Address;
use self::pool::{Failure, Lease, Pool, TO_ANSWER};
use crate::slots::Slots;
use crate::store::{Claim, Name, RunId, Store, Update};
use crate::{Error, Listing, Record};

/// A process that freezes with a lock loses it before those who wait give up.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '4s'; SET LOCAL statement_timeout = '5s'";

type Parameters<'a> = [(&'a (dyn ToSql + Sync), Type)];

pub(crate) struct Postgres {
    pool: Pool,
    /// The threads that want one row queue here, so that they take one connection between them.
    queues: Slots<()>,
}

impl Postgres {
    pub fn new(url: &str) -> Result<Self, String> {
        Ok(Self { pool: Pool::new(Address::parse(url)?), queues: Slots::new(64) })
    }

    /// Begins a transaction, and locks the row called `name` of a `table`, making it if need be.
    fn lock<'p>(&self, permits: &'p Semaphore, table: &str, name: Name) -> Result<(Lease<'p>, Row), Error> {
        let lock =
            format!("INSERT INTO {table} (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET used = now() RETURNING *");
        let name = name.to_string();
        self.pool.lease(permits, async |client: &Client| {
            let name: &Parameters = &[(&name, Type::TEXT)];
            let (begun, row) = tokio::join!(biased; client.batch_execute(BEGIN), client.query_typed_one(&lock, name));
            begun.and(row)
        })
    }

    /// Ends a transaction with one statement. If the server refuses that, it undoes the rest.
    fn commit(&self, lease: &Lease, statement: &str, parameters: &Parameters) -> Result<(), Error> {
        let (write, commit) = (lease.client.execute_typed(statement, parameters), lease.client.batch_execute("COMMIT"));
        match self.pool.wait(TO_ANSWER, async { Ok::<_, Failure>(tokio::join!(biased; write, commit)) }) {
            Ok((Ok(_), Ok(()))) => Ok(()),
            Ok((Err(error), _)) if error.code().is_some() => Err(self.refused(error)),
            Ok((Err(error), _) | (_, Err(error))) => Err(Error::InDoubt(self.pool.note(&error.into()))),
            Err(failure) => Err(Error::InDoubt(self.pool.note(&failure))),
        }
    }

    /// Asks outside any transaction.
    fn query(&self, statement: &str, parameters: &Parameters) -> Result<Vec<Row>, Error> {
        let ask = async |client: &Client| client.query_typed(statement, parameters).await;
        let (lease, rows) = self.pool.lease(&self.pool.for_others, ask)?;
        self.pool.give_back(lease);
        Ok(rows)
    }

    fn refused(&self, failure: impl Into<Failure>) -> Error {
        Error::Unreachable(self.pool.note(&failure.into()))
    }
}

impl Store for Postgres {
    fn place(&self) -> String {
        self.pool.address.place()
    }

    fn claim(&self, session: Name) -> Result<(Box<dyn Claim + '_>, Update), Error> {
        let (claim, update) = claim::Locked::open(self, session)?;
        Ok((Box::new(claim), update))
    }

    fn account(&self, name: Name, change: &mut dyn FnMut(&mut Account)) -> Result<(), Error> {
        let _turn = self.queues.lock(name);
        let (lease, row) = self.lock(&self.pool.for_others, "checkrein_accounts", name)?;
        let saved = row.try_get("balance").map_err(|error| self.refused(error))?;
        let mut balance = crate::account::decode(saved)
            .map_err(|why| self.refused(Failure::Other(format!("account {name}: {why}"))))?;
        change(&mut balance);
        let save = "UPDATE checkrein_accounts SET balance = $2 WHERE name = $1";
        self.commit(
            &lease,
            save,
            &[(&name.to_string(), Type::TEXT), (&crate::account::encode(&balance), Type::BYTEA)],
        )?;
        self.pool.give_back(lease);
        Ok(())
    }

    fn runs(&self) -> Result<Listing, Error> {
        self.listing()
    }

    fn find(&self, prefix: &str) -> Result<Vec<RunId>, Error> {
        let find = "SELECT session, run FROM checkrein_lines WHERE position = 0 AND session BETWEEN $1 AND $1 || 'z'";
        self.query(find, &[(&prefix, Type::TEXT)])?.iter().map(|row| self.run_of(row)).collect()
    }

    fn read(&self, run: RunId, visit: &mut dyn FnMut(&Entry)) -> Result<Record, Error> {
        self.record(run, visit)
    }

    fn files(&self, scratch: &Path) -> Result<PathBuf, Error> {
        self.copy_to(scratch).map(|()| scratch.to_owned())
    }

    fn blocks(&self) -> bool {
        true
    }

    fn reach(&self) -> Result<(), Error> {
        self.query("SELECT FROM checkrein_schema", &[]).map(drop)
    }
}

/// The driver's error, with its cause. Of the server's, only the message: its details may quote a row.
fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}
