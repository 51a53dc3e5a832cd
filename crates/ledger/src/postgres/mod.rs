//! A store in PostgreSQL, which any number of machines share. An update is two round trips: lock and load, then save.

mod address;
mod failure;
mod pool;
mod reader;
mod schema;
mod tls;
mod transaction;
mod watcher;

use tokio_postgres::types::{FromSql, ToSql, Type};
use tokio_postgres::{Client, Row};

use self::address::Address;
use self::failure::Failure;
use self::pool::{Connections, Lease, Pool, TO_ANSWER};
use crate::Error;
use crate::id::Name;
use crate::slots::Slots;
use crate::store::{DAMAGED, Revision, Store, Transaction, Update};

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
        Ok(Self { pool: Pool::new(Address::parse(url)?)?, queues: Slots::new(64) })
    }

    /// Begins a transaction, and locks the rows of a `table` with these `names` in their order, making them if need be.
    fn lock(&self, from: &Connections, table: &str, names: &[Name]) -> Result<(Lease, Vec<Row>), Error> {
        // Those who wait for a busy row are served in no order, and some starve. An advisory lock has a queue.
        let lock = format!(
            "INSERT INTO {table} (name)
            SELECT name FROM unnest($1) name, pg_advisory_xact_lock(hashtext('{table}'), hashtext(name))
            ON CONFLICT (name) DO UPDATE SET used = now() RETURNING *"
        );
        let names = texts(names);
        self.pool.lease(from, async |client: &Client| {
            let names: &Parameters = &[(&names, Type::TEXT_ARRAY)];
            let (begun, rows) = tokio::join!(biased; client.batch_execute(BEGIN), client.query_typed(&lock, names));
            begun.and(rows)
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
        lease.give_back();
        Ok(rows)
    }

    fn column<'r, T: FromSql<'r>>(&self, row: &'r Row, name: &str) -> Result<T, Error> {
        row.try_get(name).map_err(|error| self.refused(error))
    }

    fn refused(&self, failure: impl Into<Failure>) -> Error {
        Error::Unreachable(self.pool.note(&failure.into()))
    }
}

impl Store for Postgres {
    fn place(&self) -> String {
        self.pool.place()
    }

    fn open(&self, session: Name) -> Result<(Box<dyn Transaction + '_>, Update), Error> {
        transaction::open(self, session)
    }

    fn revise(&self, names: &[Name], change: Revision) -> Result<(), Error> {
        let _turns: Vec<_> = names.iter().map(|name| self.queues.lock(*name)).collect();
        let (lease, rows) = self.lock(&self.pool.for_others, "checkrein_accounts", names)?;
        let mut balances = rows.iter().map(|row| self.column(row, "balance")).collect::<Result<Vec<Vec<u8>>, _>>()?;
        change(&mut balances).map_err(|name| self.refused(Failure::Other(format!("account {name}: {DAMAGED}"))))?;
        let save = "UPDATE checkrein_accounts SET balance = new.balance FROM unnest($1, $2) new (name, balance)
            WHERE checkrein_accounts.name = new.name";
        self.commit(&lease, save, &[(&texts(names), Type::TEXT_ARRAY), (&balances, Type::BYTEA_ARRAY)])?;
        lease.give_back();
        Ok(())
    }

    fn blocks(&self) -> bool {
        true
    }

    fn reach(&self) -> Result<(), Error> {
        self.query("SELECT FROM checkrein_schema", &[]).map(drop)
    }
}

fn texts(names: &[Name]) -> Vec<String> {
    names.iter().map(Name::to_string).collect()
}
