//! Judges whether a step learned or changed anything, against the agent's late steps.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Step;
use super::fingerprint::Fingerprint;
use super::lists::Lists;
use super::observation::{Observation, SHORT, Says};
use super::pace::Pace;
use super::words::{mix, word_hash, words};
use crate::Effect;
use crate::recent::Recent;

// How sure it is that an idle step is part of a loop. The same call with the same answer is 1.
/// Another attempt, and the same failure.
const SAME_FAILURE: f32 = 0.9;
/// Another request, and the same answer; or the next page, and again nothing.
const SAME_ANSWER: f32 = 0.7;
/// A change that failed, put a little differently, and failing a little differently.
const BOTCHED_AGAIN: f32 = 0.6;
/// A search for something else that also finds nothing. That is an answer too, if a thin one.
const NOTHING_AGAIN: f32 = 0.2;
/// Another command, and again a failure with no reason.
const NO_REASON_AGAIN: f32 = 0.3;
/// A failure that is like a late one, but not the same.
const LIKE_FAILURE: f32 = 0.2;
/// Another action, and the same page.
const SAME_PAGE: f32 = 0.15;
/// The same change to the next listed item, failing again; or another day with nothing in it.
const NEXT_IN_VAIN: f32 = 0.06;

// Grounds for doubt, by which that is multiplied.
/// The answers differ in what looks like noise.
const IF_NOISY: f32 = 0.6;
/// The answer says that something is under way or will pass, though the agent gives it no time.
const IF_PENDING: f32 = 0.25;
/// A program that has both failed and passed may be run again to be sure.
const IF_FLAKY: f32 = 0.3;
/// A program that prints nothing may be doing something each time.
const IF_SILENT: f32 = 0.25;
/// An action answered with a whole page may have done something that the page does not show.
const IF_PAGE: f32 = 0.3;
/// One that failed on a page may have come too early, since a page changes by itself.
const IF_FAILED_PAGE: f32 = 0.2;
/// The long answer to an edit or a subagent's job shows only part of what happened.
const IF_LONG: f32 = 0.9;
/// An answer longer than this is a page.
const LONG: usize = 1000;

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
    /// It got a new answer from a program, which may have changed something too.
    Work,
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
    pub repetition: u64,
    /// The step that got it before.
    pub since: u64,
    /// Whether it is a mere `ok`, which only a later look can give a meaning.
    pub is_receipt: bool,
    pub weight: f32,
    pub kind: Kind,
}

