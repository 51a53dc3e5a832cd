//! The bounds of a ledger in memory.

use checkrein_ledger::Ledger;

use crate::{step, steps};

#[test]
fn the_least_used_sessions_make_room_unless_pinned() {
    let ledger = Ledger::memory();
    let _pin = ledger.pin("pinned");
    let keys = ["pinned", "idle"].map(str::to_owned).into_iter().chain((0..5000).map(|n| n.to_string()));
    keys.for_each(|key| drop(step(&ledger, &key)));
    assert_eq!(ledger.runs().runs.len(), 2000);
    assert_eq!(["pinned", "idle", "4999"].map(|key| steps(&ledger, key)), [1, 0, 1]);
}
