//! The engine's state between two updates, so that neither has to read the record.
//!
//! It is only a cache. One that is torn, or from another build, fails its checksum and is made again from the record.
//! Its fields have no names, so no type in the state may skip one when it is serialised.

use checkrein_core::Policy;
use serde::Serialize;
use xxhash_rust::const_xxh3;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::Record;

/// Room for any usual snapshot.
pub(crate) const USUAL_SIZE: usize = 16 * 1024;

/// The first bytes of what is sealed, which change when it does.
pub(crate) type Checksum = [u8; 8];

/// `value` behind its checksum and its length. It may be written over a longer one.
pub(crate) fn seal(value: &impl Serialize, seed: u64, room: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(room);
    bytes.extend([0; 12]);
    let mut bytes = postcard::to_extend(value, bytes).unwrap_or_default();
    if let Some((head, body)) = bytes.split_first_chunk_mut::<12>() {
        let (sum, length) = head.split_at_mut(8);
        sum.copy_from_slice(&xxh3_64_with_seed(body, seed).to_le_bytes());
        length.copy_from_slice(&(body.len() as u32).to_le_bytes());
    }
    bytes
}

/// The bytes of the value, if they are as they were sealed.
pub(crate) fn unseal(bytes: &[u8], seed: u64) -> Option<&[u8]> {
    let (sum, rest) = bytes.split_first_chunk()?;
    let (length, rest) = rest.split_first_chunk()?;
    rest.get(..u32::from_le_bytes(*length) as usize).filter(|body| xxh3_64_with_seed(body, seed).to_le_bytes() == *sum)
}

/// Differs between any two builds whose snapshots may.
fn build() -> u64 {
    const LAYOUT: u64 = const_xxh3::xxh3_64(include_bytes!("record.rs"));
    xxh3_64_with_seed(checkrein_core::BUILD.as_bytes(), LAYOUT) ^ xxh3_64(env!("CARGO_PKG_VERSION").as_bytes())
}

/// A session's last run. With a `policy`, its writer may go on to add lines by that policy and save no snapshot.
pub(crate) fn encode(record: &Record, policy: Option<&Policy>) -> Vec<u8> {
    seal(&(record, build(), policy), build(), USUAL_SIZE)
}

/// The run, and a way to the policy, which is seldom needed.
pub(crate) fn decode(bytes: &[u8]) -> Option<(Record, impl FnOnce() -> Option<Policy>)> {
    let ((record, end), rest): ((Record, u64), _) = postcard::take_from_bytes(unseal(bytes, build())?).ok()?;
    // A record that was read out of step does not end where it should.
    (end == build()).then_some((record, move || postcard::from_bytes(rest).ok().flatten()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_snapshot_of_another_build_is_not_believed() {
        let saved = (Record::new(1, checkrein_core::Start::default()), build(), None::<Policy>);
        assert!(decode(&seal(&saved, build(), 0)).is_some());
        assert!(decode(&seal(&saved, build() ^ 1, 0)).is_none());
    }
}
