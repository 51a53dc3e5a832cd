//! Ollama's own API: `/api/chat`, whose messages are much like OpenAI's, `/api/generate` and `/api/embed`.

use checkrein_core::Tokens;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::openai_chat;
use crate::api::{Api, Endpoint, EventKind, Provider, RequestTerms, Sent, Shape};
use crate::ending::{Ending, Reply, data};
use crate::framing::Framing;
use crate::json::{Edits, Object, Unreadable};
use crate::local::{Origin, is_cloud};
use crate::message::Message;
use crate::response::{ModelResponse, is_error};

const ENDPOINTS: &[(&str, Endpoint)] = &[
    ("/api/chat", Endpoint::Turn(API)),
    ("/api/generate", Endpoint::Turn(&Ollama::Generate)),
    ("/api/embed", Endpoint::Metered(&Ollama::Embed)),
    ("/api/embeddings", Endpoint::Metered(&Ollama::Embed)),
];
/// What follows `/api/` in the paths that manage the server and its models.
const UPKEEP: [&str; 10] = ["blobs", "copy", "create", "delete", "ps", "pull", "push", "show", "tags", "version"];

/// The API.
pub const API: &dyn Api = &Ollama::Chat;

#[derive(Debug, PartialEq)]
enum Ollama {
    Chat,
    Generate,
    Embed,
}

impl Api for Ollama {
    fn provider(&self) -> &'static Provider {
        &Provider { name: "ollama", sdk_header: None, key_header: None, key_parameter: None, path_prefix: None }
    }

    fn endpoint(&self, path: &str) -> Option<Endpoint> {
        let resource = path.strip_prefix("/api/").and_then(|rest| rest.split('/').next());
        let upkeep = resource.filter(|resource| UPKEEP.contains(resource)).map(|_| Endpoint::Free);
        upkeep.or_else(|| Endpoint::by_ending(path, ENDPOINTS))
    }

    fn recognises(&self, shape: Shape, value: &Value) -> bool {
        let has_words = || value["message"].is_object() || value["response"].is_string();
        match shape {
            // Its messages are read as OpenAI's, and a stream's lines have the shape of a response.
            Shape::Message | Shape::Event => false,
            Shape::Response => (value["done"].is_boolean() && has_words()) || self.recognises(Shape::Usage, value),
            Shape::Usage => value["prompt_eval_count"].is_u64() || value["eval_count"].is_u64(),
        }
    }

    fn error(&self, _: u16, message: &str) -> Value {
        json!({"error": message})
    }

    fn history(&self, _: &str) -> &'static str {
        if *self == Self::Chat { "messages" } else { "prompt" }
    }

    fn message(&self, item: &Value) -> Option<Message> {
        openai_chat::API.message(item)
    }

    fn terms(&self, request: &Object, _: &str) -> Result<RequestTerms, Unreadable> {
        let cap = request.object("options")?.map_or(Ok(None), |options| options.count("num_predict"))?;
        let is_embedding = *self == Self::Embed;
        let model = request.text("model").unwrap_or_default();
        Ok(RequestTerms {
            is_local: !is_cloud(&model),
            model,
            is_streamed: !is_embedding && request.get("stream") != false,
            takes_no_reply: is_embedding,
            cap: if is_embedding { Some(0) } else { cap.filter(|&cap| cap > 0) },
            least_cap: Some(1),
            copies: 1,
            ..RequestTerms::default()
        })
    }

    fn is_typed(&self, request: &Object) -> bool {
        request.raw("format").is_some_and(|format| format != b"\"\"")
    }

    fn framing(&self) -> Framing {
        Framing::Lines
    }

    fn cap(&self, request: &Object, cap: u64, edits: &mut Edits) -> Result<(), Unreadable> {
        edits.set_inside(request, "options", "num_predict", cap)
    }

    fn annotate(&self, item: &Object, note: &str, edits: &mut Edits) -> Result<(), Unreadable> {
        openai_chat::API.annotate(item, note, edits)
    }

    fn read_bill(&self, response: &Value, usage: &Value, answer: &mut ModelResponse) {
        answer.origin = answer.origin.max(Origin::Local).max(Origin::of(response));
        answer.count(usage, Usage::tokens);
    }

    fn read(&self, response: &Value, answer: &mut ModelResponse) {
        self.read_event(response, answer);
    }

    fn read_event(&self, event: &Value, answer: &mut ModelResponse) -> EventKind {
        if is_error(event) {
            answer.fail();
            return EventKind::Last;
        }
        answer.name(&Value::Null, &event["model"]);
        answer.say(&event["response"]);
        answer.reason(event.get("thinking").unwrap_or(&event["message"]["thinking"]));
        let (content, calls) = (&event["message"]["content"], &event["message"]["tool_calls"]);
        answer.hear(self.message(&json!({"role": "assistant", "content": content, "tool_calls": calls})));
        self.read_bill(event, event, answer);
        answer.is_finished |= event["done"] == true;
        match answer.is_finished {
            true => EventKind::Last,
            false if answer.calls.is_empty() => EventKind::Content,
            false => EventKind::Call,
        }
    }

    fn whole(&self, reply: &Reply) -> Value {
        self.line(reply, &reply.ending, true)
    }

    /// Some clients take no words from the line that is `done`.
    fn close(&self, reply: &Reply, _: &Sent) -> String {
        data([self.line(reply, &reply.ending, false), self.line(reply, &Ending::Text(String::new()), true)])
    }
}

impl Ollama {
    fn line(&self, reply: &Reply, ending: &Ending, is_done: bool) -> Value {
        let mut line = json!({"model": reply.model, "created_at": Timestamp::now().to_string(), "done": is_done});
        match ending {
            _ if *self == Self::Generate => line["response"] = ending.text().into(),
            Ending::Text(text) => line["message"] = json!({"role": "assistant", "content": text}),
            Ending::Call { tool, args } => {
                let call = json!({"function": {"name": tool, "arguments": args}});
                line["message"] = json!({"role": "assistant", "content": "", "tool_calls": [call]});
            }
        }
        if is_done {
            (line["done_reason"], line["prompt_eval_count"], line["eval_count"]) = ("stop".into(), 0.into(), 0.into());
        }
        line
    }
}

/// The counts, which stand in the response itself.
#[derive(Deserialize)]
struct Usage {
    prompt_eval_count: Option<u64>,
    eval_count: Option<u64>,
}

impl Usage {
    fn tokens(&self) -> Tokens {
        Tokens { input: self.prompt_eval_count.unwrap_or(0), output: self.eval_count.unwrap_or(0), ..Tokens::default() }
    }
}
