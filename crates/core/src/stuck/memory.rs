//! Judges whether a step learned or changed anything, against the agent's late steps.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Step;
use super::answer::Answer;
use super::gist::{Gist, mix, word_hash, words};
use crate::recent::Recent;
use crate::{Effect, Moment};

// How sure it is that an idle step is part of a loop. The same call with the same answer is 1.
/// Another attempt, and the same failure.
const SAME_FAILURE: f32 = 0.9;
/// Another request, and the same answer; or the next page, and again nothing.
const SAME_ANSWER: f32 = 0.7;
/// A change that failed, put a little differently, and failing a little differently.
const BOTCHED_AGAIN: f32 = 0.6;
/// A search for something else that also finds nothing. That is an answer too, if a thin one.
const NOTHING_AGAIN: f32 = 0.2;

// Grounds for doubt, by which that is multiplied.
/// The answers differ in what looks like noise.
const IF_NOISY: f32 = 0.6;
/// The answer says that something is under way, though the agent gives it no time.
const IF_PENDING: f32 = 0.25;
/// An action answered with a whole page may have done something that the page does not show.
const IF_PAGE: f32 = 0.4;
/// A long answer may be worth another reading.
const IF_LONG: f32 = 0.9;
const LONG: usize = 1000;

/// Waiting this long for one answer to change weighs as much as one repeat.
const PATIENCE: Duration = Duration::from_hours(1);
/// A wait counts for at least this long, so that polling fast ends sooner.
const SHORTEST_WAIT: Duration = Duration::from_secs(20);
/// A gap shorter than this is the model's own pace.
const PACED: Duration = Duration::from_secs(10);

/// What a step came to.
pub(super) enum Gain {
    Progress(Progress),
    Idle(Idle),
}

/// A step that was not idle.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Progress {
    /// It made a new change.
    Change,
    /// It got a new answer.
    News,
    /// It dealt with one more item, for the usual receipt.
    Chore,
    /// It failed in a new way.
    NewFailure,
    /// It said something new, or checked on a change.
    Neutral,
}

/// A step that learned and changed nothing.
pub(super) struct Idle {
    /// The answer that it got again.
    pub rut: u64,
    /// The step that got it before.
    pub since: u64,
    /// Whether it is a mere `ok`, which only a later look can give a meaning.
    pub is_receipt: bool,
    pub weight: f32,
    pub kind: Kind,
}

