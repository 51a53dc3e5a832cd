//! What Codex hears of its subscription, and writes in its transcripts.

use checkrein_core::{Moment, Window, WindowUse};
use serde::Deserialize;

use super::transcript::RolloutRecord;
use crate::host::Headers;
use crate::{json, log};

#[derive(Deserialize)]
struct Count {
    rate_limits: Limits,
}

#[derive(Deserialize)]
struct Limits {
    /// Some models have limits of their own, under another id.
    limit_id: Option<String>,
    primary: Option<Limit>,
    secondary: Option<Limit>,
}

#[derive(Deserialize)]
struct Limit {
    used_percent: f64,
    window_minutes: Option<f64>,
    /// In seconds since 1970.
    resets_at: Option<f64>,
}

/// The windows in a line that is read `now`, if it reports any.
pub(super) fn in_line(line: &str, now: Moment) -> Option<Vec<WindowUse>> {
    let line = line.contains("\"used_percent\"").then(|| json::line::<RolloutRecord<Count>>(line))??;
    let Limits { limit_id, primary, secondary } = line.payload.rate_limits;
    let is_shared = line.r#type == "event_msg" && limit_id.is_none_or(|id| id == "codex");
    is_shared.then(|| windows([primary, secondary], now))
}

/// The windows in the headers of a response that arrives `now`.
pub(super) fn in_headers(header: Headers, now: Moment) -> Vec<WindowUse> {
    let read = |name: &str| {
        let figure = |of: &str| header(&format!("x-codex-{name}-{of}"))?.parse().ok();
        let (window_minutes, resets_at) = (figure("window-minutes"), figure("reset-at"));
        Some(Limit { used_percent: figure("used-percent")?, window_minutes, resets_at })
    };
    windows(["primary", "secondary"].map(read), now)
}

/// Each is known by its length, since on some plans the first is a week, or a month.
fn windows(limits: [Option<Limit>; 2], now: Moment) -> Vec<WindowUse> {
    let lasting =
        |minutes: f64| Window::ALL.into_iter().find(|it| (it.length().as_secs_f64() / 60.0 - minutes).abs() < 5.0);
    let read = |(limit, usual): (Option<Limit>, Window)| {
        let Limit { used_percent, window_minutes, resets_at } = limit?;
        let window = window_minutes.map_or(Some(usual), lasting)?;
        Some(WindowUse::new(window, used_percent, resets_at.map(log::moment_at), now))
    };
    limits.into_iter().zip(Window::ALL).filter_map(read).collect()
}
