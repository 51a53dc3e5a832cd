//! Connections to the database, for callers that are not async. Every wait has an end.

use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{io, process};

use parking_lot::Mutex;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::task::coop::unconstrained;
use tokio_postgres::Client;
use tokio_postgres::error::SqlState;

use super::address::Address;
use super::{describe, schema};
use crate::Error;

const TO_CONNECT: Duration = Duration::from_secs(3);
/// Longer than the server's own limit on a statement, so that it gets to say what was wrong.
pub(super) const TO_ANSWER: Duration = Duration::from_secs(6);
/// After a wait has run out, callers fail at once for this long, rather than each wait in turn.
const PAUSE: Duration = Duration::from_secs(1);

pub(super) enum Failure {
    Database(tokio_postgres::Error),
    Silence,
    Other(String),
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Database(error)
    }
}

impl Failure {
    fn is_slow(&self) -> bool {
        match self {
            Self::Database(error) => error.code() == Some(&SqlState::QUERY_CANCELED),
            other => matches!(other, Self::Silence),
        }
    }
}

pub(super) struct Pool {
    pub address: Address,
    /// Permits for sessions, and for all else. They are apart, since an account may be changed within a session.
    pub for_sessions: Semaphore,
    pub for_others: Semaphore,
    idle: Mutex<Vec<Client>>,
    paused_until: Mutex<Instant>,
    /// One thread that moves the bytes, and the process that it is in.
    runtime: OnceLock<(io::Result<Runtime>, u32)>,
}

/// A connection in use. Unless it is given back it is closed, which undoes its transaction.
pub(super) struct Lease<'p> {
    pub client: Client,
    _permit: SemaphorePermit<'p>,
}

impl Pool {
    pub fn new(address: Address) -> Self {
        let (for_sessions, for_others) = (Semaphore::new(12), Semaphore::new(4));
        let (idle, paused_until, runtime) = (Mutex::default(), Mutex::new(Instant::now()), OnceLock::new());
        Self { address, for_sessions, for_others, idle, paused_until, runtime }
    }

    /// Takes a connection and does `first` on it, which must be safe to do twice.
    pub fn lease<'p, T>(
        &self,
        permits: &'p Semaphore,
        first: impl AsyncFn(&Client) -> Result<T, tokio_postgres::Error>,
    ) -> Result<(Lease<'p>, T), Error> {
        let attempt = || {
            let acquire = async { permits.acquire().await.map_err(|closed| Failure::Other(closed.to_string())) };
            let _permit = self.wait(TO_ANSWER, acquire)?;
            let start_on = |client: Client| Ok((self.wait(TO_ANSWER, first(&client))?, client));
            let idle = self.idle.lock().pop();
            let (answer, client) = match idle.map(start_on) {
                Some(Ok(started)) => started,
                Some(Err(failure)) if Failure::is_slow(&failure) => return Err(failure),
                // An idle connection may date from before a restart.
                _ => start_on(self.wait(TO_CONNECT, self.connect())?)?,
            };
            Ok((Lease { client, _permit }, answer))
        };
        if Instant::now() < *self.paused_until.lock() {
            return Err(Error::Unreachable(self.explain(&Failure::Silence)));
        }
        attempt().map_err(|failure| Error::Unreachable(self.note(&failure)))
    }

    pub fn give_back(&self, lease: Lease) {
        self.idle.lock().push(lease.client);
    }

    /// Blocks this thread on `work`. Unlike tokio's own way, that is allowed on any thread.
    pub fn wait<T, E: Into<Failure>>(
        &self,
        patience: Duration,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, Failure> {
        let _context = self.runtime()?.enter();
        let answer = pollster::block_on(unconstrained(tokio::time::timeout(patience, work)));
        answer.map_err(|_| Failure::Silence)?.map_err(Into::into)
    }

    /// Learns from a failure, and puts it in words.
    pub fn note(&self, failure: &Failure) -> String {
        if failure.is_slow() {
            self.idle.lock().clear();
            *self.paused_until.lock() = Instant::now() + PAUSE;
        }
        self.explain(failure)
    }

    fn explain(&self, failure: &Failure) -> String {
        let why = match failure {
            Failure::Database(error) => describe(error),
            Failure::Silence => "no answer in time".to_owned(),
            Failure::Other(why) => why.clone(),
        };
        format!("{}: {why}", self.address.place())
    }

    fn runtime(&self) -> Result<&Runtime, Failure> {
        let start =
            || Builder::new_multi_thread().worker_threads(1).thread_name("checkrein-ledger").enable_all().build();
        match self.runtime.get_or_init(|| (start(), process::id())) {
            (_, owner) if *owner != process::id() => {
                Err(Failure::Other("open the ledger again after a fork".to_owned()))
            }
            (runtime, _) => runtime.as_ref().map_err(|error| Failure::Other(error.to_string())),
        }
    }

    async fn connect(&self) -> Result<Client, Failure> {
        let tls = self.address.tls.connector().map_err(Failure::Other)?;
        let (client, connection) = self.address.config.connect(tls).await?;
        tokio::spawn(connection);
        schema::migrate(&client).await.map(|()| client)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // A plain drop would panic in async code.
        if let Some((Ok(runtime), _)) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
