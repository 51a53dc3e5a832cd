//! Converts Node's values and forwards them to [`checkrein::Run`]. It decides nothing.
//!
//! Start at `agent`. Structured values cross as JSON, and `lib/native.d.ts` describes what is exported.

pub mod agent;
pub mod call;
mod callback;
pub mod verdict;

use napi_derive::napi;

/// Holds the clock at this many milliseconds since 1970. For tests.
#[napi]
pub fn pretend_now(milliseconds: f64) {
    checkrein_session::pretend_now(checkrein_core::Moment(milliseconds as u64));
}

fn mistake(why: impl ToString) -> napi::Error {
    napi::Error::from_reason(why.to_string())
}
