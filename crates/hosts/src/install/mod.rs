//! Puts a host's hooks in, proves that they work, and takes them out.

/// What there is to know about installing in one host.
pub struct Setup {
    /// The events that it is asked to send.
    pub events: &'static [&'static str],
}
