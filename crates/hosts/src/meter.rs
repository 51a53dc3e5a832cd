//! Follows the transcripts of a conversation's agents, and tells the run what they spend and say.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use checkrein_core::{MAIN, Money, Tokens};
use checkrein_session::{Response, Session};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::transcript::Bookmark;

const FOLLOWED: &str = "transcripts";
/// A transcript can lag behind its agent's end, so this many are followed for a while longer.
const MOST_ENDED: usize = 8;
const MOST_FOLLOWED: usize = 128;
/// In a backlog, the responses past this many are recorded as one sum for each model.
const MOST_APART: usize = 64;

/// Knows the lines of one host's transcripts.
pub(crate) trait Reader {
    /// Whether this line sets its agent to work on a new request.
    fn is_prompt(line: &str) -> bool;

    /// Reports what this line holds.
    fn read(&mut self, line: &str, reading: &mut Reading);
}

/// One reading of the new lines of an agent's transcript.
pub(crate) struct Reading<'a, 'g> {
    pub session: &'a mut Session<'g>,
    pub agent: &'a str,
    /// The last thing that it said.
    pub words: String,
    latest: Option<Spent>,
    apart: usize,
    backlog: BTreeMap<String, (Tokens, Money)>,
}

/// What one model response used.
pub(crate) struct Spent {
    pub id: Option<String>,
    pub model: String,
    pub tokens: Tokens,
}

impl Spent {
    fn response(&self) -> Response<'_> {
        Response { id: self.id.as_deref(), model: &self.model, tokens: self.tokens, cost: None }
    }
}

impl Reading<'_, '_> {
    /// A response may take several lines, each with its usage so far.
    pub fn used(&mut self, spent: Spent) {
        match self.latest.take() {
            Some(same) if same.id.is_some() && same.id == spent.id => {
                self.latest = Some(std::cmp::max_by_key(same, spent, |spent| spent.tokens.total()));
                return;
            }
            Some(earlier) if self.apart < MOST_APART => {
                self.apart += 1;
                self.session.used(self.agent, earlier.response());
            }
            Some(earlier) => {
                let more = self.session.cost_of(earlier.response());
                let (tokens, cost) = self.backlog.entry(earlier.model).or_default();
                (*tokens, *cost) = (tokens.plus(&earlier.tokens), Money(cost.0.saturating_add(more.0)));
            }
            None => {}
        }
        self.latest = Some(spent);
    }

    /// Returns the id of the last response.
    fn finish(self) -> Option<String> {
        for (model, (tokens, cost)) in &self.backlog {
            self.session.used(self.agent, Response { id: None, model, tokens: *tokens, cost: Some(*cost) });
        }
        self.session.words(self.agent, &self.words);
        let latest = self.latest?;
        self.session.used(self.agent, latest.response());
        latest.id
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Followed {
    agent: String,
    path: PathBuf,
    ended: bool,
}

impl Followed {
    fn key(&self) -> String {
        format!("bookmark {:x}", xxh3_64(self.path.as_os_str().as_encoded_bytes()))
    }
}

/// The transcripts that a session follows.
pub(crate) struct Meter<R> {
    pub reader: R,
    /// For the person: the transcripts that are there but cannot be read.
    pub faults: Vec<String>,
    followed: Vec<Followed>,
}

impl<R: Reader> Meter<R> {
    pub fn new(session: &Session, reader: R) -> Self {
        Self { reader, faults: Vec::new(), followed: session.recall(FOLLOWED) }
    }

    /// Counts this file for `agent`, from its last prompt on. Saying so again changes nothing.
    pub fn follow(&mut self, session: &mut Session, agent: &str, path: &Path) {
        match self.followed.iter_mut().find(|followed| followed.path == path) {
            Some(known) if !known.ended => return,
            Some(resumed) => resumed.ended = false,
            None => self.followed.push(Followed { agent: agent.to_owned(), path: path.to_owned(), ended: false }),
        }
        self.trim(session);
    }

    /// The subagent has ended, so its transcript need not be followed for long.
    pub fn end(&mut self, session: &mut Session, agent: &str) {
        self.followed.iter_mut().filter(|followed| followed.agent == agent).for_each(|followed| followed.ended = true);
        self.trim(session);
    }

    /// A run has just begun: only what the top agent's `paths` get from now on belongs to it.
    pub fn restart(&mut self, session: &mut Session, paths: impl IntoIterator<Item = PathBuf>) {
        let is_done = |followed: &mut Followed| followed.ended || followed.agent == MAIN;
        self.followed.extract_if(.., is_done).for_each(|done| session.forget(&done.key()));
        for path in paths {
            let followed = Followed { agent: MAIN.to_owned(), path, ended: false };
            session.remember(&followed.key(), &(Bookmark::at_end(&followed.path), None::<String>));
            self.followed.push(followed);
        }
        session.remember(FOLLOWED, &self.followed);
    }

    /// Reads what is new in this agent's transcripts.
    pub fn catch_up(&mut self, session: &mut Session, agent: &str) {
        self.read_those(session, |followed| followed.agent == agent);
    }

    /// Reads what is new in every transcript, the top agent's last, so that it has the last word.
    pub fn catch_up_all(&mut self, session: &mut Session) {
        self.read_those(session, |followed| followed.agent != MAIN);
        self.catch_up(session, MAIN);
    }

    fn read_those(&mut self, session: &mut Session, is_wanted: impl Fn(&&Followed) -> bool) {
        let wanted: Vec<_> = self.followed.iter().filter(is_wanted).cloned().collect();
        wanted.iter().for_each(|followed| self.read(session, followed));
    }

    /// Gives the oldest subagents' transcripts a last reading, and forgets them.
    fn trim(&mut self, session: &mut Session) {
        let has_many_ended = self.followed.iter().filter(|followed| followed.ended).count() > MOST_ENDED;
        let is_full = self.followed.len() > MOST_FOLLOWED;
        let ended = self.followed.iter().position(|followed| followed.ended).filter(|_| has_many_ended || is_full);
        let oldest = || self.followed.iter().position(|followed| is_full && followed.agent != MAIN);
        if let Some(at) = ended.or_else(oldest) {
            let done = self.followed.remove(at);
            self.read(session, &done);
            session.forget(&done.key());
        }
        session.remember(FOLLOWED, &self.followed);
    }

    fn read(&mut self, session: &mut Session, followed: &Followed) {
        let (key, agent) = (followed.key(), followed.agent.as_str());
        let (bookmark, counted): (Bookmark, Option<String>) = session.recall(&key);
        // In a file that was written anew, the last response that was counted shows where to go on.
        let is_start = |line: &str| R::is_prompt(line) || counted.as_deref().is_some_and(|id| names(line, id));
        let (words, backlog) = Default::default();
        let mut reading = Reading { session, agent, words, latest: None, apart: 0, backlog };
        let read = bookmark.read_on(&followed.path, is_start, |line| self.reader.read(line, &mut reading));
        let latest = reading.finish();
        match read {
            Ok(moved) if moved == bookmark => {}
            Ok(moved) => session.remember(&key, &(moved.placed_if(latest.is_some()), latest.or(counted))),
            // A host makes the file when it first has something to write.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => {
                let path = followed.path.display();
                let fault = format!("checkrein cannot read {path} ({error}), so its tokens and cost are not counted.");
                session.caveat(&fault);
                self.faults.extend((!self.faults.contains(&fault)).then_some(fault));
            }
        }
    }
}

fn names(line: &str, id: &str) -> bool {
    line.contains(&format!("\"{id}\""))
}
