//! One module a format of recorded runs.

mod atif;
mod dialects;
mod format;
mod gen_ai;
mod json;
mod langfuse;
pub(crate) mod ledger;
mod messages;
mod openinference;
mod otel;
mod plain;
mod spans;

pub(crate) use atif::is_beside_a_trajectory;
pub(crate) use format::Format;

/// Every format. A file goes to the first that recognises it.
pub(crate) const FORMATS: &[Format] = &[
    ledger::FORMAT,
    atif::FORMAT,
    langfuse::FORMAT,
    otel::OPEN_INFERENCE,
    otel::GEN_AI,
    plain::FORMAT,
    messages::FORMAT,
];
