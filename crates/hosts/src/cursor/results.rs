//! What came of a call, of which Cursor tells a hook less than it tells its model.

use checkrein_core::{one_line, redacted};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::driver::{Driver, Verdict};
use crate::item::{Item, ToolCall};
use crate::results::ToolResult;

/// The tools whose results come as a count or a bare success. The arguments of some are cut down likewise.
const SUMMED_UP: &str =
    "Read List Grep Fetch ReadLints ComputerUse RecordScreen WriteShellStdin ListMcpResources FetchMcpResource";
const CONTENTS: &str = "contents";
const LAST_READ: &str = "last read";

/// A read whose result is held back. An edit comes as a read and a write under one id, and shows the model nothing.
#[derive(Serialize, Deserialize)]
struct Read {
    agent: String,
    id: String,
    text: String,
    failed: bool,
}

/// The read with this id is about to return this content.
pub(super) fn see(driver: &mut dyn Driver, id: &str, content: &str) {
    driver.remember_also(CONTENTS, (id.to_owned(), digest(content)));
}

/// Reports a result. Two that are summed up alike need not be the same, so each counts as new unless it was seen.
pub(super) fn report(driver: &mut dyn Driver, agent: &str, call: ToolCall, mut result: ToolResult) -> Verdict {
    let Some(id) = call.id.clone().filter(|_| SUMMED_UP.split(' ').any(|tool| tool == call.tool)) else {
        return driver.decide(agent, Item::Returned(call, result));
    };
    if !result.failed {
        let seen = driver.recall::<Vec<(String, String)>>(CONTENTS).into_iter().rfind(|(call, _)| *call == id);
        result.text += &format!("\ndigest: {}", seen.map_or_else(|| digest(&id), |(_, digest)| digest));
    }
    if call.tool != "Read" {
        return driver.decide(agent, Item::Returned(call, result));
    }
    let earlier = release(driver, Some(&id));
    let text = one_line(&redacted(&result.text), 500);
    driver.remember(LAST_READ, &Read { agent: agent.to_owned(), id, text, failed: result.failed });
    earlier
}

/// Reports the result that was held back, unless this `next` call has its id, and so takes its place.
pub(super) fn release(driver: &mut dyn Driver, next: Option<&str>) -> Verdict {
    let Some(Read { agent, id, text, failed }) = driver.recall(LAST_READ) else { return Verdict::Proceed };
    driver.forget(LAST_READ);
    if next == Some(&id) {
        Verdict::Proceed
    } else {
        driver.decide(&agent, Item::outcome(&id, ToolResult { text, failed }))
    }
}

/// In letters, since stuck detection looks past ids and counters.
fn digest(text: &str) -> String {
    xxh3_64(text.as_bytes()).to_le_bytes().iter().map(|byte| char::from(b'a' + byte % 26)).collect()
}
