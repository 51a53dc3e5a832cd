//! A reply that is one JSON object, with its call in a field beside its thoughts, as in AutoGPT.

use serde_json::{Value, json};

use super::prompt::Prompt;
use super::syntax::literals;
use super::syntax::text::{from, is_in_name, until, up_to};

/// The fields that hold a call.
const HOLDERS: [&str; 7] = ["command", "action", "tool", "use_tool", "tool_call", "function_call", "ability"];
/// How far a prompt's example reaches on each side of its call.
const EXAMPLE: usize = 1_500;

/// The shape that a prompt shows, as JSON or as a type.
pub struct NestedCall {
    /// Where the prompt has it.
    at: usize,
    holder: &'static str,
    name: &'static str,
    arguments: &'static str,
}

impl NestedCall {
    /// The first holder with one of `names` and one of `arguments` in it.
    pub fn shown(prompt: &Prompt, names: &[&'static str], arguments: &[&'static str]) -> Option<Self> {
        let lesson = prompt.lesson();
        HOLDERS.into_iter().find_map(|holder| {
            lesson.match_indices(holder).find_map(|(at, _)| {
                let rest = from(lesson, at + holder.len()).trim_start_matches(['"', '\'']).strip_prefix(':')?;
                let inside = until(up_to(rest.trim_start().strip_prefix('{')?, EXAMPLE), &["}"]);
                let keys = inside.split(':').rev().skip(1);
                let keys = keys.filter_map(|key| key.trim_end_matches(['"', '\'']).rsplit(|c| !is_in_name(c)).next());
                let key = |known: &[&'static str]| known.iter().copied().find(|it| keys.clone().any(|key| key == *it));
                let is_call = !up_to(lesson, at).ends_with(is_in_name) && key(&["description"]).is_none();
                is_call.then_some(Self { at, holder, name: key(names)?, arguments: key(arguments)? })
            })
        })
    }

    /// A reply that calls `tool`, with every other field of the prompt's example, since an agent may insist on them.
    pub fn reply(&self, prompt: &Prompt, tool: &str, args: &Value) -> Value {
        let near = from(up_to(prompt.text(), self.at + EXAMPLE), self.at.saturating_sub(EXAMPLE));
        let example = literals::objects(near).into_iter().find(|object| object.get(self.holder).is_some());
        let mut fields = example.and_then(|example| example.as_object().cloned()).unwrap_or_default();
        fields.values_mut().for_each(fill);
        fields.insert(self.holder.to_owned(), json!({self.name: tool, self.arguments: args}));
        fields.into()
    }
}

fn fill(value: &mut Value) {
    match value {
        Value::String(text) => "I must stop here.".clone_into(text),
        Value::Array(items) => items.iter_mut().for_each(fill),
        Value::Object(fields) => fields.values_mut().for_each(fill),
        _ => {}
    }
}
