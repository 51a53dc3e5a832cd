//! A proxy for model APIs that holds each run to its budget.
//!
//! Start at [`Proxy::start`]. One model request then goes through `server`, `serving`, `entry`, `admission`,
//! `relay`, `billing` and `judgement`, in that order. The APIs' shapes are in [`checkrein_models::wire`].

mod accounts;
mod admission;
mod arrears;
mod billing;
mod body;
mod caller;
mod conversations;
mod entry;
mod estimate;
mod exchange;
mod judgement;
mod memo;
mod metrics;
mod post;
mod quota;
mod relay;
mod reply;
mod route;
mod seen;
mod server;
mod servers;
mod serving;
mod shared;
mod stops;
mod unmetered;
mod upstream;
mod workers;
mod worst_case;

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use checkrein_core::{HandBack, Money};
use checkrein_session::Governor;
use tokio::task::JoinHandle;

pub use crate::post::{PostError, Poster};
use crate::shared::{Phase, Shared};
pub use crate::upstream::{AZURE, BASE_URL_VARIABLES, Rival, Upstreams};
use crate::workers::Workers;

/// A reason that a proxy cannot start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An upstream's address is no use. It is not quoted, since it may hold a credential.
    #[error("{0} must be a URL such as https://api.openai.com/v1, with no user, password or query")]
    Upstream(String),
    /// The address cannot be listened on.
    #[error("cannot listen on {address}: {source}")]
    Listen {
        /// The address.
        address: String,
        /// What the system said.
        source: io::Error,
    },
}

/// What a proxy governs by.
#[derive(Debug)]
pub struct Settings {
    /// Its ledger, and the limits of the runs that it begins.
    pub governor: Governor,
    /// The folder whose project's settings and rules apply, and that the paths in calls are relative to.
    pub folder: PathBuf,
    /// Where it forwards to.
    pub upstreams: Upstreams,
    /// Which run a request is of.
    pub naming: Naming,
    /// What one key may spend in a day, over all its runs.
    pub daily_cost: Option<Money>,
}

/// Which run a request is of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Naming {
    /// The one that it names, among those of its key.
    ByRequest,
    /// The current run of one session, whatever it names: see [`Governor::session`].
    One {
        /// The session's host.
        host: String,
        /// Its id.
        id: String,
        /// The first part of every path. It serves nobody who does not know this.
        secret: String,
    },
}

/// A proxy that is serving, on threads of its own.
pub struct Proxy {
    address: SocketAddr,
    shared: Arc<Shared>,
    server: JoinHandle<()>,
    workers: Workers,
}

impl Proxy {
    /// Starts to serve on `address`, such as `127.0.0.1:0`.
    pub fn start(address: &str, settings: Settings) -> Result<Self, Error> {
        let start = || {
            let workers = Workers::start()?;
            let listener = workers.first.block_on(server::listen(address))?;
            let (address, shared) = (listener.local_addr()?, Arc::new(Shared::new(settings)));
            let server = workers.first.spawn(server::serve(listener, shared.clone(), workers.in_turn()));
            let debtor = shared.clone();
            workers.first.spawn(async move { debtor.arrears.keep_paying(&debtor.accounts).await });
            Ok(Self { address, shared, server, workers })
        };
        start().map_err(|source| Error::Listen { address: address.to_owned(), source })
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The base URL for the SDKs of a provider: `openai`, `anthropic` or `gemini`.
    pub fn base_url(&self, provider: &str) -> String {
        format!(
            "http://{}{}/{provider}{}",
            self.address,
            self.shared.root,
            if provider == "openai" { "/v1" } else { "" }
        )
    }

    /// The variables that point SDKs at it.
    pub fn environment(&self) -> Vec<(&'static str, String)> {
        BASE_URL_VARIABLES.iter().map(|&(variable, provider)| (variable, self.base_url(provider))).collect()
    }

    /// How many model requests have come, whatever became of them.
    pub fn requests(&self) -> u64 {
        self.shared.metrics.requests()
    }

    /// The hand-back of the last stop that it met.
    pub fn hand_back(&self) -> Option<HandBack> {
        self.shared.accounts.last_stop()
    }

    /// Calls `ready`, then waits until the process is told to end.
    pub fn until_signalled(&self, ready: impl FnOnce()) -> io::Result<()> {
        self.workers.first.block_on(server::signalled(ready))
    }

    /// Takes no more requests, and gives those in flight `grace` to end. The rest are cut, and charged by estimate.
    pub fn shut_down(self, grace: Duration) {
        /// How long the cut requests then have to reach the ledger. One that does not is charged when its hold lapses.
        const TO_SETTLE: Duration = Duration::from_secs(3);
        let Self { shared, mut server, workers, .. } = self;
        workers.first.block_on(async {
            shared.phase.send_replace(Phase::Draining);
            if tokio::time::timeout(grace, &mut server).await.is_err() {
                shared.phase.send_replace(Phase::Ending);
                let _ = tokio::time::timeout(TO_SETTLE, server).await;
            }
        });
        if shared.arrears.pay(&shared.accounts).is_err() {
            shared.accounts.report("some answers were never recorded, and will be charged at their worst case".into());
        }
        workers.stop();
    }
}
