//! JSON as exporters write it: in documents of any layout, with fields under several names, and often inside strings.

use std::borrow::Cow;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Deserializer, Value};

use crate::error::Unreadable;
use crate::input::Input;

/// Hands over each document of a file, whether there is one a line or they spread over lines.
pub(super) fn each_document<T: DeserializeOwned>(
    input: &mut Input,
    mut read: impl FnMut(&T),
) -> Result<(), Unreadable> {
    let head = input.head().trim_ascii_start();
    let first_line = memchr::memchr(b'\n', head).and_then(|end| head.get(..end));
    if first_line.is_some_and(|line| serde_json::from_slice::<IgnoredAny>(line).is_err_and(|error| error.is_eof())) {
        let mut documents = Deserializer::from_slice(input.rest()?).into_iter();
        return Ok(documents.try_for_each(|document| document.map(|document| read(&document)))?);
    }
    Ok(input.each_line(|line| serde_json::from_slice(line).map(|document| read(&document)))?)
}

/// The first of these fields that has a value. A name that begins with `/` is a JSON pointer.
pub(super) fn field<'v>(object: &'v Value, names: &[&str]) -> &'v Value {
    let get = |name: &&str| if name.starts_with('/') { object.pointer(name) } else { object.get(name) };
    names.iter().filter_map(get).find(|value| !value.is_null()).unwrap_or(&Value::Null)
}

/// A number, which may be in a string.
pub(super) fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
}

/// A string that is not empty, or a number, as text.
pub(super) fn name(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned).or(value.as_number().map(ToString::to_string))
}

/// The object or list that a string holds, however often it was encoded. Anything else is left as it is.
pub(super) fn decoded(value: &Value) -> Cow<'_, Value> {
    let inner = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[', '"']));
    match inner.and_then(|text| serde_json::from_str(text).ok()) {
        Some(inner @ Value::String(_)) => Cow::Owned(decoded(&inner).into_owned()),
        Some(inner) => Cow::Owned(inner),
        None => Cow::Borrowed(value),
    }
}
