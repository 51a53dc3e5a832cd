//! Follows the transcripts of a conversation's agents, and tells the run what they spend and say.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use checkrein_core::{MAIN, Money, Tokens};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::driver::Driver;
use crate::item::{Item, ModelUsage};
use crate::transcript::Bookmark;

const FOLLOWED: &str = "transcripts";
/// A transcript can lag behind its agent's end, so this many are followed for a while longer.
const MOST_ENDED: usize = 8;
const MOST_FOLLOWED: usize = 128;
/// In a backlog, the responses past this many are recorded as one sum for each model.
const MOST_APART: usize = 64;

/// Knows the lines of one host's transcripts.
pub(crate) trait Follower {
    /// Whether this line sets its agent to work on a new request.
    fn is_prompt(line: &str) -> bool;

    /// The items in a new line of this agent's. Its usage, plan and words are reported, and hooks report the rest.
    fn read(&mut self, line: &str, agent: &str, driver: &mut dyn Driver) -> Vec<Item>;
}

/// One reading of the new lines of an agent's transcript.
#[derive(Default)]
struct Reading<'a> {
    agent: &'a str,
    /// The last thing that it said.
    words: String,
    /// The last report on its subscription.
    plan: Option<Item>,
    latest: Option<ModelUsage>,
    apart: usize,
    backlog: BTreeMap<String, (Tokens, Money)>,
}

