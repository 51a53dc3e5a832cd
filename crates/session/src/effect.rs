//! Infers what a tool does from the verb in its name.

use checkrein_core::Effect;

#[rustfmt::skip]
fn of_verb(word: &str) -> Option<Effect> {
    Some(match word {
        "read" | "get" | "list" | "ls" | "search" | "find" | "grep" | "glob" | "view" | "show" | "fetch" | "query"
        | "lookup" | "look" | "describe" | "inspect" | "check" | "cat" | "open" | "snapshot" | "screenshot" | "browse"
        | "count" | "retrieve" | "stat" | "status" | "diff" | "details" | "info" | "todo" => Effect::Read,
        "send" | "publish" | "pay" | "buy" | "create" | "submit" | "notify" | "schedule" => Effect::External,
        "write" | "edit" | "editor" | "replace" | "patch" | "apply" | "insert" | "append" | "save" | "update" | "set"
        | "put" | "add" | "delete" | "remove" | "move" | "rename" | "copy" | "close" | "modify" | "mark" | "cancel"
        | "upload" | "download" | "mkdir" | "store" | "deploy" | "merge" => Effect::Write,
        "wait" | "sleep" | "poll" | "await" => Effect::Wait,
        "spawn" | "delegate" | "subagent" => Effect::Spawn,
        _ => return None,
    })
}

/// These act outside too, unless they are only the noun to another verb, as in `order_lookup`.
const NOUNS: [&str; 13] = [
    "post", "charge", "refund", "transfer", "purchase", "order", "book", "comment", "reply", "email", "mail", "invite",
    "tweet",
];
/// What is moved without being changed.
const POINTERS: [&str; 9] = ["cursor", "mouse", "player", "up", "down", "left", "right", "forward", "back"];
/// What is sent to a keyboard or a terminal is a move, which may well be made twice.
pub(crate) const INPUTS: [&str; 6] = ["key", "keys", "input", "stdin", "keystrokes", "chars"];

/// Names that mean a subagent when they stand alone or after one of these verbs: `Task`, `invoke_agent`.
const AGENTS: [&str; 2] = ["agent", "task"];
const STARTS: [&str; 5] = ["invoke", "run", "call", "launch", "dispatch"];

/// The effect that the first known verb in a tool's name implies.
pub(crate) fn of_name(tool: &str) -> Effect {
    let words = own_words(tool);
    let words: Vec<_> = words.split(' ').filter(|word| !word.is_empty()).collect();
    match words.as_slice() {
        [only] if AGENTS.contains(only) => Effect::Spawn,
        [verb, "agent"] if STARTS.contains(verb) => Effect::Spawn,
        [.., what] if INPUTS.contains(what) && is_input(tool) => Effect::Unknown,
        ["pause" | "delay"] => Effect::Wait,
        ["move"] => Effect::Unknown,
        [.., "move", what] | [.., what, "move"] if POINTERS.contains(what) => Effect::Unknown,
        [.., "add", "comment" | "reply"] | ["message", "user"] => Effect::External,
        _ => {
            let by_noun = || words.iter().any(|word| NOUNS.contains(word)).then_some(Effect::External);
            words.iter().find_map(|word| of_verb(word)).or_else(by_noun).unwrap_or_default()
        }
    }
}

/// Whether a tool of this name types into a program that is running.
pub(crate) fn is_input(tool: &str) -> bool {
    let words = own_words(tool);
    let mut words = words.rsplit(' ');
    words.next().is_some_and(|what| INPUTS.contains(&what)) && matches!(words.next(), Some("send" | "write"))
}

const SHELLS: [&str; 7] = ["bash", "shell", "sh", "zsh", "terminal", "powershell", "pwsh"];
/// What a shell's name may have in it, and so may that of `run_query`.
const HINTS: [&str; 7] = ["exec", "execute", "run", "command", "commands", "cmd", "monitor"];

/// Whether a tool of this name runs a shell line, if it is given a command.
pub(crate) fn may_be_shell(tool: &str) -> bool {
    words(tool).split(' ').any(|word| SHELLS.contains(&word) || HINTS.contains(&word))
}

/// Whether a name says that its tool is a shell. `BashOutput`, `kill_shell` and `python_shell` do not.
pub(crate) fn is_shell(tool: &str) -> bool {
    const SUFFIXES: [&str; 7] = ["", "tool", "script", "code", "line", "executor", "runner"];
    const OTHERS: [&str; 9] = ["kill", "stop", "restart", "python", "ipython", "node", "js", "sql", "mongo"];
    let words = own_words(tool);
    let mut words = words.rsplit(' ').skip_while(|word| HINTS.contains(word) || SUFFIXES.contains(word));
    words.next().is_some_and(|noun| SHELLS.contains(&noun))
        && words.all(|word| of_verb(word).is_none() && !OTHERS.contains(&word))
}

pub(crate) fn names_powershell(name: &str) -> bool {
    let has = |word: &[u8]| name.as_bytes().windows(word.len()).any(|part| part.eq_ignore_ascii_case(word));
    has(b"powershell") || has(b"pwsh")
}

/// The words of a tool's name. In `mcp__server__tool`, the server's says nothing of the tool.
fn own_words(tool: &str) -> String {
    words(if tool.contains("__") { tool.rsplit("__").next().unwrap_or(tool) } else { tool })
}

/// `readPage`, `read_page` and `Read-Page` as `read page`.
pub(crate) fn words(name: &str) -> String {
    let mut words = String::with_capacity(name.len() + 4);
    let mut after_lower_case = false;
    for letter in name.chars() {
        if !letter.is_alphanumeric() || (letter.is_uppercase() && after_lower_case) {
            words.push(' ');
        }
        if letter.is_alphanumeric() {
            words.push(letter.to_ascii_lowercase());
        }
        after_lower_case = letter.is_lowercase();
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_verb_decides() {
        for (effect, tools) in [
            (
                Effect::Read,
                "Read order_lookup get_order WebFetch browser_snapshot mcp__mail__list_messages TodoWrite get_task",
            ),
            (Effect::External, "send_invoice add_comment postReview mcp__github__create_issue slack_post_message"),
            (Effect::Write, "MultiEdit apply_patch str_replace_editor close_ticket update_order"),
            (Effect::Wait, "browser_wait_for wait_agent"),
            (Effect::Spawn, "Task Agent invoke_agent spawn_agent subagent"),
            (Effect::Unknown, "click move mouse_move send_keys Bash browser_navigate complete_task"),
        ] {
            for tool in tools.split(' ') {
                assert_eq!(of_name(tool), effect, "{tool}");
            }
        }
    }
}
