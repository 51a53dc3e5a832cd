//! The fields that a proxy adds to a request, and what to do when a server refuses one.

use crate::api::RequestTerms;

/// A number of this size in an error about a cap is the server's own limit.
const LIMITS: std::ops::RangeInclusive<u64> = 1_000..=10_000_000;

/// What a server takes of the fields that a proxy adds. The default is all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    refuses_usage: bool,
    pub(super) cap_field: CapField,
    /// A cap that it called too high. Its own limit is lower, so such a cap is not needed.
    too_high: Option<u64>,
}

/// Under which name a server takes an output cap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum CapField {
    #[default]
    Usual,
    Other,
    None,
}

impl Dialect {
    /// Whether the server can be given an output cap.
    pub fn takes_a_cap(&self) -> bool {
        self.cap_field != CapField::None
    }

    /// Whether `cap` is added to a request that has none.
    pub(super) fn adds(&self, cap: u64) -> bool {
        self.takes_a_cap() && self.too_high.is_none_or(|too_high| cap < too_high)
    }

    /// Whether `request`, sent with `cap`, has a field that its client did not give it.
    pub fn adds_to(&self, request: &RequestTerms, cap: Option<u64>) -> bool {
        self.added_cap(request, cap).is_some() || self.adds_usage(request)
    }

    /// The dialect to try next, if `error` is about a field that was added to `request`.
    pub fn after(self, error: &str, request: &RequestTerms, cap: Option<u64>) -> Option<Self> {
        let words = || error.split(|letter: char| !(letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-')));
        let names = |is_it: fn(&str) -> bool| words().any(|word| is_it(&word.replace('_', "").to_ascii_lowercase()));
        if self.adds_usage(request) && names(|name| name == "streamoptions" || name == "includeusage") {
            return Some(Self { refuses_usage: true, ..self });
        }
        let cap = self.added_cap(request, cap)?;
        let numbers = || words().filter_map(|word| word.parse::<u64>().ok());
        if !names(|name| name.starts_with("max") && name.ends_with("tokens")) && !numbers().any(|number| number == cap)
        {
            return None;
        }
        Some(match self.cap_field {
            _ if numbers().any(|number| number != cap && LIMITS.contains(&number)) => {
                Self { too_high: Some(cap), ..self }
            }
            CapField::Usual => Self { cap_field: CapField::Other, ..self },
            _ => Self { cap_field: CapField::None, ..self },
        })
    }

    /// The dialect to try after an error that names no field. Only what the ceiling can do without is left out.
    pub fn plainer(self, request: &RequestTerms) -> Option<Self> {
        self.adds_usage(request).then_some(Self { refuses_usage: true, ..self })
    }

    fn added_cap(&self, request: &RequestTerms, cap: Option<u64>) -> Option<u64> {
        cap.filter(|&cap| request.cap.is_none() && self.adds(cap))
    }

    pub(super) fn adds_usage(&self, request: &RequestTerms) -> bool {
        request.hides_usage && !self.refuses_usage
    }
}
