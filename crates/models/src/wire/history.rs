//! A request's conversation. All but its end was in the request before, and is only hashed.

use memchr::memmem;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::media::Media;
use crate::json::{Cursor, Span, Unreadable};

const MOST_ITEMS: usize = 100_000;
/// How many bytes before a mark are compared first, to rule out other conversations without hashing them.
const GLANCE: usize = 256;
/// How far back from the end a client may have put a cache mark that it will take out again.
const CACHE_MARKED: usize = 4;

/// What is remembered of a request, so that the next one of its conversation is read and sized by what it adds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bookmark {
    /// The part of the list that the next request is sure to repeat, and does not need to parse.
    settled: Stretch,
    glance: u64,
    items: usize,
    /// Where the last of those items begins.
    last_item: usize,
    media: Media,
    /// The rest of the list.
    recent: Stretch,
    /// The hash of all that is outside the list.
    pub(super) frame: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Stretch {
    length: usize,
    hash: u64,
}

/// The list of a request, as far as it had to be parsed.
#[derive(Clone, Default)]
pub(super) struct History {
    /// From after the opening bracket to the end of the last item.
    pub span: Span,
    /// The mark that it goes on from, and which of those offered that is.
    pub known: Option<(usize, Bookmark)>,
    /// Where the bytes that are new since that mark's request begin.
    pub new_from: usize,
    /// The items after the settled part of that mark.
    pub items: Vec<Span>,
    hasher: Option<Xxh3Default>,
}

impl History {
    /// Reads the list whose opening bracket the cursor has just passed.
    pub fn read(cursor: &mut Cursor, marks: &[Bookmark]) -> Result<Self, Unreadable> {
        let (start, bytes) = (cursor.at, cursor.bytes);
        let mut history = Self { span: start..start, new_from: start, ..Self::default() };
        let list = bytes.get(start..).unwrap_or_default();
        let found = marks.iter().enumerate().find_map(|(at, mark)| Some((at, *mark, mark.fits(list)?)));
        if let Some((at, mark, (length, hasher))) = found {
            cursor.at += mark.settled.length;
            (history.known, history.hasher, history.new_from) = (Some((at, mark)), Some(hasher), start + length);
            history.span.end = cursor.at;
        }
        let skipped = history.skipped();
        cursor.items(skipped == 0, |item| {
            history.span.end = item.end;
            history.items.push(item);
            let is_short = skipped + history.items.len() <= MOST_ITEMS;
            is_short.then_some(()).ok_or_else(|| Unreadable(format!("it has over {MOST_ITEMS} messages")))
        })?;
        Ok(history)
    }

    /// How many items came before those in `items`.
    pub fn skipped(&self) -> usize {
        self.known.map_or(0, |(_, mark)| mark.items)
    }

    /// Every item, which takes parsing those that were skipped.
    pub fn all(&self, bytes: &[u8]) -> Result<Vec<Span>, Unreadable> {
        Ok(Self::read(&mut Cursor { bytes, at: self.span.start }, &[])?.items)
    }

    /// The items from the first on, whether or not they were skipped.
    pub fn forwards(&self, bytes: &[u8]) -> impl Iterator<Item = Span> {
        let mut cursor = Cursor { bytes, at: self.span.start };
        std::iter::from_fn(move || {
            let item = (cursor.at < self.span.end).then(|| cursor.skip().ok()).flatten();
            cursor.eat(b',');
            item
        })
    }

    /// The items from the last back. To go more than one into those that were skipped takes parsing them all.
    pub fn backwards(&self, bytes: &[u8]) -> impl Iterator<Item = Span> {
        let (start, mark) = (self.span.start, self.known.unwrap_or_default().1);
        let last_skipped = (mark.items > 0).then_some(start + mark.last_item..start + mark.settled.length);
        let rest = move || self.forwards(bytes).take(mark.items.saturating_sub(1)).collect::<Vec<_>>();
        self.items.iter().rev().cloned().chain(last_skipped).chain(std::iter::once_with(rest).flatten().rev())
    }

