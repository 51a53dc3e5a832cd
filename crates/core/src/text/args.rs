//! A call's arguments.

use std::ops::Deref;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Excerpt, secrets};

/// Arguments with more values than this, or nested deeper, are kept as an excerpt of their JSON.
const MOST_VALUES: usize = 200;
const DEEPEST: usize = 16;

/// A call's arguments, each string in them an [`Excerpt`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Args(Value);

impl From<&Value> for Args {
    fn from(args: &Value) -> Self {
        let kept = keep(args, &mut { MOST_VALUES }, DEEPEST);
        Self(kept.unwrap_or_else(|| Value::String(Excerpt::from(args.to_string().as_str()).0)))
    }
}

fn keep(value: &Value, room: &mut usize, depth: usize) -> Option<Value> {
    *room = room.checked_sub(1)?;
    let depth = depth.checked_sub(1)?;
    Some(match value {
        Value::String(text) => Value::String(Excerpt::from(text.as_str()).0),
        Value::Array(items) => items.iter().map(|item| keep(item, room, depth)).collect::<Option<_>>()?,
        Value::Object(fields) => {
            // Headers and variables often come as {"name": "API_KEY", "value": "…"}.
            let pair_name = || ["name", "key"].iter().find_map(|key| fields.get(*key)?.as_str());
            let kept = fields.iter().map(|(name, value)| {
                let label = if name == "value" { pair_name().unwrap_or(name) } else { name };
                let value = match secrets::of_field(label, value) {
                    Some(stand_in) => stand_in.into(),
                    None => keep(value, room, depth)?,
                };
                Some((Excerpt::from(name.as_str()).0, value))
            });
            Value::Object(kept.collect::<Option<_>>()?)
        }
        plain => plain.clone(),
    })
}

impl Args {
    /// A hash that does not depend on the order of the fields.
    pub(crate) fn fingerprint(&self) -> u64 {
        fingerprint(&self.0)
    }

    /// About `width` characters of the values, for a person to know the call by.
    pub(crate) fn sketch(&self, width: usize) -> String {
        let short = |value: &Value| match value {
            Value::String(text) => super::one_line(text, width),
            Value::Null => String::new(),
            other => other.to_string(),
        };
        let Value::Object(fields) = &self.0 else { return short(&self.0) };
        let mut fields: Vec<_> = fields.iter().map(|(name, value)| [name, ": ", &short(value)].concat()).collect();
        fields.sort_by_key(|field| field.len() > width / 2);
        fields.join(", ")
    }
}

fn fingerprint(value: &Value) -> u64 {
    match value {
        Value::String(text) => xxh3_64_with_seed(text.as_bytes(), 0),
        Value::Array(items) => {
            items.iter().fold(1, |hash, item| xxh3_64_with_seed(&fingerprint(item).to_le_bytes(), hash))
        }
        Value::Object(fields) => fields
            .iter()
            .map(|(name, value)| xxh3_64_with_seed(name.as_bytes(), fingerprint(value)))
            .fold(2, u64::wrapping_add),
        plain => xxh3_64_with_seed(plain.to_string().as_bytes(), 3),
    }
}

impl Deref for Args {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secrets_are_known_by_the_name_of_their_field() {
        let args =
            json!({"user": "ann", "login": {"Password": "hunter2"}, "env": [{"name": "API_KEY", "value": "abc"}]});
        let kept = json!({"user": "ann", "login": {"Password": "[secret]"}, "env": [{"name": "API_KEY", "value": "[secret]"}]});
        assert_eq!(*Args::from(&args), kept);
        assert_eq!(*Args::from(&json!({"credentials": {"pin": "4821"}})), json!({"credentials": "[secret]"}));
    }

    #[test]
    fn huge_arguments_are_bounded_and_stay_distinct() {
        let rows = |odd| Args::from(&json!({"rows": (0..50_000).map(|n| n + u32::from(n == odd)).collect::<Vec<_>>()}));
        assert!(rows(20_000).to_string().len() < 3000);
        assert_ne!(rows(20_000).fingerprint(), rows(20_001).fingerprint());
    }
}
