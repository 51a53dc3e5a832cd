//! JSON, with as much leeway as each host gives.

use checkrein_hosts::schema::{Entry, Node, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast, parse_to_ast};

use super::Document;
use crate::Host;

pub(crate) fn read(text: &str, host: Host) -> Document {
    let options = ParseOptions {
        allow_comments: host != Host::CLAUDE,
        allow_trailing_commas: host == Host::OPENCODE,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let mut document = Document::default();
    match parse_to_ast(text, &CollectOptions::default(), &options) {
        Ok(parsed) => document.root = parsed.value.map(|value| node(value, &mut document)),
        Err(error) => document.broken = Some((error.range().start..error.range().end, error.kind().to_string())),
    }
    document
}

fn node(value: ast::Value, document: &mut Document) -> Node {
    let span = value.start()..value.end();
    let value = match value {
        ast::Value::StringLit(text) => Value::Text(text.value.into_owned()),
        ast::Value::NumberLit(number) => number.value.parse().map_or(Value::Opaque, Value::Number),
        ast::Value::BooleanLit(flag) => Value::Flag(flag.value),
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::Array(list) => Value::List(list.elements.into_iter().map(|item| node(item, document)).collect()),
        ast::Value::Object(map) => {
            let entry = |ast::ObjectProp { name, value, .. }| Entry {
                span: name.start()..name.end(),
                key: name.into_string(),
                node: node(value, document),
            };
            let entries = map.properties.into_iter().map(entry).collect();
            document.map(entries)
        }
    };
    Node { span, value }
}
