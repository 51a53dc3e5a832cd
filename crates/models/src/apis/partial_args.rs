//! The arguments of a Gemini call that are streamed as `partialArgs`: values, or pieces of strings, each at a JSON path.

use serde_json::{Map, Value};

/// No tool's arguments are nested deeper.
const DEEPEST: usize = 64;

/// Puts `value` at `path` in `args`. A string is added to the one that is there.
///
/// What a path does not fit is kept under the path itself, so that no text is hidden from the rules.
pub fn put(args: &mut Value, path: &str, value: Value) {
    let place = if place_of(args, path).is_some() { place_of(args, path) } else { field(args, path) };
    match (place, value) {
        (Some(Value::String(known)), Value::String(piece)) => known.push_str(&piece),
        (Some(place), value) => *place = value,
        (None, _) => {}
    }
}

/// Follows a path such as `$.files[0]['new text']`, and makes what is missing on the way.
fn place_of<'v>(mut place: &'v mut Value, path: &str) -> Option<&'v mut Value> {
    let mut rest = path.strip_prefix('$').filter(|rest| !rest.is_empty())?;
    for _ in 0..DEEPEST {
        (place, rest) = match rest.split_at_checked(2) {
            _ if rest.is_empty() => return Some(place),
            Some(("['", inside)) => {
                inside.split_once("']").and_then(|(name, rest)| Some((field(place, name)?, rest)))?
            }
            Some(("[\"", inside)) => {
                inside.split_once("\"]").and_then(|(name, rest)| Some((field(place, name)?, rest)))?
            }
            _ if rest.starts_with('[') => {
                let (index, rest) = rest.strip_prefix('[')?.split_once(']')?;
                (item(place, index.trim().parse().ok()?)?, rest)
            }
            _ => {
                let rest = rest.strip_prefix('.')?;
                let (name, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
                (field(place, name)?, rest)
            }
        };
    }
    None
}

fn field<'v>(object: &'v mut Value, name: &str) -> Option<&'v mut Value> {
    if object.is_null() {
        *object = Map::new().into();
    }
    Some(object.as_object_mut()?.entry(name).or_insert(Value::Null))
}

/// An item of a list, or the next one.
fn item(list: &mut Value, index: usize) -> Option<&mut Value> {
    if list.is_null() {
        *list = Value::Array(Vec::new());
    }
    let list = list.as_array_mut()?;
    if index == list.len() {
        list.push(Value::Null);
    }
    list.get_mut(index)
}
