//! Which conversation a request continues.
//!
//! A request that continues one brings back what the model last answered. So the end of each conversation is filed
//! under that answer. An answer such as "Hello!" is given to many, so a short one counts only with what came before it.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::sync::Mutex;

use checkrein_models::wire::{Bookmark, Repeated, Request};
use checkrein_models::{ModelResponse, Role, ToolCall};
use memchr::{memchr_iter, memmem};
use xxhash_rust::xxh3::Xxh3Default;

use crate::accounts::lock;
use crate::seen::Earlier;

/// Past this many, the conversation that has been quiet for longest is forgotten.
const MOST_KEPT: usize = 20_000;
/// How many conversations that share a clue are tried, the latest first.
const MOST_TRIED: usize = 64;
/// How many bytes of an answer no two conversations have in common by chance; half as many will do with its question.
const UNIQUE: usize = 200;
/// How many lines of a request's opening are searched for a summary.
const MOST_LINES: usize = 400;

/// What a later request may show of an answer.
#[derive(Hash)]
enum Clue<'a> {
    /// The id of the response, of its call, or of a conversation that the provider stores.
    Id(&'a str),
    /// Its words, or else its call, after the item with this fingerprint.
    Exchange(u64, u64),
    /// Its words, or its call.
    Answer(u64),
    /// The end of a line of it, which a summary that replaces the history quotes.
    Quote(&'a [u8]),
    /// Its request, which an SDK sends again if the answer is lost.
    Answered(u64),
    /// A request that has had no answer.
    Unanswered(u64),
}

/// The present end of a conversation.
#[derive(Clone, Debug, Default)]
pub struct Tip {
    /// The conversation.
    pub id: u64,
    /// Its last request that was answered, if any was.
    pub last: Option<Earlier>,
    /// How often in a row its next request has been rejected.
    pub rejections: u64,
    clues: Vec<u64>,
    /// How many items that request had.
    length: usize,
    /// The bytes of that request's last words, and of its answer's.
    asked: usize,
    said: usize,
    /// The hashes of its last two answers' words, and the bytes of the earlier.
    words: Option<u64>,
    earlier: Option<(u64, usize)>,
    has_calls: bool,
    /// The hash of its first call's id.
    call: Option<u64>,
    /// The fingerprint of the last message that was no result, and the mark of the request that ended in it.
    question: Option<(u64, Bookmark)>,
    /// The length and hash of its prompt, if it had no other message: some agents keep all their history in that.
    prompt: Option<(usize, u64)>,
}

/// Those whose requests may continue each other: the clients of one run, or the nameless ones of one key, that work
/// for the same party.
#[derive(Clone, Copy, Hash)]
pub struct Scope<'a> {
    pub name: &'a str,
    pub agent: &'a str,
    /// As [`party_of`] gives it.
    pub party: u64,
    /// Whether they may be strangers, so that only proof will do.
    pub is_shared: bool,
}

/// The conversations that this process has served lately.
#[derive(Default)]
pub struct Conversations(Mutex<Index>);

#[derive(Default)]
struct Index {
    /// By a number that grows.
    tips: BTreeMap<u64, Tip>,
    /// Each clue, with the number of its tip.
    clues: BTreeSet<(u64, u64)>,
    last: u64,
}

