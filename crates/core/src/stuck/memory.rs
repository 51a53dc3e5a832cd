//! Compares a step with the agent's late ones, and finds progress or evidence.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Step;
use super::answer::{Answer, SENT, lines};
use super::evidence::Evidence;
use super::pace::Pace;
use super::request::Asked;
use super::shown::Shown;
use super::words::{mix, word_hash, words};
use crate::recent::Recent;
use crate::{Effect, Moment};

/// How many of the last requests are kept word by word.
const WORDED: usize = 8;
/// A failure gets a note when it has outlasted this many changes, and at each double of that.
const MANY_CHANGES: u32 = 9;

/// What a step came to.
pub(super) enum Gain {
    /// It changed something, or may have.
    Change,
    /// It got a new answer, or dealt with a new item.
    News,
    /// It got a new page. Pages change by themselves, so that proves less.
    NewPage,
    /// It shows neither progress nor the lack of it.
    Nothing,
    Idle(Idle),
}

/// A step that learned and changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Idle {
    pub evidence: Evidence,
    /// The same for the steps of one repetition.
    pub id: u64,
    /// How many of those there have been, and the step and time of the first.
    pub times: u32,
    pub since: (u64, Moment),
    /// How many steps it counts for.
    pub amount: f32,
}

/// A late step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Seen {
    step: u64,
    asked: Asked,
    answer: Answer,
    /// In how many turns its request has got its answer since the last progress, and once before any news.
    times: u32,
    since: (u64, Moment),
    /// How many changes its failure has outlasted.
    changes: u32,
    /// Its request was for the next item of a list.
    is_listed: bool,
    /// Whether the numbers in this request's answers have ever risen, and ever fallen.
    has_risen: bool,
    has_fallen: bool,
}

