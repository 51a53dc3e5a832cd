//! The engine's state between two updates, so that neither has to read the record.
//!
//! It is only a cache, overwritten in place. One that is torn, or from another build, fails its checksum and is made
//! again from the record.

use std::fs::File;
use std::io::{self, Read, Seek, Write};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::Record;

/// Room for any usual snapshot, so that one read gets it.
const USUAL_SIZE: usize = 32 * 1024;

fn checksum(body: &[u8]) -> [u8; 8] {
    let build = xxh3_64(checkrein_core::BUILD.as_bytes()) ^ xxh3_64(env!("CARGO_PKG_VERSION").as_bytes());
    xxh3_64_with_seed(body, build).to_le_bytes()
}

/// The number of the session's last run, and that run.
pub(crate) fn load(file: &File) -> Option<(u64, Record)> {
    let mut bytes = Vec::with_capacity(USUAL_SIZE);
    file.take(1 << 28).read_to_end(&mut bytes).ok()?;
    let (sum, rest) = bytes.split_first_chunk()?;
    let (length, rest) = rest.split_first_chunk()?;
    let body = rest.get(..u32::from_le_bytes(*length) as usize).filter(|body| checksum(body) == *sum)?;
    postcard::from_bytes(body).ok()
}

pub(crate) fn save(mut file: &File, number: u64, record: &Record) -> io::Result<()> {
    let body = postcard::to_extend(&(number, record), Vec::with_capacity(USUAL_SIZE)).map_err(io::Error::other)?;
    file.rewind()?;
    file.write_all(&[&checksum(&body), (body.len() as u32).to_le_bytes().as_slice(), &body].concat())
}
