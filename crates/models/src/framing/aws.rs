//! AWS's event stream. A message is its length, that of its headers, a checksum, the headers, a payload and a checksum.
#![expect(clippy::indexing_slicing, reason = "a JSON value gives null for what it lacks")]

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::json::{self, Unreadable};

const PRELUDE: usize = 12;
const CHECKSUM: usize = 4;
/// The type of a header whose value is text.
const TEXT: u8 = 7;

/// The message that `bytes` begin with, once it is whole.
pub fn first(bytes: &[u8]) -> Option<&[u8]> {
    bytes.get(..number(bytes, 0)?.max(PRELUDE))
}

pub fn read(message: &[u8]) -> Result<Value, Unreadable> {
    event_in(message).ok_or_else(|| Unreadable("it is not a valid AWS event stream".to_owned()))
}

pub fn read_chunk(message: &[u8]) -> Result<Value, Unreadable> {
    let event = read(message)?;
    let Some(chunk) = event["chunk"]["bytes"].as_str() else { return Ok(event) };
    let inner = BASE64_STANDARD.decode(chunk).ok().and_then(|bytes| json::value(&bytes));
    inner.ok_or_else(|| Unreadable("one of its chunks is not valid JSON".to_owned()))
}

pub fn write(event: &str) -> Vec<u8> {
    let event = json::value(event.as_bytes()).unwrap_or_default();
    let own = event.as_object().and_then(|fields| fields.iter().next());
    exception(&event).or_else(|| own.map(|(kind, payload)| message("event", kind, payload))).unwrap_or_default()
}

pub fn write_chunk(event: &str) -> Vec<u8> {
    let chunk = || message("event", "chunk", &json!({"bytes": BASE64_STANDARD.encode(event)}));
    json::value(event.as_bytes()).as_ref().and_then(exception).unwrap_or_else(chunk)
}

/// An error, as the one exception of a stream that no SDK retries.
fn exception(event: &Value) -> Option<Vec<u8>> {
    let why = event["message"].as_str().or(event["error"]["message"].as_str())?;
    Some(message("exception", "validationException", &json!({"message": why})))
}

fn message(class: &str, kind: &str, payload: &Value) -> Vec<u8> {
    let mut headers = Vec::new();
    for (name, value) in
        [(":message-type", class), (&format!(":{class}-type"), kind), (":content-type", "application/json")]
    {
        let length = (value.len() as u16).to_be_bytes();
        headers.extend([&[name.len() as u8], name.as_bytes(), &[TEXT], &length, value.as_bytes()].concat());
    }
    let payload = payload.to_string();
    let lengths = [PRELUDE + headers.len() + payload.len() + CHECKSUM, headers.len()];
    let prelude = with_checksum(lengths.map(|length| (length as u32).to_be_bytes()).concat());
    with_checksum([prelude, headers, payload.into()].concat())
}

fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_be_bytes());
    bytes
}

fn event_in(message: &[u8]) -> Option<Value> {
    let (checked, checksum) = message.split_last_chunk::<CHECKSUM>()?;
    (crc32fast::hash(checked).to_be_bytes() == *checksum).then_some(())?;
    let (headers, payload) = checked.get(PRELUDE..)?.split_at_checked(number(message, 4)?)?;
    let (text, payload) = (|name| header(headers, name), json::value(payload));
    Some(match text(":exception-type").or_else(|| text(":error-code")) {
        Some(kind) => json!({"__type": kind, "message": payload.unwrap_or_default()["message"]}),
        None => json!({text(":event-type")?: payload?}),
    })
}

fn header<'m>(mut headers: &'m [u8], wanted: &str) -> Option<&'m str> {
    loop {
        let (length, rest) = headers.split_first()?;
        let (name, rest) = rest.split_at_checked(usize::from(*length))?;
        let (length, rest) = match rest {
            [6 | TEXT, high, low, rest @ ..] => (u16::from_be_bytes([*high, *low]).into(), rest),
            // True, false, four sizes of number, the two above, a time and a UUID.
            [kind, rest @ ..] => (*[0, 0, 1, 2, 4, 8, 0, 0, 8, 16].get(usize::from(*kind))?, rest),
            [] => return None,
        };
        let (value, rest) = rest.split_at_checked(length)?;
        if name == wanted.as_bytes() {
            return str::from_utf8(value).ok();
        }
        headers = rest;
    }
}

fn number(bytes: &[u8], at: usize) -> Option<usize> {
    u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?).try_into().ok()
}
