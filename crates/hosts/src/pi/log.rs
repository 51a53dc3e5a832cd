//! pi's session files: a header, and then an entry a line.

#![expect(clippy::indexing_slicing, reason = "a JSON value that is missing reads as null")]

use checkrein_models::text_of;
use serde_json::Value;

use super::entry;
use crate::item::{Item, Mark};
use crate::log::{self, Form, LineReader, Log, Timeline, Transcript};
use crate::results::ToolResult;
use crate::setup::variable;
use crate::{json, prompts};

pub(super) static LOG: Log = Log {
    places: |_, settings| {
        [settings.join("sessions")].into_iter().chain(variable("PI_CODING_AGENT_SESSION_DIR")).collect()
    },
    is_companion: |_| false,
    recognise: |path, head| {
        let header: Value = json::line(log::first_line(head))?;
        let form = Form::Lines(Box::<Reader>::default());
        let is_own = header["type"] == "session" && header["cwd"].is_string() && header["id"].is_string();
        is_own.then(|| Transcript { keys: Vec::new(), family: path.to_owned(), subagent: None, form })
    },
    call: entry::call,
    result: |_, text| ToolResult::passed(text.to_owned()),
};

#[derive(Default)]
struct Reader {
    /// The model that answered last.
    model: Option<String>,
}

impl LineReader for Reader {
    fn read(&mut self, line: &str, timeline: &mut Timeline) -> serde_json::Result<()> {
        let entry: Value = serde_json::from_str(line)?;
        let message = &entry["message"];
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        timeline.advance_to(entry["timestamp"].as_str());
        if let Some(usage) = entry::usage(&entry, self.model.as_deref()).filter(|usage| usage.tokens.total() > 0) {
            self.model = Some(usage.model.clone());
            timeline.push(Item::Used(usage));
        }
        match message["role"].as_str().or(entry["type"].as_str()) {
            Some("session") => timeline.push(Mark::Entered(text(&entry["cwd"]))),
            Some("user") => {
                timeline.push(Item::prompt(Some(&entry::id(&entry)), &text_of(&message["content"]), None, false))
            }
            Some("assistant") => {
                timeline.push(Item::Words(entry::words(&entry).unwrap_or_default()));
                for part in message["content"].as_array().into_iter().flatten().filter(|it| it["type"] == "toolCall") {
                    timeline.push(Item::Call(entry::call(
                        &text(&part["id"]),
                        &text(&part["name"]),
                        part["arguments"].clone(),
                    )));
                }
                match message["stopReason"].as_str() {
                    Some("stop") => timeline.push(Mark::Idle),
                    Some("aborted") => timeline.push(Mark::Interrupted),
                    Some("error") => timeline.push(Mark::Failed),
                    _ => {}
                }
            }
            Some("toolResult") => {
                let mut result = entry::result(message);
                prompts::drop_note(&mut result.text, "\n");
                timeline.push(Item::outcome(&text(&message["toolCallId"]), result));
            }
            _ => {}
        }
        Ok(())
    }

    fn keep_to_usage(&mut self) -> &'static [&'static str] {
        &["\"usage\"", "\"session\""]
    }
}
