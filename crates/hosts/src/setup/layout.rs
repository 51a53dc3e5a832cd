//! A host's JSON settings: how its hooks are laid out there, and what it can read.

use std::path::Path;

use jsonc_parser::cst::{CstInputValue, CstRootNode};
use jsonc_parser::errors::ParseError;
use jsonc_parser::{CollectOptions, ParseOptions, json, parse_to_ast};
use serde_json::Value;

use super::error::Error;
use super::file;

/// The byte order mark.
pub const BOM: &str = "\u{feff}";

/// How many seconds a hook gets, unless it may wait for a person.
pub const USUAL_TIMEOUT: u32 = 30;

/// The shape of a host's hook settings.
pub struct Layout {
    /// The events that the host is asked to send.
    pub events: &'static [&'static str],
    /// Those of them that tell of an open prompt, and guard nothing.
    pub optional: &'static [&'static str],
    /// Those that hold their agent up for as long as their timeout says, so that it can wait there for a person.
    pub waits_at: &'static [&'static str],
    /// The unit of a hook's `timeout`, in parts of a second.
    pub ticks_per_second: u64,
    /// Whether an event lists groups, each with `hooks` of its own, rather than hooks.
    pub grouped: bool,
    /// The hook for an event and a command.
    pub hook: fn(&str, &str) -> CstInputValue,
    /// An event whose failure the host reports even when headless, where it shows no warning, and then goes on.
    pub fails_aloud: Option<&'static str>,
    /// The `version` that the file must state.
    pub version: Option<u32>,
    /// Whether the host reads a file with comments.
    pub reads_comments: bool,
    /// Whether the host reads a file with a byte order mark.
    pub reads_bom: bool,
    /// Whether the host shows the output of a command under `statusLine`.
    pub has_status_line: bool,
}

impl Layout {
    /// The usual one: plain JSON, with groups of hooks for each of these events.
    pub const fn new(events: &'static [&'static str]) -> Self {
        let hook = |_: &str, command: &str| command_hook(command, USUAL_TIMEOUT);
        Self {
            events,
            optional: &[],
            waits_at: &[],
            ticks_per_second: 1,
            grouped: true,
            hook,
            fails_aloud: None,
            version: None,
            reads_comments: false,
            reads_bom: false,
            has_status_line: false,
        }
    }

    /// Fails if the host's own parser would.
    pub fn check_readable(&self, path: &Path, text: &str) -> Result<(), Error> {
        let refuse = |what: &str, cure| Error::new(path, format!("the host cannot read a file with {what}"), cure);
        if text.starts_with(BOM) && !self.reads_bom {
            return Err(refuse("a byte order mark", "save it as UTF-8 without one").on_line(1));
        }
        let options = ParseOptions { allow_comments: self.reads_comments, allow_trailing_commas: false, ..jsonc() };
        let what = if self.reads_comments { "trailing commas" } else { "comments or trailing commas" };
        let parsed = parse_to_ast(text.trim_start_matches(BOM), &CollectOptions::default(), &options);
        parsed.map(drop).map_err(|error| refuse(what, "take them out").on_line(error.line_display()))
    }
}

/// A hook as Claude Code and Codex write it.
pub fn command_hook(command: &str, seconds: u32) -> CstInputValue {
    json!({"type": "command", "command": command, "timeout": seconds})
}

/// The value at a JSON pointer in each of these files that has one, with the file.
pub fn lookup<P: AsRef<Path> + Clone>(files: &[P], pointer: &str) -> Result<Vec<(P, Value)>, Error> {
    let mut found = Vec::new();
    for path in files {
        let text = file::read(path.as_ref())?.unwrap_or_default();
        let root = CstRootNode::parse(text.trim_start_matches(BOM), &jsonc()).map_err(not_json(path.as_ref()))?;
        let top = root.to_serde_value().unwrap_or_default();
        found.extend(top.pointer(pointer).map(|value| (path.clone(), value.clone())));
    }
    Ok(found)
}

/// JSON with comments and trailing commas, and no other liberty.
pub fn jsonc() -> ParseOptions {
    ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}

/// Makes the error for a file that does not parse.
pub fn not_json(path: &Path) -> impl Fn(ParseError) -> Error {
    move |error| {
        let message = format!("not valid JSON at column {}: {}", error.column_display(), error.kind());
        Error::new(path, message, "mend that, then run this again").on_line(error.line_display())
    }
}
