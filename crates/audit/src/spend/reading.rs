//! Takes the charges out of one file, and parses no line that cannot bear on them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use checkrein_core::{COMMAND, Entry, Happening, Hold, Moment, Start, Tokens, Usage};
use checkrein_hosts::log::{Form, Logged, Timeline, Wanted};
use checkrein_hosts::{Item, Mark, ModelUsage};
use checkrein_ledger::RecordLine;
use memchr::memmem::Finder;

use super::charge::{Charge, Origin, Witness};
use crate::error::{Fault, Unreadable};
use crate::formats::ledger;
use crate::input::{Input, text};
use crate::logs;
use crate::sources::Source;

/// What one file holds.
#[derive(Default)]
pub(super) struct Reading {
    /// In the file's order.
    pub charges: Vec<Charge>,
    /// The id and the start of its run, if it is a ledger's record.
    pub run: Option<(String, Moment)>,
    pub damage: Option<Fault>,
    /// What its subagents' files know it by.
    keys: Vec<String>,
    /// If it was not asked for itself, the key of the file that it belongs to.
    counts_with: Option<String>,
}

/// Reads a file. There is nothing in one that is empty, or spare and no subagent's.
pub(super) fn read(file: &Source) -> Result<Option<Reading>, Unreadable> {
    let input = &mut Input::open(&file.path)?;
    input.read_first_line()?;
    let reading = if !file.is_spare && ledger::recognises(text(input.head()).trim_start()) {
        of_record(input)?
    } else if let Some((host, transcript)) = logs::recognise(input)? {
        let counts_with = transcript.subagent.map(|subagent| subagent.belongs_to).filter(|_| file.is_spare);
        if file.is_spare && counts_with.is_none() {
            return Ok(None);
        }
        let charges = of_log(input, host, transcript.form)?;
        Reading { charges, keys: transcript.keys, counts_with, ..Reading::default() }
    } else if input.head().trim_ascii().is_empty() {
        return Ok(None);
    } else {
        let why = "it is neither a host's log nor a ledger's record; `checkrein audit` reads other formats";
        return Err(Unreadable::Content(why.to_owned()));
    };
    Ok(Some(Reading { damage: input.damage().map(|why| Fault::new(&file.path, why)), ..reading }))
}

/// Drops the spare files, but for those of the others' subagents, at any depth.
pub(super) fn without_strangers(readings: Vec<Reading>) -> Vec<Reading> {
    let (mut kept, mut spare): (Vec<_>, Vec<_>) = readings.into_iter().partition(|it| it.counts_with.is_none());
    while !spare.is_empty() {
        let (before, keys) = (kept.len(), kept.iter().flat_map(|it| it.keys.clone()).collect::<HashSet<_>>());
        kept.extend(spare.extract_if(.., |it| it.counts_with.as_ref().is_some_and(|key| keys.contains(key))));
        if kept.len() == before {
            break;
        }
    }
    kept
}

/// Hands `read` each line that has one of the `marks`.
fn each_marked_line(
    input: &mut Input,
    marks: &[&str],
    mut read: impl FnMut(&[u8]) -> serde_json::Result<()>,
) -> std::io::Result<()> {
    let marks: Vec<_> = marks.iter().map(|mark| Finder::new(mark.as_bytes())).collect();
    input.each_line(|line| if marks.iter().any(|mark| mark.find(line).is_some()) { read(line) } else { Ok(()) })
}

fn of_log(input: &mut Input, host: &str, form: Form) -> Result<Vec<Charge>, Unreadable> {
    let (mut charges, mut timeline) = (Vec::new(), Timeline::default());
    let unplaced = Arc::new(Origin { host: host.to_owned(), ..Origin::default() });
    let mut origin = unplaced.clone();
    match form {
        Form::Lines(mut reader) => each_marked_line(input, reader.keep_to_usage(), |line| {
            timeline.read(&mut *reader, &text(line))?;
            timeline.events.drain(..).for_each(|event| hear(event, &mut origin, &mut charges));
            Ok(())
        })?,
        Form::Document(mut reader) => {
            reader.keep_to_usage();
            timeline.read(&mut *reader, &text(input.rest()?))?;
            timeline.events.into_iter().for_each(|event| hear(event, &mut origin, &mut charges));
        }
        Form::Database(read) => {
            let mut hear_all = |events: Vec<(String, Logged)>| {
                let mut origin = unplaced.clone();
                events.into_iter().for_each(|(_, event)| hear(event, &mut origin, &mut charges));
            };
            read(input.path(), Wanted::Usage, &mut hear_all).map_err(|why| Unreadable::Content(why.to_string()))?;
        }
    }
    Ok(charges)
}

