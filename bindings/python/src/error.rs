//! Rust's errors as the exceptions of `checkrein._errors`.

use checkrein::Stopped;
use pyo3::prelude::*;

pyo3::import_exception!(checkrein._errors, Error);

/// A mistake in the settings, the rules or the arguments.
pub fn mistake(what: impl ToString) -> PyErr {
    Error::new_err(what.to_string())
}

/// The exception that carries this hand-back.
pub fn stopped(hand_back: Stopped) -> PyErr {
    Python::attach(|py| {
        let fields = serde_json::to_string(&hand_back).map_err(mistake)?;
        py.import("checkrein._errors")?.call_method1("stopped", (fields, hand_back.to_string())).map(PyErr::from_value)
    })
    .unwrap_or_else(|failure| failure)
}
