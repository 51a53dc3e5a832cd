//! Settings, flags and options that switch all of a host's permission checks off.

pub(crate) mod permissions_off;
mod switches;
