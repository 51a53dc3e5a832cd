//! Calls in tags of fixed names: `<tool_call>` around JSON, `<function=name>` or `<invoke name="…">` around
//! parameters, and `<tool>` beside `<tool_input>`.

use serde_json::{Map, Value, json};

use super::json_blobs::calls_in;
use super::prompt::Prompt;
use super::protocol::{Actions, Protocol, owned};
use super::syntax::literals;
use super::syntax::tags::{self, Element};

/// The tags that name a tool in an attribute, and those that go around a call.
const NAMING: [&str; 4] = ["function", "invoke", "tool", "tool_call"];
const WRAPPING: [&str; 4] = ["tool_call", "tool_calls", "tool_use", "function_call"];

pub struct XmlCalls;

impl Protocol for XmlCalls {
    fn is_taught(&self, prompt: &Prompt) -> bool {
        let is_call = |tag: Element| WRAPPING.contains(&tag.name) || is_named(&tag) || tag.name == "tool_input";
        prompt.has_any(&["<tool", "<function", "<invoke"]) && tags::openings(prompt.lesson()).any(is_call)
    }

    fn read(&self, _: &Prompt, words: &str) -> Actions {
        let mut actions = Actions::default();
        for (tag, content) in
            tags::find(words, |tag| WRAPPING.contains(&tag.name) || is_named(tag) || tag.name == "tool")
        {
            let inner = tags::find(content, is_named);
            let written = || literals::objects(content).iter().flat_map(calls_in).collect::<Vec<_>>();
            match (tag.label, child(content, &["name", "tool_name"])) {
                (Some(tool), _) => actions.add(tool, arguments(content)),
                _ if tag.name == "tool" && !content.contains('{') => {
                    let input = tags::leading(tag.split().1).map_or("", |input| input.split().0);
                    actions.add(content.trim(), object_or_text(input));
                }
                _ if !inner.is_empty() => {
                    inner
                        .iter()
                        .for_each(|(tag, content)| actions.add(tag.label.unwrap_or_default(), arguments(content)));
                }
                (_, Some(tool)) if content.trim_start().starts_with('<') => {
                    let given = child(content, &["arguments", "parameters", "args", "input"]);
                    actions.add(tool.trim(), arguments(given.unwrap_or_default()));
                }
                _ => match written() {
                    calls if calls.is_empty() => actions.miss(Actions::GARBLED),
                    calls => actions.calls.extend(calls),
                },
            }
        }
        actions
    }

    fn openers(&self, _: &Prompt) -> Vec<String> {
        owned(&["<tool", "<function", "<invoke", "<final_answer"])
    }

    fn last_word(&self, prompt: &Prompt, text: &str) -> String {
        match prompt.finishing_tool() {
            Some((tool, _)) if prompt.has(&format!("</{tool}>")) => format!("<{tool}>{text}</{tool}>"),
            Some((tool, field)) if prompt.has("<parameter=") => {
                format!("<function={tool}>\n<parameter={field}>{text}</parameter>\n</function>")
            }
            Some((tool, field)) if prompt.has("<function=") => {
                format!("<function={tool}>{}</function>", json!({field: text}))
            }
            Some((tool, field)) if prompt.has("<tool_call>") => {
                format!("<tool_call>\n{}\n</tool_call>", json!({"name": tool, "arguments": {field: text}}))
            }
            _ => text.to_owned(),
        }
    }
}

fn is_named(tag: &Element) -> bool {
    NAMING.contains(&tag.name) && tag.label.is_some()
}

fn child<'t>(content: &'t str, names: &[&str]) -> Option<&'t str> {
    tags::openings(content).find(|tag| names.contains(&tag.name)).map(|tag| tag.split().0)
}

/// Arguments as one element each, or as an object.
fn arguments(content: &str) -> Value {
    if tags::leading(content).is_none() {
        return object_or_text(content);
    }
    let field = |(tag, value): (Element, &str)| (tag.label.unwrap_or(tag.name).to_owned(), value.trim().into());
    tags::find(content, |_| true).into_iter().map(field).collect::<Map<_, _>>().into()
}

fn object_or_text(text: &str) -> Value {
    literals::leading(text).map(|(value, _)| value).filter(Value::is_object).unwrap_or_else(|| text.trim().into())
}
