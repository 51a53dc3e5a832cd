//! Keys that a host does not know, sorted by what their writer meant.

use checkrein_hosts::schema::{Entry, Node, Shape, Table};

use crate::definition::Definition;
use crate::text::{folded, listed, nearest};

/// What a stray key was meant to be.
pub(super) enum Meant {
    /// The same key, inside this one.
    Inside(&'static str),
    /// The same key, at the top level.
    AtTheTop,
    /// This key.
    Key(&'static str),
    Nothing,
}

pub(super) struct Stray<'a> {
    pub entry: &'a Entry,
    /// The map that holds it.
    pub map: &'a Node,
    pub meant: Meant,
}

pub(super) fn strays<'a>(definition: &Definition<'a>) -> Vec<Stray<'a>> {
    let (top, mut strays) = (&definition.schema.table, Vec::new());
    let mut maps = vec![(definition.node, top)];
    while let Some((map, table)) = maps.pop() {
        for entry in map.entries() {
            match table.shape(&entry.key) {
                Some(Shape::List(item)) => {
                    maps.extend(entry.node.items().iter().filter_map(|it| Some((it, item.table()?))))
                }
                Some(shape) => maps.extend(shape.table().map(|table| (&entry.node, table))),
                None => strays.extend(meant(entry, table, top).map(|meant| Stray { entry, map, meant })),
            }
        }
    }
    strays
}

fn meant(Entry { key, node, .. }: &Entry, table: &Table, top: &Table) -> Option<Meant> {
    let holds_it = |name: &&str| table.shape(name).and_then(Shape::table).is_some_and(|it| it.shape(key).is_some());
    let mistaken = || table.mistaken.iter().find(|(keys, _)| listed(keys, &folded(key))).map(|(_, right)| *right);
    if let Some(home) = table.names().find(holds_it) {
        Some(Meant::Inside(home))
    } else if let Some(right) = mistaken().or_else(|| nearest(key, table.names())) {
        Some(Meant::Key(right))
    } else if top.shape(key).is_some_and(|shape| !matches!(shape, Shape::Text) && shape.fitting(node).is_some()) {
        Some(Meant::AtTheTop)
    } else {
        (!table.is_open).then_some(Meant::Nothing)
    }
}
