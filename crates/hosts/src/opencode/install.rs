//! Where opencode keeps its hooks, and what it needs before it runs them.

use crate::install::Setup;

const EVENTS: &[&str] = &[];

pub static SETUP: Setup = Setup { events: EVENTS };
