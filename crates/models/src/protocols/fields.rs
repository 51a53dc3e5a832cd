//! DSPy's named fields, one of which has the calls. Its adapters write them under headings, in tags or as JSON.

use serde_json::{Map, Value, json};

use super::json_blobs::calls_in;
use super::prompt::Prompt;
use super::protocol::{Actions, Protocol, owned};
use super::syntax::literals;
use super::syntax::text::split_line;

const HEADING: &str = "[[ ## ";

pub struct Fields;

impl Protocol for Fields {
    fn is_taught(&self, prompt: &Prompt) -> bool {
        prompt.has("your output fields are:") && prompt.has_any(&["`tool_calls`", "`next_tool_name`"])
    }

    fn read(&self, _: &Prompt, words: &str) -> Actions {
        let mut fields = words.split(HEADING).filter_map(|field| field.split_once(" ## ]]"));
        let mut next = |part: &str| Some(fields.find(|(name, _)| name.contains(part))?.1.trim());
        let mut actions = Actions::default();
        match next("tool_name").zip(next("tool_args")) {
            Some((tool, args)) => match literals::leading(args) {
                Some((args, _)) => actions.add(tool.trim_matches(['"', '\'']), args),
                None => actions.miss(Actions::GARBLED),
            },
            None => actions.calls.extend(literals::objects(words).iter().flat_map(calls_in)),
        }
        if actions.calls.is_empty() {
            actions.miss(Actions::GARBLED);
        }
        actions
    }

    fn openers(&self, _: &Prompt) -> Vec<String> {
        // A field that comes twice is taken the first time, so none goes on before the verdict.
        owned(&[HEADING, "<next_", "<tool_", "{"])
    }

    fn last_word(&self, prompt: &Prompt, text: &str) -> String {
        let outputs = prompt.text().split_once("call `submit` with").map_or("", |(_, rest)| split_line(rest).0);
        let args: Map<_, _> =
            outputs.split('`').skip(1).step_by(2).map(|name| (name.to_owned(), text.into())).collect();
        let mut fields = vec![("next_thought", json!(text))];
        if prompt.has("`tool_calls`") {
            fields.push(("tool_calls", json!({"tool_calls": [{"name": "submit", "args": args}]})));
        } else {
            fields.extend([("next_tool_name", json!("finish")), ("next_tool_args", json!({}))]);
        }
        let written = fields.iter().map(|(name, value)| (name, crate::text_of(value)));
        if prompt.has(HEADING) && !prompt.is_typed {
            written.map(|(name, value)| format!("{HEADING}{name} ## ]]\n{value}\n\n")).collect()
        } else if prompt.has("<next_thought>") {
            written.map(|(name, value)| format!("<{name}>\n{value}\n</{name}>\n")).collect()
        } else {
            fields.into_iter().collect::<Value>().to_string()
        }
    }
}
