//! What Claude Code hears of its subscription, and tells its status line. Its hooks and transcripts say nothing of that.

use checkrein_core::{Moment, Window, WindowUse};
use serde_json::Value;

use crate::host::Headers;
use crate::log;

/// The windows in the headers of a response that arrives `now`.
pub(super) fn in_headers(header: Headers, now: Moment) -> Vec<WindowUse> {
    let read = |(name, window): (&str, Window)| {
        let figure = |of: &str| header(&format!("anthropic-ratelimit-unified-{name}-{of}"))?.parse::<f64>().ok();
        Some(WindowUse::new(window, figure("utilization")? * 100.0, figure("reset").map(log::moment_at), now))
    };
    [("5h", Window::FiveHour), ("7d", Window::Week)].into_iter().filter_map(read).collect()
}

/// The windows in a status line's payload that arrives `now`.
pub(super) fn in_status(payload: &Value, now: Moment) -> Vec<WindowUse> {
    let read = |(name, window): (&str, Window)| {
        let limit = payload.get("rate_limits")?.get(name)?;
        let resets = limit.get("resets_at").and_then(|at| match at {
            Value::String(text) => log::moment(text),
            seconds => seconds.as_f64().map(log::moment_at),
        });
        Some(WindowUse::new(window, limit.get("used_percentage")?.as_f64()?, resets, now))
    };
    [("five_hour", Window::FiveHour), ("seven_day", Window::Week)].into_iter().filter_map(read).collect()
}
