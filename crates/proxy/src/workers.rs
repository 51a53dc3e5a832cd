//! The threads that serve. Each has its own connections, to clients and to upstreams, so a request never waits for
//! another thread to wake.

use std::sync::Arc;
use std::{io, thread};

use tokio::runtime::{Builder, Handle, Runtime};

use crate::upstream::Connections;

/// More would only wait for the ledger.
const MOST: usize = 8;

pub struct Workers {
    /// The one that also accepts connections.
    pub first: Runtime,
    others: Vec<Runtime>,
}

#[derive(Clone)]
pub struct Worker {
    pub runtime: Handle,
    pub connections: Arc<Connections>,
}

impl Workers {
    pub fn start() -> io::Result<Self> {
        // Unlike a runtime on the current thread, this kind goes on serving while a request waits for a database.
        let start = || Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let count = thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST));
        Ok(Self { first: start()?, others: (1..count).map(|_| start()).collect::<io::Result<_>>()? })
    }

    /// Each in turn, for ever.
    pub fn in_turn(&self) -> impl Iterator<Item = Worker> + use<> {
        let worker =
            |runtime: &Runtime| Worker { runtime: runtime.handle().clone(), connections: Arc::new(Connections::new()) };
        std::iter::once(&self.first).chain(&self.others).map(worker).collect::<Vec<_>>().into_iter().cycle()
    }

    /// Drops what is still under way, without waiting for it.
    pub fn stop(self) {
        self.others.into_iter().chain([self.first]).for_each(Runtime::shutdown_background);
    }
}