impl Seen {
    fn shows(&self, evidence: Evidence, times: u32) -> Idle {
        let id = mix(self.asked.exact, self.answer.gist);
        Idle { evidence, id, times, since: self.since, amount: 1.0 }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Memory {
    seen: Recent<Seen, 64>,
    /// The hashes of the changes that tools reported.
    reported: Recent<u64, 64>,
    shown: Shown,
    pub pace: Pace,
    /// The steps of the last change and the last news.
    changed_at: u64,
    learned_at: u64,
    /// The turns since the last progress.
    idle_turns: u32,
}

impl Memory {
    /// Takes in a step, in a run on `task` that has taken `steps` so far.
    pub fn judge(&mut self, step: &Step, task: &str, steps: u64) -> Gain {
        let (at, asked, answer) = (step.made.step, &step.made.asked, Answer::of(step));
        let asked_at = self.latest().find(|seen| seen.asked.exact == asked.exact).map(|seen| seen.step);
        self.pace.tick(step, steps, asked_at);
        self.idle_turns = self.idle_turns.saturating_add((self.pace.turn == at).into());
        let is_known = match step.made.effect {
            Some(Effect::Read) => !self.shown.learn(lines(step.text).map(|line| xxh3_64(line.as_bytes()))),
            None => !self.shown.learn(words(step.said).chain(words(step.text)).map(|word| word_hash(word).into())),
            _ => false,
        };
        let mut now = Seen { step: at, asked: asked.clone(), answer, since: (at, step.at), ..Seen::default() };
        let gain = self.compare(step, &mut now, is_known, task);
        match &gain {
            Gain::Change => {
                (self.changed_at, self.learned_at, self.idle_turns) = (at, at, 0);
                self.shown.known.clear();
            }
            Gain::News | Gain::NewPage => (self.learned_at, self.idle_turns) = (at, 0),
            Gain::Idle(Idle { evidence: Evidence::SameAnswer | Evidence::Churn, .. }) => self.learned_at = at,
            _ => {}
        }
        if !answer.is_page && !self.latest().any(|seen| seen.answer.gist == answer.gist) {
            self.shown.add_list(step.text);
        }
        self.seen.add(now);
        self.seen.iter_mut().rev().nth(WORDED).into_iter().for_each(|seen| seen.asked.terms = Vec::new());
        gain
    }

    /// Forgets all but the last `steps`.
    pub fn shorten(&mut self, steps: usize) {
        self.seen.keep(steps);
        self.reported.keep(steps);
        self.shown = Shown::default();
    }

    /// Forgets the steps, keeps the words that have been said, and tells whether the steps were all words.
    pub fn forget_steps(&mut self) -> bool {
        self.seen.drain(..).all(|seen| seen.asked.tool == 0)
    }

    fn latest(&self) -> impl Iterator<Item = &Seen> {
        self.seen.iter().rev()
    }

    /// The steps since the last change, the latest first.
    fn unchanged(&self) -> impl Iterator<Item = &Seen> {
        self.latest().filter(|seen| seen.step >= self.changed_at)
    }

    /// `is_known`: the agent has been shown every line of the result, or has heard every word of the turn.
    fn compare(&mut self, step: &Step, now: &mut Seen, is_known: bool, task: &str) -> Gain {
        // A tool is taken at its word when it reports a change that it has not reported lately.
        let change = step.changed.map(|change| xxh3_64(change.as_bytes()));
        if let Some(change) = change.filter(|change| !self.reported.contains(change)) {
            self.reported.add(change);
            return Gain::Change;
        }
        // Anyone may look twice, but a refusal needs no second look.
        now.times = 1 + u32::from(step.was_refused);
        let last = self.count(step, now);
        // An edit that undoes another changes the files too.
        if step.made.has_changed_files && (last.is_none() || step.made.effect != Some(Effect::Write)) {
            Gain::Change
        } else if self.outlasts_many_changes(step, now) {
            Gain::Idle(now.shows(Evidence::Unmoved, now.changes))
        } else if now.answer.is_page && step.failed {
            self.one_more_failure(Evidence::Blocked, now)
        } else if let Some(last) = last {
            self.repeat(step, now, &last)
        } else if let Some(evidence) = self.variation(step, now, is_known) {
            self.one_more(evidence, now.asked.source, now)
        } else {
            match self.attempt(step, now, task) {
                Gain::News if is_known && step.made.effect.is_none() => self.one_more(Evidence::Talk, 0, now),
                gain => gain,
            }
        }
    }

    /// Counts a step on from the last that had its request and its answer, and returns that one.
    fn count(&self, step: &Step, now: &mut Seen) -> Option<Seen> {
        // What a receipt says does not make a second send any different, but the first that goes through is.
        let is_send = step.made.effect == Some(Effect::External) && !step.made.is_command && !step.failed;
        let ends_alike = |seen: &Answer| {
            seen.steady == now.answer.steady
                || step.failed && seen.gist == now.answer.gist
                || !seen.failed && (is_send && now.answer.steady != SENT || step.was_refused)
        };
        let last = self.latest().find(|seen| seen.asked.exact == now.asked.exact && ends_alike(&seen.answer))?.clone();
        // An edit that comes again after another undoes that one, or was undone by it.
        if last.step >= self.changed_at || is_edit(step) {
            let (before, since) =
                if last.step >= self.learned_at { (last.times, last.since) } else { (1, (last.step, step.at)) };
            (now.times, now.since) = (before.saturating_add((last.step < self.pace.turn).into()), since);
        }
        now.is_listed = last.is_listed;
        Some(last)
    }

    /// Counts the changes that a check's failure has outlasted, and tells whether it is time to say so.
    fn outlasts_many_changes(&self, step: &Step, now: &mut Seen) -> bool {
        let is_check = step.failed && step.made.effect == Some(Effect::Unknown) && !step.text.is_empty();
        let last = self.latest().find(|seen| seen.asked.tool == now.asked.tool && seen.answer.gist == now.answer.gist);
        let Some(last) = last.filter(|_| is_check) else { return false };
        now.changes = last.changes.saturating_add((last.step < self.changed_at).into());
        let is_round = now.changes.is_multiple_of(MANY_CHANGES) && (now.changes / MANY_CHANGES).is_power_of_two();
        now.changes > last.changes && is_round
    }

    /// The same request as `last`, and the same answer.
    fn repeat(&self, step: &Step, now: &Seen, last: &Seen) -> Gain {
        let (made, answer) = (step.made, &now.answer);
        // To ask again after a change is to learn that the change made no difference.
        if last.step < self.changed_at && !is_edit(step) {
            return Gain::Nothing;
        }
        let may_wait = !step.was_refused && !answer.is_page && (step.failed || !is_edit(step));
        if let Some(waited) = self.pace.waited(step, last.step, answer.is_pending).filter(|_| may_wait) {
            return Gain::Idle(Idle { amount: waited.as_secs_f32() / 60.0, ..now.shows(Evidence::Waiting, now.times) });
        }
        let may_poll = may_wait && matches!(made.effect, Some(Effect::Read | Effect::Unknown));
        let is_action = !step.failed && !is_edit(step) && matches!(made.effect, Some(Effect::Unknown | Effect::Write));
        let is_blind = answer.is_receipt && step.changed.is_none() && (!now.asked.has_prose || answer.echoes);
        let is_flaky = || self.latest().any(|seen| seen.asked.exact == now.asked.exact && seen.answer.failed);
        let is_alike = |seen: &&Seen| seen.answer.steady == answer.steady || step.failed && seen.answer.failed;
        // A check may be run again after news, but an edit that did not apply will not apply now.
        let is_in_vain = |seen: &&Seen| is_edit(step) || is_alike(seen) || seen.times > 1;
        let alike = self.unchanged().take(WORDED).take_while(is_in_vain).filter(is_alike).count() as u32;
        let may_circle =
            step.failed && !answer.is_pending || now.asked.has_prose && !answer.is_page && !answer.is_receipt;
        let evidence = if step.was_refused {
            Evidence::Repeat
        } else if is_action && (is_blind || made.is_command && is_flaky()) {
            Evidence::Receipt
        } else if may_poll && self.pace.is_slow() && !(step.failed && made.is_command) {
            Evidence::Slow
        } else if answer.is_pending && made.effect.is_some() && may_wait || may_poll && now.asked.is_check {
            Evidence::Polling
        } else if answer.is_receipt && !answer.has_body && answer.exact != last.answer.exact && may_poll {
            // What looks like noise is all that it says, as with a timing.
            Evidence::Receipt
        } else if may_circle && !now.is_listed && alike >= 3 && now.times < 4 {
            return Gain::Idle(Idle { id: answer.gist, ..now.shows(Evidence::Circling, alike + 1) });
        } else if answer.is_page && self.seen.back() != Some(last) {
            Evidence::SamePage
        } else if answer.exact != last.answer.exact && made.effect != Some(Effect::External)
            || is_action && !made.is_command
        {
            Evidence::NearRepeat
        } else {
            Evidence::Repeat
        };
        Gain::Idle(now.shows(evidence, now.times))
    }

    /// The same request, or another page of it, with an answer that is new in a trivial way.
    fn variation(&self, step: &Step, now: &mut Seen, is_known: bool) -> Option<Evidence> {
        let (answer, is_look) = (now.answer, step.made.effect == Some(Effect::Read));
        let pages = || self.latest().filter(|seen| seen.asked.source == now.asked.source);
        let last = pages().next()?;
        let (figures, before) = (answer.figures, last.answer.figures);
        // A few lines may be known ones by chance.
        let is_list = is_look && answer.lines >= 4;
        let is_known = is_known && is_list;
        if last.asked.exact != now.asked.exact {
            let had_items = || pages().any(|seen| seen.answer.gist != answer.gist && !seen.answer.failed);
            // It may be one page with the cursor of the next.
            let is_one_page = is_look && answer.has_body && figures.frame == before.frame && figures.count <= 2;
            let is_the_end = || (is_look || !answer.is_receipt) && had_items();
            let is_stale = if last.answer.gist == answer.gist { is_the_end() } else { is_known || is_one_page };
            return (is_stale && last.step >= self.changed_at).then_some(Evidence::Stale);
        }
        if self.pace.is_slow() || self.pace.waited(step, last.step, answer.is_pending).is_some() {
            return None;
        }
        if figures.frame != before.frame {
            let is_reordered = is_list && figures.unordered == before.unordered;
            return (is_reordered || is_known && last.answer.lines == answer.lines).then_some(Evidence::Stale);
        }
        now.has_risen = last.has_risen || figures.sum > before.sum;
        now.has_fallen = last.has_fallen || figures.sum < before.sum;
        let counts_calls = figures.sum.wrapping_sub(before.sum) == now.step.abs_diff(last.step);
        if counts_calls && answer.has_body && answer.lines > 1 && !answer.is_pending && (is_look || now.asked.has_prose)
        {
            Some(Evidence::Stale)
        } else {
            (now.has_risen && now.has_fallen && figures.count <= 2 && !is_look && now.asked.bytes > 0)
                .then_some(Evidence::Churn)
        }
    }

    /// Another request, or another answer.
    fn attempt(&mut self, step: &Step, now: &mut Seen, task: &str) -> Gain {
        let (made, asked, answer) = (step.made, &step.made.asked, now.answer);
        let recent = || self.seen.iter().rev().take(WORDED).filter(|seen| seen.asked.tool == asked.tool);
        let is_sent = made.effect == Some(Effect::External) && !step.failed;
        let same = recent().find(|seen| seen.answer.gist == answer.gist || is_sent && !seen.answer.failed);
        // A command that fails in a new way each time that it is run is moving something on.
        let moves_on = || made.is_command && same.is_none() && recent().any(|seen| seen.asked.exact == asked.exact);
        let progress = match made.effect {
            Some(Effect::Read | Effect::Wait) | None => Gain::News,
            _ if answer.is_page => Gain::NewPage,
            _ if step.failed && (is_edit(step) || made.writes.is_empty() && !moves_on()) => Gain::News,
            _ => Gain::Change,
        };
        if step.was_refused {
            return self.one_more_failure(Evidence::Flailing, now);
        } else if asked.is_echo {
            return self.one_more(Evidence::Talk, 0, now);
        }
        let Some(last) = same.or(recent().next()).filter(|_| same.is_some() || step.failed) else { return progress };
        let fresh: Vec<_> = asked.terms.iter().filter(|term| !last.asked.terms.contains(term)).copied().collect();
        // The next item of a sweep takes the place of the last, and leaves the length as it was.
        let is_sweep = recent().take(2).all(|seen| seen.asked.pieces == asked.pieces);
        let names_both = || words(step.text).any(|word| word.len() > 3 && asked.has(word) && last.asked.has(word));
        let is_one_file = last.answer.failed && (made.writes.is_empty() || last.asked.subject == asked.subject);
        let is_one_job = if is_edit(step) { is_one_file } else { same.is_some() && !is_sweep && names_both() };
        if step.failed && is_one_job && !answer.is_pending && last.step >= self.changed_at {
            return self.one_more_failure(Evidence::Flailing, now);
        }
        let kin = || recent().filter(|seen| seen.asked.subject == asked.subject);
        let new_terms = asked.terms.iter().filter(|term| !kin().any(|seen| seen.asked.terms.contains(term))).count();
        let is_reworded = same.is_some()
            && asked.has_prose
            && asked.is_short()
            && (!is_sweep || fresh.is_empty() && asked.terms != last.asked.terms)
            && new_terms * 2 < asked.terms.len();
        now.is_listed = !is_reworded && self.shown.lists_one_of(&fresh, task);
        let is_look = made.effect == Some(Effect::Read);
        let is_work = is_sent || !step.failed && (made.effect == Some(Effect::Write) || !is_look && answer.is_receipt);
        let evidence = if is_reworded && !answer.is_page {
            if new_terms == 0 { Evidence::Restated } else { Evidence::SameAnswer }
        } else if same.is_none() || now.is_listed || is_work || last.step < self.changed_at || answer.is_page {
            return if same.is_some() && answer.is_page { Gain::Nothing } else { progress };
        } else if asked.extends(&last.asked) {
            Evidence::Restated
        } else if step.failed || answer.steady == last.answer.steady {
            Evidence::SameAnswer
        } else {
            return progress;
        };
        self.one_more(evidence, answer.gist, last)
    }

    /// Evidence that is counted by the turns since the last progress, whose step was the first of its kind.
    fn one_more(&self, evidence: Evidence, id: u64, like: &Seen) -> Gain {
        Gain::Idle(Idle { id, ..like.shows(evidence, self.idle_turns.saturating_add(1)) })
    }

    /// Evidence that is counted by the failures since the last change.
    fn one_more_failure(&self, evidence: Evidence, now: &Seen) -> Gain {
        let failures = || self.unchanged().filter(|seen| seen.answer.failed);
        Gain::Idle(Idle { id: 1, ..failures().last().unwrap_or(now).shows(evidence, failures().count() as u32 + 1) })
    }
}

/// Whether it is a tool's change to a file or a record, which says in full what it does.
fn is_edit(Step { made, .. }: &Step) -> bool {
    made.effect == Some(Effect::Write) && !made.is_command && (!made.writes.is_empty() || made.asked.has_lines)
}
