//! Python's values as JSON and as text.

use std::borrow::Cow;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use serde_json::Value;

use crate::error::mistake;

const MOST_LEVELS: usize = 100;

/// `object` as JSON. Where it holds itself, that part is `…`.
pub fn json(object: &Bound<PyAny>) -> PyResult<Value> {
    convert(object, &mut Vec::new())
}

/// A string as it is, and anything else as JSON. The tool has run by now, so nothing here may fail it.
pub fn text<'a>(object: &'a Bound<PyAny>) -> Cow<'a, str> {
    match object.cast::<PyString>() {
        Ok(text) => text.to_string_lossy(),
        Err(_) if object.is_none() => "".into(),
        Err(_) => json(object).map_or_else(|error| error.to_string(), |value| value.to_string()).into(),
    }
}

fn convert(object: &Bound<PyAny>, holders: &mut Vec<usize>) -> PyResult<Value> {
    if let Some(value) = scalar(object) {
        return Ok(value);
    }
    let address = object.as_ptr().addr();
    if holders.contains(&address) {
        return Ok("…".into());
    }
    if holders.len() >= MOST_LEVELS {
        return Err(mistake(format!("a value is nested over {MOST_LEVELS} levels deep; pass a flatter one")));
    }
    holders.push(address);
    let value = if let Ok(dict) = object.cast::<PyDict>() {
        let field = |(key, value)| Ok((text(&key).into_owned(), convert(&value, holders)?));
        // Converting a value may let another thread change the original.
        dict.copy()?.iter().map(field).collect::<PyResult<_>>().map(Value::Object)
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        object.try_iter()?.map(|item| convert(&item?, holders)).collect()
    } else {
        convert(&object.py().import("checkrein._plain")?.call_method1("plain", (object,))?, holders)
    };
    holders.pop();
    value
}

fn scalar(object: &Bound<PyAny>) -> Option<Value> {
    if let Ok(text) = object.cast::<PyString>() {
        Some(text.to_string_lossy().into())
    } else if let Ok(flag) = object.cast::<PyBool>() {
        Some(flag.is_true().into())
    } else if object.is_instance_of::<PyInt>() {
        object.extract::<i64>().ok().map(Value::from)
    } else if let Ok(number) = object.cast::<PyFloat>() {
        Some(number.value().into())
    } else {
        object.is_none().then_some(Value::Null)
    }
}
