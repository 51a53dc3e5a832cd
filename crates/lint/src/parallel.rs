//! Work shared among the processor's cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock};
use std::thread;

/// A thread costs about as much as a few small files.
const ITEMS_A_THREAD: usize = 32;

static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// `work` done to each item, in the items' order.
pub fn map<'a, T: Sync, U: Send + Sync>(items: &'a [T], work: impl Fn(&'a T) -> U + Sync) -> Vec<U> {
    if items.len() < 2 * ITEMS_A_THREAD {
        return items.iter().map(work).collect();
    }
    let results: Vec<_> = items.iter().map(|item| (item, OnceLock::new())).collect();
    let next = AtomicUsize::new(0);
    let drain = || {
        while let Some((item, result)) = results.get(next.fetch_add(1, Ordering::Relaxed)) {
            result.get_or_init(|| work(item));
        }
    };
    thread::scope(|scope| {
        for _ in 1..CORES.min(items.len() / ITEMS_A_THREAD) {
            scope.spawn(drain);
        }
        drain();
    });
    results.into_iter().filter_map(|(_, result)| result.into_inner()).collect()
}
