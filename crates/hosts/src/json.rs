//! JSON as hosts write it.

use std::collections::BTreeMap;

pub(crate) use checkrein_models::mend_surrogates as mend;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

/// One line of a transcript, if it has the shape of `T`.
pub(crate) fn line<T: DeserializeOwned>(line: &str) -> Option<T> {
    serde_json::from_str(&mend(line)).ok()
}

/// A call's arguments. Those that no tree can hold, such as very deep ones, stay text.
pub(crate) fn arguments(raw: Option<&RawValue>) -> Value {
    raw.map_or(Value::Null, |raw| serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.get().into()))
}

/// A field that an event can do without, so that a new shape of it is no reason to leave the event unguarded.
pub(crate) fn if_fits<'de, D: Deserializer<'de>, T: DeserializeOwned>(field: D) -> Result<Option<T>, D::Error> {
    Ok(serde_json::from_str(<&RawValue>::deserialize(field)?.get()).ok())
}

/// A field of any shape. What lies too deep for a tree stays text.
pub(crate) fn any<'de, D: Deserializer<'de>>(field: D) -> Result<Value, D::Error> {
    fn tree(raw: &RawValue, levels: u8) -> Value {
        let by_fields = |_| {
            let fields: BTreeMap<String, &RawValue> = serde_json::from_str(raw.get())?;
            serde_json::Result::Ok(fields.into_iter().map(|(name, field)| (name, tree(field, levels - 1))).collect())
        };
        let read = serde_json::from_str(raw.get());
        if levels > 0 { read.or_else(by_fields) } else { read }.unwrap_or_else(|_| raw.get().into())
    }
    // As far down as any host keeps a call's arguments.
    Ok(tree(Deserialize::deserialize(field)?, 6))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let read = |json| line::<String>(json).unwrap();
        assert_eq!(read(r#""cut \ud83d""#), "cut \u{fffd}");
        assert_eq!(read(r#""\uDE00\ud83d\ud83d\ude00\n""#), "\u{fffd}\u{fffd}😀\n");
        assert_eq!(read(r#""\\ud83d é \u00e9""#), r"\ud83d é é");
    }
}
