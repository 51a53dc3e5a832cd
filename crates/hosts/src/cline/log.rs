//! Cline's sessions. Each is a folder with a summary, the top agent's messages, and a file for each subagent.

use std::fs;
use std::path::{Path, PathBuf};

use checkrein_core::{MAIN, Moment};
use serde_json::Value;

use super::message::{self, SUBMIT};
use crate::item::{Item, Mark};
use crate::json;
use crate::log::{DatabaseError, Form, Listener, Log, Logged, Transcript, Wanted};
use crate::plugin::number;
use crate::setup::variable;

const MESSAGES: &str = ".messages.json";

pub(super) static LOG: Log = Log {
    places: |_, settings| {
        let data = variable("CLINE_DATA_DIR").unwrap_or_else(|| settings.join("data"));
        vec![variable("CLINE_SESSION_DATA_DIR").unwrap_or_else(|| data.join("sessions"))]
    },
    is_companion: |path| {
        path.extension().is_some_and(|it| it == "json") && own(path, MESSAGES).is_some_and(|top| top != path)
    },
    recognise: |path, head| {
        let is_own = ["\"updated_at\"", "\"sessionId\"", "\"messages\""].iter().all(|field| head.contains(field));
        let form = Form::Database(read);
        (is_own && path.to_str()?.ends_with(MESSAGES)).then(|| Transcript {
            keys: Vec::new(),
            family: path.to_owned(),
            subagent: None,
            form,
        })
    },
    call: message::call,
    result: |_, text| message::result(&text.into()),
};

/// The file beside `path` that has the name of their folder and this ending.
fn own(path: &Path, ending: &str) -> Option<PathBuf> {
    Some(path.with_file_name([path.parent()?.file_name()?.to_str()?, ending].concat())).filter(|file| file.is_file())
}

fn load(path: &Path) -> Result<Value, DatabaseError> {
    Ok(serde_json::from_str(&json::mend(&fs::read_to_string(path)?))?)
}

fn read(path: &Path, _: Wanted, listener: Listener) -> Result<(), DatabaseError> {
    let path = &std::path::absolute(path)?;
    let summary = own(path, ".json").and_then(|file| load(&file).ok()).unwrap_or_default();
    let cwd = summary.get("cwd").and_then(Value::as_str);
    let entered = cwd.map(|cwd| Logged { at: Moment(0), item: Mark::Entered(cwd.to_owned()).into() });
    let mut events: Vec<_> =
        entered.into_iter().chain(events_in(&load(path)?)).map(|it| (MAIN.to_owned(), it)).collect();
    let folder = path.parent().filter(|_| own(path, MESSAGES).as_ref() == Some(path));
    for file in folder.into_iter().flat_map(fs::read_dir).flatten().flatten().filter(|file| file.path() != *path) {
        if let Some(id) = file.file_name().to_str().and_then(|name| name.strip_suffix(MESSAGES)) {
            let own = events_in(&load(&file.path())?);
            let spawned = own.first().map(|first| Logged { at: first.at, item: Item::spawned(None, MAIN) });
            events.extend(spawned.into_iter().chain(own).map(|event| (id.to_owned(), event)));
        }
    }
    events.sort_by_key(|(_, event)| event.at);
    listener(events);
    Ok(())
}

fn events_in(log: &Value) -> Vec<Logged> {
    let (mut events, mut at) = (Vec::new(), Moment(0));
    let mut messages = log["messages"].as_array().into_iter().flatten().peekable();
    while let Some(message) = messages.next() {
        let (mut items, words) = (Vec::from_iter(message::usage(message)), message::words(message));
        let is_reminded = messages.peek().is_some_and(|next| message::words(next).starts_with("[SYSTEM]"));
        match message["role"].as_str() {
            Some("assistant") if message::parts(message).any(|it| it["type"] == "tool_use") => {
                items.push(Item::Words(words))
            }
            Some("assistant") if is_reminded => items.push(Item::Said(words, String::new())),
            Some("assistant") => items.extend([Item::Words(words), Mark::Idle.into()]),
            _ if words.contains("<user_") => items.push(message::prompt(message, false, false)),
            _ => {}
        }
        for part in message::parts(message) {
            let text = |pointer| part.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
            match (text("/type"), text("/name")) {
                ("tool_use", SUBMIT) => {
                    items.extend([Item::Words(text("/input/summary").to_owned()), Mark::Idle.into()])
                }
                ("tool_use", tool) => items.push(Item::Call(message::call(text("/id"), tool, part["input"].clone()))),
                ("tool_result", _) => {
                    let result = message::result(&part["content"]).failed_if(part["is_error"] == true);
                    items.push(Item::outcome(text("/tool_use_id"), result));
                }
                _ => {}
            }
        }
        at = at.max(Moment(number(message, "/ts")));
        events.extend(items.into_iter().map(|item| Logged { at, item }));
    }
    events
}
