//! Atomic updates of a checkrein run, and its record.
