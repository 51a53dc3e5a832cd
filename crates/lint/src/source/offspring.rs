//! An agent whose tool makes a new agent of the same class.

use super::Program;
use super::bounds;
use super::calls::speaks_of_tools;
use super::language::Role;
use super::outline::Piece;
use super::words::{has_word, is_among, last, names};

const DEPTHS: &str = "depth level nesting nested";
const DELEGATION: &str = "subagent sub subordinate subtask delegate delegation spawn child dispatch";
/// Words with which a child is given fewer tools than its parent.
const NARROWING: &str = "filter filtered exclude excluded without except allowed restricted remove readonly disallowed";

/// The class of which a call makes a new agent, if that one has the same tool and nothing counts the generations.
pub fn class_made_by<'a>(program: &'a Program, call: Piece<'a>) -> Option<Piece<'a>> {
    let is_own = ["self.__class__", "type(self)", "this.constructor"].iter().any(|it| call.head().contains(it));
    if !is_own && !call.head().starts_with(char::is_uppercase) {
        return None;
    }
    let tool = call.function().filter(|_| !call.head().contains(").") && (is_own || !call.head().contains('.')))?;
    let home = call.around().find(|it| it.is(Role::Class));
    let class = if is_own { home? } else { program.class(call)? };
    let methods = || class.children().filter(|it| it.is(Role::Function) && program.is_asking(*it));
    let is_run = |it: Piece| it.index != call.index && methods().any(|method| method.head() == last(it.head()));
    let is_agent = speaks_of_tools(class.text()) || has_word(class.text(), "tool tools");
    (is_agent
        && tool.all(Role::Call).any(is_run)
        && is_tool_of(class, tool, call, home)
        && !is_narrowed(class, tool, call)
        && !is_counted(class, tool, home)
        && !bounds::is_governed(tool))
    .then_some(class)
}

/// Whether the model of a class can call a function.
fn is_tool_of(class: Piece, tool: Piece, call: Piece, home: Option<Piece>) -> bool {
    let name = home.filter(|it| *it != class).unwrap_or(tool).head();
    let opening = |it: Piece| it.text().lines().next().unwrap_or_default().to_owned();
    let titles = format!("{} {}", tool.head(), home.filter(|it| *it != class).map(opening).unwrap_or_default());
    let is_for_model = has_word(&titles, DELEGATION) || has_word(&titles, "tool tools task");
    let uses = names(&class.outline.text).filter(|it| last(it) == name).count();
    let is_known = uses > usize::from(tool.outline.file == class.outline.file);
    let has_parent = || names(call.value()).any(|it| it.contains('.') && has_word(it, "agent parent"));
    let is_dispatched = home == Some(class) && speaks_of_tools(tool.text());
    is_dispatched || is_for_model && (is_known || home == Some(class) || has_parent())
}

/// Whether the child gets other tools than its parent, or is told that it is a child.
fn is_narrowed(class: Piece, tool: Piece, call: Piece) -> bool {
    let is_passed_on = |value: &str| names(value).count() == 1 && has_word(value, "self this parent agent all");
    let is_switch = |key: Piece| {
        has_word(key.head(), "tools toolset") && !is_passed_on(key.value()) && !has_word(key.value(), DELEGATION)
            || is_among(key.value(), "true false")
                && (has_word(key.head(), DELEGATION) || has_word(key.head(), "agents root main"))
    };
    let takes_tools =
        class.children().any(|it| is_among(it.head(), "__init__ constructor") && has_word(it.value(), "tools"));
    call.all(Role::Key).any(is_switch)
        || takes_tools && !has_word(call.value(), "tools")
        || has_word(tool.text(), "tools")
            && (has_word(tool.text(), NARROWING) || tool.text().contains("!=") || tool.text().contains("not in"))
}

fn is_counted(class: Piece, tool: Piece, home: Option<Piece>) -> bool {
    let is_limit = |it: Piece| {
        has_word(it.text(), DEPTHS)
            || has_word(it.text(), "max limit")
                && (has_word(it.text(), DELEGATION) || has_word(it.text(), "agents subagents children"))
    };
    let is_of_children = |it: Piece| {
        has_word(it.head(), "parent subagent child") && has_word(it.head(), "is not") && !has_word(it.head(), "get")
    };
    [class, home.unwrap_or(tool)].into_iter().any(|it| it.all(Role::Comparison).any(is_limit))
        || [class, tool].into_iter().any(|it| it.all(Role::Branch).any(is_of_children))
        || has_word(tool.text(), "depth")
}
