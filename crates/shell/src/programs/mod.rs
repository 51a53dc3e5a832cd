//! What programs do with their arguments, one module a job.

mod archives;
mod builtins;
mod copies;
mod databases;
mod external;
mod files;
mod find;
mod folders;
mod formatters;
mod git;
mod idle;
mod inline;
mod interpreters;
mod launchers;
pub mod options;
mod output;
mod packages;
mod requests;
mod searches;
mod waits;
mod wrappers;

pub use builtins::declares;
pub use databases::is_database;
pub use formatters::{is_formatter, only_reports};
pub use idle::{is_harmless, is_idle};
pub use inline::tokens::{Token, python_tokens};
pub use interpreters::is_shell;

use crate::Command;
use crate::args::{Args, among};
use crate::context::{Context, Output};
use crate::marks::is_unknown;
use crate::shell::Shell;
use crate::target::base_name;

/// One program with its expanded arguments.
pub struct Call<'a> {
    /// The name that the tables know it by.
    program: &'a str,
    words: &'a [String],
    args: Args<'a>,
    context: Context<'a>,
}

/// Records a call's reads and writes. `None` if the program is not this module's, else whether those are all it does.
type Effects = fn(&mut Shell, &Call<'_>) -> Option<bool>;

const EFFECTS: [Effects; 9] = [
    builtins::effects,
    git::effects,
    files::effects,
    formatters::effects,
    copies::effects,
    find::effects,
    archives::effects,
    requests::effects,
    interpreters::effects,
];

impl Shell {
    /// Reads one simple command. With no words, it passes its input on, as in `$(<file)`.
    pub fn run(&mut self, command: &[String], context: Context<'_>) -> Output {
        self.spend(command.iter().map(|word| word.len() + 1).sum::<usize>() + context.stdin.map_or(0, str::len))?;
        let Some((path, words)) = command.split_first() else { return context.stdin.map(str::to_owned) };
        if let Some(function) = self.scope.function(path) {
            let outer = std::mem::replace(&mut self.scope.arguments, words.into());
            self.scope.undefine(path); // a call from within is to the program of that name, or adds nothing new
            let output = self.block(&function.0, function.1.as_ref(), context);
            self.scope.define(path, function);
            self.scope.arguments = outer;
            return output;
        }
        if let Some(path) = self.is_on_windows.then(|| program_on_windows(path, &self.start)).flatten() {
            return self.nested(|shell| shell.run(&[&[path], words].concat(), context));
        }
        let program = if is_installed(path) { options::family(base_name(path)) } else { "" };
        if let Some(wrapped) = wrappers::peel(program, words) {
            return self.layered(command, |shell| wrapped.run(shell, context));
        }
        let call = Call { program, words, args: Args::parse(program, words), context };
        let index = self.reading.runs.len();
        if program.is_empty() {
            // A project's own `./gradlew` takes the options of the program that it stands for.
            let program = options::family(base_name(path));
            self.record(command, &Call { program, words, args: Args::parse(program, words), context });
        } else {
            self.record(command, &call);
        }
        let complete = EFFECTS.iter().find_map(|effects| effects(self, &call));
        self.reading.opaque |= complete != Some(true);
        self.reading.runs.get_mut(index).into_iter().for_each(|command| command.opaque = complete != Some(true));
        if program.is_empty() {
            interpreters::run_written(self, path, words, context);
        } else if !idle::does_nothing(program, words, &call.args) {
            self.reading.external.extend(external::name(&call));
            self.reading.installs.extend(packages::added(&call).into_iter().map(|name| self.unknowns.show(name)));
            waits::record(self, &call);
        }
        if let Some(launched) = launchers::launched(options::family(base_name(path)), words) {
            self.layered(command, |shell| launched.run(shell, &call));
        }
        output::printed(self, &call).filter(|text| self.spend(text.len()).is_some())
    }

    /// Reads `inner` as what `wrapper` runs.
    pub fn layered<T>(&mut self, wrapper: &[String], inner: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.wrappers.push(self.shown(wrapper).into());
        let result = self.nested(inner);
        self.wrappers.pop();
        result
    }

    fn record(&mut self, command: &[String], call: &Call<'_>) {
        let is_own = command.first().is_some_and(|path| !is_installed(path));
        let input = databases::scripts(self, call);
        let input = self.unknowns.show(input.as_deref().or(call.context.stdin).unwrap_or_default());
        let environment: Vec<_> = self.scope.environment().map(|setting| self.unknowns.show(&setting)).collect();
        self.spend(environment.iter().map(String::len).sum());
        let folder = self.subshell(|shell| {
            folders::enter(shell, call);
            shell.folder()
        });
        self.reading.runs.push(Command {
            words: self.shown(command),
            proven: call.context.proven && !self.scope.may_have_left,
            folder,
            environment,
            input,
            fed_from: call.context.fed_from,
            wrappers: self.wrappers.clone(),
            opaque: true,
            script: None,
            file: command.first().filter(|_| is_own).map(|path| self.unknowns.show(path)),
        });
    }

    fn shown(&self, command: &[String]) -> Vec<String> {
        let words = command.iter().enumerate().map(|(index, word)| if index == 0 { base_name(word) } else { word });
        words.map(|word| self.unknowns.show(word)).collect()
    }
}

/// Whether a command, given as its words, is one of git's or of a forge's that changes no file of the work tree.
pub fn spares_files(words: &[String]) -> bool {
    let Some((program, words)) = words.split_first() else { return false };
    let args = Args::parse(program, words);
    match program.as_str() {
        "git" => git::spares_files(&args),
        "gh" | "glab" => among(args.operand(1), "create view list status checks diff edit comment ready watch"),
        _ => false,
    }
}

/// Whether a program may start a command that it is given.
pub fn is_launcher(program: &str) -> bool {
    wrappers::is_wrapper(options::family(program)) || launchers::is_launcher(program)
}

/// Whether a command, given as its words, starts another.
pub fn launches(words: &[String]) -> bool {
    words.split_first().is_some_and(|(program, words)| {
        let program = options::family(program);
        wrappers::peel(program, words).is_some() || launchers::launched(program, words).is_some()
    })
}

/// A program of Windows as Unix would name it, if that is otherwise: `git` for `C:\Git\cmd\git.exe`.
fn program_on_windows(path: &str, project: &str) -> Option<String> {
    let plain = path.replace('\\', "/").replace("/Scripts/", "/bin/");
    let is_systems = crate::windows::has_drive(&plain) && !plain.starts_with(project);
    let own = if is_systems { base_name(&plain) } else { &plain };
    let stem = own.rsplit_once('.').filter(|(_, end)| among(&end.to_ascii_lowercase(), "exe cmd bat"));
    Some(stem.map_or(own, |(stem, _)| stem)).filter(|name| *name != path).map(str::to_owned)
}

/// Whether `path` names the well-known program, rather than a project's own `./install` or `build/sort`.
fn is_installed(path: &str) -> bool {
    let folder = path.rsplit_once('/').map(|(folder, _)| folder);
    folder.is_none_or(|folder| {
        folder.ends_with(is_unknown) || (folder.ends_with("bin") && !matches!(folder, "bin" | "./bin"))
    })
}