impl Idle {
    fn attempt(like: &Seen, weight: f32) -> Self {
        Self { rut: like.rut, since: like.step, is_receipt: false, weight, kind: Kind::Attempt }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Kind {
    /// The same request as before.
    Repeat,
    /// The same action as before, whose bare `ok` does not show whether it did anything.
    Blind,
    /// Another request.
    Attempt,
    /// A request that time was given to.
    Wait,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Seen {
    step: u64,
    gist: Gist,
    answer: Answer,
    rut: u64,
}

impl Seen {
    fn got(&self, answer: &Answer, gist: &Gist) -> bool {
        self.answer.steady == answer.steady
            || (answer.frame.is_some() && self.answer.frame == answer.frame && self.gist.shape == gist.shape)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Memory {
    seen: Recent<Seen, 64>,
    /// Late answers that the agent may be working through, item by item.
    lists: Recent<String, 3>,
    /// How many items it has taken from them.
    ticked: u32,
    changed_at: u64,
    /// When the last step ended, and how long after the one before it.
    pace: Option<(Moment, Duration)>,
    /// For how many more steps the last wait covers the checks that follow it.
    waited: u8,
}

impl Memory {
    pub fn judge(&mut self, step: &Step, task: &str) -> Gain {
        let (gist, answer) = (step.made.asked.gist, Answer::read(step));
        let gain = self.compare(step, &answer, task);
        let gain = self.allow_for_time(step, &answer, gain);
        let rut = match &gain {
            Gain::Idle(idle) => idle.rut,
            Gain::Progress(_) => answer.steady,
        };
        self.seen.add(Seen { step: step.made.step, gist, answer, rut });
        gain
    }

    fn compare(&mut self, step: &Step, answer: &Answer, task: &str) -> Gain {
        let (made, gist) = (step.made, &step.made.asked.gist);
        let latest = || self.seen.iter().rev();
        // What a receipt says does not make a second send any different.
        let is_resent = |seen: &Seen| {
            made.effect == Some(Effect::External) && !made.is_command && !seen.answer.is_failure && !answer.is_failure
        };
        if let Some(first) =
            latest().find(|seen| seen.gist.restates(gist) && (seen.got(answer, gist) || is_resent(seen)))
        {
            return self.repeat(step, answer, first);
        }
        let same = latest().find(|seen| seen.got(answer, gist)).copied();
        let is_change = match made.effect {
            Some(Effect::Write | Effect::External) => true,
            Some(Effect::Spawn) => !answer.is_empty,
            _ => !made.writes.is_empty(),
        };
        if is_change && !answer.is_failure {
            self.changed_at = made.step;
            return Gain::Progress(Progress::Change);
        }
        match same {
            _ if made.effect.is_none() && step.text.is_empty() => Gain::Progress(Progress::Neutral),
            Some(same) => self.attempt(step, answer, &same, task),
            None => self.news(step),
        }
    }

    /// The same request, and the same answer.
    fn repeat(&self, step: &Step, answer: &Answer, first: &Seen) -> Gain {
        let is_action = step.made.effect == Some(Effect::Unknown) && !step.made.is_command;
        let kind = if is_action && answer.is_receipt { Kind::Blind } else { Kind::Repeat };
        let is_noisy = first.answer.exact != answer.exact && first.answer.steady == answer.steady && !step.was_refused;
        let weight = if is_noisy { IF_NOISY } else { doubt(step, answer) };
        // Every action gets the same receipt, so there it is the request that tells one rut from another.
        let rut = if answer.is_receipt { mix(first.gist.subject, 0) } else { first.rut };
        // To ask again after a change is to learn that the change made no difference.
        if first.step < self.changed_at {
            Gain::Progress(Progress::Neutral)
        } else {
            Gain::Idle(Idle { rut, since: first.step, is_receipt: answer.is_receipt || answer.is_silent, weight, kind })
        }
    }

    /// A new request, and an old answer.
    fn attempt(&mut self, step: &Step, answer: &Answer, same: &Seen, task: &str) -> Gain {
        let is_look = step.made.effect == Some(Effect::Read);
        let is_next_page = same.gist.shape == step.made.asked.gist.shape;
        let is_done =
            answer.is_receipt && (!is_look || is_next_page || answer.says_done) || !is_look && answer.is_silent;
        if is_done || ((answer.is_empty || !answer.is_failure) && self.is_listed(step, task)) {
            return Gain::Progress(Progress::Chore);
        }
        let weight = match answer {
            _ if same.step < self.changed_at => return Gain::Progress(Progress::Neutral),
            // A search that finds nothing may call that a failure.
            Answer { is_empty: true, is_failure, .. } if is_look || !is_failure => {
                if is_next_page {
                    SAME_ANSWER
                } else {
                    NOTHING_AGAIN
                }
            }
            Answer { is_failure: true, .. } => SAME_FAILURE,
            Answer { is_receipt: true, .. } => NOTHING_AGAIN,
            _ if is_page(step) => NOTHING_AGAIN,
            _ => SAME_ANSWER,
        };
        Gain::Idle(Idle::attempt(same, weight * doubt(step, answer)))
    }

    /// A new answer.
    fn news(&mut self, step: &Step) -> Gain {
        let last = self.seen.back();
        if !step.failed {
            if words(step.text).nth(5).is_some() {
                self.lists.add(step.text.to_owned());
            }
            return Gain::Progress(Progress::News);
        }
        let is_alike =
            |seen: &&Seen| seen.answer.is_failure && seen.gist.wording.is_like(&step.made.asked.gist.wording);
        match last.filter(is_alike) {
            Some(last) if step.made.effect == Some(Effect::Write) && !step.made.is_command => {
                Gain::Idle(Idle::attempt(last, BOTCHED_AGAIN * doubt_of_length(step)))
            }
            _ => Gain::Progress(Progress::NewFailure),
        }
    }

    /// Whether the request names the next item of something that the agent was shown.
    fn is_listed(&mut self, step: &Step, task: &str) -> bool {
        let is_fresh = |term: &&str| self.seen.iter().rev().take(3).all(|seen| !seen.gist.wording.has(word_hash(term)));
        let fresh: Vec<_> = words(&step.made.asked.terms).filter(is_fresh).collect();
        let names_one = |list: &str| words(list).any(|word| fresh.contains(&word));
        let list = self.lists.take(|list| names_one(list));
        let is_listed = list.is_some() || names_one(task);
        self.lists.extend(list);
        self.ticked += u32::from(is_listed);
        // The middle of a long list is not kept, but an agent that began at its top is still in it.
        is_listed
            || (self.ticked >= 10
                && self.lists.iter().map(String::as_str).chain([task]).any(|list| list.contains("…]\n")))
    }

    /// An idle step that time was given to weighs by that time.
    fn allow_for_time(&mut self, step: &Step, answer: &Answer, gain: Gain) -> Gain {
        let (gap, last_gap) =
            self.pace.map_or_else(Default::default, |(then, last_gap)| (step.at.since(then), last_gap));
        self.pace = Some((step.at, gap));
        let waits =
            !step.was_refused && (step.made.effect == Some(Effect::Wait) || (answer.is_pending && gap >= PACED));
        self.waited = if waits { 4 } else { self.waited.saturating_sub(1) };
        let Gain::Idle(idle) = gain else { return gain };
        let backs_off = idle.kind == Kind::Repeat && step.failed && gap >= PACED && gap >= last_gap * 7 / 5;
        if step.was_refused || (self.waited == 0 && !backs_off) {
            return Gain::Idle(idle);
        }
        let time = if waits { gap.max(SHORTEST_WAIT) } else { gap };
        Gain::Idle(Idle { weight: time.div_duration_f32(PATIENCE).min(1.0), kind: Kind::Wait, ..idle })
    }
}

fn is_page(step: &Step) -> bool {
    step.text.len() > LONG && !step.made.is_command && matches!(step.made.effect, None | Some(Effect::Unknown))
}

fn doubt(step: &Step, answer: &Answer) -> f32 {
    if answer.is_pending {
        IF_PENDING
    } else if is_page(step) {
        IF_PAGE
    } else {
        doubt_of_length(step)
    }
}

fn doubt_of_length(step: &Step) -> f32 {
    if step.text.len() > LONG { IF_LONG } else { 1.0 }
}
