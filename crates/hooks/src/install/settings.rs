//! Edits the hooks in a host's JSON settings, and leaves the rest as it is.

use std::path::Path;
use std::time::Duration;

use checkrein_hosts::Host;
use checkrein_hosts::setup::{BOM, Error, Hook, Layout, USUAL_TIMEOUT, jsonc, not_json};
use jsonc_parser::ast::{Object, Value as Ast};
use jsonc_parser::common::Ranged;
use jsonc_parser::cst::{CstArray, CstNode, CstObject, CstRootNode};
use jsonc_parser::{CollectOptions, json, parse_to_ast};
use serde_json::Value;

use super::command::{self, IfMissing};

/// The key of a host's status line.
pub const STATUS_LINE: &str = "statusLine";

/// A settings file, open for editing.
pub struct Settings<'a> {
    host: &'a Host,
    layout: &'a Layout,
    bom: &'static str,
    root: CstRootNode,
}

/// One of checkrein's hooks, and where it hangs.
struct Entry {
    hook: Hook,
    node: CstObject,
}

impl<'a> Settings<'a> {
    /// Opens `text`, which is at `path`, unless it is broken or its hooks have a shape that the host would not read.
    pub fn parse(host: &'a Host, layout: &'a Layout, path: &Path, text: &str) -> Result<Self, Error> {
        let (bom, text) = text.strip_prefix(BOM).map_or(("", text), |rest| (BOM, rest));
        let parsed = parse_to_ast(text, &CollectOptions::default(), &jsonc()).map_err(not_json(path))?;
        if let Some(top) = &parsed.value {
            check_shape(top, layout).map_err(|(at, message, cure)| Error::new(path, message, cure).at(text, at))?;
        }
        Ok(Self { host, layout, bom, root: CstRootNode::parse(text, &jsonc()).map_err(not_json(path))? })
    }

    /// checkrein's hooks.
    pub fn hooks(&self) -> Vec<Hook> {
        self.entries().into_iter().map(|entry| entry.hook).collect()
    }

    /// The text with exactly one hook on each event. Hooks keep their places, by which Codex knows whom it trusts.
    pub fn with(self, wait: Option<Duration>) -> String {
        let timeout = |event: &str| command::timeout_at(self.layout, event, wait);
        let line = |event: &str| command::line(self.host, IfMissing::at(self.layout, event), timeout(event));
        let mut missing = self.layout.events.to_vec();
        for Entry { hook, node } in self.entries() {
            if !hook.is_binding || !missing.contains(&hook.event.as_str()) {
                remove(node.into());
            } else if let Some(field) = node.get("command") {
                missing.retain(|event| *event != hook.event);
                if hook.command != line(&hook.event) {
                    field.set_value(line(&hook.event).into());
                }
                if command::timeout_in(&hook.command) != timeout(&hook.event) {
                    self.set_timeout(&node, timeout(&hook.event).unwrap_or(USUAL_TIMEOUT.into()));
                }
            }
        }
        let status = self.status_line().and_then(|line| line.get("command"));
        if let Some(field) = status.filter(|it| it.to_serde_value() != Some(command::status_line().into())) {
            field.set_value(command::status_line().into());
        }
        let top = self.root.object_value_or_set();
        if let Some(version) = self.layout.version.filter(|_| top.get("version").is_none()) {
            top.insert(0, "version", version.into());
        }
        for event in missing {
            let hook = (self.layout.hook)(event, &line(event));
            let item = if self.layout.grouped { json!({"hooks": [hook]}) } else { hook };
            top.object_value_or_set("hooks").array_value_or_set(event).append(item);
        }
        for Entry { hook, node } in self.entries() {
            if let Some(seconds) = timeout(&hook.event).filter(|_| ends_early(self.layout, &hook)) {
                self.set_timeout(&node, seconds);
            }
        }
        format!("{}{}", self.bom, self.root)
    }

    fn set_timeout(&self, hook: &CstObject, seconds: u64) {
        let ticks = seconds.saturating_mul(self.layout.ticks_per_second).into();
        match hook.get("timeout") {
            Some(field) => field.set_value(ticks),
            None => drop(hook.append("timeout", ticks)),
        }
    }

    /// The text with checkrein's status line. It must have none.
    pub fn with_status_line(self) -> String {
        let line = command::status_line();
        self.root.object_value_or_set().append(STATUS_LINE, json!({"type": "command", "command": line}));
        format!("{}{}", self.bom, self.root)
    }

