//! The notations that several protocols use.

pub mod fences;
pub mod literals;
pub mod tags;
pub mod text;
