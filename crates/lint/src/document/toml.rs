//! TOML.

use checkrein_hosts::schema::{Entry, Node, Value};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Document;

pub(crate) fn read(text: &str) -> Document {
    match DeTable::parse(text) {
        Ok(table) => Document { root: Some(Node { span: 0..0, value: map(table.get_ref()) }), ..Document::default() },
        Err(error) => {
            let broken = Some((error.span().unwrap_or_default(), error.message().to_owned()));
            Document { broken, ..Document::default() }
        }
    }
}

fn map(table: &DeTable) -> Value {
    let entries =
        table.iter().map(|(key, it)| Entry { key: key.get_ref().to_string(), span: key.span(), node: node(it) });
    Value::Map(entries.collect())
}

fn node(spanned: &Spanned<DeValue>) -> Node {
    let value = match spanned.get_ref() {
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Integer(number) => number.as_str().parse().map_or(Value::Opaque, Value::Number),
        DeValue::Float(number) => number.as_str().parse().map_or(Value::Opaque, Value::Number),
        DeValue::Boolean(flag) => Value::Flag(*flag),
        DeValue::Datetime(_) => Value::Opaque,
        DeValue::Array(items) => Value::List(items.iter().map(node).collect()),
        DeValue::Table(table) => map(table),
    };
    Node { span: spanned.span(), value }
}
