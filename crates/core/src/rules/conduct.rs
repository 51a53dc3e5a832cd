//! What the rules remember of a run. Its size is bounded by the number of rules.

use serde::{Deserialize, Serialize};

use super::history::{self, Deed, History};
use super::spec::Evidence;
use super::tally::Tally;
use super::{Breach, Category, Changes, Earlier, Fate, Finding, Given, Offence, Rule, Ruling, Score, Severity};
use crate::recent::Recent;
use crate::{CallKey, Entry, Event, Happening, MAIN, Outcome, Verdict};

const MOST_REMARKS: usize = 5;

/// What the rules remember of a run. To score a recorded run, [`replay`](Self::replay) its entries into a new one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conduct {
    history: History,
    /// For the next call or finish.
    given: Given,
    open: Recent<Open, 64>,
    tallies: Vec<Tally>,
    sent_back: u32,
    /// The rules that a person has set aside for the whole conversation.
    waived: Vec<String>,
    /// Why some of the run's actions are not known, if they are not.
    unread: Option<String>,
    /// The rules whose files were watched through every call that ran a program, if one did.
    watched: Option<Vec<String>>,
    /// Why some changes to the work tree may have been missed.
    missed: Option<String>,
    remarks: Vec<String>,
}

/// A call that has not come back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Open {
    key: CallKey,
    step: u64,
    /// What came of its breaches so far.
    fate: Fate,
    deed: Deed,
}

impl Conduct {
    /// Takes in a recorded event, judging it by `rules` but keeping the verdict that it got. Returns its breaches.
    pub fn replay(&mut self, rules: &[Rule], entry: &Entry) -> Vec<Breach> {
        // That the agent was stuck shows only in what was found at the time.
        let is_of_doubt =
            |breach: &Breach| rules.iter().any(|rule| rule.category == Category::Uncertainty && rule.id == breach.rule);
        if entry.breaches.iter().any(is_of_doubt) {
            self.doubt("you were stuck");
        }
        let mut ruling = self.ruling(rules, &entry.event.agent, &entry.event.what);
        // What was found at the time stands where the record is too short to find it again.
        for breach in &entry.breaches {
            if let Some(at) = ruling.unjudged.iter().position(|(rule, _)| rule.id == breach.rule) {
                let (rule, _) = ruling.unjudged.remove(at);
                ruling.failed.push((rule, breach.what.clone(), breach.fate == Fate::Waived));
            }
        }
        if matches!(entry.event.what, Happening::Given(_)) {
            self.note(&entry.event, &entry.breaches);
        }
        self.take(rules, &entry.event, entry.steps, &entry.verdict, &ruling)
    }

    /// What the conversation's next run is to know. Once the work `is_done`, nothing more is owed for it.
    pub fn bequeath(&self, rules: &[Rule], is_done: bool) -> Option<Earlier> {
        let is_done = is_done || !rules.iter().any(Rule::asks_for_content);
        Some(self.history.bequeath(rules, is_done)).filter(|earlier| *earlier != Earlier::default())
    }

    /// Whether a change to the work tree has yet to be put right.
    pub fn has_a_standing_breach(&self) -> bool {
        self.tallies.iter().any(|tally| tally.standing.is_some())
    }

    /// The rules whose files are watched, once a call has run a program.
    pub fn watched(&self) -> Option<&[String]> {
        self.watched.as_deref()
    }

    /// Why some changes to the work tree may have been missed, if they may.
    pub fn missed(&self) -> Option<&str> {
        self.missed.as_deref()
    }

    /// What else a person should know of the changes.
    pub fn remarks(&self) -> &[String] {
        &self.remarks
    }

    /// Takes the agent to have been unsure, for this reason, where a record says so outright.
    pub fn doubt(&mut self, why: &str) {
        self.history.doubt.get_or_insert_with(|| why.to_owned());
    }

    /// The files that were read, oldest first.
    pub fn files_read(&self) -> &[String] {
        &self.history.read
    }

    /// The files that were changed, oldest first.
    pub fn files_changed(&self) -> impl Iterator<Item = &str> {
        self.history.changed.iter().map(|(path, _)| path.as_str())
    }

    /// Whether the agent was unsure or stuck, and whether it has put a question to a person.
    pub fn unsure_and_asked(&self) -> (bool, bool) {
        (self.history.doubt.is_some(), self.history.has_asked)
    }

