//! The watch over the work tree. Here an agent's calls really run, in real repositories.
#![cfg(unix)]
#![expect(clippy::unwrap_used, clippy::indexing_slicing, reason = "tests")]

mod breaches;
mod generated;
mod monorepos;
mod passes;
mod project;
mod routes;
