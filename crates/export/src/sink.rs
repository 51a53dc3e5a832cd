//! Where spans go: to a collector, or as a line of JSON for each request to a file or stdout.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use checkrein_core::one_line;
use checkrein_proxy::Poster;
use serde_json::Value;

use crate::Error;
use crate::otlp::{pairs, variable};

const PATH: &str = "/v1/traces";
const TO_ANSWER: Duration = Duration::from_secs(10);
/// The seconds between the tries of a request that a collector may yet take.
const PAUSES: [u64; 2] = [1, 2];

/// Where spans go.
pub struct Sink {
    kind: Kind,
    /// What tells it from others. It may hold a secret.
    pub(crate) place: String,
}

enum Kind {
    Collector(Box<Poster>),
    File(PathBuf, File),
    Stdout,
}

impl Sink {
    /// The collector at a URL, stdout for `-`, or else a file, which is added to if it is `continued`. With no `place`
    /// it is the collector that OpenTelemetry's variables name, or else stdout.
    pub fn open(place: Option<&str>, continued: bool) -> Result<Self, Error> {
        let of_all = || variable("OTEL_EXPORTER_OTLP_ENDPOINT").map(|base| traces_at(&base));
        match place {
            None => match variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").or_else(of_all) {
                Some(address) => Self::collector(address),
                None => Self::open(Some("-"), continued),
            },
            Some("-") => Ok(Self { kind: Kind::Stdout, place: "-".to_owned() }),
            Some(url) if url.contains("://") => {
                Self::collector(if url.ends_with(PATH) { url.to_owned() } else { traces_at(url) })
            }
            Some(path) => Self::file(path.as_ref(), continued).map_err(|error| Error::File(path.into(), error)),
        }
    }

    fn collector(address: String) -> Result<Self, Error> {
        let own = pairs("OTEL_EXPORTER_OTLP_TRACES_HEADERS")?;
        let headers = if own.is_empty() { pairs("OTEL_EXPORTER_OTLP_HEADERS")? } else { own };
        Ok(Self { kind: Kind::Collector(Poster::new(&address, &headers, TO_ANSWER)?.into()), place: address })
    }

    fn file(path: &Path, continued: bool) -> io::Result<Self> {
        let file = File::options().create(true).write(true).append(continued).truncate(!continued).open(path)?;
        Ok(Self { kind: Kind::File(path.to_owned(), file), place: std::path::absolute(path)?.display().to_string() })
    }

    pub(crate) fn send(&mut self, request: &Value) -> Result<(), Error> {
        let line = format!("{request}\n");
        match &mut self.kind {
            Kind::Collector(poster) => post(poster, &line),
            Kind::File(path, file) => file.write_all(line.as_bytes()).map_err(|error| Error::File(path.clone(), error)),
            Kind::Stdout => io::stdout().write_all(line.as_bytes()).map_err(Error::Output),
        }
    }
}

fn traces_at(base: &str) -> String {
    [base.trim_end_matches('/'), PATH].concat()
}

fn post(poster: &Poster, request: &str) -> Result<(), Error> {
    let mut pauses = PAUSES.into_iter();
    let answer = loop {
        match (poster.post(request.to_owned()), pauses.next()) {
            (Err(error), Some(pause)) if error.may_pass() => thread::sleep(Duration::from_secs(pause)),
            (answer, _) => break answer?,
        }
    };
    let answer: Value = serde_json::from_slice(&answer).unwrap_or_default();
    let count = answer.pointer("/partialSuccess/rejectedSpans");
    let why = answer.pointer("/partialSuccess/errorMessage").and_then(Value::as_str).unwrap_or("it gave no reason");
    match count.and_then(|count| count.as_u64().or_else(|| count.as_str()?.parse().ok())) {
        Some(count @ 1..) => Err(Error::Rejected(count, one_line(why, 300))),
        _ => Ok(()),
    }
}
