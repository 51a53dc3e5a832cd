//! A transcript in which each line names its agent, after the fact or while it is written.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use checkrein_core::MAIN;
use serde_json::Value;

use crate::driver::Driver;
use crate::item::Item;
use crate::json;
use crate::log::{DatabaseError, Listener, Logged, Timeline, Wanted};
use crate::meter::Follower;

/// Knows the lines of one host's transcripts.
pub(crate) trait SharedLog {
    /// A line that has none of these texts says nothing of usage, words or the working folder.
    const MARKS: &[&str];

    /// Adds the items in a line, and returns the id of their agent unless that is the top one.
    fn read<'l>(line: &'l Value, timeline: &mut Timeline) -> Option<&'l str>;

    /// The events in a line, each with its agent's id. None if it is no JSON.
    fn events(line: &str, timeline: &mut Timeline) -> Option<Vec<(String, Logged)>> {
        let line: Value = json::line(line)?;
        timeline.advance_to(line.get("timestamp").and_then(Value::as_str));
        let agent = Self::read(&line, timeline).unwrap_or(MAIN);
        Some(timeline.events.drain(..).map(|event| (agent.to_owned(), event)).collect())
    }

    fn is_marked(line: &str) -> bool {
        Self::MARKS.iter().any(|mark| line.contains(mark))
    }

    /// Reads the files of one conversation.
    fn replay(paths: &[PathBuf], wanted: Wanted, listener: Listener) -> Result<(), DatabaseError> {
        let mut all = Vec::new();
        for path in paths {
            let mut timeline = Timeline::default();
            for line in BufReader::new(File::open(path)?).split(b'\n') {
                let line = line?;
                let line = String::from_utf8_lossy(&line);
                let line = line.trim_start_matches('\u{feff}').trim();
                if !line.is_empty() && (wanted == Wanted::All || Self::is_marked(line)) {
                    let damage = || Item::Caveat("A line of its log could not be read.".to_owned());
                    let events = Self::events(line, &mut timeline);
                    all.extend(
                        events.unwrap_or_else(|| vec![(MAIN.into(), Logged { at: timeline.now, item: damage() })]),
                    );
                }
            }
        }
        if all.iter().all(|(_, event)| matches!(event.item, Item::Caveat(_))) && !all.is_empty() {
            return Err("none of its lines can be read; if it is compressed, unpack it".into());
        }
        if paths.len() > 1 {
            all.sort_by_key(|(_, event)| event.at);
        }
        listener(all);
        Ok(())
    }
}

impl<L: SharedLog> Follower for L {
    fn is_prompt(line: &str) -> bool {
        let events = line.contains("\"user").then(|| Self::events(line, &mut Timeline::default())).flatten();
        events.iter().flatten().any(|(agent, event)| agent == MAIN && matches!(event.item, Item::Prompt { .. }))
    }

    fn read(&mut self, line: &str, _: &str, driver: &mut dyn Driver) -> Vec<Item> {
        let events = Self::is_marked(line).then(|| Self::events(line, &mut Timeline::default())).flatten();
        let mut own = Vec::new();
        for (agent, Logged { item, .. }) in events.into_iter().flatten() {
            // The host's own helpers fire no hook.
            let is_subagents = agent != MAIN && driver.run().is_some_and(|run| run.knows_agent(&agent));
            match item {
                Item::Used(_) if is_subagents => driver.record(&agent, item),
                Item::Words(_) if agent != MAIN => {}
                item => own.push(item),
            }
        }
        own
    }
}

/// The text at a JSON pointer.
pub(crate) fn text<'v>(value: &'v Value, pointer: &str) -> Option<&'v str> {
    value.pointer(pointer)?.as_str()
}

/// The count under a key, or else 0.
pub(crate) fn count(value: &Value, key: &str) -> u64 {
    value.get(key).and_then(Value::as_u64).unwrap_or_default()
}

/// The list at a JSON pointer, or else an empty one.
pub(crate) fn list<'v>(value: &'v Value, pointer: &str) -> &'v [Value] {
    value.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}