    /// The text without checkrein's hooks and status line; none if nothing else is in it.
    pub fn without(self) -> Option<String> {
        self.status_line().into_iter().for_each(|line| remove(line.into()));
        self.entries().into_iter().for_each(|entry| remove(entry.node.into()));
        let text = format!("{}{}", self.bom, self.root);
        let bare: String = text.split_whitespace().collect();
        let is_empty = bare == "{}" || self.layout.version.is_some_and(|n| bare == format!("{{\"version\":{n}}}"));
        (!is_empty).then_some(text)
    }

    /// The status line, if it is checkrein's.
    fn status_line(&self) -> Option<CstObject> {
        let line = self.root.object_value()?.object_value(STATUS_LINE)?;
        command::is_our_status_line(line.get("command")?.to_serde_value()?.as_str()?).then_some(line)
    }

    fn entries(&self) -> Vec<Entry> {
        let events = self.root.object_value().and_then(|top| top.object_value("hooks"));
        let mut entries = Vec::new();
        for event in events.iter().flat_map(CstObject::properties) {
            for (outer, group) in objects(event.array_value()) {
                let members =
                    if self.layout.grouped { objects(group.array_value("hooks")) } else { vec![(0, group.clone())] };
                let matcher = group.get("matcher").and_then(|field| field.to_serde_value()).unwrap_or_default();
                let matches_all = matches!(matcher.as_str(), None | Some("" | "*" | ".*"));
                entries.extend(members.into_iter().filter_map(|(inner, node)| {
                    let fields = node.to_serde_value()?;
                    let command =
                        fields.get("command")?.as_str().filter(|line| command::is_ours(self.host, line))?.to_owned();
                    let is_binding = matches_all && fields.get("async") != Some(&Value::Bool(true));
                    let hook =
                        Hook { event: event.decoded_name()?, place: (outer, inner), command, fields, is_binding };
                    Some(Entry { hook, node })
                }));
            }
        }
        entries
    }
}

/// Whether the host would end a hook sooner than its line tells it.
pub fn ends_early(layout: &Layout, hook: &Hook) -> bool {
    let ticks = hook.fields.get("timeout").and_then(Value::as_u64).unwrap_or_default();
    command::timeout_in(&hook.command).is_some_and(|seconds| ticks < seconds.saturating_mul(layout.ticks_per_second))
}

/// A byte offset, what is wrong there, and the cure.
type Misshape = (usize, String, &'static str);

fn check_shape(top: &Ast, layout: &Layout) -> Result<(), Misshape> {
    const BRACES: &str = "write it as `{ … }`";
    let top = top.as_object().ok_or((top.start(), "the settings are not an object".to_owned(), BRACES))?;
    let Some(hooks) = only(top, "hooks")? else { return Ok(()) };
    let hooks = hooks.as_object().ok_or((hooks.start(), "`hooks` is not an object".to_owned(), BRACES))?;
    for event in layout.events {
        if let Some(odd) = only(hooks, event)?.filter(|list| list.as_array().is_none()) {
            return Err((odd.start(), format!("`hooks.{event}` is not a list"), "write it as `[ … ]`"));
        }
    }
    Ok(())
}

/// The value of a key. Of two, a host reads the last, which would hide hooks put in the first.
fn only<'o, 't>(object: &'o Object<'t>, key: &str) -> Result<Option<&'o Ast<'t>>, Misshape> {
    let mut fields = object.properties.iter().filter(|field| field.name.as_str() == key);
    match (fields.next(), fields.next()) {
        (_, Some(second)) => Err((second.start(), format!("`{key}` is given twice"), "merge the two")),
        (first, None) => Ok(first.map(|field| &field.value)),
    }
}

fn objects(list: Option<CstArray>) -> Vec<(usize, CstObject)> {
    let elements = list.iter().flat_map(CstArray::elements).enumerate();
    elements.filter_map(|(index, node)| Some((index, node.as_object()?))).collect()
}

/// Removes a node, and with it each list, key, group and object that held nothing else, not even a comment.
fn remove(node: CstNode) {
    let holds_one = |holder: &CstNode| {
        let is_group = holder.parent().is_some_and(|parent| parent.is_array());
        let is_alone = holder.as_object_prop().is_some() || holder.children_exclude_trivia_and_tokens().len() == 1;
        (is_group || is_alone) && !holder.children().iter().any(CstNode::is_comment)
    };
    let is_below_top = |holder: &CstNode| holder.parent().is_some_and(|parent| !parent.is_root());
    let emptied = node.ancestors().map(CstNode::from).take_while(|holder| is_below_top(holder) && holds_one(holder));
    emptied.last().unwrap_or(node).remove();
}
