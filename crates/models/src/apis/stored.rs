//! For the APIs that store a conversation: the ids of the replies that checkrein made up, which come back as parents.

use crate::ending::{OURS, Reply};

/// Parts the pieces of a made-up response id: its own, its real parent, and the calls that the parent still awaits.
const APART: char = '~';
/// What a model is given in place of a result that was never forwarded, or a reply that it never made.
pub const LOST: &str = "checkrein ended the run at this point.";

pub fn made_up_id(reply: &Reply, prefix: &str) -> String {
    let mut id = vec![reply.id(prefix)];
    if let Some(parent) = &reply.parent {
        id.extend(parent.split(APART).skip(is_made_up(parent).into()).map(str::to_owned));
        id.extend(reply.unanswered.iter().filter(|call| !is_made_up(call)).cloned());
    }
    id.join(&APART.to_string())
}

pub fn is_made_up(id: &str) -> bool {
    id.split_once('_').is_some_and(|(_, rest)| rest.starts_with(OURS))
}

/// For a made-up response id: the last real response, or nothing, and the calls that it still awaits.
pub fn real_parent(id: &str) -> Option<(&str, impl Iterator<Item = &str>)> {
    let mut pieces = id.split(APART).skip(1);
    is_made_up(id).then(|| (pieces.next().unwrap_or_default(), pieces))
}
