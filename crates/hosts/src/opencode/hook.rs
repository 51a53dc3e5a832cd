//! The items in an event of either version.

use super::{v1, v2};
use crate::driver::Decoded;
use crate::item::Item;
use crate::plugin::{self, Envelope, Member};

pub(crate) fn decode(text: &str) -> Decoded<'_> {
    let mut sent: Envelope = serde_json::from_str(text)?;
    // Both versions have the tool hooks, in different shapes.
    let is_v2 = sent.payload.get("sessionID").or(sent.payload.get("data")).is_some();
    let mut items = match sent.event.as_str() {
        "permission.asked" => vec![question(&sent)],
        "permission.replied" => vec![Item::Answered],
        _ if is_v2 => v2::item(&sent).into_iter().collect(),
        _ => v1::items(&sent),
    };
    items.retain(|item| !sent.turn.aside || matches!(item, Item::Used(_) | Item::Prompt { .. } | Item::Compacting));
    if sent.lineage.is_empty() {
        let own = ["/sessionID", "/data/sessionID", "/input/sessionID", "/input/properties/sessionID"];
        let id = own.iter().find_map(|at| sent.text(at)).map(str::to_owned);
        sent.lineage.extend(id.map(|id| Member { id, agent: None }));
    }
    // In 1.x an ending is known by a part.
    if let Some(part) = sent.payload.pointer("/input/properties/part") {
        sent.turn.id = part["id"].as_str().map(str::to_owned);
    }
    plugin::event(sent, items)
}

/// What a prompt for permission is about, in the words of 1.x or of 2.x.
fn question(sent: &Envelope) -> Item {
    let said = ["/permission", "/patterns/0", "/action", "/resources/0"].into_iter().filter_map(|at| sent.text(at));
    Item::Asked(said.collect::<Vec<_>>().join(" "))
}
