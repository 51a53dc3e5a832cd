//! A scripted model behind each API, which keeps the bill.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::http::Message;

/// One token of a model that writes out what it bills. With no space, it makes no phrase that the proxy would cut.
const TOKEN: &str = "word";
/// How long it takes over a token of reasoning: 400 a second.
const TO_REASON: Duration = Duration::from_micros(2_500);
/// The bytes of words in one event of a stream.
const PIECE: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    Chat,
    Responses,
    Anthropic,
    Gemini,
}

pub const APIS: [Api; 4] = [Api::Chat, Api::Responses, Api::Anthropic, Api::Gemini];

/// Each API, whole and streamed.
pub fn every_way() -> impl Iterator<Item = (Api, bool)> {
    APIS.into_iter().flat_map(|api| [(api, false), (api, true)])
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Fault {
    #[default]
    None,
    Status(u16),
    /// The connection closes halfway through the response.
    Cut,
    /// The response stops halfway, until the proxy hangs up.
    Stall,
}

/// What the model does with one request.
#[derive(Clone, Debug, Default)]
pub struct Turn {
    pub words: String,
    /// A shell line to run.
    pub command: Option<String>,
    pub thinks: bool,
    pub input: u64,
    /// What it would write, if its cap lets it.
    pub output: u64,
    /// If given, so much of its output is unseen reasoning, which takes time, and the rest is sent as its words. A cut
    /// stream then ends inside the last piece that it wrote. Otherwise its output is billed at once, and never sent.
    pub reasons: Option<u64>,
    /// A body to send in place of the API's own: JSON, or events.
    pub body: Option<String>,
    pub fault: Fault,
}

impl Turn {
    pub fn says(words: &str) -> Self {
        Self { words: words.to_owned(), input: 20, output: 10, ..Self::default() }
    }

    pub fn sends(body: impl ToString) -> Self {
        Self { body: Some(body.to_string()), ..Self::default() }
    }

    pub fn runs(command: &str) -> Self {
        Self { command: Some(command.to_owned()), ..Self::says("On it.") }
    }
}

#[derive(Default)]
pub struct Log {
    pub requests: Vec<Message>,
    pub responses: Vec<String>,
    pub input: u64,
    pub output: u64,
}

pub struct Provider {
    pub address: String,
    pub log: Arc<Mutex<Log>>,
    is_closed: Arc<AtomicBool>,
}

impl Provider {
    /// `script` is given the number of each request, from 0, and the request.
    pub fn new(script: impl Fn(usize, &Message) -> Turn + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let provider = Self {
            address: listener.local_addr().unwrap().to_string(),
            log: Arc::default(),
            is_closed: Arc::default(),
        };
        let (log, is_closed, script) = (provider.log.clone(), provider.is_closed.clone(), Arc::new(script));
        thread::spawn(move || {
            for stream in listener.incoming().take_while(|_| !is_closed.load(Ordering::SeqCst)) {
                let (log, script) = (log.clone(), script.clone());
                thread::spawn(move || serve(stream.unwrap(), &log, &*script));
            }
        });
        provider
    }

    pub fn requests(&self) -> Vec<Message> {
        self.log.lock().unwrap().requests.clone()
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.is_closed.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(&self.address);
    }
}

fn serve(mut stream: TcpStream, log: &Mutex<Log>, script: &dyn Fn(usize, &Message) -> Turn) {
    let request = Message::read(&stream);
    let number = {
        let requests = &mut log.lock().unwrap().requests;
        requests.push(request.clone());
        requests.len() - 1
    };
    let mut turn = script(number, &request);
    let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    let caps = ["/max_tokens", "/max_completion_tokens", "/max_output_tokens", "/generationConfig/maxOutputTokens"];
    turn.output = caps.iter().filter_map(|cap| body.pointer(cap)?.as_u64()).fold(turn.output, u64::min);
    if let Some(unseen) = turn.reasons.map(|unseen| unseen.min(turn.output)) {
        thread::sleep(TO_REASON * unseen as u32);
        turn.words = TOKEN.repeat((turn.output - unseen) as usize);
    }
    let api = APIS.into_iter().find(|api| request.head.contains(api.mark())).unwrap_or(Api::Chat);
    let (whole, events) = api.response(&turn, number, body["stream_options"]["include_usage"] == true);
    let is_streamed = body["stream"] == true || request.head.contains(":stream");
    let (status, kind, text) = match turn.fault {
        Fault::Status(status) => (status, "application/json", r#"{"error": {"message": "no"}}"#.to_owned()),
        _ if is_streamed => (200, "text/event-stream", events),
        _ => (200, "application/json", serde_json::to_string_pretty(&whole).unwrap()),
    };
    let kind_of_body = if is_streamed { "text/event-stream" } else { "application/json" };
    let (kind, text) = turn.body.clone().map_or((kind, text), |body| (kind_of_body, body));
    {
        let mut log = log.lock().unwrap();
        log.responses.push(text.clone());
        if status == 200 {
            (log.input, log.output) = (log.input + turn.input, log.output + turn.output);
        }
    }
    let head = format!(
        "HTTP/1.1 {status} x\r\ncontent-type: {kind}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
        text.len()
    );
    let last_piece = turn.reasons.filter(|_| is_streamed).and_then(|_| {
        // A Responses stream ends with all of its words again.
        text.split("response.output_item.done").next()?.rfind(TOKEN)
    });
    let is_cut = matches!(turn.fault, Fault::Cut | Fault::Stall);
    let sent = if is_cut { last_piece.unwrap_or(text.len() / 2) } else { text.len() };
    let _ = stream.write_all(&[head.as_bytes(), &text.as_bytes()[..sent]].concat());
    if turn.fault == Fault::Stall {
        let _ = stream.read(&mut [0]);
    }
}

impl Api {
    fn mark(self) -> &'static str {
        ["/chat/completions", "/responses", "/messages", "generatecontent"][self as usize]
    }

    pub fn path(self, is_streamed: bool) -> String {
        match self {
            Self::Gemini if is_streamed => "/v1beta/models/mock:streamGenerateContent?alt=sse".to_owned(),
            Self::Gemini => "/v1beta/models/mock:generateContent".to_owned(),
            _ => format!("/v1{}", self.mark()),
        }
    }

    /// A request whose conversation has a task, and then each of `steps`: a call's id and shell line, and its result.
    pub fn request(self, is_streamed: bool, cap: Option<u64>, task: &str, steps: &[(String, String, String)]) -> Value {
        let first = if self == Self::Gemini {
            json!({"role": "user", "parts": [{"text": task}]})
        } else {
            json!({"role": "user", "content": task})
        };
        let turns = steps.iter().flat_map(|(id, command, result)| [self.call(id, command), self.result(id, result)]);
        let history: Vec<_> = [first].into_iter().chain(turns).collect();
        match self {
            Self::Chat | Self::Anthropic => {
                json!({"model": "mock", "stream": is_streamed, "max_tokens": cap, "messages": history})
            }
            Self::Responses => {
                json!({"model": "mock", "stream": is_streamed, "max_output_tokens": cap, "input": history})
            }
            Self::Gemini => json!({"contents": history, "generationConfig": {"maxOutputTokens": cap}}),
        }
    }

    fn call(self, id: &str, command: &str) -> Value {
        let args = json!({"command": command});
        match self {
            Self::Chat => {
                let function = json!({"name": "bash", "arguments": args.to_string()});
                json!({"role": "assistant", "tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]})
            }
            Self::Responses => {
                json!({"type": "function_call", "call_id": id, "name": "bash", "arguments": args.to_string()})
            }
            Self::Anthropic => {
                json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": "bash", "input": args}]})
            }
            Self::Gemini => json!({"role": "model", "parts": [{"functionCall": {"name": "bash", "args": args}}]}),
        }
    }

    fn result(self, id: &str, text: &str) -> Value {
        match self {
            Self::Chat => json!({"role": "tool", "tool_call_id": id, "content": text}),
            Self::Responses => json!({"type": "function_call_output", "call_id": id, "output": text}),
            Self::Anthropic => {
                json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": text}]})
            }
            Self::Gemini => {
                json!({"role": "user", "parts": [{"functionResponse": {"name": "bash", "response": {"output": text}}}]})
            }
        }
    }

    /// A turn as a whole response, and as a stream.
    pub fn response(self, turn: &Turn, number: usize, has_usage: bool) -> (Value, String) {
        let call = turn.command.as_ref().map(|command| self.call(&format!("call_{number}"), command));
        let (words, id) = (&turn.words, format!("resp_{number}"));
        let mut pieces = words.as_bytes().chunks(PIECE).map(String::from_utf8_lossy);
        let (first, rest) = (pieces.next().unwrap_or_default(), pieces.collect::<Vec<_>>());
        let usage = json!({"input_tokens": turn.input, "output_tokens": turn.output});
        let (whole, events) = match self {
            Self::Chat => {
                let usage = json!({"prompt_tokens": turn.input, "completion_tokens": turn.output});
                let calls = call.map(|call| call["tool_calls"].clone());
                let chunk = |delta, end: Option<&str>| json!({"id": id, "choices": [{"index": 0, "delta": delta, "finish_reason": end}]});
                let mut events = vec![chunk(json!({"role": "assistant", "content": first}), None)];
                events.extend(rest.iter().map(|piece| chunk(json!({"content": piece}), None)));
                if let Some(calls) = &calls {
                    let (start, end) = calls[0]["function"]["arguments"].as_str().unwrap().split_at(14);
                    let first =
                        json!({"index": 0, "id": calls[0]["id"], "function": {"name": "bash", "arguments": start}});
                    let pieces = [first, json!({"index": 0, "function": {"arguments": end}})];
                    events.extend(pieces.map(|piece| chunk(json!({"tool_calls": [piece]}), None)));
                }
                events.push(chunk(json!({}), Some("stop")));
                events.extend(has_usage.then(|| json!({"id": id, "choices": [], "usage": usage})));
                let message = json!({"role": "assistant", "content": words, "tool_calls": calls});
                (json!({"id": id, "choices": [{"message": message}], "usage": usage}), events)
            }
            Self::Responses => {
                let said = json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": words}]});
                let output: Vec<_> =
                    turn.thinks.then(|| json!({"type": "reasoning"})).into_iter().chain([said]).chain(call).collect();
                let whole = json!({"id": id, "output": output, "usage": usage});
                let mut events = vec![json!({"type": "response.created", "response": {"id": id}})];
                for (at, item) in output.iter().enumerate() {
                    let is_said = item["type"] == "message";
                    let begun =
                        if is_said { &json!({"type": "message", "role": "assistant", "content": []}) } else { item };
                    events.push(json!({"type": "response.output_item.added", "output_index": at, "item": begun}));
                    let delta =
                        |piece| json!({"type": "response.output_text.delta", "output_index": at, "delta": piece});
                    events.extend([&first].into_iter().chain(&rest).filter(|_| is_said).map(delta));
                    events.push(json!({"type": "response.output_item.done", "output_index": at, "item": item}));
                }
                events.push(json!({"type": "response.completed", "response": whole}));
                (whole, events)
            }
            Self::Anthropic => {
                let thought = turn.thinks.then(|| json!({"type": "thinking", "thinking": "hm", "signature": "signed"}));
                let said = json!({"type": "text", "text": words});
                let blocks: Vec<_> =
                    thought.into_iter().chain([said]).chain(call.map(|call| call["content"][0].clone())).collect();
                let opening =
                    json!({"id": id, "content": [], "usage": {"input_tokens": turn.input, "output_tokens": 1}});
                let mut events = vec![json!({"type": "message_start", "message": opening})];
                for (at, block) in blocks.iter().enumerate() {
                    let mut block = block.clone();
                    let input = block.get_mut("input").map(|input| std::mem::replace(input, json!({})).to_string());
                    let is_said = block.get_mut("text").map(|text| *text = json!(first)).is_some();
                    events.push(json!({"type": "content_block_start", "index": at, "content_block": block}));
                    let delta = |piece| json!({"type": "content_block_delta", "index": at, "delta": {"text": piece}});
                    events.extend(rest.iter().filter(|_| is_said).map(delta));
                    events.extend(input.map(
                        |input| json!({"type": "content_block_delta", "index": at, "delta": {"partial_json": input}}),
                    ));
                    events.push(json!({"type": "content_block_stop", "index": at}));
                }
                events.extend([
                    json!({"type": "message_delta", "usage": {"output_tokens": turn.output}}),
                    json!({"type": "message_stop"}),
                ]);
                (json!({"id": id, "role": "assistant", "content": blocks, "usage": usage}), events)
            }
            Self::Gemini => {
                let usage = json!({"promptTokenCount": turn.input, "candidatesTokenCount": turn.output});
                let parts: Vec<_> =
                    [json!({"text": words})].into_iter().chain(call.map(|call| call["parts"][0].clone())).collect();
                let last = |parts| json!({"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}], "usageMetadata": usage});
                let chunk = |piece| json!({"candidates": [{"content": {"parts": [{"text": piece}]}}], "usageMetadata": {"promptTokenCount": 1}});
                let chunks = [&first].into_iter().chain(&rest).map(chunk);
                (last(&parts[..]), chunks.chain([last(&parts[1..])]).collect())
            }
        };
        let end = if self == Self::Gemini { "\r\n\r\n" } else { "\n\n" };
        let frames: String = events.iter().map(|event| format!("data: {event}{end}")).collect();
        (whole, frames + if self == Self::Chat { "data: [DONE]\n\n" } else { "" })
    }
}
