//! A tag for each tool, with a tag in it for each parameter, as in Cline and Roo Code.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::prompt::Prompt;
use super::protocol::{Actions, Protocol};
use super::search_replace;
use super::syntax::tags::{self, Element};
use super::syntax::text::up_to;

/// The parameters that only group others.
const GROUPS: [&str; 4] = ["args", "file", "files", "diff"];
const DEEPEST: usize = 4;
/// How far after its opening tag a prompt's example of a tool ends.
const LONGEST_EXAMPLE: usize = 4_000;

pub struct XmlTools;

impl Protocol for XmlTools {
    fn is_taught(&self, prompt: &Prompt) -> bool {
        let is_told = || prompt.says(&[&["tool"], &["xml", " tags"]]);
        prompt.has("</") && (prompt.has("<attempt_completion>") || is_told()) && !tools(prompt).is_empty()
    }

    fn read(&self, prompt: &Prompt, words: &str) -> Actions {
        let (tools, mut actions) = (tools(prompt), Actions::default());
        let is_call = |tag: &Element| {
            let is_empty = || tag.after.trim_start().starts_with(&tag.closer());
            let has_parameter = || tags::leading(tag.after).is_some_and(|first| !tools.contains(first.name));
            tools.contains(tag.name) && (has_parameter() || is_empty())
        };
        for (tag, content) in tags::find(words, is_call) {
            let mut args = Map::new();
            gather(content, &mut args, 0);
            let edits = args.get("diff").and_then(Value::as_str).map(search_replace::edits_in).unwrap_or_default();
            if !edits.is_empty() {
                args.remove("diff");
                args.insert("edits".to_owned(), edits.into());
            }
            actions.add(tag.name, args.into());
        }
        actions
    }

    fn openers(&self, prompt: &Prompt) -> Vec<String> {
        tools(prompt).iter().map(|tool| format!("<{tool}>")).collect()
    }

    fn last_word(&self, prompt: &Prompt, text: &str) -> String {
        match prompt.finishing_tool() {
            Some((tool, field)) if tools(prompt).contains(tool) => {
                format!("<{tool}>\n<{field}>\n{text}\n</{field}>\n</{tool}>")
            }
            Some((tool, _)) => format!("<{tool}>{text}</{tool}>"),
            None => text.to_owned(),
        }
    }
}

/// The tags that the prompt shows around parameters, and speaks of by name.
fn tools(prompt: &Prompt) -> BTreeSet<&str> {
    let is_tool = |tag: &Element| {
        let has_parameters = tag.after.trim_start().starts_with('<');
        let is_named =
            || tag.name.contains('_') || prompt.has_any(&[&format!("# {}", tag.name), &format!("- {}:", tag.name)]);
        has_parameters
            && !GROUPS.contains(&tag.name)
            && up_to(tag.after, LONGEST_EXAMPLE).contains(&tag.closer())
            && is_named()
    };
    tags::openings(prompt.lesson()).filter(is_tool).map(|tag| tag.name).collect()
}

/// Takes in the parameters, out of any groups that they are in. Several paths become `paths`.
fn gather(content: &str, args: &mut Map<String, Value>, depth: usize) {
    for (tag, value) in tags::find(content, |_| true) {
        let value = value.trim().trim_start_matches("<![CDATA[").trim_end_matches("]]>");
        if GROUPS.contains(&tag.name) && depth < DEEPEST && tags::leading(value).is_some() {
            gather(value, args, depth + 1);
        } else if tag.name == "path" && args.contains_key("path") {
            if let Value::Array(paths) = args.entry("paths").or_insert(json!([])) {
                paths.push(value.into());
            }
        } else {
            args.insert(tag.name.to_owned(), value.into());
        }
    }
}