impl Conversations {
    /// Takes out the end that `request` continues. No other request can then have it, until it is put back.
    ///
    /// One that `is_resent` in its run was followed by none, so only its ids are tried.
    pub fn take(&self, scope: Scope, request: &Request, is_resent: bool) -> Option<Tip> {
        let take = |clue: Clue, is_proof: &dyn Fn(&Tip) -> bool| self.take_by(scope, clue, is_proof);
        let repeats = |tip: &Tip| tip.last.map_or(Repeated::Nothing, |last| request.repeats(&last.mark));
        let by_id = || {
            let tail = &request.tail;
            let ids = tail.calls.iter().map(|call| &call.id).chain(tail.results.iter().map(|result| &result.id));
            let mut ids = ids.flatten().take(4);
            ids.find_map(|id| take(Clue::Id(id), &|tip| is_random(id) || repeats(tip) == Repeated::Whole))
        };
        let is_ours = |tip: &Tip| tip.has_calls && !scope.is_shared;
        // A client may add turns of its own, such as "Ok.", after the model's last. Those have no results.
        let by_turn = || {
            request.past_turns(if request.tail.results.is_empty() { usize::MAX } else { 1 }).find_map(|turn| {
                let call = turn.message.calls.first().and_then(|call| call.id.as_ref()).map(hashed);
                // Another proxy has served the turns since.
                let is_behind = |tip: &Tip| {
                    tip.call.zip(call).is_some_and(|(own, its)| own != its)
                        || (turn.place > tip.length && repeats(tip) == Repeated::Whole)
                };
                let follows = |tip: &Tip| match repeats(tip) {
                    Repeated::Nothing => false,
                    Repeated::Beginning => turn.place == tip.length,
                    Repeated::Whole => true,
                };
                let follows_question =
                    |tip: &Tip| tip.question.is_some_and(|(_, mark)| request.repeats(&mark) == Repeated::Whole);
                let is_long = |tip: &Tip| tip.has_calls || tip.asked + tip.said >= UNIQUE / 2;
                let has_earlier = |tip: &Tip| {
                    let is_shown =
                        |words| request.past_turns(usize::MAX).any(|turn| hashed(spoken(&turn.message.text)) == words);
                    tip.earlier.is_some_and(|(words, said)| {
                        said + tip.said >= UNIQUE && tip.words != Some(words) && is_shown(words)
                    })
                };
                let take = |clue, is_proof: &dyn Fn(&Tip) -> bool| take(clue, &|tip| is_proof(tip) && !is_behind(tip));
                answers(&turn.message.text, &turn.message.calls).find_map(|answer| {
                    take(Clue::Exchange(answer, turn.input), &follows)
                        .or_else(|| {
                            take(Clue::Exchange(answer, turn.input), &|tip| is_long(tip) || follows_question(tip))
                        })
                        .or_else(|| take(Clue::Answer(answer), &follows))
                        .or_else(|| take(Clue::Answer(answer), &|tip| is_ours(tip) || has_earlier(tip)))
                })
            })
        };
        // An agent that acts in text may write the model's turn anew, or inside its prompt.
        let by_action = || {
            request.tail.calls.first().filter(|call| call.id.is_none())?;
            let action = answers("", &request.tail.calls).next()?;
            let prompt = prompt_of(request).unwrap_or_default();
            let is_next = |tip: &Tip| request.length() <= tip.length + 2 && repeats(tip) == Repeated::Whole;
            let has_grown = |(length, hash)| prompt.as_bytes().get(..length).is_some_and(|start| hashed(start) == hash);
            take(Clue::Answer(action), &|tip| tip.prompt.is_some_and(has_grown) || is_next(tip))
                .or_else(|| take(Clue::Answer(action), &is_ours))
        };
        let by_summary = || {
            let opening = request.tail.results.is_empty().then(|| request.opening())?;
            let mut quotes = opening.iter().flat_map(|message| line_ends(&message.text)).take(MOST_LINES);
            quotes.find_map(|quote| take(Clue::Quote(quote), &|_| true))
        };
        let by_parent = || take(Clue::Id(request.stored_past()?), &|_| true);
        let unanswered = || take(Clue::Unanswered(hashed(request.mark)), &|_| true);
        let by_content = || by_turn().or_else(by_action).or_else(by_summary);
        unanswered().or_else(by_parent).or_else(by_id).or_else(|| (!is_resent).then(by_content)?)
    }

    /// Takes out the end that came of this very request.
    pub fn take_repeated(&self, scope: Scope, request: &Request) -> Option<Tip> {
        self.take_by(scope, Clue::Answered(hashed(request.mark)), &|_| true)
    }

    /// Files the end of a conversation.
    pub fn put(&self, tip: Tip) {
        let mut index = lock(&self.0);
        if let Some(oldest) = index.tips.keys().next().copied().filter(|_| index.tips.len() >= MOST_KEPT) {
            index.remove(oldest);
        }
        index.last += 1;
        let number = index.last;
        index.clues.extend(tip.clues.iter().map(|clue| (*clue, number)));
        index.tips.insert(number, tip);
    }

    fn take_by(&self, scope: Scope, clue: Clue, is_proof: &dyn Fn(&Tip) -> bool) -> Option<Tip> {
        let (clue, mut index) = (hashed((scope, clue)), lock(&self.0));
        let mut numbers = index.clues.range((clue, 0)..=(clue, u64::MAX)).rev().take(MOST_TRIED).map(|it| it.1);
        let number = numbers.find(|number| index.tips.get(number).is_some_and(is_proof))?;
        index.remove(number)
    }
}

impl Index {
    fn remove(&mut self, number: u64) -> Option<Tip> {
        let tip = self.tips.remove(&number)?;
        tip.clues.iter().for_each(|clue| _ = self.clues.remove(&(*clue, number)));
        Some(tip)
    }
}

impl Tip {
    /// A conversation that this process has not seen before `request`.
    pub fn new(scope: Scope, id: u64, request: &Request) -> Self {
        Self { id, clues: vec![hashed((scope, Clue::Unanswered(hashed(request.mark))))], ..Self::default() }
    }

    /// An answer with this `id` was kept from the client, whose stream may have shown the id all the same.
    pub fn withhold(&mut self, scope: Scope, id: &str) {
        self.clues.push(hashed((scope, Clue::Id(id))));
    }

