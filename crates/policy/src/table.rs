//! A table with fixed keys: fills a value from its entries, and explains a key that it does not have.

use strsim::normalized_damerau_levenshtein as likeness;
use toml::de::DeTable;

use crate::entry::{Entry, either, entries};
use crate::error::{Fault, Invalid, quoted};
use crate::schema;

/// Keys, each with the way that it sets its part of a `T`.
pub(crate) type Keys<T> = &'static [(&'static str, fn(&mut T, Entry) -> Result<(), Fault>)];

/// One kind of table in the file.
pub(crate) struct Table<T: 'static> {
    /// Where it is, to end a sentence with: "in `[budget]`".
    pub place: &'static str,
    /// Its keys, in groups that several tables may share.
    pub keys: &'static [Keys<T>],
}

/// A table's place and the names of its keys.
pub(crate) type Outline = (&'static str, Vec<&'static str>);

impl<T: Default> Table<T> {
    pub fn read(&self, table: &DeTable) -> Result<T, Fault> {
        let mut value = T::default();
        for entry in entries(table) {
            let known = self.keys.iter().copied().flatten().find(|(name, _)| *name == entry.name());
            let (_, set) = known.ok_or_else(|| unknown(entry, self.outline()))?;
            set(&mut value, entry)?;
        }
        Ok(value)
    }

    pub fn outline(&self) -> Outline {
        (self.place, self.keys.iter().copied().flatten().map(|(name, _)| *name).collect())
    }
}

/// The likeness from which a key is taken for a slip of another.
const CLOSE: f64 = 0.6;

fn unknown(entry: Entry, (place, keys): Outline) -> Fault {
    let written: String = entry.name().chars().take(64).collect::<String>().to_lowercase();
    let (here, score) = nearest(&written, &keys);
    let (elsewhere, home) = schema::outlines()
        .into_iter()
        .map(|(home, keys)| (nearest(&written, &keys), home))
        .reduce(|best, next| if next.0.1 > best.0.1 { next } else { best })
        .unwrap_or_default();

    let cure = if elsewhere.1 >= CLOSE && elsewhere.1 > score {
        format!("put `{}` {home}", elsewhere.0)
    } else if place.contains("NAME") && entry.value.get_ref().is_table() {
        "a name with a dot in it needs quotes around it".to_owned()
    } else if score >= CLOSE || keys.len() == 1 {
        format!("use `{here}`")
    } else {
        format!("use `{here}` (the nearest), {}", either(keys.into_iter().filter(|key| *key != here)))
    };
    Invalid::new(format!("{} is not a key {place}", quoted(entry.name())), cure).at(entry.key.span())
}

/// The key most like `written`, and how like it is, from 0 to 1. A key within it, as in `max_steps`, is close.
fn nearest(written: &str, keys: &[&'static str]) -> (&'static str, f64) {
    let score = |key: &str| likeness(written, key).max(if written.contains(key) { CLOSE } else { 0.0 });
    keys.iter().rev().map(|key| (*key, score(key))).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
}
