//! Labels, by which spending is put down to a team or a customer.

use checkrein_core::{one_line, redacted};

/// Has the labels of the runs that a process begins, with commas between them.
pub const LABELS: &str = "CHECKREIN_LABELS";
/// How many one run may have.
pub const MOST_LABELS: usize = 16;
const WIDTH: usize = 200;

/// The labels in a list with commas between them, as they are recorded.
pub fn labels_in(list: &str) -> impl Iterator<Item = String> {
    let label = |text: &str| text.split('=').map(str::trim).collect::<Vec<_>>().join("=");
    list.split(',').map(label).filter(|label| !label.is_empty()).map(|label| one_line(&redacted(&label), WIDTH))
}
