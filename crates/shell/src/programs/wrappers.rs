//! Programs whose job is to run another command: `sudo`, `xargs`, `uv run`, `bash -c`.

use super::interpreters::{is_shell, shell_options};
use crate::args::{Args, among};

use crate::context::{Context, Output};
use crate::marks::UNKNOWN;
use crate::scope::assignment;
use crate::shell::Shell;
use crate::target::Extent;

/// A wrapper's own options, and the command after them.
pub struct Wrapped<'a> {
    program: &'a str,
    options: Args<'a>,
    /// Words between the options and the command, such as `env`'s variables.
    settings: &'a [String],
    command: &'a [String],
}

/// The subcommands that make a program a wrapper, if it needs one, and its options that take a value.
fn wrapper(program: &str) -> Option<(&'static str, &'static str)> {
    Some(match program {
        "sudo" | "doas" => ("", "u g h p C D R T U user group chdir"),
        "env" => ("", "u C S unset chdir split-string"),
        "timeout" => ("", "s k signal kill-after"),
        "nice" | "ionice" => ("", "n c adjustment"),
        "stdbuf" | "time" => ("", "i o e f format output"),
        "exec" => ("", "a"),
        "watch" => ("", "n interval"),
        "flock" => ("", "w E timeout"),
        "strace" | "ltrace" | "xvfb-run" => ("", "o e s p"),
        "su" => ("", "c s command shell"),
        "xargs" => ("", "I n P d L s a E i? max-args max-procs delimiter arg-file"),
        "command" | "builtin" | "nohup" | "setsid" | "eval" | "busybox" | "unbuffer" | "chronic" | "caffeinate"
        | "taskset" | "cross-env" | "corepack" => ("", ""),
        "npx" | "bunx" | "pnpx" => ("", "p c w package call workspace"),
        "gosu" | "su-exec" | "envchain" | "tini" | "dumb-init" | "xcrun" | "spring" | "winpty" => ("", "sdk"),
        "systemd-run" => ("", "u p E unit property setenv uid"),
        "script" => ("", "c command"),
        "runuser" => ("", "u g user group"),
        "dotenv" | "env-cmd" => ("", "e f v file"),
        "nix-shell" => ("", "p I A run command"),
        "uvx" => ("", "p from with python"),
        "python" => ("", "c! m! W X"),
        "uv" => ("run", "p w python with with-requirements project directory package extra group env-file index"),
        "poetry" | "pipenv" | "pdm" | "hatch" | "rye" | "pixi" | "pipx" | "coverage" => {
            ("run", "C directory spec source")
        }
        "conda" | "mamba" | "micromamba" => ("run", "n p name prefix cwd"),
        "npm" => ("exec x", "w C prefix package workspace"),
        "pnpm" | "yarn" | "bun" | "bundle" => ("exec dlx x", "F C filter dir cwd prefix package workspace"),
        "composer" | "asdf" | "pyenv" | "rbenv" | "nodenv" | "fnm" | "nvm" | "direnv" | "opam" | "stack" | "cabal" => {
            ("exec", "using")
        }
        "aws-vault" | "chamber" | "mise" | "rtx" | "saml2aws" => ("exec x", "d t C duration region prompt backend cd"),
        "op" | "doppler" | "infisical" | "dotenvx" | "railway" | "bws" | "teller" | "devbox" | "volta" | "rustup" => {
            ("run", "p c e f s project config env environment service env-file path account node command")
        }
        "nix" | "flox" => ("develop shell activate", ""),
        "sops" => ("exec-env", ""),
        _ => return None,
    })
}

pub fn is_wrapper(program: &str) -> bool {
    is_shell(program) || wrapper(program).is_some()
}

/// The command that `program` would run, if it is a wrapper and was given one.
pub fn peel<'a>(program: &'a str, words: &'a [String]) -> Option<Wrapped<'a>> {
    if is_shell(program) {
        let (options, command) = shell_options(words);
        let runs_text = options.has("c") && !options.has("n") && !command.is_empty();
        return runs_text.then_some(Wrapped { program, options, settings: &[], command });
    }
    let (verbs, valued) = wrapper(program)?;
    let (mut options, mut rest) = Args::leading(words, valued);
    if !verbs.is_empty() {
        let (later, command) = Args::leading(rest.split_first().filter(|(verb, _)| among(verb, verbs))?.1, valued);
        options.options.extend(later.options);
        rest = command;
    }
    let settings = match program {
        "timeout" | "flock" | "taskset" | "gosu" | "su-exec" | "envchain" | "direnv" | "nvm" | "rustup" | "sops" => 1,
        "dotenv" => rest.iter().take_while(|word| among(word, "run --")).count(),
        // These take any number of profiles or tools, and then a mark.
        "aws-vault" | "chamber" | "mise" | "rtx" | "nix" | "flox" if options.dashes.is_none() => {
            let mark = rest.iter().position(|word| among(word, "-- -c --command"));
            let is_marked = program == "nix" && options.has("c command");
            mark.filter(|_| !is_marked).map_or(usize::from(program == "aws-vault"), |mark| mark + 1)
        }
        "env" | "sudo" | "cross-env" => {
            rest.iter().take_while(|word| *word == "-" || assignment(word).is_some()).count()
        }
        "su" => rest.iter().position(|word| word == "-c").unwrap_or(rest.len()),
        _ => 0,
    };
    let (settings, command) = rest.split_at_checked(settings)?;
    let wrapped = Wrapped { program, options, settings, command };
    let runs = match program {
        "python" => wrapped.options.has("m"),
        "nix-shell" | "script" => wrapped.script().is_some(),
        "command" if wrapped.options.has("v V") => false,
        _ => !command.is_empty() || wrapped.script().is_some(),
    };
    runs.then_some(wrapped)
}

