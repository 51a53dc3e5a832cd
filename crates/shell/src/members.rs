//! The members of a workspace that a command picks, as in `npm test -w web` and `cargo test -p core`.

use crate::args::Args;
use crate::programs::options::family;

/// Where a workspace lists its members.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Workspace {
    /// In `package.json` or `pnpm-workspace.yaml`.
    Node,
    /// In `Cargo.toml`.
    Cargo,
    /// In `pyproject.toml`.
    Uv,
    /// In `pom.xml`.
    Maven,
}

/// The members that a command picks, each by its name or its folder, or by a pattern for those.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Members {
    /// The kind of workspace.
    pub workspace: Workspace,
    /// Those that it names. With none, it takes all.
    pub picked: Vec<String>,
    /// Those that it leaves out.
    pub left_out: Vec<String>,
    /// Whether it also takes others, by what depends on what or by what has changed.
    pub takes_more: bool,
}

impl Members {
    /// Those of the command with these `words`, if it picks any.
    pub fn of(words: &[String]) -> Option<Self> {
        let (program, words) = words.split_first()?;
        // What follows `--` is for the script.
        let (program, words) = (family(program), words.split(|word| word == "--").next()?);
        let args = match program {
            "npx" => Args::leading(words, "p c w package call workspace").0,
            _ => Args::parse(program, words),
        };
        // The options that pick, that leave out, that take all, and that take more.
        let (workspace, [picks, leaves, all, more]) = match program {
            "npm" | "npx" => (Workspace::Node, ["w workspace", "", "workspaces ws", ""]),
            "pnpm" | "bun" | "turbo" => {
                (Workspace::Node, ["F filter filter-prod", "", "r recursive workspaces", "affected"])
            }
            "yarn" if args.operand(0) == "workspaces" => {
                (Workspace::Node, ["include from", "exclude", "", "from since"])
            }
            "yarn" => (Workspace::Node, [""; 4]),
            "lerna" => (Workspace::Node, ["scope", "ignore", "", "since include-dependents include-dependencies"]),
            "cargo" => (Workspace::Cargo, ["p package", "exclude", "workspace all", ""]),
            "uv" => (Workspace::Uv, ["package", "", "", ""]),
            "mvn" | "mvnw" => (Workspace::Maven, ["pl projects", "", "", "also-make also-make-dependents"]),
            _ => return None,
        };
        let has_word = |wanted: &str| words.iter().any(|word| word == wanted);
        let takes_all = args.has(all) || has_word("-ws") || matches!(args.operand(0), "workspaces" | "recursive");
        let named = (program == "yarn" && args.operand(0) == "workspace").then(|| args.operand(1));
        let takes_more = args.has(more) || has_word("-am") || has_word("-amd");
        let left_out = args.values(leaves).map(str::to_owned).collect();
        let mut members = Self { workspace, picked: Vec::new(), left_out, takes_more };
        // `-ws` is no workspace called `s`.
        let given = args.values(picks).filter(|name| *name != "s" || !has_word("-ws")).chain(named);
        for name in given.flat_map(|names| names.split(|c| c == ',' && workspace == Workspace::Maven)) {
            members.takes_more |= name.contains("...") || name.contains('[');
            let name = name.trim_start_matches("...").trim_end_matches("...");
            let name = name
                .strip_prefix('{')
                .and_then(|it| it.strip_suffix('}'))
                .filter(|it| !it.contains(','))
                .unwrap_or(name);
            match name.strip_prefix('!') {
                Some(name) => members.left_out.push(name.to_owned()),
                None => members.picked.push(name.to_owned()),
            }
        }
        (takes_all || members.takes_more || !members.picked.is_empty() || !members.left_out.is_empty())
            .then_some(members)
    }
}
