//! A store in PostgreSQL, which any number of machines share. An update is two round trips: lock and load, then save.

mod address;
mod failure;
mod pool;
mod reader;
mod schema;
mod tls;
mod transaction;

use checkrein_core::Account;
use tokio_postgres::types::{FromSql, ToSql, Type};
use tokio_postgres::{Client, Row};

use self::address::Address;
use self::failure::Failure;
use self::pool::{Connections, Lease, Pool, TO_ANSWER};
use crate::id::Name;
use crate::slots::Slots;
use crate::store::{Store, Transaction, Update};
use crate::{Error, account};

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

    /// Begins a transaction, and locks the row called `name` of a `table`, making it if need be.
    fn lock(&self, from: &Connections, table: &str, name: Name) -> Result<(Lease, Row), Error> {
        let lock =
            format!("INSERT INTO {table} (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET used = now() RETURNING *");
        let name = name.to_string();
        self.pool.lease(from, async |client: &Client| {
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

    fn account(&self, name: Name, change: &mut dyn FnMut(&mut Account)) -> Result<(), Error> {
        let _turn = self.queues.lock(name);
        let (lease, row) = self.lock(&self.pool.for_others, "checkrein_accounts", name)?;
        let saved = self.column(&row, "balance")?;
        let mut balance =
            account::decode(saved).map_err(|why| self.refused(Failure::Other(format!("account {name}: {why}"))))?;
        change(&mut balance);
        let save = "UPDATE checkrein_accounts SET balance = $2 WHERE name = $1";
        self.commit(&lease, save, &[(&name.to_string(), Type::TEXT), (&account::encode(&balance), Type::BYTEA)])?;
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