impl Wrapped<'_> {
    pub fn run(&self, shell: &mut Shell, context: Context<'_>) -> Output {
        match self.program {
            "eval" => shell.script(&self.command.join(" "), context),
            "command" | "builtin" | "time" => shell.run(self.command, context),
            "exec" => {
                let output = shell.run(self.command, context);
                shell.scope.may_have_left = true;
                output
            }
            _ => shell.subshell(|shell| self.run_apart(shell, context)),
        }
    }

    fn run_apart(&self, shell: &mut Shell, context: Context<'_>) -> Output {
        if is_shell(self.program) {
            let (script, arguments) = self.command.split_first()?;
            return shell.child_script(script, &self.options, arguments.get(1..).unwrap_or_default(), context);
        }
        let folder =
            self.options.value(if self.program == "sudo" { "D chdir" } else { "C chdir directory dir cwd cd" });
        folder.into_iter().for_each(|folder| shell.change_folder(folder));
        shell.reads_all(self.options.values("env-file arg-file"), Extent::File);
        shell.reads_all(self.options.values("a").filter(|_| self.program == "xargs"), Extent::File);
        self.settings.iter().filter(|word| assignment(word).is_some()).for_each(|word| shell.scope.export(word));
        shell.reading.blocks |= self.program == "watch";
        if let Some(script) = self.script() {
            return shell.child_script(&script, &Args::default(), &[], context);
        }
        if self.program == "xargs" {
            return self.xargs(shell, context);
        }
        let slept = shell.reading.sleeps;
        let output = shell.run(&self.words(), context.proven_if(self.program != "setsid"));
        if let ("timeout", [limit]) = (self.program, self.settings)
            && let Some(limit) = super::waits::duration(limit)
        {
            shell.reading.sleeps = shell.reading.sleeps.min(slept.saturating_add(limit));
        }
        // A module such as `python -m base64` is not the program of the same name.
        shell.reading.opaque |= self.program == "python";
        output
    }

    /// The words of the command. There are none if it is given as text for a shell.
    pub fn words(&self) -> Vec<String> {
        if is_shell(self.program) || self.script().is_some() {
            return Vec::new();
        }
        let is_python = self.command.first().is_some_and(|name| name.ends_with(".py"));
        let first = match self.program {
            "python" => self.options.value("m"),
            "uv" | "coverage" if is_python => Some("python"),
            _ => None,
        };
        let mut words: Vec<_> = first.map(str::to_owned).into_iter().chain(self.command.iter().cloned()).collect();
        // `npx prettier@3` runs `prettier`.
        if let Some(name) = words.first_mut().filter(|name| !name.starts_with(['/', '.'])) {
            name.truncate(name.rfind('@').filter(|&at| at > 0).unwrap_or(name.len()));
            // `npx @biomejs/biome` runs `biome`, and `npx @angular/cli` goes by its scope.
            if let Some((scope, own)) = name.strip_prefix('@').and_then(|name| name.split_once('/')) {
                *name = if own == "cli" { scope } else { own }.to_owned();
            }
        }
        words
    }

    /// The command, if it is given as text for a shell.
    fn script(&self) -> Option<String> {
        match (self.program, self.command) {
            ("su" | "flock", [flag, script, ..]) if flag == "-c" => Some(script.clone()),
            ("su" | "npx" | "script", _) => self.options.value("c command call").map(str::to_owned),
            ("nix-shell" | "doppler" | "infisical", _) => self.options.value("run command").map(str::to_owned),
            ("sops", [script]) => Some(script.clone()),
            ("mise", [script]) if script.contains(' ') => Some(script.clone()),
            ("env", _) => Some(format!("{} {}", self.options.value("S split-string")?, self.command.join(" "))),
            ("watch", [_, ..]) => Some(self.command.join(" ")),
            _ => None,
        }
    }

    fn xargs(&self, shell: &mut Shell, context: Context<'_>) -> Output {
        let unknown = String::from(UNKNOWN);
        let input = match self.options.value("a arg-file") {
            Some(file) => shell.load(file),
            None => shell.input(context),
        };
        let input = input.as_deref().unwrap_or(&unknown);
        let context = Context { stdin: None, input_file: None, ..context };
        let Some(placeholder) = self.options.value("I i").map(|text| if text.is_empty() { "{}" } else { text }) else {
            let items = input.split_whitespace().map(str::to_owned);
            return shell.run(&self.command.iter().cloned().chain(items).collect::<Vec<_>>(), context);
        };
        for line in input.lines() {
            shell.spend(0)?;
            shell.run_with(self.command, placeholder, line, context);
        }
        None
    }
}

impl Shell {
    /// Runs `command` with `item` in place of each `placeholder`.
    pub(super) fn run_with(
        &mut self,
        command: &[String],
        placeholder: &str,
        item: &str,
        context: Context<'_>,
    ) -> Output {
        for word in command {
            self.spend(word.matches(placeholder).count().saturating_mul(item.len()).saturating_add(word.len()))?;
        }
        let command: Vec<_> = command.iter().map(|word| word.replace(placeholder, item)).collect();
        self.nested(|shell| shell.subshell(|shell| shell.run(&command, context)))
    }
}
