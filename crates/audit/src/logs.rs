//! Replays a host's own log. A conversation has a file for each agent, and their lines are merged by time.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use checkrein_core::{MAIN, Moment};
use checkrein_hosts::log::{Form, LineReader, Logged, Subagent, Timeline, Transcript, Wanted};
use checkrein_hosts::{BY_NAME, Item, Mark};
use parking_lot::Mutex;

use crate::conversation::Conversation;
use crate::error::Unreadable;
use crate::input::{Input, text};
use crate::replay::Sink;

/// The subagents' files that no conversation has taken yet, by the key of the file that each belongs to.
#[derive(Default)]
pub(crate) struct Unclaimed(Mutex<HashMap<String, Vec<(PathBuf, Subagent)>>>);

impl Unclaimed {
    pub fn add(&self, path: PathBuf, subagent: Subagent) {
        self.0.lock().entry(subagent.belongs_to.clone()).or_default().push((path, subagent));
    }

    pub fn has(&self, path: &Path, subagent: &Subagent) -> bool {
        self.0.lock().get(&subagent.belongs_to).is_some_and(|files| files.iter().any(|(file, _)| file == path))
    }

    fn take(&self, key: &str) -> Vec<(PathBuf, Subagent)> {
        self.0.lock().remove(key).unwrap_or_default()
    }
}

/// The host whose file this is, and what it is.
pub(crate) fn recognise(input: &mut Input) -> std::io::Result<Option<(&'static str, Transcript)>> {
    let by_head = |input: &Input| {
        let head = text(input.head());
        // Claude Code is asked last, since others have taken its format and added to it.
        let mut hosts = BY_NAME.iter().skip(1).chain(BY_NAME.first());
        hosts.find_map(|host| Some((host.name, (host.log?.recognise)(input.path(), &head)?)))
    };
    input.read_first_line()?;
    match by_head(input) {
        None if input.fill()? > 0 => Ok(by_head(input)),
        found => Ok(found),
    }
}

/// Replays the conversations in `input`, with their subagents.
pub(crate) fn replay(
    input: &mut Input,
    transcript: Transcript,
    unclaimed: &Unclaimed,
    sink: &mut Sink,
) -> Result<(), Unreadable> {
    let reader = match transcript.form {
        Form::Database(read) => {
            let mut replay_one = |events: Vec<(String, Logged)>| {
                let mut conversation = Conversation::new(sink);
                events.into_iter().for_each(|(agent, event)| conversation.hear(&agent, event));
                conversation.end();
            };
            return read(input.path(), Wanted::All, &mut replay_one)
                .map_err(|why| Unreadable::Content(why.to_string()));
        }
        Form::Lines(reader) => reader,
        Form::Document(mut reader) => {
            let (mut timeline, mut conversation) = (Timeline::default(), Conversation::new(sink));
            timeline.read(&mut *reader, &text(input.rest()?))?;
            timeline.events.into_iter().for_each(|event| conversation.hear(MAIN, event));
            conversation.end();
            return Ok(());
        }
    };
    let mut top = Thread::new(MAIN, reader);
    let mut subagents = Subagents { unclaimed, waiting: Vec::new(), open: Vec::new(), read: Vec::new() };
    subagents.adopt(&transcript.keys, MAIN);
    let mut conversation = Conversation::new(sink);
    loop {
        let next = top.peek(input)?;
        subagents.catch_up(next, &mut conversation);
        let Some(event) = top.timeline.events.pop_front() else { break };
        conversation.hear(MAIN, event);
    }
    conversation.end();
    subagents.read.into_iter().for_each(|(path, damage)| sink.also_read(&path, damage));
    Ok(())
}

/// One agent's file, as far as it has been read.
struct Thread {
    agent: String,
    reader: Box<dyn LineReader>,
    timeline: Timeline,
}

impl Thread {
    fn new(agent: &str, reader: Box<dyn LineReader>) -> Self {
        Self { agent: agent.to_owned(), reader, timeline: Timeline::default() }
    }

    /// The time of its next event.
    fn peek(&mut self, input: &mut Input) -> std::io::Result<Option<Moment>> {
        while self.timeline.events.is_empty() {
            let Some(line) = input.line()? else { break };
            if let Err(why) = self.timeline.read(&mut *self.reader, &text(line)) {
                input.pass_over(why);
            }
        }
        Ok(self.timeline.events.front().map(|event| event.at))
    }
}

/// The subagents of one conversation. A file is open only while its agent is at work.
struct Subagents<'u> {
    unclaimed: &'u Unclaimed,
    /// The earliest last.
    waiting: Vec<(PathBuf, Subagent)>,
    open: Vec<(Input, Thread, Moment)>,
    /// The files that are done with, and what was wrong with each.
    read: Vec<(PathBuf, Option<String>)>,
}

impl Subagents<'_> {
    fn adopt(&mut self, keys: &[String], parent: &str) {
        for (path, mut subagent) in keys.iter().flat_map(|key| self.unclaimed.take(key)) {
            subagent.parent.get_or_insert_with(|| parent.to_owned());
            self.waiting.push((path, subagent));
        }
        self.waiting.sort_by_key(|(_, subagent)| std::cmp::Reverse(subagent.started));
    }

    /// Tells all that they did before the moment `until`, or else all that is left.
    fn catch_up(&mut self, until: Option<Moment>, conversation: &mut Conversation) {
        loop {
            let earliest = self.open.iter().enumerate().map(|(index, (.., next))| (*next, index)).min();
            let is_due = |at: Moment| until.is_none_or(|until| at < until);
            let is_next = |at| is_due(at) && earliest.is_none_or(|(next, _)| at <= next);
            if let Some((path, subagent)) = self.waiting.pop_if(|(_, subagent)| is_next(subagent.started)) {
                if let Err(why) = self.start(&path, subagent) {
                    self.read.push((path, Some(why.to_string())));
                }
            } else if let Some((_, index)) = earliest.filter(|&(next, _)| is_due(next)) {
                self.advance(index, conversation);
            } else {
                return;
            }
        }
    }

    fn start(&mut self, path: &Path, Subagent { id, name, parent, started, .. }: Subagent) -> Result<(), Unreadable> {
        let mut input = Input::open(path)?;
        let Some((_, Transcript { keys, form: Form::Lines(reader), .. })) = recognise(&mut input)? else {
            return Err(Unreadable::Content("it changed while it was read".to_owned()));
        };
        self.adopt(&keys, &id);
        let mut thread = Thread::new(&id, reader);
        thread.timeline.now = started;
        thread.timeline.push(Item::Spawned { name, parent: parent.unwrap_or_default() });
        self.open.push((input, thread, started));
        Ok(())
    }

    fn advance(&mut self, index: usize, conversation: &mut Conversation) {
        let Some((input, thread, next)) = self.open.get_mut(index) else { return };
        thread.timeline.events.pop_front().into_iter().for_each(|event| conversation.hear(&thread.agent, event));
        match thread.peek(input) {
            Ok(Some(at)) => *next = at,
            end => {
                if thread.agent != MAIN {
                    conversation.hear(&thread.agent, Logged { at: *next, item: Mark::Idle.into() });
                }
                self.read.push((input.path().to_owned(), end.err().map(|why| why.to_string()).or(input.damage())));
                self.open.remove(index);
            }
        }
    }
}
