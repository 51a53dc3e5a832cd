//! Exports recorded runs as OpenTelemetry spans that follow the GenAI conventions, in OTLP's JSON.
//!
//! Start at [`Exporter`], or at [`Follower`] for a ledger that grows. A run is one trace, and every id is made from
//! the record, so it is the same at each export.

mod follow;
mod otlp;
mod sink;
mod trace;

use std::io;
use std::path::PathBuf;

use checkrein_ledger::Ledger;
use checkrein_proxy::PostError;
use serde_json::Value;

pub use crate::follow::Follower;
pub use crate::sink::Sink;
use crate::trace::Trace;

/// A request is sent once it has this many spans, as in OpenTelemetry's own SDKs.
const BATCH: usize = 512;

/// A reason that spans were not exported.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The ledger cannot be read.
    #[error(transparent)]
    Ledger(#[from] checkrein_ledger::Error),
    /// This variable cannot be read. Its value may be a secret.
    #[error("${0} must be a list such as `key=value,other=value`")]
    Variable(&'static str),
    /// The collector did not take a request.
    #[error("the collector took no spans: {0}. It must serve OTLP over HTTP with JSON, usually on port 4318")]
    Collector(#[from] PostError),
    /// It took a request, and dropped some of it.
    #[error("the collector rejected {0} spans: {1}")]
    Rejected(u64, String),
    /// The file cannot be written.
    #[error("cannot write {}: {}", .0.display(), .1)]
    File(PathBuf, io::Error),
    /// Standard output cannot be written.
    #[error(transparent)]
    Output(io::Error),
}

/// Turns the runs of a ledger into spans, and sends them in batches.
pub struct Exporter {
    ledger: Ledger,
    sink: Sink,
    resource: Value,
    has_content: bool,
    batch: Vec<Value>,
    sent: usize,
}

impl Exporter {
    /// One that sends to `sink`. Tasks, arguments and results are left out unless it `has_content`.
    pub fn new(ledger: Ledger, sink: Sink, has_content: bool) -> Result<Self, Error> {
        Ok(Self { ledger, sink, resource: otlp::resource()?, has_content, batch: Vec::new(), sent: 0 })
    }

    /// Exports the run with this id, as it stands. Its last spans wait for [`flush`](Self::flush).
    pub fn add(&mut self, id: &str) -> Result<(), Error> {
        let trace = Trace::read(&self.ledger, id, self.has_content)?;
        self.add_spans(trace.spans(0))
    }

    /// Sends the spans that wait. Returns how many it has sent in all.
    pub fn flush(&mut self) -> Result<usize, Error> {
        let spans = std::mem::take(&mut self.batch);
        let count = spans.len();
        if count > 0 {
            self.sink.send(&otlp::request(&self.resource, spans))?;
            self.sent += count;
        }
        Ok(self.sent)
    }

    fn add_spans(&mut self, spans: impl Iterator<Item = Value>) -> Result<(), Error> {
        for span in spans {
            self.batch.push(span);
            if self.batch.len() >= BATCH {
                self.flush()?;
            }
        }
        Ok(())
    }
}
