//! ReAct: `Action:` names a tool and `Action Input:` gives its arguments, as in LangChain, LlamaIndex and CrewAI.
//! The short forms `Action: tool[input]`, `tool(input)` and `tool: input` are read too.

use serde_json::Value;

use super::prompt::Prompt;
use super::protocol::{Actions, Protocol, owned};
use super::syntax::fences::{FENCE, blocks};
use super::syntax::literals;
use super::syntax::text::{from, is_in_name, split_line, until, up_to};

/// The lines that end an input.
const NEXT_LABELS: [&str; 5] = ["\nObservation", "\nThought:", "\nFinal Answer:", "\nAnswer:", "\nPAUSE"];
/// What LangChain's conversational agent says before its own name and its answer.
const NO_TOOL: &str = "Do I need to use a tool? No\n";

pub struct ReAct;

impl Protocol for ReAct {
    fn is_taught(&self, prompt: &Prompt) -> bool {
        let has_results = prompt.has("observation") || prompt.stops_at(&["observation"]);
        let is_short_form = || {
            let mut examples = prompt.lesson().split("action:").skip(1);
            examples.any(|example| short_form(split_line(example).0).is_some())
        };
        (prompt.has("action input") && (has_results || prompt.has("final answer"))) || (has_results && is_short_form())
    }

    fn read(&self, _: &Prompt, words: &str) -> Actions {
        let (labels, mut actions) = (labels(words), Actions::default());
        let text_of = |at: usize| {
            let end = labels.get(at + 1).map_or(words.len(), |next| next.start);
            labels.get(at).map_or("", |label| until(from(up_to(words, end), label.end), &NEXT_LABELS))
        };
        for (at, label) in labels.iter().enumerate().filter(|(_, label)| !label.is_input) {
            let named = split_line(text_of(at).trim_start()).0.trim().trim_matches(['*', '`', '"', '\'']).trim();
            if labels.get(at + 1).is_some_and(|next| next.is_input) {
                match until(named, &["("]).trim().trim_start_matches('[').trim_end_matches(']') {
                    tool if is_tool_name(tool) => add(&mut actions, tool, text_of(at + 1)),
                    _ => actions.miss(Actions::GARBLED),
                }
            } else if let Some((tool, input)) = short_form(named).filter(|_| label.begins_line)
                && !tool.eq_ignore_ascii_case("finish")
            {
                add(&mut actions, tool, input);
            }
        }
        actions
    }

    fn openers(&self, _: &Prompt) -> Vec<String> {
        owned(&["action:", "action :", "action*", "action input", "\naction ", "final answer:", "\nanswer:"])
    }

    fn last_word(&self, prompt: &Prompt, text: &str) -> String {
        let own_name = prompt.text().split_once(NO_TOOL).and_then(|(_, rest)| split_line(rest).0.split_once(':'));
        match own_name {
            Some((name, _)) => format!("Thought: {NO_TOOL}{name}: {text}"),
            None if prompt.has("finish[") => format!("Action: Finish[{}]", text.replace('\n', " ")),
            None if prompt.has("\nanswer:") && !prompt.has("final answer:") => {
                format!("Thought: I must stop here.\nAnswer: {text}")
            }
            None => format!("Thought: I must stop here.\nFinal Answer: {text}"),
        }
    }
}

/// `Action:` or `Action Input:`, perhaps numbered or in bold.
struct Label {
    start: usize,
    end: usize,
    is_input: bool,
    begins_line: bool,
}

fn labels(words: &str) -> Vec<Label> {
    let (lower, is_dressing) = (words.to_ascii_lowercase(), |c: char| matches!(c, ' ' | '*' | '0'..='9'));
    let label = |(start, action): (usize, &str)| {
        let (before, rest) = (up_to(words, start), from(&lower, start + action.len()).trim_start_matches(is_dressing));
        let input = rest.strip_prefix("input").map(|rest| rest.trim_start_matches(is_dressing));
        let rest = input.unwrap_or(rest).strip_prefix(':')?;
        let end = words.len() - rest.strip_prefix("**").unwrap_or(rest).len();
        let begins_line = before.trim_end_matches([' ', '*', '#']).chars().next_back().is_none_or(|c| c == '\n');
        let is_label = begins_line || (from(words, start).starts_with("Action") && !before.ends_with(is_in_name));
        is_label.then_some(Label { start, end, is_input: input.is_some(), begins_line })
    };
    lower.match_indices("action").filter_map(label).collect()
}

fn short_form(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let (tool, rest) = line.split_at(line.find(|c| !is_in_name(c)).filter(|at| *at > 0)?);
    let inside = |open, close| rest.strip_prefix(open)?.strip_suffix(close);
    Some((tool, inside('[', ']').or_else(|| inside('(', ')')).or_else(|| rest.strip_prefix(": "))?))
}

/// CrewAI's tools have names of several words. A prompt's "the action to take, one of …" is none.
fn is_tool_name(name: &str) -> bool {
    (1..=8).contains(&name.split_whitespace().count()) && !name.contains([',', '[', '{'])
}

fn add(actions: &mut Actions, tool: &str, input: &str) {
    let input = input.trim().trim_end_matches("**");
    let fenced = input.starts_with(FENCE).then(|| blocks(input).first().map(|block| block.body)).flatten();
    let input = fenced.unwrap_or_else(|| until(input, &["\n```"])).trim();
    let args = match literals::leading(input).filter(|(value, _)| value.is_object()) {
        Some((object, _)) => object,
        None => {
            if input.starts_with('{') {
                actions.miss(Actions::GARBLED);
            }
            let unquoted = ['"', '\'', '`'].iter().find_map(|&quote| input.strip_prefix(quote)?.strip_suffix(quote));
            serde_json::from_str(input)
                .ok()
                .filter(Value::is_string)
                .unwrap_or_else(|| unquoted.unwrap_or(input).into())
        }
    };
    actions.add(tool, args);
}
