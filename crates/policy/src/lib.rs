//! Reads `checkrein.toml` into a [`Policy`], or an [`Error`] with a location and a cure.
//!
//! Start at [`parse`] for one file, or [`merge`] for several. Every key stands once in `schema.rs`, and [`amount`]
//! reads the values, for flags too. [`rules`] does the same for `docs/agent-rules.md`.

pub mod amount;
mod draft;
mod entry;
mod error;
mod form;
mod merge;
mod notify;
pub mod rules;
mod schema;
mod table;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use checkrein_core::Policy;
use toml::de::DeTable;

pub use draft::{Draft, write};
pub use error::{Error, Invalid, Place};
pub use merge::{Settings, merge, merge_lint};
pub use notify::{Notify, Webhook};
pub use schema::{LintSettings, json_schema};

/// The name of the configuration file.
pub const FILE_NAME: &str = "checkrein.toml";

const MAX_KIB: u64 = 256;

/// The text of the configuration file at `path`.
pub fn read(path: impl AsRef<Path>) -> Result<String, Error> {
    let path = path.as_ref();
    let refuse = |message: &str, cure: &str| Invalid::new(message, cure).in_file(path, None);
    let unreadable = |error: io::Error| refuse(&format!("cannot be read: {error}"), "check its path and permissions");

    // Opening a pipe would wait for a writer.
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(refuse("is not a regular file", "replace it with one"));
    }
    if metadata.len() > MAX_KIB * 1024 {
        return Err(refuse(&format!("is larger than {MAX_KIB} KiB"), "keep it to what checkrein reads"));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(path).and_then(|file| file.take(metadata.len()).read_to_end(&mut bytes)).map_err(unreadable)?;
    String::from_utf8(bytes).map_err(|_| refuse("is not UTF-8 text", "save it as UTF-8"))
}

/// The policy that `text` describes, or its first mistake. `path` is only for the error to name.
pub fn parse(text: &str, path: &Path) -> Result<Policy, Error> {
    parse_file(text, path).map(schema::File::policy)
}

fn parse_file(text: &str, path: &Path) -> Result<schema::File, Error> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let document = DeTable::parse(text).map_err(|error| not_toml(&error, text, path))?;
    schema::file(document.get_ref()).map_err(|fault| fault.what.in_file(path, Some(Place::new(text, fault.span))))
}

fn not_toml(error: &toml::de::Error, text: &str, path: &Path) -> Error {
    // Pasted text brings characters that look right and are not.
    let marked = error.span().and_then(|span| text.get(span)).unwrap_or_default();
    let cure = if marked.contains(['\u{a0}', '“', '”', '‘', '’']) {
        "replace the no-break space or curly quotes with plain ones"
    } else {
        "give each key once, with quotes around all but plain numbers: `steps = 40`, `time = \"30m\"`"
    };
    let place = error.span().map(|span| Place::new(text, span));
    Invalid::new(format!("not valid TOML: {}", error.message()), cure).in_file(path, place)
}
