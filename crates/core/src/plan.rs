//! A subscription's own windows: how much of each is used, and how much unattended runs may use.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Moment;

/// A share, in hundredths of a percent. Stored as a percentage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "f64", into = "f64")]
pub struct Percent(pub u32);

impl Percent {
    /// All of it.
    pub const WHOLE: Self = Self(10_000);
}

impl From<f64> for Percent {
    fn from(percent: f64) -> Self {
        Self((percent * 100.0).round() as u32)
    }
}

impl From<Percent> for f64 {
    fn from(share: Percent) -> Self {
        f64::from(share.0) / 100.0
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}%", f64::from(*self))
    }
}

/// A stretch of time for which a subscription allows so much use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Window {
    /// Five hours.
    FiveHour,
    /// Seven days.
    Week,
}

impl Window {
    /// Every one, the shortest first.
    pub const ALL: [Self; 2] = [Self::FiveHour, Self::Week];

    /// How long it lasts.
    pub fn length(self) -> Duration {
        Duration::from_hours(if self == Self::Week { 7 * 24 } else { 5 })
    }

    /// Its key under `[budget.plan]`.
    pub fn key(self) -> &'static str {
        if self == Self::Week { "week" } else { "five_hour" }
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the subscription's {} window", if *self == Self::Week { "weekly" } else { "five-hour" })
    }
}

/// How much of a window is used, by all who share the subscription.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WindowUse {
    /// Which.
    pub window: Window,
    /// How much.
    pub used: Percent,
    /// From when on this counts for nothing.
    pub resets: Moment,
}

impl WindowUse {
    /// One that is reported `now`. It resets within its own length, whether or not its host says when.
    pub fn new(window: Window, percent: f64, resets: Option<Moment>, now: Moment) -> Self {
        let latest = Moment(now.0.saturating_add(window.length().as_secs() * 1000));
        Self { window, used: percent.into(), resets: resets.map_or(latest, |resets| resets.min(latest)) }
    }
}

/// What a host last reported of its subscription.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlanUse {
    /// About when.
    pub at: Moment,
    /// At most one for each window.
    pub windows: Vec<WindowUse>,
}

/// The share of each window at which unattended runs are stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlanLimits {
    /// Of [`Window::FiveHour`].
    pub five_hour: Option<Percent>,
    /// Of [`Window::Week`].
    pub week: Option<Percent>,
}

impl PlanLimits {
    /// The limit on this window, if it has one.
    pub fn of(&self, window: Window) -> Option<Percent> {
        if window == Window::Week { self.week } else { self.five_hour }
    }

    /// Whether any window has one.
    pub fn is_set(&self) -> bool {
        *self != Self::default()
    }

    /// The lower of these and `other`, for each window that either limits.
    #[must_use]
    pub fn least(&self, other: &Self) -> Self {
        let [five_hour, week] = Window::ALL.map(|window| self.of(window).into_iter().chain(other.of(window)).min());
        Self { five_hour, week }
    }
}
