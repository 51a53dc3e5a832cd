//! A tool call, and the parts of its arguments that say what it does.

use checkrein_core::{Args, Call, CallKey, Effect};
use serde_json::Value;

use crate::effect;

pub(crate) const COMMAND_FIELDS: [&str; 3] = ["command", "cmd", "script"];
pub(crate) const FOLDER_FIELDS: [&str; 5] = ["workdir", "cwd", "dir_path", "directory", "working_directory"];
pub(crate) const PATH_FIELDS: [&str; 8] =
    ["file_path", "filePath", "path", "notebook_path", "target_file", "filename", "file", "absolute_path"];

/// A tool call as its caller has it.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The caller's id for it. With one, a call that arrives twice counts once.
    pub id: Option<&'a str>,
    /// The tool's name.
    pub tool: &'a str,
    /// Its arguments.
    pub args: &'a Value,
    /// What it does, where the caller knows better than its name tells. The project's settings come first.
    pub effect: Option<Effect>,
}

impl<'a> Request<'a> {
    /// A call with no id, whose effect is inferred.
    pub fn new(tool: &'a str, args: &'a Value) -> Self {
        Self { id: None, tool, args, effect: None }
    }

    /// The call with the id that its model gave it.
    #[must_use]
    pub fn with_id(self, id: &'a str) -> Self {
        Self { id: Some(id).filter(|id| !id.is_empty()), ..self }
    }

    /// The call with its effect stated.
    #[must_use]
    pub fn with_effect(self, effect: Effect) -> Self {
        Self { effect: Some(effect), ..self }
    }

    /// What ties an outcome to this call.
    pub fn key(&self) -> CallKey {
        self.id.map_or_else(|| CallKey::of_request(self.tool, &Args::from(self.args)), CallKey::of_id)
    }

    /// All that decides what it does, without what a model words anew each time that it makes this `call`.
    pub(crate) fn essence(&self, call: &Call) -> Value {
        if let Some(line) = self.shell_line() {
            return serde_json::json!({"line": line, "folder": self.text_in(&FOLDER_FIELDS)});
        }
        let mut args = self.args.clone();
        args.sort_all_objects();
        if let Some(fields) = args.as_object_mut().filter(|_| !call.writes.is_empty()) {
            fields.retain(|name, _| name != "instruction");
        }
        serde_json::json!({"tool": self.tool, "args": args})
    }

    pub(crate) fn text_in(&self, fields: &[&str]) -> Option<&'a str> {
        self.values_of(fields).find_map(Value::as_str)
    }

    pub(crate) fn values_of(&self, fields: &[&str]) -> impl Iterator<Item = &'a Value> {
        // For the few fields of a call, comparing lengths first beats the map's own search.
        let args = self.args.as_object();
        fields.iter().filter_map(move |field| Some(args?.iter().find(|(name, _)| name == field)?.1))
    }

    pub(crate) fn shell_line(&self) -> Option<String> {
        let command = self.values_of(&COMMAND_FIELDS).next().unwrap_or(self.args);
        let quoted = |word: &Value| Some(format!("'{}'", word.as_str()?.replace('\'', r"'\''")));
        match command {
            Value::String(line) if effect::is_shell(self.tool) => Some(line.clone()),
            Value::Array(words) if effect::is_shell(self.tool) => {
                Some(words.iter().map(quoted).collect::<Option<Vec<_>>>()?.join(" "))
            }
            _ => None,
        }
    }

    /// The file that it names, or those in its patch.
    pub(crate) fn files(&self) -> Vec<String> {
        if let Some(path) = self.text_in(&PATH_FIELDS) {
            return vec![path.to_owned()];
        }
        self.patch().map(checkrein_shell::patched_files).unwrap_or_default()
    }

    pub(crate) fn patch(&self) -> Option<&'a str> {
        self.text_in(&["patch", "patchText", "diff", "input", "command"]).or(self.args.as_str())
    }
}