impl Idle {
    fn attempt(like: &Seen, weight: f32) -> Self {
        Self { repetition: like.repetition, since: like.step, is_receipt: false, weight, kind: Kind::Attempt }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Kind {
    /// The same request as before.
    Repeat,
    /// The same action as before, whose bare `ok` does not show whether it did anything.
    Blind,
    /// The same side effect as before, which was not let through.
    Refused,
    /// Another request.
    Attempt,
    /// A request that time was given to.
    Wait,
}

/// Which of a request's new words must be on a list, for it to be about a listed item.
#[derive(Clone, Copy, PartialEq)]
enum Proof {
    /// Any one. A lone digit is in most texts, so it may not do.
    AnyWord {
        digits_too: bool,
    },
    EveryWord,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Seen {
    step: u64,
    fingerprint: Fingerprint,
    answer: Observation,
    repetition: u64,
}

impl Seen {
    fn got(&self, answer: &Observation, fingerprint: &Fingerprint) -> bool {
        self.answer.steady == answer.steady
            || (answer.frame.is_some()
                && self.answer.frame == answer.frame
                && self.fingerprint.shape == fingerprint.shape)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Memory {
    seen: Recent<Seen, 64>,
    /// The hashes of the changes that tools reported.
    reported: Recent<u64, 64>,
    lists: Lists,
    pace: Pace,
    changed_at: u64,
}

impl Memory {
    pub fn judge(&mut self, step: &Step, task: &str) -> Gain {
        let (fingerprint, answer) = (step.made.asked.fingerprint, Observation::read(step));
        let is_again = self.seen.back().is_some_and(|last| last.fingerprint.exact == fingerprint.exact);
        let gain = self.take_report(step).unwrap_or_else(|| self.compare(step, &answer, task));
        let since = if let Gain::Idle(idle) = &gain { Some(idle.since) } else { None };
        let gain = match (gain, self.pace.weigh(step, &answer, is_again, since)) {
            (Gain::Idle(idle), Some(weight)) => Gain::Idle(Idle { weight, kind: Kind::Wait, ..idle }),
            (gain, _) => gain,
        };
        let repetition = match &gain {
            Gain::Idle(idle) => idle.repetition,
            Gain::Progress(_) => answer.steady,
        };
        self.seen.add(Seen { step: step.made.step, fingerprint, answer, repetition });
        gain
    }

    /// Forgets all but the last `steps`.
    pub fn shorten(&mut self, steps: usize) {
        self.seen.keep(steps);
        self.reported.keep(steps);
        self.lists.forget();
    }

    /// A tool is taken at its word when it reports a change that it has not reported lately.
    fn take_report(&mut self, step: &Step) -> Option<Gain> {
        let change = Some(xxh3_64(step.changed?.as_bytes())).filter(|change| !self.reported.contains(change))?;
        self.reported.add(change);
        self.changed_at = step.made.step;
        Some(Gain::Progress(Progress::Change))
    }

    fn latest(&self) -> impl Iterator<Item = &Seen> {
        self.seen.iter().rev()
    }

    fn compare(&mut self, step: &Step, answer: &Observation, task: &str) -> Gain {
        let (made, fingerprint) = (step.made, &step.made.asked.fingerprint);
        let ends_alike = |seen: &Seen| match made.effect {
            _ if seen.got(answer, fingerprint) => true,
            // What a receipt says does not make a second send any different.
            Some(Effect::External) => !made.is_command && !seen.answer.is_failure && !answer.is_failure,
            // Nor does the way in which a subagent puts it that it got nowhere.
            Some(Effect::Spawn) => got_nowhere(&seen.answer) && got_nowhere(answer),
            _ => false,
        };
        if let Some(first) = self.latest().find(|seen| seen.fingerprint.restates(fingerprint) && ends_alike(seen)) {
            if first.fingerprint.exact == fingerprint.exact || !self.has_new_word(fingerprint) {
                return self.repeat(step, answer, first);
            }
            // The same sentence about another thing. A search is not excused so easily.
            if matches!(made.effect, None | Some(Effect::External | Effect::Spawn)) && !answer.is_failure {
                return Gain::Progress(Progress::Chore);
            }
        }
        let reports_work = made.effect == Some(Effect::Spawn) && !step.failed && answer.tells_of_work;
        if is_change(step) && (!answer.is_failure || reports_work) {
            self.changed_at = made.step;
            return Gain::Progress(Progress::Change);
        }
        let same = self.latest().find(|seen| seen.got(answer, fingerprint)).copied();
        match same {
            _ if made.effect.is_none() && step.text.is_empty() => Gain::Progress(Progress::Neutral),
            Some(same) => self.attempt(step, answer, &same, task),
            None => self.news(step, answer, task),
        }
    }

    /// Whether a request has a word that none of the last few on its subject had, in the place of one of theirs.
    fn has_new_word(&self, fingerprint: &Fingerprint) -> bool {
        let earlier = || self.latest().filter(|seen| seen.fingerprint.subject == fingerprint.subject).take(8);
        !earlier().fold(fingerprint.wording, |new, seen| new.without(&seen.fingerprint.wording)).is_empty()
            && !earlier().any(|seen| fingerprint.extends(&seen.fingerprint))
    }

    /// The same request, and the same answer.
    fn repeat(&self, step: &Step, answer: &Observation, first: &Seen) -> Gain {
        // To ask again after a change is to learn that the change made no difference.
        if first.step < self.changed_at {
            return Gain::Progress(Progress::Neutral);
        }
        // A tool that reports the same change again leaves no doubt of what its `ok` means.
        let is_receipt =
            matches!(answer.says, Says::Receipt | Says::Silence) && !answer.is_failure && step.changed.is_none();
        let is_action = step.made.effect == Some(Effect::Unknown) && !answer.is_failure;
        let is_program = is_action && step.made.is_command;
        let has_failed = |seen: &Seen| seen.fingerprint.exact == first.fingerprint.exact && seen.answer.is_failure;
        let weight = match answer.says {
            _ if step.was_refused || step.made.effect == Some(Effect::External) && !answer.is_failure => 1.0,
            _ if is_program && self.latest().any(has_failed) => IF_FLAKY,
            Says::Silence if is_program => IF_SILENT,
            _ if first.answer.exact != answer.exact => doubt(step, answer).min(IF_NOISY),
            _ => doubt(step, answer),
        };
        let tells_nothing = answer.tells_of_work || answer.echoes || words(step.text).nth(1).is_none();
        let kind = match step.was_refused {
            true => Kind::Refused,
            false if is_action && !is_program && is_receipt && tells_nothing => Kind::Blind,
            false => Kind::Repeat,
        };
        // Every action gets the same receipt, so there it is the request that tells one repetition from another.
        let repetition = if is_receipt { mix(first.fingerprint.subject, 0) } else { first.repetition };
        Gain::Idle(Idle { repetition, since: first.step, is_receipt, weight, kind })
    }

    /// A new request, and an old answer.
    fn attempt(&mut self, step: &Step, answer: &Observation, same: &Seen, task: &str) -> Gain {
        let (made, fingerprint) = (step.made, &step.made.asked.fingerprint);
        let is_look = made.effect == Some(Effect::Read);
        let is_next_page = same.fingerprint.shape == fingerprint.shape;
        let is_paged = is_look || !made.is_command && answer.says == Says::Nothing;
        let has_items = |says| says == Says::Something || is_look && says == Says::Receipt;
        let had_items =
            self.latest().any(|seen| seen.fingerprint.shape == fingerprint.shape && has_items(seen.answer.says));
        // A request that only adds to the last is the same question, not the next item.
        let is_narrower = fingerprint.extends(&same.fingerprint);
        let weight = match answer.says {
            _ if answer.is_empty() && !answer.is_failure && fingerprint.days != same.fingerprint.days => NEXT_IN_VAIN,
            // What is missing is the one thing that all the attempts name.
            Says::Nothing if answer.is_failure && answer.echoes && !is_next_page => SAME_FAILURE,
            Says::Silence if answer.is_failure && !is_look && made.is_command => NO_REASON_AGAIN,
            _ if answer.is_failure && !(is_look && answer.is_empty()) => SAME_FAILURE,
            Says::NoItems if is_next_page => SAME_ANSWER,
            Says::Nothing | Says::Silence if is_next_page && is_paged && had_items => SAME_ANSWER,
            Says::Silence if is_next_page && made.is_command => 0.0,
            Says::Receipt if is_look && is_narrower && !answer.tells_of_work => SAME_ANSWER,
            Says::Receipt if is_look && !is_next_page && !answer.tells_of_work => NOTHING_AGAIN,
            Says::Receipt => 0.0,
            Says::Silence | Says::Nothing if !is_look && (made.is_command || answer.says == Says::Silence) => 0.0,
            Says::Silence | Says::Nothing | Says::NoItems => NOTHING_AGAIN,
            _ if is_page(step) => SAME_PAGE,
            _ => SAME_ANSWER,
        };
        let is_past_the_end = is_next_page && had_items;
        let is_usual = step.text.len() <= SHORT && (!answer.is_failure || answer.is_empty() && !answer.echoes);
        let is_listed = match is_usual {
            _ if weight == 0.0 || is_narrower => false,
            true => self.is_listed(step, task, Proof::AnyWord { digits_too: !is_past_the_end }),
            false => (answer.is_failure || is_look && !is_next_page) && self.sweeps_on(step, same, task),
        };
        if weight == 0.0 || is_listed && (is_usual || !is_change(step)) {
            Gain::Progress(Progress::Chore)
        } else if same.step < self.changed_at {
            Gain::Progress(Progress::Neutral)
        } else {
            Gain::Idle(Idle::attempt(same, if is_listed { NEXT_IN_VAIN } else { weight * doubt(step, answer) }))
        }
    }

    /// A new answer.
    fn news(&mut self, step: &Step, answer: &Observation, task: &str) -> Gain {
        if !answer.is_failure {
            self.lists.show(step);
            return Gain::Progress(match step.made.effect {
                Some(Effect::Unknown) if step.made.is_command => Progress::Work,
                _ => Progress::News,
            });
        }
        let (made, wording) = (step.made, &step.made.asked.fingerprint.wording);
        let is_edit = step.failed && made.effect == Some(Effect::Write) && !made.is_command;
        // A request that adds to a failed one is dealing with what it was told.
        let failures = || {
            let unchanged = self.latest().take(8).take_while(|seen| seen.step > self.changed_at);
            unchanged.filter(|seen| seen.answer.is_failure && !made.asked.fingerprint.extends(&seen.fingerprint))
        };
        let is_alike = |seen: &&Seen| answer.likeness.is_some() && seen.answer.likeness == answer.likeness;
        let idle = if is_edit {
            let botched = failures().find(|seen| wording.is_like(&seen.fingerprint.wording));
            botched.map(|seen| Idle::attempt(seen, BOTCHED_AGAIN * doubt(step, answer)))
        } else {
            // Programs begin all their long failures alike, with a banner or a traceback.
            let like = failures().find(is_alike).filter(|_| answer.echoes || !made.is_command).copied();
            let like = like.filter(|like| !(answer.echoes && self.sweeps_on(step, like, task)));
            like.map(|like| Idle::attempt(&like, LIKE_FAILURE))
        };
        if !step.failed && answer.likeness.is_none() {
            self.lists.show(step);
        }
        idle.map_or(Gain::Progress(Progress::NewFailure), Gain::Idle)
    }

    /// Whether the request is the `last` one over again, with nothing new in it but the next listed item.
    fn sweeps_on(&mut self, step: &Step, last: &Seen, task: &str) -> bool {
        step.made.asked.fingerprint.is_sibling_of(&last.fingerprint) && self.is_listed(step, task, Proof::EveryWord)
    }

    /// Whether the request names the next item of something that the agent was shown.
    fn is_listed(&mut self, step: &Step, task: &str, proof: Proof) -> bool {
        let asked = &step.made.asked;
        let is_fresh = |term: &&str| self.latest().take(3).all(|seen| !seen.fingerprint.wording.has(word_hash(term)));
        let counts = |term: &&str| term.len() > 1 || proof != Proof::AnyWord { digits_too: false };
        let fresh: Vec<_> = words(&asked.terms).filter(counts).filter(is_fresh).collect();
        self.lists.tick(&fresh, if proof == Proof::EveryWord { fresh.len() } else { 1 }, asked.fingerprint.shape, task)
    }
}

fn is_change(Step { made, .. }: &Step) -> bool {
    matches!(made.effect, Some(Effect::Write | Effect::External | Effect::Spawn)) || !made.writes.is_empty()
}

fn got_nowhere(answer: &Observation) -> bool {
    (answer.is_failure || answer.says == Says::Nothing) && !answer.tells_of_work
}

/// Whether it is an action that is answered with a whole page.
pub(super) fn is_page(step: &Step) -> bool {
    step.text.len() > LONG && !step.made.is_command && matches!(step.made.effect, None | Some(Effect::Unknown))
}

fn doubt(step: &Step, answer: &Observation) -> f32 {
    match answer.says {
        Says::UnderWay | Says::Later => IF_PENDING,
        _ if step.text.len() <= LONG || step.made.is_command || step.made.effect == Some(Effect::Read) => 1.0,
        _ if !is_page(step) => IF_LONG,
        _ if step.failed => IF_FAILED_PAGE,
        _ => IF_PAGE,
    }
}