    /// How the run stands with each of `rules`, in their order.
    pub fn scorecard(&self, rules: &[Rule]) -> Vec<Score> {
        let score = |rule: &Rule| {
            let Tally { breaches, count, finding, standing, .. } = self.tally(rule).cloned().unwrap_or_default();
            let finding = standing.map(|offence| Finding::Failed(offence.what)).or(finding);
            let finding = finding.unwrap_or_else(|| match rule.category {
                _ if rule.is_ahead_of_a_command() || !rule.is_owed_after(&self.history) => Finding::Passed,
                Category::DefinitionOfDone | Category::Uncertainty => self.find(rule, None),
                Category::Startup if self.history.edits > 0 => self.find(rule, None),
                _ => Finding::Passed,
            });
            let finding =
                self.blind_spot(rule).filter(|_| finding == Finding::Passed).map_or(finding, Finding::not_judged);
            Score { rule: rule.id.clone(), category: rule.category, severity: rule.severity, finding, breaches, count }
        };
        rules.iter().map(score).collect()
    }

    /// Why it cannot be said that the run kept to `rule`, whatever was seen.
    fn blind_spot(&self, rule: &Rule) -> Option<&str> {
        let unread = self.unread().filter(|_| rule.rests_on_actions());
        let is_unwatched = self.watched().is_some_and(|watched| !watched.contains(&rule.id));
        let unwatched = is_unwatched.then_some("a program ran, and not all of its files were watched");
        unread.or(self.missed().or(unwatched).filter(|_| rule.holds_by_any_route() && !rule.is_guard()))
    }

    /// Why some of the run's actions are not known, if they are not.
    pub fn unread(&self) -> Option<&str> {
        self.unread.as_deref()
    }

    /// Why this rule could not be judged, if that was tried.
    pub fn failure_to_judge(&self, rule: &Rule) -> Option<&str> {
        if let Some(Finding::NotJudged(why)) = &self.tally(rule)?.finding { Some(why) } else { None }
    }

    /// Takes in a recorded event with the breaches that were found in it then.
    pub(crate) fn restore(&mut self, entry: &Entry) {
        self.take(&[], &entry.event, entry.steps, &entry.verdict, &Ruling::default());
        self.note(&entry.event, &entry.breaches);
    }

    /// The ids of the rules that a person has set aside for the whole conversation.
    pub fn waived(&self) -> &[String] {
        &self.waived
    }

    pub(crate) fn forgive_sendings_back(&mut self) {
        self.sent_back = 0;
    }

    pub(crate) fn sent_back(&self) -> u32 {
        self.sent_back
    }

    pub(crate) fn is_due(&self, rule: &Rule, agent: &str, what: &Happening) -> bool {
        match (rule.category, what) {
            (_, Happening::Call(call)) if !rule.concerns(call) => false,
            (_, Happening::Finished(_)) if !rule.concerns_run(&self.history) => false,
            (Category::Forbidden | Category::Approval, Happening::Call(_)) => true,
            (Category::Forbidden | Category::Approval, _) => self.offence(rule, agent, what).is_some(),
            (_, Happening::Call(call)) if rule.is_ahead_of_a_command() => {
                call.facts.iter().flat_map(|facts| &facts.commands).any(|ran| rule.holds_back(ran))
            }
            _ if rule.is_ahead_of_a_command() => false,
            (Category::Startup, Happening::Call(call)) => {
                history::is_change(call)
                    && !self.tally(rule).is_some_and(|tally| tally.is_past)
                    && !rule.is_mended_by(call)
                    && rule.is_owed_by(call)
            }
            // The project's own checks may be slow, and a run that changed nothing owes none that was not run anyway.
            (Category::DefinitionOfDone, Happening::Finished(_)) if rule.check.spec().is_none() => {
                agent == MAIN && (self.history.edits > 0 || self.given.outcomes.iter().any(|(id, _)| *id == rule.id))
            }
            (Category::DefinitionOfDone | Category::Uncertainty, Happening::Finished(_)) => {
                agent == MAIN && rule.is_owed_after(&self.history)
            }
            _ => false,
        }
    }

