//! A stream of events as it passes. Words go on at once; from the first call on, or the first sign of an action in
//! text, all waits for the verdict.

use checkrein_core::RefrainWatch;
use serde_json::Value;

use super::request::Request;
use crate::api::{Api, EventKind, Sent};
use crate::ending::{Ending, Reply, data, named};
use crate::framing::{Frames, Payload};
use crate::json::Unreadable;
use crate::protocols::{Openers, Sign};
use crate::response::ModelResponse;

/// The most that is kept of a stream at once.
const MOST_KEPT: usize = 64 << 20;

/// Reads a stream of events, and decides which bytes may go on.
#[derive(Debug)]
pub struct StreamGate {
    /// The response so far.
    pub answer: ModelResponse,
    api: &'static dyn Api,
    hides_usage: bool,
    is_single: bool,
    frames: Frames,
    /// The marks of an action, if the client acts in text.
    openers: Option<Openers>,
    held: Vec<u8>,
    /// Whether all waits for the verdict. Until then, what is held may yet prove to be prose.
    is_waiting: bool,
    /// A held event that ends the client's open block, and has none of its words.
    block_end: Vec<u8>,
    /// Whether the next words must be set apart from those of a response that was dropped.
    needs_gap: bool,
    is_over: bool,
    sent: Sent,
    /// How many bytes of the answer's words the client has had.
    words_sent: usize,
    /// What it had before this response, if that carries on from another.
    before: Option<Sent>,
    /// Those on the answer's words and on its reasoning.
    refrains: [RefrainWatch; 2],
}

impl StreamGate {
    /// A gate for the response to `request`.
    pub fn new(request: &Request) -> Self {
        Self::of(request.api, request.terms.hides_usage, request.terms.copies <= 1, request.openers())
    }

    fn of(api: &'static dyn Api, hides_usage: bool, is_single: bool, openers: Option<Openers>) -> Self {
        let (answer, frames, held, is_waiting, block_end, needs_gap, is_over, sent, words_sent, before) =
            Default::default();
        Self {
            answer,
            api,
            hides_usage,
            is_single,
            frames,
            openers,
            held,
            is_waiting,
            block_end,
            needs_gap,
            is_over,
            sent,
            words_sent,
            before,
            refrains: Default::default(),
        }
    }

