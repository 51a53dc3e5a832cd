//! The proxy between a plain HTTP client and a scripted provider, both on loopback.
#![expect(clippy::unwrap_used, clippy::indexing_slicing, reason = "tests")]

mod bills;
mod ceiling;
mod conversations;
mod endings;
mod faults;
mod gateway;
mod http;
mod labels;
mod mutations;
mod names;
mod people;
mod provider;
mod refrains;
mod site;
mod steering;
mod trial;
