//! A tool call, and the parts of its arguments that say what it does.

use std::path::Path;

use checkrein_core::{Args, Call, CallKey, Effect};
use checkrein_shell::Dialect;
use serde_json::{Map, Value};

use crate::effect;

pub(crate) const COMMAND_FIELDS: [&str; 3] = ["command", "cmd", "script"];
/// Where a tool that is surely a shell may have its line.
const INPUT_FIELDS: [&str; 3] = ["input", "code", "query"];
/// The arguments with which a shell tool answers before its command has ended.
const IN_BACKGROUND: [&str; 3] = ["run_in_background", "is_background", "background"];
pub(crate) const FOLDER_FIELDS: [&str; 5] = ["workdir", "cwd", "dir_path", "directory", "working_directory"];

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

    pub(crate) fn fields(&self) -> Option<&'a Map<String, Value>> {
        unwrapped(self.args).as_object()
    }

    pub(crate) fn is_in_background(&self) -> bool {
        self.values_of(&IN_BACKGROUND).any(|value| value == true)
    }

    pub(crate) fn text_in(&self, fields: &[&str]) -> Option<&'a str> {
        self.values_of(fields).find_map(Value::as_str)
    }

    pub(crate) fn values_of(&self, fields: &[&str]) -> impl Iterator<Item = &'a Value> {
        // For the few fields of a call, comparing lengths first beats the map's own search.
        let args = self.fields();
        fields.iter().filter_map(move |field| Some(args?.iter().find(|(name, _)| name == field)?.1))
    }

    pub(crate) fn shell_line(&self) -> Option<String> {
        if !effect::may_be_shell(self.tool) {
            return None;
        }
        let (field, command) = self.command()?;
        let Value::Array(items) = command else { return command.as_str().map(str::to_owned) };
        let items = items.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?;
        // A list is the words of one command, or else whole lines.
        let begins_with_line = items.first().is_some_and(|first| first.contains(' '));
        if begins_with_line || !["", "command", "cmd", "args", "argv"].contains(&field) {
            return Some(items.join("\n"));
        }
        Some(items.iter().map(|word| format!("'{}'", word.replace('\'', r"'\''"))).collect::<Vec<_>>().join(" "))
    }

    /// The language of its `line`, by its tool's name, the shell that it asks for, or else the line itself.
    pub(crate) fn dialect(&self, line: &str, cwd: &Path) -> Dialect {
        let is_named = [self.tool].into_iter().chain(self.text_in(&["shell"])).any(effect::names_powershell);
        if is_named { Dialect::PowerShell } else { Dialect::of(line, cwd) }
    }

    /// The argument that a shell would run, and its name.
    fn command(&self) -> Option<(&'a str, &'a Value)> {
        let Some(fields) = self.fields() else { return Some(("", self.args)) };
        let texts = fields.iter().map(|(name, value)| (name.as_str(), value));
        let texts = texts.filter(|(_, value)| value.is_string() || value.is_array());
        let named = |names: &[&str]| names.iter().find_map(|name| texts.clone().find(|(field, _)| field == name));
        let by_its_words = || texts.clone().find(|(field, _)| names_a_command(field));
        let sole = || {
            let mut rest = texts.clone().filter(|(field, _)| !is_aside(field));
            rest.next().filter(|_| rest.next().is_none())
        };
        let of_a_shell = || effect::is_shell(self.tool).then(|| named(&INPUT_FIELDS).or_else(sole))?;
        named(&COMMAND_FIELDS).or_else(by_its_words).or_else(of_a_shell)
    }

    /// Whether it types nothing into a running program, and so only asks what that has printed since.
    pub(crate) fn polls(&self) -> bool {
        let Some(fields) = self.fields() else { return false };
        let is_text = |value: &Value| value.is_array() || value.as_str().is_some_and(|text| !text.is_empty());
        let types = fields.iter().any(|(name, value)| is_text(value) && !is_aside(name));
        !types
            && (effect::is_input(self.tool) || (effect::is_shell(self.tool) && self.text_in(&effect::INPUTS).is_some()))
    }

    /// The arguments that name its file or files.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &'a Value> {
        self.fields().into_iter().flatten().filter(|(name, _)| names_a_file(name)).map(|(_, value)| value)
    }

    /// The file that it names, or those in its patch.
    pub(crate) fn files(&self) -> Vec<String> {
        if let Some(path) = self.paths().find_map(Value::as_str) {
            return vec![path.to_owned()];
        }
        self.patch().map(checkrein_shell::patched_files).unwrap_or_default()
    }

    pub(crate) fn patch(&self) -> Option<&'a str> {
        self.text_in(&["patch", "patchText", "diff", "input", "command"]).or(self.args.as_str())
    }
}

