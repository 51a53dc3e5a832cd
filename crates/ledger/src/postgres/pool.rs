//! Connections to the database, for callers that are not async. Every wait has an end.

use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{io, process};

use deadpool::managed::{self, Manager, Metrics, Object, QueueMode, RecycleError, RecycleResult};
use parking_lot::Mutex;
use tokio::runtime::{Builder, Runtime};
use tokio::task::coop::unconstrained;
use tokio::time::{sleep, timeout};
use tokio_postgres::Client;
use tokio_postgres::error::SqlState;

use super::address::Address;
use super::failure::Failure;
use super::schema;
use crate::Error;

const TO_CONNECT: Duration = Duration::from_secs(3);
/// How long a server that is full is asked again, and the longest time between two tries.
const TO_FIND_ROOM: Duration = Duration::from_millis(2500);
const LONGEST_BACKOFF: Duration = Duration::from_millis(100);
/// Longer than the server's own limit on a statement, so that it gets to say what was wrong.
pub(super) const TO_ANSWER: Duration = Duration::from_secs(6);
/// After a wait has run out, callers fail at once for this long, rather than each wait in turn.
const PAUSE: Duration = Duration::from_secs(1);

pub(super) type Connections = managed::Pool<Address>;

pub(super) struct Pool {
    /// For sessions, and for all else. They are apart, since an account may be changed within a session.
    pub for_sessions: Connections,
    pub for_others: Connections,
    paused_until: Mutex<Instant>,
    /// One thread that moves the bytes, and the process that it is in.
    runtime: OnceLock<(io::Result<Runtime>, u32)>,
}

/// A connection in use. Unless it is given back it is closed, which undoes its transaction.
pub(super) struct Lease {
    pub client: Client,
    slot: Object<Address>,
}

impl Lease {
    pub fn give_back(mut self) {
        *self.slot = Some(self.client);
    }
}

impl Manager for Address {
    /// Empty while it is leased.
    type Type = Option<Client>;
    type Error = Failure;

    async fn create(&self) -> Result<Self::Type, Failure> {
        timeout(TO_CONNECT, connect(self)).await.map_err(|_| Failure::Timeout)?.map(Some)
    }

    async fn recycle(&self, client: &mut Self::Type, _: &Metrics) -> RecycleResult<Failure> {
        client.as_ref().filter(|client| !client.is_closed()).map(drop).ok_or(RecycleError::message("closed"))
    }
}

async fn connect(address: &Address) -> Result<Client, Failure> {
    let (tls, began) = (address.tls.connector().map_err(Failure::Other)?, Instant::now());
    let is_full = |error: &tokio_postgres::Error| error.code() == Some(&SqlState::TOO_MANY_CONNECTIONS);
    let (client, connection) = loop {
        match address.config.connect(tls.clone()).await {
            // Hooks come and go within milliseconds, so a place is soon free.
            Err(error) if is_full(&error) && began.elapsed() < TO_FIND_ROOM => {
                sleep(LONGEST_BACKOFF.min(began.elapsed() / 2)).await;
            }
            connected => break connected?,
        }
    };
    tokio::spawn(connection);
    schema::migrate(&client).await.map(|()| client)
}

impl Pool {
    pub fn new(address: Address) -> Result<Self, String> {
        let of = |most| Connections::builder(address.clone()).max_size(most).queue_mode(QueueMode::Lifo).build();
        let [for_sessions, for_others] = [12, 4].map(|most| of(most).map_err(|error| error.to_string()));
        let (paused_until, runtime) = (Mutex::new(Instant::now()), OnceLock::new());
        Ok(Self { for_sessions: for_sessions?, for_others: for_others?, paused_until, runtime })
    }

    pub fn place(&self) -> String {
        self.for_others.manager().place()
    }

    /// Takes a connection and does `first` on it, which must be safe to do twice.
    pub fn lease<T>(
        &self,
        from: &Connections,
        first: impl AsyncFn(&Client) -> Result<T, tokio_postgres::Error>,
    ) -> Result<(Lease, T), Error> {
        if Instant::now() < *self.paused_until.lock() {
            return Err(Error::Unreachable(format!("{}: {}", self.place(), Failure::Timeout)));
        }
        let attempt = || {
            let mut slot = self.wait(TO_ANSWER, from.get())?;
            let start_on = |client: Client| Ok((self.wait(TO_ANSWER, first(&client))?, client));
            let was_idle = Object::metrics(&slot).recycled.is_some();
            let (answer, client) = match slot.take().map(start_on) {
                Some(Ok(started)) => started,
                Some(Err(failure)) if !was_idle || Failure::is_slow(&failure) => return Err(failure),
                // An idle connection may date from before a restart.
                _ => start_on(self.wait(TO_CONNECT, connect(from.manager()))?)?,
            };
            Ok((Lease { client, slot }, answer))
        };
        attempt().map_err(|failure| Error::Unreachable(self.note(&failure)))
    }

    /// Blocks this thread on `work`. Unlike tokio's own way, that is allowed on any thread.
    pub fn wait<T, E: Into<Failure>>(
        &self,
        patience: Duration,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, Failure> {
        let _context = self.runtime()?.enter();
        let answer = pollster::block_on(unconstrained(timeout(patience, work)));
        answer.map_err(|_| Failure::Timeout)?.map_err(Into::into)
    }

    /// Learns from a failure, and puts it in words.
    pub fn note(&self, failure: &Failure) -> String {
        if failure.is_slow() {
            _ = [&self.for_sessions, &self.for_others].map(|idle| idle.retain(|_, _| false));
            *self.paused_until.lock() = Instant::now() + PAUSE;
        }
        format!("{}: {failure}", self.place())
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
}

impl Drop for Pool {
    fn drop(&mut self) {
        // A plain drop would panic in async code.
        if let Some((Ok(runtime), _)) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
