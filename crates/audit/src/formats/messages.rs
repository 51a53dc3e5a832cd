//! Lists of messages, as model APIs take them. Each list is one run.

use std::collections::VecDeque;

use checkrein_core::{CallKey, MAIN};
use checkrein_models::{Message, Role, by_shape, items};
use checkrein_session::{Request, Response};
use serde_json::Value;

use super::dialects;
use super::format::{Format, has_key};
use super::json::{each_document, field, name};
use crate::error::Unreadable;
use crate::input::Input;
use crate::replay::{Heading, Replay, Sink};

/// Where a wrapper keeps its list, by the order in which they are tried.
const LISTS: [&str; 7] = ["messages", "history", "traj", "trajectory", "conversation", "input", "contents"];
/// How many unanswered calls are searched for the one that a result belongs to.
const MOST_OPEN: usize = 1024;

pub(super) const FORMAT: Format = Format { name: "messages", recognises, read };

pub(super) fn recognises(head: &str) -> bool {
    let has_words = has_key(head, "content") || has_key(head, "parts");
    head.starts_with(['[', '{']) && has_words && (has_key(head, "role") || has_key(head, "additional_kwargs"))
}

fn read(input: &mut Input, sink: &mut Sink) -> Result<(), Unreadable> {
    // A file may also be one list, with a message on each line.
    let (mut loose, mut strange) = (Vec::new(), None);
    each_document(input, |document: &Value| match dialects::message(document) {
        Some(_) => loose.push(document.clone()),
        None => search(document, sink, &mut strange),
    })?;
    replay(&Value::Null, &loose, sink);
    if sink.runs.is_empty() && input.damage().is_none() {
        return Err(Unreadable::Content("it holds no list of messages in which a model answers".to_owned()));
    }
    if let Some(role) = strange {
        input.lacks(format!("the messages with the role {role}, which is not system, user, assistant or tool"));
    }
    Ok(())
}

/// Replays the lists in `value`, however they are wrapped. Notes in `strange` a role that is not known.
fn search(value: &Value, sink: &mut Sink, strange: &mut Option<Value>) {
    let is_list = |list: &&Value| items(list).iter().any(|item| dialects::message(item).is_some());
    let own = LISTS.iter().filter_map(|key| value.get(key)).chain([value]).find(is_list);
    match (own, value) {
        (Some(list), _) => {
            let mut roles = items(list).iter().filter_map(|item| item.get("role"));
            *strange = strange.take().or_else(|| roles.find(|role| Role::named(role).is_none()).cloned());
            replay(value, items(list), sink);
        }
        (None, Value::Array(values)) => values.iter().for_each(|value| search(value, sink, strange)),
        (None, Value::Object(fields)) => fields.values().for_each(|value| search(value, sink, strange)),
        _ => {}
    }
}

fn replay(wrapper: &Value, list: &[Value], sink: &mut Sink) {
    let messages: Vec<_> = list.iter().filter_map(|value| Some((value, dialects::message(value)?))).collect();
    let Some(first_turn) = messages.iter().position(|(_, message)| message.role == Role::Assistant) else { return };
    let asked = |(_, message): &&(&Value, Message)| message.role == Role::User;
    let task = messages.iter().take(first_turn).rfind(asked).or_else(|| messages.iter().find(asked));
    let id = name(field(wrapper, &["id", "run_id", "instance_id"]));
    let heading = Heading { id: id.as_deref(), task: task.map_or("", |(_, task)| &task.text), ..Heading::default() };
    let mut conversation = Conversation { run: sink.begin(heading), open: VecDeque::new(), calls: 0, unanswered: None };
    let mut is_metered = false;
    for (value, message) in messages.into_iter().skip(first_turn) {
        is_metered |=
            conversation.meter(field(value, &["/extra/response"]), wrapper) || conversation.meter(value, wrapper);
        conversation.hear(message, value["type"].as_str().is_some_and(|kind| kind.ends_with("_call")));
    }
    if !is_metered {
        conversation.meter(wrapper, wrapper);
    }
    sink.end(conversation.end(), None);
}

/// A list as far as it has been read.
struct Conversation<'t> {
    run: Replay<'t>,
    /// The calls of the last turn that have no result yet, each with its id in the list.
    open: VecDeque<(Option<String>, CallKey)>,
    calls: u64,
    /// The words of a turn with no call, and the reply to them so far.
    unanswered: Option<(String, Option<String>)>,
}

impl<'t> Conversation<'t> {
    /// Counts the usage that `holder` has, and says whether it has any.
    fn meter(&mut self, holder: &Value, wrapper: &Value) -> bool {
        let usage = field(holder, &["usage", "/response_metadata/token_usage", "/response_metadata/usage"]);
        let bill = by_shape::bill(holder, usage);
        let Some(tokens) = bill.tokens else { return false };
        let model = field(holder, &["model", "/response_metadata/model_name"]).as_str().or(wrapper["model"].as_str());
        let model = &bill.billed_as(model.unwrap_or("unknown"));
        self.run.used_with_fees(MAIN, Response { id: None, model, tokens, cost: bill.cost }, bill.fees(model));
        true
    }

    /// Takes the next message. The Responses API lists the words and each call of one turn as items of their own.
    fn hear(&mut self, message: Message, is_item: bool) {
        for result in &message.results {
            let by_id = self.open.iter().take(MOST_OPEN).position(|(id, _)| *id == result.id);
            let in_order = self.open.front().filter(|(id, _)| id.is_none() || result.id.is_none()).map(|_| 0);
            if let Some((_, call)) = by_id.or(in_order).and_then(|at| self.open.remove(at)) {
                self.run.outcome(MAIN, call, result.as_result());
            } else {
                self.reply(&result.text);
            }
        }
        match message.role {
            Role::Assistant => self.take_turn(message, is_item),
            Role::User => self.reply(&message.text),
            Role::System | Role::Tool => {}
        }
    }

    fn reply(&mut self, text: &str) {
        if let Some((_, reply)) = &mut self.unanswered {
            reply.get_or_insert_default().push_str(text);
        }
    }

    fn take_turn(&mut self, message: Message, is_item: bool) {
        match self.unanswered.take() {
            Some((words, None)) if is_item => self.run.words(MAIN, &words),
            Some((words, reply)) => self.run.said(MAIN, &words, &reply.unwrap_or_default()),
            None => {}
        }
        if message.calls.is_empty() {
            self.unanswered = Some((message.text, None));
            return;
        }
        if !is_item {
            self.open.clear();
        }
        self.run.words(MAIN, &message.text);
        for call in message.calls {
            // Some servers give every call the same id.
            self.calls += 1;
            let request = Request { id: Some(&self.calls.to_string()), ..Request::new(&call.tool, &call.args) };
            self.open.push_back((call.id.clone(), self.run.call(MAIN, request)));
        }
    }

    fn end(mut self) -> Replay<'t> {
        match self.unanswered {
            Some((words, Some(reply))) => self.run.said(MAIN, &words, &reply),
            Some((words, None)) => self.run.finished(MAIN, &words),
            None => {}
        }
        self.run
    }
}
