//! A model request: skimmed once, and forwarded with as few edits as will do.

use checkrein_core::Prompting;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::dialect::{CapField, Dialect};
use super::history::{Bookmark, History};
use super::instructions;
use super::media::Media;
use crate::api::{Api, RequestTerms};
use crate::ending::{Ending, Reply, is_typed};
use crate::json::{self, Cursor, Edits, Object, Span, Unreadable, is_same_name};
use crate::message::{Message, Role, ToolCall, ToolResult, items};
use crate::prices::fast;
use crate::protocols::{Actions, Openers, Prompt, Step, TextAgent, retold};
use crate::response::ModelResponse;

/// The most items that are parsed at the end of a conversation.
const LONGEST_TAIL: usize = 512;
/// How many items at its start may be instructions, and how many at its end are searched for an action in text.
const HEAD: usize = 4;
const RECENT: usize = 20;
/// How many of a person's latest messages may ask for repeats, and how long standing instructions may be that do.
const ASKING: usize = 3;
const LONGEST_ASKING: usize = 4 << 10;
/// The most tokens that one image takes, on all but one model.
const IMAGE: u64 = 8_000;
/// That model bills images at its larger sibling's price, by counting them 33 times.
const IMAGE_ON_4O_MINI: u64 = 50_000;
/// The tokens that any provider puts around a conversation.
const WRAPPING: u64 = 32;
/// A longer text is a file's content, and not its id or its URL.
const LONGEST_ADDRESS: u64 = 1_000;

/// Upper bounds on the tokens of a request's input, at one token a byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InputSize {
    /// Of all of it.
    pub tokens: u64,
    /// Whether it brings in files or stored items on top of that, which may be of any size.
    pub is_open: bool,
    /// The bytes of its files, if it has them all in itself.
    pub file_bytes: Option<u64>,
    /// Whether it refers to output that the provider has stored.
    pub has_references: bool,
}

/// The end of a conversation: the model's last turn, and what came after.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LastExchange {
    /// Whether the model has had a turn.
    pub is_reply: bool,
    /// The calls of that turn.
    pub calls: Vec<ToolCall>,
    /// The results since.
    pub results: Vec<ToolResult>,
    /// The last words since that are not a result.
    pub words: String,
    /// The item that a note would go on, by its place in the list and its fingerprint.
    pub end: Option<(usize, u64)>,
}

/// A request that has been skimmed.
pub struct Request<'b> {
    /// Its API.
    pub api: &'static dyn Api,
    /// What it asks for.
    pub terms: RequestTerms,
    /// The end of its conversation.
    pub tail: LastExchange,
    /// What to remember of it.
    pub mark: Bookmark,
    pub(super) top: Object<'b>,
    pub(super) history: History,
    pub(super) history_field: &'static str,
    /// How its client acts in text, if it does.
    text_agent: Option<TextAgent>,
}

