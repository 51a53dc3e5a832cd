//! The process of Codex that runs this hook. A signal is the only way to end the run of a `codex exec`.

use std::env;
use std::path::PathBuf;

use checkrein_process::Id;

use crate::launch::Launch;
use crate::parent::{Parent, program};

/// Codex's options that may come before its subcommand and take a value.
const VALUED_OPTIONS: &str = "-c --config -m --model -p --profile -C --cd -s --sandbox -a --ask-for-approval -i --image --add-dir --enable --disable";
/// Codex sets this for the commands of its agent, and not for its hooks.
const AGENTS_MARK: &str = "CODEX_THREAD_ID";

/// The process that runs this one as its hook, if that is certainly `codex exec`. Interrupted, it exits with 1.
pub(super) fn exec() -> Option<Launch> {
    let parent = Parent::find().filter(|it| is_exec(&it.words) && !is_agents_command(it.pid))?;
    Some(Launch { parent, is_headless: true })
}

/// The program of the Codex that runs this hook, in any front end.
pub(super) fn own_program() -> Option<PathBuf> {
    let Parent { pid, words } = Parent::find().filter(|it| is_codex(&it.words) && !is_agents_command(it.pid))?;
    Id(pid).program().or(words.first().map(PathBuf::from))
}

fn is_codex(words: &[String]) -> bool {
    let name = program(words);
    // A release's binary is named after its platform.
    name == "codex" || ["codex-x86_64-", "codex-aarch64-"].iter().any(|start| name.starts_with(start))
}

fn is_exec(words: &[String]) -> bool {
    let mut rest = words.iter().skip(1);
    while let Some(word) = rest.next() {
        if VALUED_OPTIONS.split(' ').any(|option| option == word) {
            rest.next();
        } else if word == "--" || !word.starts_with('-') {
            return is_codex(words) && ["exec", "e"].contains(&word.as_str());
        }
    }
    false
}

/// Whether Codex's agent started this process, say to try a payload, rather than Codex as a hook.
fn is_agents_command(codex: u32) -> bool {
    let Ok(thread) = env::var(AGENTS_MARK) else { return false };
    // A Codex that was itself started by an agent hands its own mark down.
    !Id(codex).inherited(&format!("{AGENTS_MARK}={thread}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_codex_exec_is_taken_for_it() {
        let is_taken = |line: &str| is_exec(&line.split(' ').map(str::to_owned).collect::<Vec<_>>());
        for line in ["/opt/bin/codex exec --json fix", "codex e fix", "codex -c a=b --oss exec resume --last"] {
            assert!(is_taken(line), "{line}");
        }
        for line in
            ["codex", "codex app-server exec", "codex -p exec", "codex -- exec", "docker exec codex", "codex-test exec"]
        {
            assert!(!is_taken(line), "{line}");
        }
    }
}
