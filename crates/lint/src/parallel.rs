//! Work shared among the processor's cores.

use rayon::prelude::*;

/// Fewer small files than this are done before the threads would have started.
const FEWEST_ITEMS: usize = 64;

/// `work` done to each item, in the items' order.
pub(crate) fn map<'a, T: Sync, U: Send>(items: &'a [T], work: impl Fn(&'a T) -> U + Sync) -> Vec<U> {
    if items.len() < FEWEST_ITEMS { items.iter().map(work).collect() } else { items.par_iter().map(&work).collect() }
}
