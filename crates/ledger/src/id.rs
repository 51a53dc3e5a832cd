//! The names of sessions, accounts and runs.

use std::fmt;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// The name of a session or an account, which any text has one of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Name(u64);

impl Name {
    pub fn of(key: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64(key.as_ref()) >> 16)
    }

    pub fn parse(text: &str) -> Option<Self> {
        u64::from_str_radix(text, 16).ok().map(Self)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:012x}", self.0)
    }
}

/// A session's nth run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct RunId {
    pub session: Name,
    pub number: u64,
}

impl RunId {
    pub fn parse(text: &str) -> Option<Self> {
        let (session, number) = text.split_once('-')?;
        Some(Self { session: Name::parse(session)?, number: number.parse().ok()? })
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.session, self.number)
    }
}
