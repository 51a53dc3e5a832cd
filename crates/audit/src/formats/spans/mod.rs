//! What the formats made of spans share. Each reads its records into [`Span`]s, and [`Traces`] replays them.

mod agents;
mod span;
mod steps;

use std::collections::HashMap;

use serde_json::Value;

pub(super) use self::span::{Counts, Kind, Record, Span, Usage, count, listed, time};
use super::json::each_document;
use crate::error::Unreadable;
use crate::input::Input;
use crate::replay::Sink;

/// The spans of a file, by trace, in the order in which the traces first appear.
#[derive(Debug, Default)]
pub(super) struct Traces {
    spans: Vec<Vec<Span>>,
    places: HashMap<String, usize>,
}

impl Traces {
    pub fn add(&mut self, span: Span) {
        let at = *self.places.entry(span.trace.to_string()).or_insert(self.spans.len());
        match self.spans.get_mut(at) {
            Some(trace) => trace.push(span),
            None => self.spans.push(vec![span]),
        }
    }

    /// Has `search` find the spans of each document, and replays each trace in which a model or a tool did anything.
    pub fn replay(input: &mut Input, sink: &mut Sink, search: fn(&Value, &mut Self)) -> Result<(), Unreadable> {
        let mut found = Self::default();
        each_document(input, |document| search(document, &mut found))?;
        let traces = found.spans.into_iter().map(dated).map(agents::Trace::of);
        let unjudged: usize = traces.map(|trace| steps::replay(&trace, sink)).sum();
        if sink.runs.is_empty() && input.damage().is_none() {
            return Err(Unreadable::Content("none of its spans is a model's or a tool's".to_owned()));
        }
        if unjudged > 0 {
            input.lacks(format!(
                "{unjudged} steps were traced without their content, so they are counted but not checked for loops; \
                 turn on content capture in the instrumentation"
            ));
        }
        Ok(())
    }
}

/// Has a span with no start begin with its trace, and not in 1970.
fn dated(mut spans: Vec<Span>) -> Vec<Span> {
    let first = spans.iter().map(|span| span.start).filter(|&start| start > 0).min().unwrap_or(0);
    for span in spans.iter_mut().filter(|span| span.start == 0) {
        (span.start, span.end) = (first, span.end.max(first));
    }
    spans
}
