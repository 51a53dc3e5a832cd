//! What each format of recorded runs must declare.

use crate::error::Unreadable;
use crate::input::Input;
use crate::replay::Sink;

/// A way of recording runs.
pub(crate) struct Format {
    /// Its name in reports.
    pub name: &'static str,
    /// Whether a file that begins with `head` is in this format. The head may end in the middle of a value.
    pub recognises: fn(head: &str) -> bool,
    /// Tells the sink what happened in each of the file's runs. After an error, none of them counts.
    pub read: fn(&mut Input, &mut Sink) -> Result<(), Unreadable>,
}

/// Whether some JSON has this key, at any depth. Text that only quotes the key has its quotes escaped, and does not count.
pub(super) fn has_key(json: &str, key: &str) -> bool {
    let quoted = format!("\"{key}\"");
    memchr::memmem::find_iter(json.as_bytes(), &quoted)
        .any(|at| json.get(at + quoted.len()..).is_some_and(|rest| rest.trim_start().starts_with(':')))
}