    /// Takes in the next bytes, and returns those that may go on now.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<Vec<u8>, Unreadable> {
        let (mut frames, mut passed) = (std::mem::take(&mut self.frames), Vec::new());
        frames.push(bytes);
        while let Some(frame) = frames.next(self.api.framing()) {
            self.take(frame, &mut passed)?;
        }
        self.frames = frames;
        if self.frames.rest().len() + self.held.len() + self.answer.words.len() + self.answer.thoughts.len() > MOST_KEPT
        {
            return Err(Unreadable(format!("it is larger than {} MiB", MOST_KEPT >> 20)));
        }
        Ok(passed)
    }

    /// Takes in a last event that had no line end after it, and returns what of that may go on now.
    pub fn end(&mut self) -> Result<Vec<u8>, Unreadable> {
        let (frames, mut passed) = (std::mem::take(&mut self.frames), Vec::new());
        self.take(frames.rest(), &mut passed).map(|()| passed)
    }

    /// Whether the provider has sent its last event.
    pub fn is_over(&self) -> bool {
        self.is_over
    }

    /// Whether the words or the reasoning have just become one phrase over and over, which `request` does not call for.
    /// A call is never judged so, nor several answers that come interleaved.
    pub fn finds_refrain(&mut self, request: &Request) -> bool {
        if self.answer.refrain.is_some() || self.is_waiting || !self.is_single {
            return false;
        }
        let mut watched = self.refrains.iter_mut().zip([&self.answer.words, &self.answer.thoughts]);
        self.answer.refrain = watched.find_map(|(watch, text)| watch.look(text, || request.prompting()));
        self.answer.refrain.is_some()
    }

    /// Ends the response here, with `why` as its last words. They wait for the verdict.
    pub fn cut(&mut self, request: &Request, why: &str) {
        let words = if self.answer.words.is_empty() { why.to_owned() } else { format!("\n\n{why}") };
        let reply = if request.takes_text() {
            Some(request.reply(Ending::Text(words.clone())))
        } else {
            request.last_word(why)
        };
        self.held =
            reply.map_or_else(|| self.api.framing().write(&self.api.broken_off(why)), |reply| self.close(&reply));
        self.answer.words.push_str(&words);
        (self.frames, self.is_over, self.answer.is_finished) = (Frames::default(), true, true);
    }

    /// What to send a client whose stream is being held up. Nothing if it is not.
    pub fn keep_alive(&self) -> Vec<u8> {
        self.api.framing().write(if self.held.is_empty() { "" } else { self.api.keep_alive() })
    }

    /// The bytes that were held back, now that they are judged.
    pub fn release(&mut self) -> Vec<u8> {
        [&std::mem::take(&mut self.held), std::mem::take(&mut self.frames).rest()].concat()
    }

    /// The words of the answer that the client has not had, unless it would take them for an action.
    pub fn unsent_words(&self) -> &str {
        self.answer.words.get(self.words_sent..).filter(|_| self.openers.is_none()).unwrap_or_default()
    }

    /// The events that end the stream with `reply`, in place of what was held back.
    pub fn close(&self, reply: &Reply) -> Vec<u8> {
        let events = if reply.is_error {
            data([self.api.error(402, &reply.ending.text())])
        } else {
            self.api.close(reply, &self.sent)
        };
        self.api.framing().write(&events)
    }

    /// Whether another response, to a conversation with a note added, could carry on from what the client has had.
    pub fn can_go_on(&self) -> bool {
        !self.sent.has_sealed && (self.sent.open_block.is_none() || self.openers.is_some())
    }

    /// Drops what was held back, and gets ready for that other response.
    pub fn go_on(&mut self) {
        let (sent, fresh) =
            (self.sent.clone(), Self::of(self.api, self.hides_usage, self.is_single, self.openers.take()));
        let needs_gap = fresh.openers.is_some() && (self.needs_gap || self.words_sent > 0);
        *self = Self {
            before: Some(sent.clone()),
            sent,
            block_end: std::mem::take(&mut self.block_end),
            needs_gap,
            ..fresh
        };
    }

    fn take(&mut self, frame: &[u8], passed: &mut Vec<u8>) -> Result<(), Unreadable> {
        if !self.is_waiting && !self.block_end.is_empty() {
            passed.append(&mut self.block_end);
            self.sent.open_block = None;
        }
        let known = self.answer.words.len();
        let (part, mut event) = match self.api.framing().read(frame)? {
            Payload::Event(event) => (self.api.read_event(&event, &mut self.answer), event),
            Payload::Done => (EventKind::Last, Value::Null),
            Payload::Nothing => (EventKind::Content, Value::Null),
        };
        self.is_over |= part == EventKind::Last;
        let is_open = self.before.as_ref().is_some_and(|before| before.is_open);
        if (part == EventKind::Usage && self.hides_usage) || (part == EventKind::Opening && is_open) {
            return Ok(());
        }
        let new = self.answer.words.get(known..).unwrap_or_default();
        let has_gap = self.needs_gap && !new.is_empty() && set_apart(&mut event, new);
        self.needs_gap &= new.is_empty();
        let before = self.before.as_ref().filter(|_| event.is_object());
        let continued = before.and_then(|before| self.api.continued(&mut event, before));
        let written = || if event["type"].is_string() { named([event.clone()]) } else { data([event.clone()]) };
        let continued = continued.or_else(|| has_gap.then(written));
        let continued = continued.map(|event| self.api.framing().write(&event));
        let frame = continued.as_deref().unwrap_or(frame);
        let waits = matches!(part, EventKind::Call | EventKind::Last) || (part == EventKind::Finish && self.is_single);
        let openers = self.openers.as_ref().filter(|_| !self.is_waiting);
        let sign = openers.map_or(Sign::Prose, |openers| openers.sign(&self.answer.words, known));
        self.is_waiting |= waits || sign == Sign::Action || (sign == Sign::Unclear && part != EventKind::Content);
        if self.is_waiting || sign == Sign::Unclear {
            self.held.extend_from_slice(frame);
            if part == EventKind::Ends
                && self.sent.open_block.is_some()
                && self.block_end.is_empty()
                && event.get("item").is_none()
            {
                self.block_end = frame.to_vec();
            }
        } else {
            passed.append(&mut self.held);
            passed.extend_from_slice(frame);
            self.note_sent(part, event);
        }
        Ok(())
    }

    fn note_sent(&mut self, part: EventKind, mut event: Value) {
        let sent = &mut self.sent;
        sent.events += u64::from(!event.is_null());
        let known = std::mem::replace(&mut self.words_sent, self.answer.words.len());
        if let Some((_, words)) = &mut sent.open_message {
            words.push_str(self.answer.words.get(known..).unwrap_or_default());
        }
        if sent.id.is_none() {
            sent.id.clone_from(&self.answer.id);
        }
        match part {
            EventKind::Opening => sent.is_open = true,
            EventKind::Within { .. } if sent.open_block.is_some() => {}
            EventKind::Begins { is_sealed } | EventKind::Within { is_sealed } => {
                (sent.blocks, sent.open_block) = (sent.blocks + 1, Some(is_sealed));
                sent.has_sealed |= is_sealed;
                sent.open_message = event.get_mut("item").filter(|_| !is_sealed).map(|it| (it.take(), String::new()));
            }
            EventKind::Ends => {
                (sent.open_block, sent.open_message) = (None, None);
                sent.items.extend(event.get_mut("item").map(Value::take));
            }
            _ => {}
        }
    }
}

/// Puts a blank line before the `words` in an event, and says whether they were found.
fn set_apart(event: &mut Value, words: &str) -> bool {
    match event {
        Value::String(text) if text == words => {
            text.insert_str(0, "\n\n");
            true
        }
        Value::Array(items) => items.iter_mut().any(|item| set_apart(item, words)),
        Value::Object(fields) => fields.values_mut().any(|field| set_apart(field, words)),
        _ => false,
    }
}