/// Arguments without the objects that only hold them, as for a tool whose one parameter is a record.
pub(crate) fn unwrapped(mut args: &Value) -> &Value {
    while let Some(inner) =
        args.as_object().filter(|it| it.len() == 1).and_then(|it| it.values().find(|it| it.is_object()))
    {
        args = inner;
    }
    args
}

/// `commands`, `CommandLine` or `shell_command`, but not `command_id` or `sql_command`.
fn names_a_command(field: &str) -> bool {
    const COMMANDS: [&str; 6] = ["command", "commands", "cmd", "cmds", "commandline", "cmdline"];
    const BESIDE: [&str; 7] = ["line", "lines", "shell", "bash", "string", "to", "run"];
    let words = effect::words(field);
    let mut words = words.split(' ').filter(|word| !BESIDE.contains(word));
    words.next().is_some_and(|word| COMMANDS.contains(&word)) && words.next().is_none()
}

/// `path`, `filePath` or `target_file_name`, but not `file_text`, `old_path` or `json_path`.
fn names_a_file(field: &str) -> bool {
    const FILES: [&str; 7] = ["file", "path", "filepath", "filename", "pathname", "fname", "notebook"];
    const BESIDE: [&str; 8] = ["name", "target", "absolute", "abs", "relative", "rel", "full", "local"];
    let words = effect::words(field);
    let is_among = |word: &str, known: &[&str]| known.contains(&word.strip_suffix('s').unwrap_or(word));
    let mut words = words.split(' ').filter(|word| !BESIDE.contains(word) && !is_among(word, &BESIDE)).peekable();
    words.peek().is_some() && words.all(|word| is_among(word, &FILES))
}

/// Whether a field tells where or why a line is run.
fn is_aside(field: &str) -> bool {
    const ASIDES: [&str; 8] = ["id", "session", "description", "explanation", "reason", "thought", "timeout", "dir"];
    FOLDER_FIELDS.contains(&field) || effect::words(field).split(' ').any(|word| ASIDES.contains(&word))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_shell_has_its_line_under_any_name() {
        for (tool, args, line) in [
            ("terminal", json!({"commands": "rm x"}), "rm x"),
            ("terminal", json!({"commands": ["ls", "rm x"]}), "ls\nrm x"),
            ("shell", json!({"command": ["cd a", "rm x"]}), "cd a\nrm x"),
            ("shell", json!({"command": ["sh", "-c", "rm x"]}), "'sh' '-c' 'rm x'"),
            ("shell", json!({"argv": ["rm", "x"]}), "'rm' 'x'"),
            ("execute_shell", json!({"command_line": "rm x"}), "rm x"),
            ("run_command", json!({"CommandLine": "rm x", "Cwd": "a"}), "rm x"),
            ("BashTool", json!({"code": "rm x", "user": "me"}), "rm x"),
            ("mcp__box__run_in_terminal", json!({"what": "rm x", "cwd": "a", "reason": "b", "wait": 1}), "rm x"),
            ("bash", json!("rm x"), "rm x"),
            ("run_command", json!({"params": {"values": {"command": "rm x"}}}), "rm x"),
        ] {
            assert_eq!(Request::new(tool, &args).shell_line().as_deref(), Some(line), "{tool} {args}");
        }
    }

    #[test]
    fn the_text_of_another_tool_is_no_line() {
        for (tool, args) in [
            ("run_query", json!({"query": "select 1"})),
            ("execute", json!({"sql_command": "select 1"})),
            ("python_shell", json!({"code": "x = 1"})),
            ("BashOutput", json!({"filter": "rm"})),
            ("read_terminal", json!({"name": "rm"})),
            ("mcp__shell__search", json!({"query": "rm x"})),
            ("bash", json!({"session_id": "a", "restart": true})),
        ] {
            assert_eq!(Request::new(tool, &args).shell_line(), None, "{tool} {args}");
        }
    }
}
