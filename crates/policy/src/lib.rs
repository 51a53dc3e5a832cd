//! Reads checkrein.toml into a policy, or an error with a location.
