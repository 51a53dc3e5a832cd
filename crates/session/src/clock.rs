//! The time that events get.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use checkrein_core::Moment;

/// Zero while the system's clock is in force.
static PRETENDED: AtomicU64 = AtomicU64::new(0);

/// The present time.
pub fn now() -> Moment {
    Moment(match PRETENDED.load(Ordering::Relaxed) {
        0 => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis().try_into().unwrap_or(u64::MAX),
        pretended => pretended,
    })
}

/// Holds this process's clock at `moment`, so that a test can put a recorded run through a binding.
pub fn pretend_now(moment: Moment) {
    PRETENDED.store(moment.0, Ordering::Relaxed);
}
