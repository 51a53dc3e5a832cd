//! Programs that do work of their own and start a command too: `docker exec`, `ssh`, `pnpm prisma`.

use std::mem::take;

use super::Call;
use crate::args::{Args, among};
use crate::context::{Context, Output};
use crate::marks::UNKNOWN;
use crate::shell::Shell;

const PROGRAMS: &str = "docker podman nerdctl docker-compose podman-compose kubectl oc ssh heroku fly flyctl vagrant \
                        sail ddev lando pnpm yarn bun devcontainer tmux parallel concurrently";
const BUILDERS: &str = "cargo npm go dotnet bazel buck2 swift zig dart flutter stack cabal nix dune gleam turbo nx lerna \
                        mise git grep rg echo printf";
const DOCKER: &str = "H c f p l host context config file project-name project-directory profile env-file log-level";
const CONTAINER: &str = "e u w v p l h m env env-file user workdir volume publish label hostname memory name network net \
                         entrypoint platform mount add-host cap-add cap-drop cpus gpus device index pull restart \
                         shm-size tmpfs ulimit security-opt volumes-from link dns ipc pid userns group-add expose";
/// What `pnpm`, `yarn` and `bun` take for their own commands, and the usual names of scripts. Any other is a program's.
const PACKAGE_VERBS: &str = "add install i ci remove rm uninstall update up upgrade link unlink import rebuild prune fetch \
                             patch audit list ls outdated why info view init create publish pack config set get env store \
                             cache bin root version help global workspace workspaces login logout whoami dedupe deploy pm \
                             test t start build dev lint format check typecheck clean";

/// The command that a launcher starts.
pub enum Launched<'a> {
    /// In the project.
    Here(&'a [String]),
    /// In a container, on another machine, or wherever else paths may not name the project's files.
    Away(Vec<String>),
    /// Likewise, as text for a shell.
    AwayScript(String),
}

pub fn is_launcher(program: &str) -> bool {
    among(program, PROGRAMS)
}

/// What `program` would start, if it is a launcher and was given a command.
pub fn launched<'a>(program: &str, words: &'a [String]) -> Option<Launched<'a>> {
    let after = |words: &'a [String], valued| Args::leading(words, valued).1;
    let away = |words: &[String]| (!words.is_empty()).then(|| Launched::Away(words.to_vec()));
    let script = |words: &[String]| (!words.is_empty()).then(|| Launched::AwayScript(words.join(" ")));
    let past = |markers: &str| words.splitn(2, |word| among(word, markers)).nth(1);
    let verb = words.first().map_or("", String::as_str);
    match program {
        "docker" | "podman" | "nerdctl" | "docker-compose" | "podman-compose" => in_container(words),
        "kubectl" | "oc" if words.iter().any(|word| among(word, "exec run debug")) => away(past("--")?),
        "ssh" => {
            let valued = "b B c D E e F I i J L l m O o p Q R S W w";
            script(after(after(words, valued).get(1..)?, valued))
        }
        "heroku" if verb == "run" => script(after(words.get(1..)?, "a r e s app remote env size")),
        "fly" | "flyctl" | "vagrant" if verb == "ssh" => script(past("-C -c --command")?.get(..1)?),
        "gcloud" if words.iter().any(|word| word == "ssh") => script(past("--command --")?),
        "devcontainer" if verb == "exec" => away(after(words.get(1..)?, "workspace-folder config container-id")),
        "tmux" if among(verb, "new new-session new-window split-window") => {
            script(after(words.get(1..)?, "s n t c x y"))
        }
        "parallel" => script(after(words, "j n N jobs").split(|word| word.starts_with(":::")).next()?),
        "concurrently" => {
            let scripts = Args::with(words, "n c p s names prefix-colors prefix success").operands;
            (!scripts.is_empty()).then(|| Launched::AwayScript(scripts.join("\n")))
        }
        "deno" => {
            let (package, rest) =
                words.get(words.iter().position(|word| word.starts_with("npm:"))?..)?.split_first()?;
            let name = package.trim_start_matches("npm:").split('@').next().filter(|_| among(verb, "run x"))?;
            away(&[&[name.to_owned()], rest].concat())
        }
        "ddev" if verb == "exec" => script(after(words.get(1..)?, "s d service dir")),
        "sail" | "ddev" | "lando" => away(words),
        "pnpm" | "yarn" | "bun" => {
            let command = match after(words, "F C filter dir cwd") {
                [verb, _, command @ ..] if verb == "workspace" => command,
                command => command,
            };
            let command = command.split_first().filter(|(verb, _)| *verb == "run").map_or(command, |(_, rest)| rest);
            let is_program = |name: &&String| !among(name, PACKAGE_VERBS) && !name.contains([':', '.', '/']);
            command.first().filter(is_program).filter(|name| !name.starts_with('-')).map(|_| Launched::Here(command))
        }
        // Many tools share one form: `vault-tool exec prod -- terraform apply`. Build tools hand on mere arguments.
        _ if words.iter().take(3).any(|word| among(word, "run exec")) && !among(program, BUILDERS) => away(past("--")?),
        _ => None,
    }
}

fn in_container(words: &[String]) -> Option<Launched<'static>> {
    let (mut verb, mut rest) = Args::leading(words, DOCKER).1.split_first()?;
    if among(verb, "compose container") {
        (verb, rest) = Args::leading(rest, DOCKER).1.split_first()?;
    }
    let (options, rest) = Args::leading(rest, CONTAINER);
    let (image, command) = rest.split_first().filter(|_| among(verb, "exec run"))?;
    let command = command.strip_prefix(&["--".to_owned()]).unwrap_or(command);
    // The image of a tool starts that tool: `docker run hashicorp/terraform apply`.
    let tool = image.rsplit('/').next().and_then(|name| name.split([':', '@']).next());
    let tool = tool.filter(|tool| verb == "run" && among(tool, "terraform opentofu kubectl helm aws-cli"));
    let first =
        options.value("entrypoint").or(tool.map(|tool| tool.trim_start_matches("open").trim_end_matches("-cli")));
    let first = first.filter(|first| !first.is_empty() && command.first().is_none_or(|name| name != first));
    let words: Vec<_> = first.map(str::to_owned).into_iter().chain(command.iter().cloned()).collect();
    (!words.is_empty()).then_some(Launched::Away(words))
}

impl Launched<'_> {
    pub fn run(&self, shell: &mut Shell, call: &Call<'_>) -> Output {
        shell.subshell(|shell| match self {
            Self::Here(command) => {
                super::folders::enter(shell, call);
                shell.run(command, call.context)
            }
            Self::Away(command) => away(shell, call, |shell, context| shell.run(command, context)),
            Self::AwayScript(script) => away(shell, call, |shell, context| shell.script(script, context)),
        })
    }
}

/// Reads commands that run on other files than the project's. They prove nothing of it, and change none of it.
fn away(shell: &mut Shell, call: &Call<'_>, run: impl FnOnce(&mut Shell, Context<'_>) -> Output) -> Output {
    let (runs, written) = (take(&mut shell.reading.runs), take(&mut shell.written));
    let here = take(&mut shell.reading);
    shell.reading.runs = runs;
    shell.change_folder(&String::from(UNKNOWN));
    let output = run(shell, call.context.proven_if(false));
    let there = std::mem::replace(&mut shell.reading, here);
    (shell.reading.runs, shell.written) = (there.runs, written);
    shell.reading.unreadable = shell.reading.unreadable.take().or(there.unreadable);
    output
}
