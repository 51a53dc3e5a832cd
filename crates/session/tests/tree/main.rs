//! The watch over the work tree. Here an agent's calls really run, in real repositories.
#![cfg(unix)]

mod breaches;
mod passes;
mod project;
mod routes;
