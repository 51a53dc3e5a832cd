//! Commands that change only the shell's own state, and programs that touch no file's content.

use super::Call;
use crate::context::Context;
use crate::marks::{BREAK, HOME, UNKNOWN};
use crate::scope::assignment;
use crate::shell::Shell;

/// Whether the builtin takes `name=value` arguments.
pub fn declares(program: &str) -> bool {
    matches!(program, "export" | "local" | "declare" | "readonly" | "typeset")
}

pub fn effects(shell: &mut Shell, call: &Call<'_>) -> Option<bool> {
    let args = &call.args;
    match call.program {
        "echo" | "printf" | "ls" | "pwd" | "true" | "false" | ":" | "test" | "[" | "let" | "sleep" | "wait"
        | "which" | "type" | "command" | "whereis" | "whoami" | "id" | "groups" | "uname" | "hostname" | "date"
        | "env" | "printenv" | "ps" | "pgrep" | "pidof" | "top" | "lsof" | "ss" | "netstat" | "df" | "du" | "free"
        | "uptime" | "nproc" | "stat" | "file" | "tree" | "basename" | "dirname" | "realpath" | "readlink" | "seq"
        | "expr" | "tr" | "yes" | "jobs" | "break" | "continue" | "shopt" | "umask" | "ulimit" | "alias" | "hash"
        | "history" | "clear" | "exec" | "xargs" | "dirs" | "disown" | "man" | "bc" | "locale" | "lscpu"
        | "getconf" => {}
        "cd" | "pushd" | "popd" => change_folder(shell, call),
        "set" => set(shell, call.words),
        "shift" => {
            let kept: Vec<_> =
                shell.scope.arguments.iter().skip(args.operand(0).parse().unwrap_or(1)).cloned().collect();
            shell.spend(kept.iter().map(|argument| argument.len() + 1).sum());
            shell.scope.arguments = kept.into();
        }
        "unset" => args.operands.iter().for_each(|name| shell.scope.forget(name)),
        "export" => args.operands.iter().for_each(|word| shell.scope.export(word)),
        "read" | "mapfile" | "readarray" => {
            let line = call.context.stdin.and_then(|text| text.lines().next());
            match (line, args.operands.as_slice()) {
                (Some(line), [name]) if call.program == "read" => shell.scope.set(name, line),
                (_, names) => names.iter().for_each(|name| shell.scope.forget(name)),
            }
        }
        "exit" | "return" => shell.scope.may_have_left |= !args.operand(0).parse::<u8>().is_ok_and(|status| status > 0),
        "trap" if args.operands.len() > 1 && args.operand(0) != "-" => {
            shell.subshell(|shell| shell.script(args.operand(0), Context::ASIDE));
        }
        "trap" => {}
        program if crate::powershell::only_looks(program) => {}
        program if declares(program) => {
            args.operands
                .iter()
                .filter_map(|word| assignment(word))
                .for_each(|(name, value)| shell.scope.set(name, value));
        }
        _ => return None,
    }
    Some(true)
}

fn change_folder(shell: &mut Shell, call: &Call<'_>) {
    let here = shell.scope.cwd.clone();
    let pushed = shell.scope.pushed.clone();
    shell.spend(pushed.len());
    let folder = match (call.program, call.args.operand(0)) {
        ("popd", _) => {
            let (rest, top) = pushed.rsplit_once(BREAK).unwrap_or(("", &here));
            shell.scope.pushed = rest.into();
            top.to_owned()
        }
        ("cd", "") if call.args.operands.is_empty() => HOME.into(),
        ("cd", "") => here.to_string(),
        (_, "-" | "") => shell.scope.get("OLDPWD").unwrap_or_else(|| UNKNOWN.into()),
        (_, folder) => folder.to_owned(),
    };
    if call.program == "pushd" {
        shell.scope.pushed = format!("{pushed}{BREAK}{here}").into();
    }
    shell.scope.set("OLDPWD", &here);
    shell.change_folder(&folder);
}

fn set(shell: &mut Shell, words: &[String]) {
    let mut on = true;
    for (index, word) in words.iter().enumerate() {
        match word.as_str() {
            "--" => return shell.scope.arguments = words.iter().skip(index + 1).cloned().collect(),
            "errexit" => shell.scope.errexit = on,
            "pipefail" => shell.scope.pipefail = on,
            flags if flags.starts_with(['-', '+']) => {
                on = flags.starts_with('-');
                if flags.contains('e') {
                    shell.scope.errexit = on;
                }
            }
            _ => {}
        }
    }
}
