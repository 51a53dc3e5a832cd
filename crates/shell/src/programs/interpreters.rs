//! Programs that run a script: where its text comes from, and who reads it.

use super::inline::{self, Language};
use super::{Call, options};
use crate::args::{Args, among};
use crate::context::{Context, Output};
use crate::shell::Shell;
use crate::target::{Extent, base_name};

/// Whether this is the name of a POSIX shell.
pub fn is_shell(program: &str) -> bool {
    matches!(program, "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash")
}

pub fn shell_options(words: &[String]) -> (Args<'_>, &[String]) {
    Args::leading(words, "o O rcfile init-file")
}

pub fn effects(shell: &mut Shell, call: &Call<'_>) -> Option<bool> {
    let (language, code_options) = match call.program {
        "source" | "." => {
            shell.interprets(call.words);
            let text = load(shell, call.words.first(), None);
            return Some(text.map(|text| shell.script(&text, call.context)).is_some());
        }
        program if is_shell(program) => return Some(run_shell(shell, call)),
        "python" => (Language::Python, "c"),
        "node" | "tsx" | "ts-node" => (Language::JavaScript, "e p eval print"),
        "bun" if call.words.first().is_some_and(|flag| among(flag, "-e --eval")) => {
            inline::scan(shell, call.words.get(1)?, Language::JavaScript, &[]);
            return Some(false);
        }
        "ruby" | "perl" | "php" => (Language::Perlish, if call.program == "php" { "r" } else { "e E" }),
        program => return crate::powershell::run_started(shell, program, call.words, call.context),
    };
    // To `node`, `-pe` is one option.
    let words: Vec<_> = call
        .words
        .iter()
        .map(|word| if language == Language::JavaScript && word == "-pe" { "-p".into() } else { word.clone() })
        .collect();
    let (options, mut arguments) = Args::leading(&words, options::valued(call.program, ""));
    shell.reads_all(options.values("env-file"), Extent::File);
    let mut code = options.values(code_options).collect::<Vec<_>>().join("\n");
    if code.is_empty() {
        shell.interprets(arguments);
        code = load(shell, arguments.first(), call.context.stdin).unwrap_or_default();
        arguments = arguments.get(1..).unwrap_or_default();
    }
    if language == Language::Perlish && options.has("n p i") {
        let files = arguments.iter().map(String::as_str);
        shell.reads_all(files.clone(), Extent::File);
        shell.writes_all(files.filter(|_| options.has("i")), Extent::File);
    } else {
        inline::scan(shell, &code, language, arguments);
    }
    Some(false)
}

/// The text of a script, if the line tells it.
fn load(shell: &mut Shell, file: Option<&String>, stdin: Option<&str>) -> Option<String> {
    match file.filter(|file| !among(file, "- /dev/stdin")) {
        Some(file) => {
            shell.reads(file, Extent::File);
            shell.recall(file)
        }
        None => stdin.map(str::to_owned),
    }
}

fn run_shell(shell: &mut Shell, call: &Call<'_>) -> bool {
    let (options, operands) = shell_options(call.words);
    let (file, arguments) = match operands.split_first() {
        Some((file, arguments)) if !options.has("s") => (Some(file), arguments),
        _ => (None, operands),
    };
    if file.is_some() && !options.has("n") {
        shell.interprets(operands);
        let file = file.map(|file| shell.unknowns.show(file));
        shell.reading.runs.last_mut().into_iter().for_each(|command| command.file.clone_from(&file));
    }
    let text = load(shell, file, call.context.stdin);
    let context = Context { stdin: None, ..call.context };
    options.has("n version") || text.map(|text| shell.child_script(&text, &options, arguments, context)).is_some()
}

/// Follows `./script` into its text, if the line itself wrote it.
pub fn run_written(shell: &mut Shell, path: &str, arguments: &[String], context: Context<'_>) -> Output {
    let text = shell.recall(path)?;
    let shebang = text.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or("sh");
    let interpreter = shebang.split_whitespace().map(base_name).find(|name| *name != "env")?;
    let command: Vec<_> = [interpreter, path].into_iter().map(str::to_owned).chain(arguments.iter().cloned()).collect();
    shell.nested(|shell| shell.run(&command, context))
}

impl Shell {
    /// Notes that the present command runs the script that `words` start with.
    fn interprets(&mut self, words: &[String]) {
        let script = words.first().filter(|file| *file != "-").map(|_| self.shown(words));
        if let Some(command) = self.reading.runs.last_mut() {
            command.script = script;
        }
    }

    /// Reads a script that a new shell runs.
    pub(super) fn child_script(
        &mut self,
        text: &str,
        options: &Args<'_>,
        arguments: &[String],
        context: Context<'_>,
    ) -> Output {
        self.subshell(|shell| {
            shell.scope.errexit = options.has("e") || options.values("o").any(|name| name == "errexit");
            shell.scope.pipefail = options.values("o").any(|name| name == "pipefail");
            shell.scope.arguments = arguments.into();
            shell.script(text, Context { tested: false, ..context })
        })
    }
}