impl Reading<'_> {
    /// A response may take several lines, each with its usage so far.
    fn used(&mut self, driver: &mut dyn Driver, usage: ModelUsage) {
        match self.latest.take() {
            Some(same) if same.id.is_some() && same.id == usage.id => {
                self.latest = Some(std::cmp::max_by_key(same, usage, |usage| usage.tokens.total()));
                return;
            }
            Some(earlier) if self.apart < MOST_APART => {
                self.apart += 1;
                driver.record(self.agent, Item::Used(earlier));
            }
            Some(earlier) => {
                let more = driver.cost_of(&earlier);
                let (tokens, cost) = self.backlog.entry(earlier.model).or_default();
                (*tokens, *cost) = (tokens.plus(&earlier.tokens), Money(cost.0.saturating_add(more.0)));
            }
            None => {}
        }
        self.latest = Some(usage);
    }

    /// Returns the id of the last response.
    fn finish(self, driver: &mut dyn Driver) -> Option<String> {
        for (model, (tokens, cost)) in self.backlog {
            driver.record(self.agent, Item::Used(ModelUsage { id: None, model, tokens, cost: Some(cost) }));
        }
        self.plan.into_iter().for_each(|plan| driver.record(self.agent, plan));
        driver.record(self.agent, Item::Words(self.words));
        let id = self.latest.as_ref()?.id.clone();
        driver.record(self.agent, Item::Used(self.latest?));
        id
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
pub(crate) struct Meter<F> {
    pub follower: F,
    /// For the person: the transcripts that are there but cannot be read.
    pub faults: Vec<String>,
    followed: Vec<Followed>,
}

impl<F: Follower> Meter<F> {
    pub fn new(driver: &dyn Driver, follower: F) -> Self {
        Self { follower, faults: Vec::new(), followed: driver.recall(FOLLOWED) }
    }

    /// Counts this file for `agent`, from its last prompt on. Saying so again changes nothing.
    pub fn follow(&mut self, driver: &mut dyn Driver, agent: &str, path: &Path) {
        match self.followed.iter_mut().find(|followed| followed.path == path) {
            Some(known) if !known.ended => return,
            Some(resumed) => resumed.ended = false,
            None => self.followed.push(Followed { agent: agent.to_owned(), path: path.to_owned(), ended: false }),
        }
        self.trim(driver);
    }

    /// The subagent has ended, so its transcript need not be followed for long.
    pub fn end(&mut self, driver: &mut dyn Driver, agent: &str) {
        self.followed.iter_mut().filter(|followed| followed.agent == agent).for_each(|followed| followed.ended = true);
        self.trim(driver);
    }

    /// A run has just begun: only what the top agent's `paths` get from now on belongs to it.
    pub fn restart(&mut self, driver: &mut dyn Driver, paths: impl IntoIterator<Item = PathBuf>) {
        let is_done = |followed: &mut Followed| followed.ended || followed.agent == MAIN;
        self.followed.extract_if(.., is_done).for_each(|done| driver.forget(&done.key()));
        for path in paths {
            let followed = Followed { agent: MAIN.to_owned(), path, ended: false };
            driver.remember(&followed.key(), &(Bookmark::at_end(&followed.path), None::<String>));
            self.followed.push(followed);
        }
        driver.remember(FOLLOWED, &self.followed);
    }

    /// Reads what is new in this agent's transcripts.
    pub fn catch_up(&mut self, driver: &mut dyn Driver, agent: &str) {
        self.read_those(driver, |followed| followed.agent == agent);
    }

    /// Reads what is new in every transcript, the top agent's last, so that it has the last word.
    pub fn catch_up_all(&mut self, driver: &mut dyn Driver) {
        self.read_those(driver, |followed| followed.agent != MAIN);
        self.catch_up(driver, MAIN);
    }

    fn read_those(&mut self, driver: &mut dyn Driver, is_wanted: impl Fn(&&Followed) -> bool) {
        let wanted: Vec<_> = self.followed.iter().filter(is_wanted).cloned().collect();
        wanted.iter().for_each(|followed| self.read(driver, followed));
    }

    /// Gives the oldest subagents' transcripts a last reading, and forgets them.
    fn trim(&mut self, driver: &mut dyn Driver) {
        let has_many_ended = self.followed.iter().filter(|followed| followed.ended).count() > MOST_ENDED;
        let is_full = self.followed.len() > MOST_FOLLOWED;
        let ended = self.followed.iter().position(|followed| followed.ended).filter(|_| has_many_ended || is_full);
        let oldest = || self.followed.iter().position(|followed| is_full && followed.agent != MAIN);
        if let Some(at) = ended.or_else(oldest) {
            let done = self.followed.remove(at);
            self.read(driver, &done);
            driver.forget(&done.key());
        }
        driver.remember(FOLLOWED, &self.followed);
    }

    fn read(&mut self, driver: &mut dyn Driver, followed: &Followed) {
        let (key, agent) = (followed.key(), followed.agent.as_str());
        let (bookmark, counted): (Bookmark, Option<String>) = driver.recall(&key);
        // In a file that was written anew, the last response that was counted shows where to go on.
        let is_start = |line: &str| F::is_prompt(line) || counted.as_deref().is_some_and(|id| names(line, id));
        let mut reading = Reading { agent, ..Reading::default() };
        let read = bookmark.read_on(&followed.path, is_start, |line| {
            for item in self.follower.read(line, agent, driver) {
                match item {
                    Item::Used(usage) => reading.used(driver, usage),
                    Item::Words(words) if !words.trim().is_empty() => reading.words = words,
                    plan @ Item::Plan(_) => reading.plan = Some(plan),
                    _ => {}
                }
            }
        });
        let latest = reading.finish(driver);
        match read {
            Ok(moved) if moved == bookmark => {}
            Ok(moved) => driver.remember(&key, &(moved.placed_if(latest.is_some()), latest.or(counted))),
            // A host makes the file when it first has something to write.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => {
                let path = followed.path.display();
                let fault = format!("checkrein cannot read {path} ({error}), so its tokens and cost are not counted.");
                driver.record(MAIN, Item::Caveat(fault.clone()));
                self.faults.extend((!self.faults.contains(&fault)).then_some(fault));
            }
        }
    }
}

fn names(line: &str, id: &str) -> bool {
    line.contains(&format!("\"{id}\""))
}
