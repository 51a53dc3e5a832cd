//! OpenTelemetry spans, as OTLP and the SDKs write them, whatever convention their attributes follow.

use checkrein_models::items;
use serde_json::Value;

use super::format::{Format, has_key};
use super::json::{field, name};
use super::spans::{Kind, Record, Span, Traces, count, time};
use super::{gen_ai, openinference};

const SPAN_ID: [&str; 5] = ["spanId", "span_id", "/context/span_id", "context.span_id", "id"];
const TRACE_ID: [&str; 4] = ["traceId", "trace_id", "/context/trace_id", "context.trace_id"];
const PARENT_ID: [&str; 6] =
    ["parentSpanId", "parent_span_id", "parent_id", "parentId", "/parent/span_id", "/parentSpanContext/spanId"];
const START: [&str; 5] = ["startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp"];
const END: [&str; 4] = ["endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime"];

/// A file of spans is named for the convention that it shows first. One trace may mix conventions.
pub(super) const GEN_AI: Format =
    Format { name: "opentelemetry", recognises: has_spans, read: |input, sink| Traces::replay(input, sink, search) };
pub(super) const OPEN_INFERENCE: Format = Format { name: "openinference", recognises: is_open_inference, ..GEN_AI };

fn has_spans(head: &str) -> bool {
    let has_any = |keys: &[&str]| keys.iter().any(|key| has_key(head, key));
    let is_span = has_key(head, "attributes") && has_any(&TRACE_ID);
    head.starts_with(['[', '{']) && (is_span || has_any(&["resourceSpans", "resource_spans"]))
}

fn is_open_inference(head: &str) -> bool {
    has_spans(head) && (head.contains(openinference::KIND) || head.contains("\"llm.input_messages."))
}

/// Finds the spans in `value`, however they are batched or wrapped.
fn search(value: &Value, traces: &mut Traces) {
    match value {
        Value::Object(_) if value["name"].is_string() && is_placed(value) => traces.add(span(value)),
        Value::Object(fields) => fields.values().for_each(|value| search(value, traces)),
        Value::Array(values) => values.iter().for_each(|value| search(value, traces)),
        _ => {}
    }
}

fn is_placed(value: &Value) -> bool {
    !field(value, &SPAN_ID).is_null() && !field(value, &TRACE_ID).is_null()
}

fn span(value: &Value) -> Span {
    let events = items(field(value, &["events", "span_events"])).iter();
    let mut record = Record {
        name: &value["name"],
        attributes: attributes(&value["attributes"]),
        events: events
            .filter_map(|event| {
                Some((field(event, &["name", "event_name"]).as_str()?, attributes(&event["attributes"])))
            })
            .collect(),
        error: None,
    };
    record.error = error(value, &record);
    let (kind, usage) = match openinference::meaning(&record) {
        (Kind::Other, None) => gen_ai::meaning(&record),
        meaning => meaning,
    };
    let start = time(field(value, &START)).unwrap_or(0);
    Span {
        trace: field(value, &TRACE_ID).clone(),
        id: name(field(value, &SPAN_ID)),
        parent: name(field(value, &PARENT_ID)),
        start,
        end: time(field(value, &END)).unwrap_or(start.saturating_add(count(&value["duration"]))),
        kind,
        usage,
    }
}

fn error(span: &Value, record: &Record) -> Option<String> {
    let code = field(span, &["/status/code", "/status/status_code", "status_code"]);
    let failed = code == 2 || code.as_str().is_some_and(|code| code.to_ascii_lowercase().ends_with("error"));
    let kind = name(field(&record.attributes, &["error.type"]));
    let thrown = record.events.iter().find_map(|(_, event)| name(&event["exception.message"]));
    let said = name(field(span, &["/status/message", "/status/description", "status_message"]));
    (failed || kind.is_some()).then(|| said.or(thrown).or(kind).unwrap_or_default())
}

/// Attributes as an object. OTLP has them as a list of keys and typed values.
fn attributes(value: &Value) -> Value {
    let Value::Array(pairs) = value else { return value.clone() };
    let pair = |pair: &Value| Some((pair["key"].as_str()?.to_owned(), untyped(&pair["value"])));
    Value::Object(pairs.iter().filter_map(pair).collect())
}

fn untyped(value: &Value) -> Value {
    match value.as_object().and_then(|typed| typed.iter().next()) {
        Some((kind, list)) if kind.starts_with("array") => items(&list["values"]).iter().map(untyped).collect(),
        Some((kind, list)) if kind.starts_with("kvlist") => attributes(&list["values"]),
        Some((_, plain)) => plain.clone(),
        None => Value::Null,
    }
}