/// Takes in an event of a conversation, which belongs to the first folder that it worked in.
fn hear(Logged { at, item }: Logged, origin: &mut Arc<Origin>, charges: &mut Vec<Charge>) {
    match item {
        Item::Mark(Mark::Entered(folder)) if origin.folder.is_empty() => {
            *origin = Arc::new(Origin { host: origin.host.clone(), folder, labels: Vec::new() });
        }
        Item::Used(usage) => {
            let charge = Charge {
                usage,
                at,
                since: at,
                witness: Witness::Log,
                is_priced: false,
                is_estimate: false,
                origin: origin.clone(),
            };
            // A response may take several lines.
            match charges.last_mut().filter(|last| last.usage.id.is_some() && last.usage.id == charge.usage.id) {
                Some(last) if last.is_total() => (last.usage, last.at) = (charge.usage, at),
                Some(last) => last.merge(charge),
                None => charges.push(charge),
            }
        }
        _ => {}
    }
}

fn of_record(input: &mut Input) -> Result<Reading, Unreadable> {
    let mut first = ledger::first_line(input)?;
    let Start { id, at: began, host, project, task, labels, .. } = first.start.take().unwrap_or_default();
    // Hooks that join a run midway count what came before them.
    let earliest = if task.is_empty() { Moment(0) } else { began };
    let origin = Arc::new(Origin { host, folder: project, labels });
    let witness = |by| if origin.host == COMMAND { Witness::Command } else { by };
    // Each hold is kept as the charge that it becomes if it lapses.
    let (mut charges, mut places, mut holds) = (Vec::<Charge>::new(), HashMap::new(), BTreeMap::<_, Charge>::new());
    let mut of_request = origin.clone();
    let mut take = |line: RecordLine| {
        for Entry { event, verdict, .. } in line.entries {
            match event.what {
                Happening::Labelled(labels) => {
                    of_request = Arc::new(Origin { host: origin.host.clone(), folder: origin.folder.clone(), labels });
                }
                Happening::Hold(Hold { id, tokens, cost, until, .. }) if verdict.is_proceed() => {
                    let tokens = Tokens { input: tokens, ..Tokens::default() };
                    let usage = ModelUsage { id: Some(id.clone()), model: String::new(), tokens, cost: Some(cost) };
                    let (witness, origin) = (witness(Witness::Proxy), of_request.clone());
                    let charge = Charge {
                        usage,
                        at: until,
                        since: event.at,
                        witness,
                        is_priced: true,
                        is_estimate: true,
                        origin,
                    };
                    holds.entry(id).or_insert(charge).at = until;
                }
                Happening::Used(Usage { response, model, tokens, cost, is_estimate }) => {
                    let (since, witness, origin) = match response.as_ref().and_then(|id| holds.get(id)) {
                        Some(held) => (held.since, held.witness, held.origin.clone()),
                        None => (earliest, witness(Witness::Agent), origin.clone()),
                    };
                    let place = response.clone().map(|id| *places.entry(id).or_insert(charges.len()));
                    let usage = ModelUsage { id: response, model, tokens, cost: Some(cost) };
                    let charge = Charge { usage, at: event.at, since, witness, is_priced: true, is_estimate, origin };
                    match place.and_then(|place| charges.get_mut(place)) {
                        Some(known) => known.merge(charge),
                        None => charges.push(charge),
                    }
                }
                _ => {}
            }
        }
    };
    take(first);
    let marks = ["\"used\"", "\"hold\"", "\"labelled\""];
    each_marked_line(input, &marks, |line| serde_json::from_slice(line).map(&mut take))?;
    // A run that nobody has come back to has not charged its lapsed holds yet. The budgets for periods have.
    let now = checkrein_session::now();
    charges.extend(holds.into_iter().filter(|(id, held)| !places.contains_key(id) && held.at <= now).map(|it| it.1));
    Ok(Reading { charges, run: Some((id, began)), ..Reading::default() })
}
