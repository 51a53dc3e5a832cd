//! Leaves one charge for each response, however many reported it.
//!
//! Copies in a host's logs share an id. A proxy records a response under its hold's id, and some hooks under one that
//! they make up, so a ledger's charge may also be known by its tokens, its model and its time.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use checkrein_core::Tokens;
use checkrein_hosts::ModelUsage;
use checkrein_models::may_be_one_model;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::charge::{Charge, Origin, Witness};
use super::reading::Reading;

/// How far apart, in milliseconds, two witnesses may put one moment.
const MOST_SKEW: u64 = 30_000;

/// One charge for each response in these files.
pub(super) fn each(readings: Vec<Reading>) -> Vec<Charge> {
    let (mut records, logs): (Vec<_>, Vec<_>) = readings.into_iter().partition(|reading| reading.run.is_some());
    let (totals, charges) = of_logs(logs).into_iter().partition(Charge::is_total);
    let mut counted = Counted { charges, totals, by_input: HashMap::new(), indexed: 0 };
    // Of two copies of a record, the one that goes further counts.
    records.sort_by_key(|record| (record.run.as_ref().map(|(_, began)| *began), Reverse(record.charges.len())));
    let mut runs = BTreeSet::new();
    records.retain(|record| runs.insert(record.run.clone()));
    for witness in [Witness::Agent, Witness::Command, Witness::Proxy] {
        let is_own = |charge: &mut Charge| charge.witness == witness;
        let runs = records.iter_mut().map(|record| record.charges.extract_if(.., is_own).collect::<Vec<_>>());
        let runs: Vec<_> = runs.filter(|run| !run.is_empty()).collect();
        if !runs.is_empty() {
            counted.index();
            runs.into_iter().for_each(|run| counted.add_run(run));
        }
    }
    counted.charges.extend(counted.totals.into_iter().filter(|rest| !rest.is_empty()));
    counted.charges
}

/// A resumed or forked conversation copies responses from another.
fn of_logs(logs: Vec<Reading>) -> Vec<Charge> {
    let most = logs.iter().map(|log| log.charges.len()).sum();
    let (mut charges, mut places) = (Vec::<Charge>::with_capacity(most), HashMap::with_capacity(most));
    for charge in logs.into_iter().flat_map(|log| log.charges).filter(|charge| !charge.is_empty()) {
        let host = xxh3_64(charge.origin.host.as_bytes());
        let key = charge.usage.id.as_ref().map(|id| xxh3_64_with_seed(id.as_bytes(), host));
        let place = key.map(|key| *places.entry(key).or_insert(charges.len()));
        match place.and_then(|place| charges.get_mut(place)) {
            Some(known) => known.merge(charge),
            None => charges.push(charge),
        }
    }
    charges
}

/// The responses so far.
struct Counted {
    charges: Vec<Charge>,
    /// What no witness has reported yet of the conversations whose logs have only a total.
    totals: Vec<Charge>,
    /// The places of those that earlier witnesses reported, by their [`input`].
    by_input: HashMap<(u64, u64), Vec<usize>>,
    indexed: usize,
}

/// What is known of a response from its first event on, and so is the same in every report.
fn input(tokens: &Tokens) -> (u64, u64) {
    (tokens.all_input(), tokens.cache_read)
}

impl Counted {
    /// Lets the next witness find all the responses so far.
    fn index(&mut self) {
        for (place, charge) in self.charges.iter().enumerate().skip(self.indexed) {
            self.by_input.entry(input(&charge.usage.tokens)).or_default().push(place);
        }
        self.indexed = self.charges.len();
    }

    /// Adds what one witness reported in one run.
    fn add_run(&mut self, run: Vec<Charge>) {
        let mut last_found = None;
        for charge in run.into_iter().filter(|charge| !charge.is_empty()) {
            if let Some(place) = self.find(&charge) {
                last_found = Some(place);
                self.charges.get_mut(place).into_iter().for_each(|known| known.confirm(&charge));
                continue;
            }
            let is_sum = charge.usage.id.is_none();
            if !last_found.is_some_and(|place| is_sum && self.confirm_parts(place, &charge)) {
                self.take_from_total(charge);
            }
        }
    }

