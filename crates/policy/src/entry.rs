//! One `key = value` of the file, read as the type that the schema asks for.

use std::borrow::Cow;
use std::collections::BTreeMap;

use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use crate::error::{Fault, Invalid, quoted};

/// A table's place and the names of its keys.
pub(crate) type Outline = (&'static str, Vec<&'static str>);

/// Lists every table of the file, to tell where a misplaced key belongs.
pub(crate) type Outlines = fn() -> Vec<Outline>;

/// A key and its value, with their places.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub key: &'a Spanned<DeString<'a>>,
    pub value: &'a Spanned<DeValue<'a>>,
    pub outlines: Outlines,
}

/// A table's entries in the file's order, so that the first mistake is the one reported.
pub(crate) fn entries<'a>(table: &'a DeTable<'a>, outlines: Outlines) -> Vec<Entry<'a>> {
    let mut entries: Vec<_> = table.iter().map(|(key, value)| Entry { key, value, outlines }).collect();
    entries.sort_by_key(|entry| entry.key.span().start);
    entries
}

impl<'a> Entry<'a> {
    pub fn name(self) -> &'a str {
        self.key.get_ref()
    }

    pub fn table(self) -> Result<&'a DeTable<'a>, Fault> {
        self.value.get_ref().as_table().ok_or_else(|| self.expected("a table", "give it a header in single brackets"))
    }

    /// A table whose keys the user chooses, each the name of a table that `read` reads.
    pub fn by_name<T>(self, read: fn(Entry) -> Result<T, Fault>) -> Result<BTreeMap<String, T>, Fault> {
        let named = |entry: Entry| {
            if !entry.value.get_ref().is_table() || entry.name().trim().is_empty() {
                let table = self.name();
                let message = format!("`{table}` holds only named tables, and {} is not one", quoted(entry.name()));
                return Err(Invalid::new(message, format!("put settings below `[{table}.NAME]`")).at(entry.key.span()));
            }
            Ok((entry.name().trim().to_owned(), read(entry)?))
        };
        entries(self.table()?, self.outlines).into_iter().map(named).collect()
    }

    /// A number or a string, as `parse` reads it.
    pub fn amount<T>(self, parse: fn(&str) -> Result<T, Invalid>) -> Result<T, Fault> {
        let text = match self.value.get_ref() {
            DeValue::String(text) => Cow::Borrowed(text.as_ref()),
            DeValue::Float(number) => Cow::Borrowed(number.as_str()),
            DeValue::Integer(number) => Cow::Owned(number.to_string()),
            _ => return Err(self.expected("an amount", "write a number, or one with its unit in quotes")),
        };
        parse(&text).map_err(|invalid| invalid.at(self.value.span()))
    }

    /// The items of a list. Any other value is its own one item.
    pub fn listed(self) -> impl Iterator<Item = Self> {
        let items = self.value.get_ref().as_array().map_or(std::slice::from_ref(self.value), |list| list);
        items.iter().map(move |value| Self { value, ..self })
    }

    pub fn flag(self) -> Result<bool, Fault> {
        self.value.get_ref().as_bool().ok_or_else(|| self.expected("`true` or `false`", "write it without quotes"))
    }

    /// A list of names, or one alone.
    pub fn names(self) -> Result<Vec<String>, Fault> {
        let name = |value: &Spanned<DeValue>| match value.get_ref().as_str().map(str::trim) {
            Some(name) if !name.is_empty() && !name.contains(", ") => Ok(name.to_owned()),
            _ => {
                let message = format!("`{}` takes names, each in its own quotes", self.name());
                Err(Invalid::new(message, "write them like [\"post_review\", \"git push\"]").at(value.span()))
            }
        };
        self.listed().map(|one| name(one.value)).collect()
    }

    pub fn expected(self, wanted: &str, cure: &str) -> Fault {
        let message = format!("{} takes {wanted}, not this {}", quoted(self.name()), self.value.get_ref().type_str());
        Invalid::new(message, cure).at(self.value.span())
    }
}

/// Alternatives in a sentence: "`a`, `b` or `c`".
pub(crate) fn either<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let words: Vec<_> = words.into_iter().map(|word| format!("`{word}`")).collect();
    match words.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => words.concat(),
    }
}
