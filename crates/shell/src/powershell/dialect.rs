//! Which shell a line is written for.

use std::path::Path;

use super::cmdlets;
use super::syntax::{self, Piece, Script, Stage};
use crate::args::among;
use crate::limits::MAX_BYTES;
use crate::windows;

/// The aliases of cmdlets that are Unix commands too.
const SHARED: &str = "cat rm rmdir cp mv ls cd pwd pushd popd mkdir echo sleep sort tee select";

/// The language of a shell line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Bash, and the shells like it.
    Bash,
    /// PowerShell, and the commands that it has in common with cmd.
    PowerShell,
}

impl Dialect {
    /// That of a line whose tool does not say. On Windows an agent's shell may be either, whatever its tool is called,
    /// so in a folder `cwd` of Windows a line is PowerShell if it has a form that only PowerShell has.
    pub fn of(line: &str, cwd: &Path) -> Self {
        if !windows::has_folder(cwd) || line.len() > MAX_BYTES {
            return Self::Bash;
        }
        let (script, flaw) = syntax::parse(line);
        let is_powershell = line.contains(" `\n") || line.contains("@'\n") || any_stage(&script, is_of_powershell);
        if is_powershell && flaw.is_none() && !any_stage(&script, is_of_bash) { Self::PowerShell } else { Self::Bash }
    }
}

fn pieces(stage: &Stage) -> impl Iterator<Item = &Piece> {
    stage.arguments.iter().flatten().chain(stage.redirects.iter().map(|(_, word)| word)).flatten()
}

/// Whether any stage fits, at any depth. It is told whether its output is assigned.
fn any_stage(script: &Script, fits: fn(&Stage, bool) -> bool) -> bool {
    let within =
        |piece: &Piece| matches!(piece, Piece::Group(script) | Piece::Block(script) if any_stage(script, fits));
    script.iter().any(|statement| {
        statement.pipeline.iter().any(|stage| fits(stage, statement.assigns.is_some()) || pieces(stage).any(within))
    })
}

fn is_of_bash(stage: &Stage, _: bool) -> bool {
    among(stage.head(), "export source then fi done esac") || crate::scope::assignment(stage.head()).is_some()
}

fn is_of_powershell(stage: &Stage, is_assigned: bool) -> bool {
    let (head, name) = (stage.head(), stage.head().to_ascii_lowercase());
    let is_capitalised = |text: &str| text.starts_with(|c: char| c.is_ascii_uppercase());
    let is_cmdlet = head.split_once('-').is_some_and(|(verb, noun)| is_capitalised(verb) && is_capitalised(noun));
    let is_parameter = |text: &str| {
        text.strip_prefix('-').is_some_and(|name| name.len() > 3 && name.chars().all(|c| c.is_ascii_alphabetic()))
    };
    // In Bash a backslash is for a sign that would mean something.
    let has_folder = |text: &str| {
        text.split('\\').skip(1).any(|name| name.starts_with(|c: char| c.is_alphanumeric() || matches!(c, '.' | '_')))
            && !text.starts_with('\\')
            || text.contains(".\\")
    };
    let is_sign = |piece: &Piece| match piece {
        Piece::Bare(text) => has_folder(text) || text.contains("]::") || (among(&name, SHARED) && is_parameter(text)),
        Piece::Variable(name) => name == "null" || name.to_ascii_lowercase().starts_with("env:"),
        Piece::Block(_) => stage.has_keyword() && name != "function" && name != "do",
        Piece::Quoted(_) | Piece::Group(_) => false,
    };
    is_assigned
        || is_cmdlet
        || (cmdlets::is_known(&name) && !among(head, SHARED))
        || pieces(stage).any(is_sign)
        || (stage.is_invoked && head.is_empty())
}
