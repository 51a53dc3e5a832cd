//! The text of a tool's result, in the shapes that hosts give it.

use std::borrow::Cow;

use serde_json::Value;

/// The text of a string, a part with `text`, or a list of them. Anything else, such as an image, is given as JSON.
pub(crate) fn text_of(content: &Value) -> Cow<'_, str> {
    match content {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        Value::Array(parts) => parts.iter().map(text_of).collect::<Vec<_>>().join("\n").into(),
        part => part.get("text").and_then(Value::as_str).map_or_else(|| part.to_string().into(), Cow::from),
    }
}
