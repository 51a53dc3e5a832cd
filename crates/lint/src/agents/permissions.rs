//! Permission rules, and each host's way to choose among them.

use std::ops::Range;

use checkrein_hosts::schema::Node;

use crate::Host;
use crate::definition::Definition;
use crate::text::quoted;

/// Rules are compared in pairs, so their number is limited.
pub(super) const MAX_RULES: usize = 2000;

/// One rule: what happens when a tool is called with something that fits a pattern.
pub(crate) struct Permission<'a> {
    pub tool: &'a str,
    pub pattern: String,
    /// `allow`, `ask` or `deny`.
    pub action: &'a str,
    pub span: Range<usize>,
}

impl Permission<'_> {
    pub fn is_for_shell(&self) -> bool {
        matches!(self.tool, "bash" | "shell" | "Bash" | "run_shell_command")
    }

    /// Whether it speaks for every call that `other` does.
    pub fn covers(&self, other: &Self, host: Host) -> bool {
        // In Claude Code's paths, one star stays within a folder.
        let stays_in_folder = host == Host::CLAUDE && !self.is_for_shell() && self.pattern != "*";
        let is_deeper =
            || other.pattern.contains("**") || other.pattern.split('/').count() > self.pattern.split('/').count();
        fits(self.tool, other.tool)
            && self.matches(&other.pattern)
            && !(stays_in_folder && !self.pattern.contains("**") && is_deeper())
    }

    /// Whether its pattern matches a text. A last ` *` also matches the bare command.
    pub fn matches(&self, text: &str) -> bool {
        fits(&self.pattern, text) || self.pattern.strip_suffix(" *").is_some_and(|bare| fits(bare, text))
    }

    pub fn in_words(&self) -> String {
        format!("the `{}` of {} for {}", self.action, quoted(&self.pattern), quoted(self.tool))
    }
}

/// A definition's rules, strongest first: the first that matches a call decides it.
pub(crate) fn by_strength<'a>(definition: &Definition<'a>) -> Vec<Permission<'a>> {
    let top = definition.node;
    let list = |path| top.get(path).map_or(&[][..], Node::items);
    match definition.host {
        Host::OPENCODE => {
            let v2 = list("permissions").iter().filter_map(|rule| {
                let [tool, pattern, action] = ["action", "resource", "effect"].map(|key| rule.get(key)?.text());
                Some(Permission {
                    tool: tool?,
                    pattern: pattern?.into(),
                    action: action?,
                    span: rule.entries().first()?.span.clone(),
                })
            });
            top.get("permission").into_iter().flat_map(opencode_v1).chain(v2).rev().collect()
        }
        Host::CLAUDE => [("deny", "permissions.deny"), ("ask", "permissions.ask"), ("allow", "permissions.allow")]
            .into_iter()
            .flat_map(|(action, path)| list(path).iter().filter_map(move |rule| call(rule, action, "")))
            .collect(),
        Host::GEMINI => [("deny", "tools.exclude"), ("allow", "tools.allowed")]
            .into_iter()
            .flat_map(|(action, path)| list(path).iter().filter_map(move |rule| call(rule, action, " *")))
            .collect(),
        _ => Vec::new(),
    }
}

fn opencode_v1<'a>(permission: &'a Node) -> Vec<Permission<'a>> {
    let rule = |tool, pattern: &str, span: &Range<usize>, action: &'a Node| {
        Some(Permission { tool, pattern: pattern.into(), action: action.text()?, span: span.clone() })
    };
    let mut rules = Vec::from_iter(rule("*", "*", &permission.span, permission));
    for tool in permission.entries() {
        rules.extend(rule(&tool.key, "*", &tool.span, &tool.node));
        rules.extend(tool.node.entries().iter().filter_map(|it| rule(&tool.key, &it.key, &it.span, &it.node)));
    }
    rules
}

/// A rule written as `Tool` or `Tool(pattern)`, with what the host implies after the pattern.
fn call<'a>(rule: &'a Node, action: &'a str, implied: &str) -> Option<Permission<'a>> {
    let (tool, pattern) = tool_and_argument(rule.text()?);
    let pattern = match pattern {
        None => "*".to_owned(),
        Some(it) => it.strip_suffix(":*").map_or_else(|| format!("{it}{implied}"), |prefix| format!("{prefix} *")),
    };
    Some(Permission { tool, pattern, action, span: rule.span.clone() })
}

pub(crate) fn tool_and_argument(call: &str) -> (&str, Option<&str>) {
    let parts = call.strip_suffix(')').and_then(|call| call.split_once('('));
    parts.map_or((call, None), |(tool, argument)| (tool, Some(argument)))
}

/// The tools in a list, or in a text with commas or spaces between them, each with its place.
pub(crate) fn tools_in(node: &Node) -> Vec<(&str, &Range<usize>)> {
    let mut tools = Vec::new();
    for item in node.items().iter().chain([node]) {
        let mut is_argument = false;
        let is_between = |c: char| {
            is_argument = c == '(' || (is_argument && c != ')');
            !is_argument && (c == ',' || c.is_whitespace())
        };
        let names = item.text().unwrap_or_default().split(is_between).filter(|name| !name.is_empty());
        tools.extend(names.map(|name| (name, &item.span)));
    }
    tools
}

/// Whether all of a text fits a pattern in which `*` is any text and `?` one character. A `*` in the text fits only a
/// `*`, so the text may be a pattern too.
pub(crate) fn fits(pattern: &str, text: &str) -> bool {
    let (mut wanted, mut given, mut last_star) = (pattern.chars(), text.chars(), None);
    loop {
        let before = given.clone();
        match (wanted.next(), given.next()) {
            (Some('*'), _) => {
                given = before;
                last_star = Some((wanted.clone(), given.clone()));
            }
            (None, None) => return true,
            (Some(one), Some(other)) if one == other || (one == '?' && other != '*') => {}
            _ => {
                let Some((after_star, rest)) = &mut last_star else { return false };
                if rest.next().is_none() {
                    return false;
                }
                (wanted, given) = (after_star.clone(), rest.clone());
            }
        }
    }
}
