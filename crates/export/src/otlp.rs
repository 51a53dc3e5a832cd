//! OTLP's JSON, and the variables that OpenTelemetry's exporters share.

use std::env;

use checkrein_core::Moment;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use crate::Error;

const INTERNAL: u8 = 1;
const CLIENT: u8 = 3;
const ERROR: u8 = 2;

/// One span of a run's trace.
#[derive(Debug, Default)]
pub struct Span {
    pub id: u64,
    pub parent: Option<u64>,
    pub name: String,
    /// Whether it is a request to a server.
    pub is_client: bool,
    pub start: Moment,
    pub end: Moment,
    pub attributes: Map<String, Value>,
    pub events: Vec<Value>,
    /// What went wrong in it, if anything did.
    pub error: Option<String>,
    /// The number of the last entry of the record that changed it.
    pub changed_at: u64,
}

impl Span {
    /// Sets an attribute, unless its value is null or empty.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        let value = value.into();
        if !value.is_null() && value != "" && value.as_array().is_none_or(|list| !list.is_empty()) {
            self.attributes.insert(key.to_owned(), value);
        }
    }

    /// Marks it as failed, in one of a few `kind`s of way.
    pub fn fail(&mut self, kind: &str, message: &str) {
        self.set("error.type", kind);
        self.error = Some(message.to_owned());
    }

    pub fn add_event(&mut self, at: Moment, name: &str, attributes: &Map<String, Value>) {
        self.events.push(json!({"timeUnixNano": nanos(at), "name": name, "attributes": listed(attributes)}));
    }

    pub fn to_json(&self, trace: u128) -> Value {
        json!({
            "traceId": format!("{trace:032x}"),
            "spanId": format!("{:016x}", self.id),
            "parentSpanId": self.parent.map(|parent| format!("{parent:016x}")).unwrap_or_default(),
            "name": self.name,
            "kind": if self.is_client { CLIENT } else { INTERNAL },
            "startTimeUnixNano": nanos(self.start),
            "endTimeUnixNano": nanos(self.end.max(self.start)),
            "attributes": listed(&self.attributes),
            "events": self.events,
            "status": self.error.as_ref().map_or(json!({}), |message| json!({"code": ERROR, "message": message})),
        })
    }
}

/// An `ExportTraceServiceRequest`.
pub fn request(resource: &Value, spans: Vec<Value>) -> Value {
    let scope = json!({"name": "checkrein", "version": env!("CARGO_PKG_VERSION")});
    json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"scope": scope, "spans": spans}]}]})
}

/// What the spans are said to come from.
pub fn resource() -> Result<Value, Error> {
    let default = [("service.name".to_owned(), "checkrein".to_owned())];
    let named = variable("OTEL_SERVICE_NAME").map(|name| ("service.name".to_owned(), name));
    let all = default.into_iter().chain(pairs("OTEL_RESOURCE_ATTRIBUTES")?).chain(named);
    Ok(json!({"attributes": listed(&all.map(|(key, value)| (key, value.into())).collect())}))
}

/// The value of a variable, unless it is blank.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The pairs in a variable of the form `key=value,other=value`, whose values are percent-encoded.
pub fn pairs(name: &'static str) -> Result<Vec<(String, String)>, Error> {
    let read = |pair: &str| {
        let (key, value) = pair.split_once('=').filter(|(key, _)| !key.trim().is_empty())?;
        Some((key.trim().to_owned(), percent_decode_str(value.trim()).decode_utf8().ok()?.into_owned()))
    };
    let list = variable(name).unwrap_or_default();
    list.split(',').filter(|pair| !pair.trim().is_empty()).map(|pair| read(pair).ok_or(Error::Variable(name))).collect()
}

/// A number of 64 bits is a string in OTLP's JSON.
fn nanos(at: Moment) -> String {
    at.0.saturating_mul(1_000_000).to_string()
}

fn listed(attributes: &Map<String, Value>) -> Vec<Value> {
    attributes.iter().map(|(key, value)| json!({"key": key, "value": typed(value)})).collect()
}

fn typed(value: &Value) -> Value {
    match value {
        Value::Bool(_) => json!({"boolValue": value}),
        Value::Number(number) if number.is_f64() => json!({"doubleValue": value}),
        Value::Number(number) => json!({"intValue": number.as_i64().unwrap_or(i64::MAX).to_string()}),
        Value::Array(values) => json!({"arrayValue": {"values": values.iter().map(typed).collect::<Vec<_>>()}}),
        Value::String(_) => json!({"stringValue": value}),
        Value::Object(_) | Value::Null => json!({"stringValue": value.to_string()}),
    }
}