    /// Adds a response, in place of as much of the total that holds it.
    fn take_from_total(&mut self, mut charge: Charge) {
        let is_named = |total: &Charge| charge.is_named_by(total);
        let holders = self.totals.iter_mut().filter(|total| is_named(total) || total.may_hold(&charge));
        if let Some(total) = holders.min_by_key(|total| !is_named(total)) {
            total.usage.tokens = total.usage.tokens.beyond(&charge.usage.tokens);
            let (folder, labels) = (charge.origin.folder.clone(), charge.origin.labels.clone());
            charge.origin = Arc::new(Origin { host: total.origin.host.clone(), folder, labels });
        }
        self.charges.push(charge);
    }

    /// The place of the response that `charge` reports again. No witness reports one twice.
    fn find(&self, charge: &Charge) -> Option<usize> {
        let places = self.by_input.get(&input(&charge.usage.tokens))?;
        let known = places.iter().filter_map(|&place| Some((place, self.charges.get(place)?)));
        let open = known.filter(|(_, known)| known.may_be_seen_by(charge));
        let alike = open.filter(|(_, known)| known.is_named_by(charge) || known.is_like(charge));
        let nearest = alike.min_by_key(|(_, known)| (!known.is_named_by(charge), known.at.0.abs_diff(charge.at.0)));
        nearest.map(|(place, _)| place)
    }

    /// A hook that has fallen far behind its log reports the rest as one `sum` for each model. Finds its parts in the
    /// log, after the response at `place`, and says whether they are there.
    fn confirm_parts(&mut self, place: usize, sum: &Charge) -> bool {
        let (mut left, mut parts) = (sum.usage.tokens.total(), Vec::new());
        let later = self.charges.iter_mut().skip(place + 1);
        for known in later.filter(|known| known.witness == Witness::Log && known.usage.model == sum.usage.model) {
            let Some(rest) = left.checked_sub(known.usage.tokens.total()) else { break };
            left = rest;
            parts.push(known);
        }
        if left == 0 {
            parts.into_iter().for_each(|part| part.place_by(sum));
        }
        left == 0
    }
}

impl Charge {
    /// Hooks see only their own host's responses.
    fn may_be_seen_by(&self, later: &Self) -> bool {
        self.witness < later.witness && (later.witness != Witness::Agent || self.origin.host == later.origin.host)
    }

    /// Whether this total can have a response in it that a proxy saw.
    fn may_hold(&self, part: &Self) -> bool {
        part.witness > Witness::Agent
            && self.is_in_time_with(part)
            && part.usage.tokens.beyond(&self.usage.tokens).total() == 0
            && may_be_one_model(&self.usage.model, &part.usage.model)
    }

    fn is_in_time_with(&self, other: &Self) -> bool {
        let is_in_time = |one: &Self, other: &Self| one.since.0 <= other.at.0.saturating_add(MOST_SKEW);
        is_in_time(self, other) && is_in_time(other, self)
    }

    fn is_named_by(&self, later: &Self) -> bool {
        self.usage.id.as_ref().zip(later.usage.id.as_ref()).is_some_and(|(own, other)| own.starts_with(other))
    }

    /// Whether a `later` witness's report with the same input is of the same output, model and time. Some logs have
    /// only the first of the output, and an input that met a cache is telling enough.
    fn is_like(&self, later: &Self) -> bool {
        let (own, other) = (&self.usage.tokens, &later.usage.tokens);
        self.is_in_time_with(later)
            && (own.output == other.output || (own.output < other.output && own.input < own.all_input()))
            && may_be_one_model(&self.usage.model, &later.usage.model)
    }

    /// Takes in a `later` witness's report. What a run was charged stands, unless it missed a part.
    fn confirm(&mut self, later: &Self) {
        let ModelUsage { tokens, cost, .. } = later.usage;
        if tokens.total() >= self.usage.tokens.total() {
            (self.usage.tokens, self.usage.cost, self.is_priced) = (tokens, cost, true);
        }
        self.place_by(later);
    }

    /// Takes the labels of a `later` witness's run, and its project. That of a shared proxy is only where it was started.
    fn place_by(&mut self, later: &Self) {
        let (own, other) = (&self.origin, &later.origin);
        let is_placed = later.witness == Witness::Proxy && !own.folder.is_empty();
        let folder = if is_placed { own.folder.clone() } else { other.folder.clone() };
        let more = other.labels.iter().filter(|label| !own.labels.contains(label));
        let labels = own.labels.iter().chain(more).cloned().collect();
        (self.origin, self.witness) = (Arc::new(Origin { host: own.host.clone(), folder, labels }), later.witness);
    }
}