    /// The media in the first `count` of `items`, and in all that was skipped.
    pub fn media_to(&self, bytes: &[u8], count: usize) -> Media {
        media_in(bytes, self.items.get(..count).unwrap_or_default(), self.known.unwrap_or_default().1.media)
    }

    /// The media in the items that are new since the known mark's request.
    pub fn new_media(&self, bytes: &[u8]) -> Media {
        let old = self.items.partition_point(|item| item.end <= self.new_from);
        media_in(bytes, self.items.get(old..).unwrap_or_default(), Media::default())
    }

    /// Its own mark, given that the next request will need to parse `items` from `tail` on.
    pub fn mark(&self, bytes: &[u8], tail: usize, frame: u64) -> Bookmark {
        let slice = |span: Span| bytes.get(span).unwrap_or_default();
        let is_marked = |item: &Span| memmem::find(slice(item.clone()), b"\"cache_control\"").is_some();
        let last_few = self.items.iter().enumerate().skip(self.items.len().saturating_sub(CACHE_MARKED));
        let count = last_few.into_iter().find(|(_, item)| is_marked(item)).map_or(tail, |(at, _)| at.min(tail));
        let (known, last) = (self.known.unwrap_or_default().1, count.checked_sub(1).and_then(|at| self.items.get(at)));
        let hashed = self.span.start + known.settled.length;
        let cut = last.map_or(hashed, |item| item.end);
        let mut hasher = self.hasher.clone().unwrap_or_default();
        hasher.update(slice(hashed..cut));
        Bookmark {
            settled: Stretch { length: cut - self.span.start, hash: hasher.digest() },
            glance: glance(slice(self.span.start..cut)),
            items: self.skipped() + count,
            last_item: last.map_or(known.last_item, |item| item.start - self.span.start),
            media: self.media_to(bytes, count),
            recent: Stretch { length: self.span.end - cut, hash: xxh3_64(slice(cut..self.span.end)) },
            frame,
        }
    }
}

impl Bookmark {
    /// Whether `list` begins with all of its request's; none if not even with the settled part, unless that `is_known`.
    pub(super) fn begins(&self, list: &[u8], is_known: bool) -> Option<bool> {
        let (settled, rest) = list.split_at_checked(self.settled.length)?;
        (is_known || (glance(settled) == self.glance && xxh3_64(settled) == self.settled.hash))
            .then(|| self.has_recent(rest))
    }

    fn has_recent(&self, rest: &[u8]) -> bool {
        rest.get(..self.recent.length).is_some_and(|recent| !recent.is_empty() && xxh3_64(recent) == self.recent.hash)
    }

    /// How many bytes at the start of `list` its request had too, if that is any use; and the settled part's hash.
    fn fits(&self, list: &[u8]) -> Option<(usize, Xxh3Default)> {
        let (settled, rest) = list.split_at_checked(self.settled.length)?;
        (glance(settled) == self.glance).then_some(())?;
        let length = settled.len() + if self.has_recent(rest) { self.recent.length } else { 0 };
        let mut hasher = Xxh3Default::new();
        hasher.update(settled);
        (length > 0 && hasher.digest() == self.settled.hash).then_some((length, hasher))
    }
}

fn glance(settled: &[u8]) -> u64 {
    xxh3_64(settled.get(settled.len().saturating_sub(GLANCE)..).unwrap_or_default())
}

fn media_in(bytes: &[u8], items: &[Span], mut media: Media) -> Media {
    let all = items.first().zip(items.last()).and_then(|(first, last)| bytes.get(first.start..last.end));
    if all.is_some_and(Media::may_be_in) {
        items.iter().filter_map(|item| bytes.get(item.clone())).for_each(|item| media.add_item(item));
    }
    media
}
