//! `pwsh -Command …` and `cmd /c …`, from any shell.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::context::Context;
use crate::shell::Shell;
use crate::target::Extent;

/// PowerShell's own options that take a value, but no script.
const VALUED: [&str; 6] = ["executionpolicy", "ep", "windowstyle", "outputformat", "inputformat", "version"];

/// Reads the script that a shell of Windows is given. None if `program` is no such shell, else whether it is known.
pub fn run_started(shell: &mut Shell, program: &str, words: &[String], context: Context<'_>) -> Option<bool> {
    shell.subshell(|shell| {
        let script = match program {
            "pwsh" | "powershell" => script_of(shell, program, words, context.stdin),
            "cmd" => line_of_cmd(words),
            _ => return None,
        };
        Some(script.map(|script| shell.powershell(&script, Context { stdin: None, ..context })).is_some())
    })
}

fn script_of(shell: &mut Shell, program: &str, words: &[String], stdin: Option<&str>) -> Option<String> {
    let mut words = words.iter();
    let mut is_file = program == "pwsh";
    while let Some(option) = words.as_slice().first().and_then(|word| word.strip_prefix('-')) {
        words.next();
        let option = option.to_ascii_lowercase();
        let is = |name: &str| !option.is_empty() && name.starts_with(&option);
        if is("command") || is("file") {
            is_file = is("file");
            break;
        } else if is("encodedcommand") || option == "ec" {
            let bytes = BASE64_STANDARD.decode(words.next()?).ok()?;
            let units: Vec<_> = bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
            return String::from_utf16(&units).ok();
        } else if VALUED.into_iter().any(is) {
            words.next();
        } else if is("workingdirectory") || option == "wd" {
            shell.change_folder(&words.next()?.replace('\\', "/"));
        }
    }
    match words.as_slice() {
        [] => stdin.map(str::to_owned),
        [dash] if dash == "-" => stdin.map(str::to_owned),
        [file, ..] if is_file => {
            shell.reads(file, Extent::File);
            shell.recall(file)
        }
        script => Some(script.join(" ")),
    }
}

/// The line after `/c`, in PowerShell's spelling. Git Bash needs that switch as `//c`.
fn line_of_cmd(words: &[String]) -> Option<String> {
    let is_switch = |word: &String| word.starts_with('/') && word.trim_start_matches('/').eq_ignore_ascii_case("c");
    let words = words.get(words.iter().position(is_switch)? + 1..)?;
    let quoted =
        |word: &String| if words.len() > 1 && word.contains(' ') { format!("\"{word}\"") } else { word.clone() };
    let line = words.iter().map(quoted).collect::<Vec<_>>().join(" ").replace(" //", " /").replace(" & ", " ; ");
    let is_name = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let part =
        |(index, text)| if index % 2 == 1 && is_name(text) { format!("${{env:{text}}}") } else { text.to_owned() };
    Some(line.split('%').enumerate().map(part).collect())
}