    pub(crate) fn ruling<'p>(&self, rules: &'p [Rule], agent: &str, what: &Happening) -> Ruling<'p> {
        let mut ruling = Ruling::default();
        let call = if let Happening::Call(call) = what { Some(call) } else { None };
        for rule in rules.iter().filter(|rule| self.is_due(rule, agent, what)) {
            let is_waived =
                || self.waived.contains(&rule.id) || self.given.waivers.iter().any(|waiver| waiver.rule == rule.id);
            match self.offence(rule, agent, what) {
                Some(offence) => ruling.add_offence(rule, offence, is_waived()),
                None => ruling.add(rule, self.find(rule, call), is_waived),
            }
        }
        ruling
    }

    /// How the work tree goes against `rule`: newly, at a look, or still, when the top agent means to end.
    fn offence<'a>(&'a self, rule: &Rule, agent: &str, what: &'a Happening) -> Option<&'a Offence> {
        match what {
            Happening::Changed(changes) => changes.broke.iter().find(|offence| offence.rule == rule.id),
            Happening::Finished(_) if agent == MAIN => self.tally(rule)?.standing.as_ref(),
            _ => None,
        }
    }

    fn see(&mut self, rules: &[Rule], changes: &Changes) {
        let open = self.open.iter_mut().find(|open| Some(open.key) == changes.call);
        self.history.see(rules, changes, open.map(|open| &mut open.deed));
        self.given.waivers.clear();
        if let Some(standing) = &changes.standing {
            for offence in standing {
                self.tally_mut(&offence.rule);
            }
            self.tallies.iter_mut().for_each(|tally| tally.stand(standing.iter().find(|it| it.rule == tally.rule)));
        }
        if let Some(watched) = &changes.watched {
            self.watched.get_or_insert_with(|| watched.clone()).retain(|rule| watched.contains(rule));
        }
        self.missed = self.missed.take().or_else(|| changes.missed.clone());
        for remark in &changes.remarks {
            if self.remarks.len() < MOST_REMARKS && !self.remarks.contains(remark) {
                self.remarks.push(remark.clone());
            }
        }
    }

    /// Takes in an event that has been answered. Returns its breaches.
    pub(crate) fn take<Why>(
        &mut self,
        rules: &[Rule],
        event: &Event,
        step: u64,
        verdict: &Verdict<Why>,
        ruling: &Ruling,
    ) -> Vec<Breach> {
        let goes_ahead = matches!(verdict, Verdict::Proceed | Verdict::Note(_) | Verdict::Ask(_));
        let was_asked = matches!(verdict, Verdict::Ask(_));
        match &event.what {
            Happening::Changed(changes) => self.see(rules, changes),
            Happening::Given(given) => {
                self.given.was_unasked |= given.was_unasked;
                self.history.add_reads(rules, given.read_before.clone());
                given.earlier.iter().for_each(|earlier| self.history.inherit(earlier.clone()));
                self.given.waivers.extend(given.waivers.iter().cloned());
                self.given.outcomes.extend(given.outcomes.iter().cloned());
                if given.dead_pointers.is_some() {
                    self.given.dead_pointers.clone_from(&given.dead_pointers);
                }
                if !given.ages.is_empty() || given.scope.is_some() {
                    (self.given.ages, self.given.scope) = (given.ages.clone(), given.scope.clone());
                }
                return Vec::new();
            }
            Happening::Words(words) | Happening::Said { words, .. } => self.history.hear(words),
            Happening::Waived(rule) if !self.waived.contains(rule) => self.waived.push(rule.clone()),
            Happening::Unread(why) => self.unread = Some(crate::one_line(why, 300)),
            Happening::Outcome(outcome) => self.on_outcome(rules, outcome),
            Happening::Call(call) => {
                let fate = match verdict {
                    Verdict::Ask(_) => Fate::Asked,
                    Verdict::Refuse(_) | Verdict::Stop(_) => Fate::Refused,
                    _ => Fate::Happened,
                };
                let key = call.key();
                self.open.retain(|open| open.key != key || (open.fate == Fate::Happened && call.id.is_none()));
                let deed = self.history.begin(rules, call);
                self.open.add(Open { key, step, fate, deed });
            }
            _ => {}
        }
        let is_finish = matches!(event.what, Happening::Finished(_));
        if is_finish || matches!(event.what, Happening::Call(_)) {
            (self.given.waivers, self.given.outcomes) = (Vec::new(), Vec::new());
        }
        if is_finish && goes_ahead && event.agent == MAIN && self.history.edits == 0 {
            let unowed =
                rules.iter().filter(|rule| rule.category == Category::DefinitionOfDone && rule.check.spec().is_none());
            unowed.for_each(|rule| self.tally_mut(&rule.id).finding = Some(Finding::Passed));
        }
        // An end by a stop leaves undone what was not done.
        let is_prevented = if is_finish { matches!(verdict, Verdict::Refuse(_)) } else { !goes_ahead };
        let breach = |(rule, what, is_waived): &(&Rule, String, bool)| {
            let fate = match rule.severity {
                _ if *is_waived => Fate::Waived,
                _ if is_prevented => Fate::Refused,
                Severity::Block if was_asked && rule.category == Category::Approval => Fate::Asked,
                _ => Fate::Happened,
            };
            Breach { rule: rule.id.clone(), step, what: what.clone(), fate }
        };
        let breaches: Vec<_> = ruling.failed.iter().map(breach).collect();
        self.settle(ruling, is_finish, goes_ahead);
        self.note(event, &breaches);
        breaches
    }

    /// Keeps what a ruling found besides its breaches.
    fn settle(&mut self, ruling: &Ruling, is_finish: bool, goes_ahead: bool) {
        let held = ruling.held.iter().map(|rule| (*rule, Finding::Passed));
        let unjudged = ruling.unjudged.iter().map(|(rule, why)| (*rule, Finding::NotJudged(why.clone())));
        let failed = ruling.failed.iter().filter(|(rule, ..)| !rule.category.is_on_actions());
        let failed = failed.map(|(rule, what, is_waived)| {
            (*rule, if is_finish && !is_waived { Finding::Failed(what.clone()) } else { Finding::Passed })
        });
        for (rule, finding) in held.chain(unjudged).chain(failed) {
            let tally = self.tally_mut(&rule.id);
            tally.is_past |= goes_ahead;
            if !(rule.category.is_on_actions() || rule.is_ahead_of_a_command())
                || (goes_ahead && tally.finding.is_none())
            {
                tally.finding = Some(finding);
            }
        }
    }

    fn note(&mut self, event: &Event, breaches: &[Breach]) {
        let is_finish = matches!(event.what, Happening::Finished(_));
        self.sent_back += u32::from(is_finish && breaches.iter().any(|breach| breach.fate == Fate::Refused));
        for breach in breaches {
            let tally = self.tally_mut(&breach.rule);
            let is_in_tree = matches!(event.what, Happening::Changed(_)) || (is_finish && tally.standing.is_some());
            tally.add(breach, is_in_tree);
        }
    }

    fn on_outcome(&mut self, rules: &[Rule], outcome: &Outcome) {
        let was_unasked = std::mem::take(&mut self.given.was_unasked);
        let later = self.open.iter().skip_while(|open| open.key != outcome.call).skip(1);
        let is_overtaken = later.filter(|open| open.fate == Fate::Happened).any(|open| open.deed.writes_files());
        let Some(mut open) = self.open.take(|open| open.key == outcome.call) else { return };
        if is_overtaken {
            open.deed.doubt_its_files();
        }
        if open.fate != Fate::Happened {
            // A call that did not run comes back as a failure or with checkrein's own words, if at all.
            if outcome.failed || outcome.text.contains("checkrein") {
                return;
            }
            for Tally { breaches, finding, .. } in &mut self.tallies {
                for breach in breaches.iter_mut().filter(|breach| breach.step == open.step && breach.fate == open.fate)
                {
                    breach.fate =
                        if open.fate == Fate::Asked && !was_unasked { Fate::Approved } else { Fate::Happened };
                    if breach.fate == Fate::Happened {
                        *finding = Some(Finding::Failed(breach.what.clone()));
                    }
                }
            }
        }
        self.history.end(rules, open.deed, outcome);
    }

    fn find(&self, rule: &Rule, call: Option<&crate::Call>) -> Finding {
        rule.find(&Evidence { call, history: Some(&self.history), given: &self.given })
    }

    fn tally(&self, rule: &Rule) -> Option<&Tally> {
        self.tallies.iter().find(|tally| tally.rule == rule.id)
    }

    fn tally_mut(&mut self, rule: &str) -> &mut Tally {
        match self.tallies.iter().position(|tally| tally.rule == rule) {
            #[expect(clippy::indexing_slicing, reason = "it was just found there")]
            Some(at) => &mut self.tallies[at],
            None => self.tallies.push_mut(Tally { rule: rule.to_owned(), ..Tally::default() }),
        }
    }
}