    /// The end after `request`, whose bytes are `body`, has had an `answer` with these `calls`.
    pub fn after(
        &self,
        scope: Scope,
        request: &Request,
        body: &[u8],
        last: Earlier,
        answer: &ModelResponse,
        calls: &[ToolCall],
    ) -> Self {
        let (words, input) = (spoken(&answer.words), request.tail.end.unwrap_or_default().1);
        let ids =
            [&answer.id, &request.terms.conversation].into_iter().chain(calls.first().map(|call| &call.id)).flatten();
        let question = if request.tail.results.is_empty() { Some((input, request.mark)) } else { self.question };
        // Some clients keep only the words of a finished turn, and drop its calls and their results.
        let inputs = [input].into_iter().chain(question.map(|it| it.0).filter(|it| *it != input && calls.is_empty()));
        let by_answer = answers(words, calls).flat_map(move |answer| {
            inputs.clone().map(move |input| Clue::Exchange(answer, input)).chain([Clue::Answer(answer)])
        });
        // What the model was shown itself, such as a page of a manual, may be shown to others too.
        let may_be_summary = calls.is_empty() && self.last.is_some();
        let mut lines = line_ends(words).filter(|_| may_be_summary);
        let quotes = [lines.next(), lines.last()].into_iter().flatten().filter(|quote| !is_in(body, quote));
        let clues = ids.map(|id| Clue::Id(id)).chain(by_answer).chain(quotes.map(Clue::Quote));
        let prompt = (!calls.is_empty() && calls.iter().all(|call| call.id.is_none())).then(|| prompt_of(request));
        Self {
            id: self.id,
            last: Some(last),
            rejections: 0,
            clues: clues.chain([Clue::Answered(hashed(request.mark))]).map(|clue| hashed((scope, clue))).collect(),
            length: request.length(),
            asked: request.tail.words.len(),
            said: words.len(),
            words: Some(hashed(words)),
            earlier: self.words.map(|words| (words, self.said)),
            has_calls: !calls.is_empty(),
            call: calls.first().and_then(|call| call.id.as_ref()).map(hashed),
            question,
            prompt: prompt.flatten().map(|prompt| (prompt.len(), hashed(prompt.as_bytes()))),
        }
    }
}

/// Stands for whom a request is made: its labels, and its end user.
pub fn party_of(labels: &[String], request: &Request) -> u64 {
    hashed((labels, request.end_user()))
}

/// An id for a conversation that any proxy would give it, once the model has had a turn and until it is trimmed.
pub fn id_by_opening(party: u64, request: &Request) -> u64 {
    let opening = request.opening();
    let said = opening.iter().filter(|message| message.role != Role::System);
    hashed((party, said.map(|message| (&message.text, message.calls.first().map(|call| &call.id))).collect::<Vec<_>>()))
}

/// What an answer is known by: its first call if it has one, and its words.
fn answers(words: &str, calls: &[ToolCall]) -> impl Iterator<Item = u64> + use<> {
    let call = calls.first().map(|call| hashed((&call.tool, call.args.to_string())));
    let has_id = calls.first().is_some_and(|call| call.id.is_some());
    call.into_iter().chain(Some(spoken(words)).filter(|words| !words.is_empty() && !has_id).map(hashed))
}

/// An answer's words without the reasoning that some servers put before them, and clients take out.
fn spoken(words: &str) -> &str {
    words.rsplit("</think>").next().unwrap_or(words).trim()
}

/// The user's only message.
fn prompt_of(request: &Request) -> Option<String> {
    (request.length() <= 2).then(|| request.opening().pop())?.map(|message| message.text.trim_end().to_owned())
}

/// The last [`UNIQUE`] bytes before each end of a line.
fn line_ends(text: &str) -> impl Iterator<Item = &[u8]> {
    let ends = memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    ends.filter_map(|end| text.as_bytes().get(..end)?.trim_ascii_end().last_chunk::<UNIQUE>().map(|last| &last[..]))
}

/// Whether a JSON text has `quote`, going by its longest part that is never escaped.
fn is_in(json: &[u8], quote: &[u8]) -> bool {
    let plain = quote.split(|byte| !byte.is_ascii_alphanumeric() && !b" ,.".contains(byte)).max_by_key(|it| it.len());
    memmem::find(json, plain.unwrap_or_default()).is_some()
}

/// Whether an id was drawn at random. Some servers only count, as in `call_0`.
fn is_random(id: &str) -> bool {
    let is_mixed = |part: &str| part.contains(char::is_numeric) && part.contains(char::is_alphabetic);
    id.split(|it: char| !it.is_ascii_alphanumeric()).any(|part| part.len() >= 16 || (part.len() >= 8 && is_mixed(part)))
}

fn hashed(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}
