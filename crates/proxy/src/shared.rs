//! What all the requests to one proxy share.

use tokio::sync::watch;

use crate::accounts::Accounts;
use crate::arrears::Arrears;
use crate::body::Memory;
use crate::conversations::Conversations;
use crate::metrics::Metrics;
use crate::quota::Quota;
use crate::seen::Seen;
use crate::servers::Servers;
use crate::stops::Stops;
use crate::{Naming, Settings, Upstreams};

/// How far a proxy is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Serving,
    /// It takes no more requests.
    Draining,
    /// Those in flight are cut.
    Ending,
}

/// What all requests share.
pub struct Shared {
    pub accounts: Accounts,
    pub arrears: Arrears,
    pub quota: Quota,
    pub servers: Servers,
    pub seen: Seen,
    pub conversations: Conversations,
    pub metrics: Metrics,
    pub phase: watch::Sender<Phase>,
    /// What every path begins with.
    pub root: String,
    pub upstreams: Upstreams,
    pub naming: Naming,
    pub memory: Memory,
}

impl Shared {
    pub fn new(Settings { governor, folder, upstreams, naming, daily_cost }: Settings) -> Self {
        Self {
            accounts: Accounts::new(governor.warm(), folder, Stops::new(naming == Naming::ByRequest)),
            arrears: Arrears::default(),
            quota: Quota::new(daily_cost),
            servers: Servers::default(),
            seen: Seen::default(),
            conversations: Conversations::default(),
            metrics: Metrics::default(),
            phase: watch::Sender::new(Phase::Serving),
            root: if let Naming::One { secret, .. } = &naming { format!("/{secret}") } else { String::new() },
            upstreams,
            naming,
            memory: Memory::new(),
        }
    }

    /// Waits until the requests in flight are to be cut.
    pub async fn ending(&self) {
        let _ = self.phase.subscribe().wait_for(|phase| *phase == Phase::Ending).await;
    }
}