impl<'b> Request<'b> {
    /// Validates and skims the body of a request to `path`. With the mark of an earlier request of the same
    /// conversation among `marks`, only what is new is parsed.
    pub fn read(api: &'static dyn Api, path: &str, body: &'b [u8], marks: &[Bookmark]) -> Result<Self, Unreadable> {
        let path = path.trim_end_matches('/');
        let (mut history, history_field) = (History::default(), api.history(path));
        let mut cursor = Cursor { bytes: body, at: if body.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 } };
        let top = cursor.object(|name, cursor| {
            if !(is_same_name(name, history_field) && cursor.eat(b'[')) {
                return cursor.skip();
            }
            history = History::read(cursor, marks)?;
            Ok(history.span.start - 1..cursor.at)
        })?;
        if cursor.peek().is_some() {
            return Err(Unreadable(format!("more follows its JSON object, at byte {}", cursor.at)));
        }
        let terms = api.terms(&top, path)?;
        let (tail, mark, text_agent) = Default::default();
        let mut request = Self { api, terms, tail, mark, top, history, history_field, text_agent };
        let (tail, said) = request.read_tail();
        // The conversation has taken another way since the mark, and the model's last turn is in what was skipped.
        if !request.tail.is_reply && request.history.skipped() > 0 {
            return Self::read(api, path, body, &[]);
        }
        if request.tail.calls.is_empty() && request.tail.results.is_empty() {
            request.read_text(&said)?;
        }
        request.tail.is_reply |= request.terms.parent.is_some() || !request.tail.results.is_empty();
        let (before, after) = (body.get(..request.history.span.start), body.get(request.history.span.end..));
        let frame = [before, after]
            .into_iter()
            .flatten()
            .fold(xxh3_64(path.as_bytes()), |hash, part| xxh3_64_with_seed(part, hash));
        request.mark = request.history.mark(body, tail, frame);
        Ok(request)
    }

    /// Keeps it from being given a cap or a note, as when its bytes are signed.
    pub fn seal(&mut self) {
        (self.terms.least_cap, self.tail.end) = (self.terms.cap, None);
    }

    /// The name that its model is priced under.
    pub fn billed_as(&self) -> String {
        fast(&self.terms.model, self.terms.is_fast)
    }

    /// Whether it may write to a long-lived cache.
    pub fn may_cache_long(&self) -> bool {
        self.api.may_cache_long(self.top.bytes)
    }

    /// The end user that its client makes it for, if it says.
    pub fn end_user(&self) -> Option<String> {
        let in_metadata = || self.top.object("metadata").ok()??.text("user_id");
        self.top.text("safety_identifier").or_else(|| self.top.text("user")).or_else(in_metadata)
    }

    /// Whether the model may call a tool.
    pub fn offers_tools(&self) -> bool {
        let choice = self.top.get("tool_choice");
        !items(&self.api.tools(&self.top)).is_empty() && choice.get("type").unwrap_or(&choice) != "none"
    }

    /// Whether its client is an agent: one that lets the model choose what to do next.
    pub fn is_agent(&self) -> bool {
        let is_forced = || matches!(self.top.get("tool_choice")["type"].as_str(), Some("tool" | "function" | "custom"));
        self.acts_in_text() || (self.offers_tools() && !is_forced())
    }

    /// Whether its client runs what the model writes in text, and goes on from the result.
    pub fn acts_in_text(&self) -> bool {
        self.text_agent.as_ref().is_some_and(|agent| self.tail.is_reply || agent.loops())
    }

    /// What a response to it asks the client to do, in native calls or in text.
    pub fn actions(&self, answer: &ModelResponse) -> Actions {
        match &self.text_agent {
            Some(agent) if !answer.has_calls() => agent.read(&answer.words),
            _ => answer.calls().into(),
        }
    }

    /// Whether a call is how its client takes the agent's final answer.
    pub fn is_answer(&self, call: &ToolCall) -> bool {
        let command = call.args["command"].as_str().filter(|command| command.starts_with("echo "));
        let is_closing = |command: &str| {
            command.matches(' ').count() == 1
                && self.prompt().closing_command().is_some_and(|closing| closing == command)
        };
        let is_submitted = call.tool == "submit" && self.text_agent.as_ref().is_some_and(TextAgent::ends_by_submit);
        Ending::is_answer(|| self.api.tools(&self.top), &call.tool) || is_submitted || command.is_some_and(is_closing)
    }

    /// The marks from which the words of a response to it may be an action.
    pub(super) fn openers(&self) -> Option<Openers> {
        self.text_agent.as_ref().map(TextAgent::openers)
    }

    /// The mark that it goes on from.
    pub fn goes_on_from(&self) -> Option<Bookmark> {
        self.history.known.map(|(_, mark)| mark)
    }

    /// The size of its input, without its parent's.
    pub fn size(&self) -> InputSize {
        let mut media = self.history.media_to(self.top.bytes, self.history.items.len());
        media.add_images(&self.top.get("images"));
        self.top.raw(self.history_field).filter(|raw| raw.starts_with(b"{")).inspect(|one| media.add_item(one));
        let size = self.measure(self.top.bytes.len(), media);
        InputSize { is_open: size.is_open || self.terms.has_stored_context || size.has_references, ..size }
    }

    /// Which of the marks it goes on from, and the size of what it adds to that request.
    pub fn growth(&self) -> Option<(usize, InputSize)> {
        let (at, earlier) = self.history.known?;
        let frame = if earlier.frame == self.mark.frame { 0 } else { self.top.bytes.len() - self.history.span.len() };
        let added = self.history.span.end.saturating_sub(self.history.new_from);
        let size = self.measure(added + frame, self.history.new_media(self.top.bytes));
        let preamble = if frame == 0 { self.terms.preamble } else { 0 };
        Some((
            at,
            InputSize {
                tokens: size.tokens - preamble,
                is_open: size.is_open || self.terms.has_stored_context,
                ..size
            },
        ))
    }

    /// The first words of the user, for the run's record.
    pub fn task(&self) -> String {
        let mut messages = self.history.items.iter().take(8).filter_map(|item| self.message(item));
        messages.find(|message| message.role == Role::User).map_or_else(|| self.tail.words.clone(), |first| first.text)
    }

    /// The body to forward, with its output cap lowered to `cap`, and those of `notes` whose item it has. A note is a
    /// [`LastExchange::end`] and a text. None if the client's own bytes will do.
    pub fn edited<'n>(
        &self,
        cap: Option<u64>,
        dialect: Dialect,
        notes: impl ExactSizeIterator<Item = ((usize, u64), &'n str)>,
    ) -> Result<Option<Vec<u8>>, Unreadable> {
        let mut edits = Edits::default();
        self.api.prepare(&self.top, &self.terms, &mut edits)?;
        if dialect.adds_usage(&self.terms) {
            self.api.ask_for_usage(&self.top, &mut edits)?;
        }
        match cap.filter(|&cap| self.terms.cap.is_some() || dialect.adds(cap)) {
            Some(cap) if dialect.cap_field == CapField::Other => self.api.cap_otherwise(&self.top, cap, &mut edits)?,
            Some(cap) => self.api.cap(&self.top, cap, &mut edits)?,
            None => {}
        }
        let items = if notes.len() > 0 && !self.history.span.is_empty() {
            self.history.all(self.top.bytes)?
        } else {
            Vec::new()
        };
        for ((at, print), note) in notes {
            let is_its_item = |item: &&Span| self.message(item).is_some_and(|message| fingerprint(&message) == print);
            if let Some(item) = items.get(at).filter(is_its_item) {
                self.api.annotate(&Object::at(self.top.bytes, item.start)?, note, &mut edits)?;
            } else if items.is_empty() && self.tail.end == Some((at, print)) {
                edits.append(&self.top, self.history_field, note, note.into());
            }
        }
        Ok(edits.apply(self.top.bytes))
    }

    /// The reply that ends the client's run with `text`. None if it would take no text and has no finishing tool.
    pub fn last_word(&self, text: &str) -> Option<Reply> {
        let in_text = self.text_agent.as_ref().and_then(|agent| agent.last_word(text)).map(Ending::Text);
        let (tools, takes_text) = (self.api.tools(&self.top), self.takes_text());
        let ending =
            in_text.or_else(|| Ending::for_request(&tools, takes_text, text, || self.prompt().closing_command()));
        ending.filter(|_| !self.terms.takes_no_reply).map(|ending| self.reply(ending))
    }

    /// Whether free text will do for an answer.
    pub(super) fn takes_text(&self) -> bool {
        !is_typed(&self.top) && !self.api.is_typed(&self.top)
    }

    /// What may call for repeats in its answer.
    pub(super) fn prompting(&self) -> Prompting {
        let latest = self.history.backwards(self.top.bytes).take(LONGEST_TAIL).filter_map(|item| self.message(&item));
        let typed = latest.filter(|it| it.role == Role::User && it.results.is_empty()).take(ASKING);
        let system = self.head().into_iter().filter(|it| it.role == Role::System);
        let standing = system.map(|it| it.text).chain(instructions::outside(&self.top));
        let words = || std::iter::once(self.tail.words.clone());
        let asked = words().chain(typed.map(|it| it.text)).chain(standing.filter(|it| it.len() <= LONGEST_ASKING));
        let given = words().chain(self.tail.results.iter().map(|result| result.text.clone()));
        Prompting { asked: asked.collect::<Vec<_>>().join("\n"), given: given.collect::<Vec<_>>().join("\n") }
    }

    /// A reply to it that no model wrote.
    pub fn reply(&self, ending: Ending) -> Reply {
        Reply {
            ending,
            model: self.terms.model.clone(),
            id: format!("{:016x}", xxh3_64(self.top.bytes)),
            is_error: self.terms.takes_no_reply,
            has_usage: !self.terms.hides_usage,
            parent: self.terms.parent.clone(),
            unanswered: self.tail.results.iter().filter_map(|result| result.id.clone()).collect(),
        }
    }

    pub(super) fn message(&self, item: &Span) -> Option<Message> {
        let item = self.top.bytes.get(item.clone()).filter(|_| !self.terms.takes_no_reply)?;
        self.api.message(&json::value(item)?)
    }

    fn messages(&self, items: &[Span]) -> Vec<Message> {
        if self.history.span.is_empty() {
            return vec![Message::new(Role::User, &self.tail.words.as_str().into())];
        }
        items.iter().filter_map(|item| self.message(item)).collect()
    }

    /// Its first few messages.
    fn head(&self) -> Vec<Message> {
        self.messages(&self.history.forwards(self.top.bytes).take(HEAD).collect::<Vec<_>>())
    }

    fn prompt(&self) -> Prompt {
        instructions::prompt(&self.top, &self.head())
    }

    /// Looks in the words of a tail with no native call for the last actions and their results.
    fn read_text(&mut self, said: &str) -> Result<(), Unreadable> {
        let has_tools = ["tools", "functions", "toolConfig"]
            .iter()
            .any(|field| self.top.raw(field).is_some_and(|raw| raw.contains(&b'"')));
        let step = if has_tools {
            retold(said, &self.tail.words)
        } else {
            self.text_agent = TextAgent::of(self.prompt(), said, &self.tail.words);
            let Some(agent) = &self.text_agent else { return Ok(()) };
            let items =
                if self.history.skipped() > 0 { self.history.all(self.top.bytes)? } else { self.history.items.clone() };
            let recent = self.messages(items.get(items.len().saturating_sub(RECENT)..).unwrap_or_default());
            // CrewAI puts a result in the model's own message.
            self.tail.end = self.tail.end.or_else(|| Some((items.len().checked_sub(1)?, fingerprint(recent.last()?))));
            agent.last_step(&recent)
        };
        if let Some(Step { calls, results }) = step {
            (self.tail.calls, self.tail.results) = (calls, results);
        }
        Ok(())
    }

    /// Reads the tail. Returns the first of the history's `items` that is part of it, and the model's last words.
    fn read_tail(&mut self) -> (usize, String) {
        let mut said = String::new();
        let (mut tail, mut first) = (LastExchange::default(), self.history.items.len());
        for (at, item) in self.history.items.iter().enumerate().rev().take(LONGEST_TAIL) {
            let Some(message) = self.message(item) else { continue };
            if message.role == Role::Assistant {
                tail.is_reply = true;
                tail.calls.splice(..0, message.calls);
                if said.is_empty() {
                    said = message.text;
                }
            } else if tail.is_reply {
                break;
            } else if message.role != Role::System {
                // Words after a result are often a reminder that the client will take out again.
                if tail.end.is_none() || (tail.results.is_empty() && !message.results.is_empty()) {
                    tail.end = Some((self.history.skipped() + at, fingerprint(&message)));
                }
                tail.results.splice(..0, message.results);
                if tail.words.is_empty() {
                    tail.words = message.text;
                }
            }
            first = at;
        }
        if self.history.span.is_empty() {
            tail.words = self.top.text(self.history_field).unwrap_or_default();
            tail.end = (!tail.words.is_empty()).then(|| (0, xxh3_64(tail.words.as_bytes())));
        }
        self.tail = tail;
        (first, said)
    }

    fn measure(&self, bytes: usize, media: Media) -> InputSize {
        let image = if self.terms.model.contains("4o-mini") { IMAGE_ON_4O_MINI } else { IMAGE };
        let text = (bytes as u64).saturating_sub(media.image_bytes + media.file_bytes);
        let tokens = text + media.images * image + self.terms.preamble + WRAPPING;
        let is_inline = media.file_bytes > media.files * LONGEST_ADDRESS && !self.terms.has_stored_context;
        let file_bytes = (is_inline && media.references == 0).then_some(media.file_bytes);
        InputSize { tokens, file_bytes, is_open: media.files > 0, has_references: media.references > 0 }
    }
}

/// The same for an item wherever its client puts its cache marks.
pub(super) fn fingerprint(message: &Message) -> u64 {
    let results = message.results.iter().flat_map(|result| [result.id.as_deref().unwrap_or_default(), &result.text]);
    let words = message.results.is_empty().then_some(message.text.as_str());
    results.chain(words).fold(0, |hash, text| xxh3_64_with_seed(text.as_bytes(), hash))
}
