//! What a file is: told from its path or, in a collection of agents, from its keys.

use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::path::Path;

use checkrein_hosts::schema::Files;
use checkrein_hosts::{BY_NAME, named};

use crate::text::{frontmatter, listed};

/// A coding agent whose files are checked. The constants are for the rules that know one host's habits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Host(&'static str);

impl Host {
    /// opencode.
    pub const OPENCODE: Self = Self("opencode");
    pub(crate) const CLAUDE: Self = Self("claude");
    pub(crate) const GEMINI: Self = Self("gemini");
    pub(crate) const CODEX: Self = Self("codex");

    /// Every host that declares its files.
    pub fn all() -> impl Iterator<Item = Self> {
        BY_NAME.iter().filter(|host| host.files.is_some()).map(|host| Self(host.name))
    }

    /// Its name in commands and in checkrein.toml.
    pub fn name(self) -> &'static str {
        self.0
    }

    pub(crate) fn files(self) -> Option<&'static Files> {
        named(self.0)?.files
    }

    pub(crate) fn folder(self) -> &'static str {
        named(self.0).map_or("", |host| host.setup.folder)
    }

    pub(crate) fn is_toml(self) -> bool {
        self.files().is_some_and(|files| files.is_toml)
    }

    fn whose(test: impl Fn(&Files) -> bool) -> Option<Self> {
        BY_NAME.iter().find(|host| host.files.is_some_and(&test)).map(|host| Self(host.name))
    }

    /// The host that reads the agents below a folder: its own, its user's, or a plugin's.
    fn owning(folder: &Path) -> Option<Self> {
        Self::whose(|files| files.folders.iter().any(|own| folder.ends_with(own)))
            .or_else(|| Self::whose(|files| files.signs.iter().any(|sign| folder.join(sign).exists())))
    }

    /// The host that an agent's text was written for, if its keys tell.
    fn written_for(text: &str, is_named: bool) -> Option<Self> {
        let yaml = text.get(frontmatter(text)?.0)?;
        let settings: Vec<_> = yaml.lines().filter_map(|line| line.split_once(':')).collect();
        let has = |keys| settings.iter().any(|(key, _)| listed(keys, key));
        let is = |wanted, test: fn(&str) -> bool| settings.iter().any(|(key, it)| *key == wanted && test(it.trim()));
        let names_provider = is("model", |it| it.contains('/'));
        // opencode takes an agent's name from its file, so a `name` speaks for some other program.
        if is("mode", |it| listed("subagent primary all", it))
            || has("permission")
            || names_provider && (is_named || !has("name"))
        {
            Some(Self::OPENCODE)
        } else if has("max_turns timeout_mins") || is("kind", |it| listed("local remote", it)) {
            Some(Self::GEMINI)
        } else {
            // Other programs have the same keys, and name their tools in lower case.
            let is_foreign = names_provider
                || is("tools", |it| {
                    it.starts_with(char::is_lowercase) && !it.contains(char::is_uppercase) && !it.contains("mcp__")
                });
            (has("name") && has("description") && (is_named || !is_foreign)).then_some(Self::CLAUDE)
        }
    }
}

/// What a file is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It defines one agent of a host.
    Agent(Host),
    /// A host's settings.
    Settings(Host),
    /// One of Gemini CLI's policy files.
    GeminiPolicy,
    /// AGENTS.md, CLAUDE.md or GEMINI.md.
    Instructions,
    /// Python, TypeScript or JavaScript, or a notebook of them.
    Source,
    /// A script, a workflow or an editor's settings, which may start an agent.
    Script,
}

impl Kind {
    /// The kind of the file at an absolute path, unless no rule reads it. `is_named` says that the user named this
    /// very file, and `host` whose agents those outside any host's folder are.
    pub(crate) fn of(path: &Path, is_named: bool, host: Option<Host>) -> Option<Self> {
        if let Some(host) = Host::whose(|files| files.settings.iter().any(|end| path.ends_with(end))) {
            return Some(Self::Settings(host));
        }
        if is_script(path) {
            return Some(Self::Script);
        }
        match (path.file_name()?.to_str()?, path.extension()?.to_str()?) {
            ("AGENTS.md" | "CLAUDE.md" | "GEMINI.md", _) => Some(Self::Instructions),
            (_, "py" | "ts" | "tsx" | "mts" | "cts" | "js" | "jsx" | "mjs" | "cjs") => Some(Self::Source),
            (name, "ipynb") if !name.ends_with("-checkpoint.ipynb") => Some(Self::Source),
            (_, "toml") if path.parent()?.ends_with(".gemini/policies") => Some(Self::GeminiPolicy),
            ("README.md" | "readme.md" | "SKILL.md", _) => None,
            (name, extension @ ("md" | "toml")) => {
                let host = agents_host(path, extension == "toml", is_named, host)?;
                let is_draft = host == Host::GEMINI && name.starts_with('_');
                (host.is_toml() == (extension == "toml") && !is_draft).then_some(Self::Agent(host))
            }
            _ => None,
        }
    }
}

fn is_script(path: &Path) -> bool {
    const NAMES: &str = "Makefile justfile Justfile Dockerfile Containerfile package.json devcontainer.json \
        .devcontainer.json .vscode/settings.json .vscode/tasks.json .qwen/settings.json";
    let has_shebang = || {
        let mut start = [0; 5];
        path.is_file()
            && fs::File::open(path).and_then(|mut it| it.read_exact(&mut start)).is_ok()
            && start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&start).starts_with(b"#!")
    };
    let is_of_script =
        |it: &OsStr| listed("sh bash zsh fish ps1 bat cmd mk yml yaml code-workspace", &it.to_string_lossy());
    NAMES.split(' ').any(|name| path.ends_with(name)) || path.extension().map_or_else(has_shebang, is_of_script)
}

fn agents_host(path: &Path, is_toml: bool, is_named: bool, given: Option<Host>) -> Option<Host> {
    let is_agents =
        |it: &&Path| ["agents", "agent", ".opencode/mode", ".opencode/modes"].iter().any(|name| it.ends_with(name));
    let above = path.ancestors().skip(1).find(is_agents).and_then(Path::parent);
    if let Some(host) = above.and_then(Host::owning) {
        return Some(host);
    }
    // A hidden folder, like .github/agents or .claude/commands, holds files of another kind.
    let is_hidden = |folder: &Path| folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_foreign = above.is_some_and(|it| is_hidden(it) && !it.join(".git").exists())
        || Host::all().any(|host| path.iter().any(|it| it == host.folder()));
    if (is_foreign && !(is_named && given.is_some())) || !(is_named || above.is_some() || given.is_some()) {
        return None;
    }
    let text = crate::text::read(path).unwrap_or_default();
    let text = text.trim_start_matches('\u{feff}').trim_start();
    if is_toml {
        (text.contains("developer_instructions") || (is_named && given.is_some())).then_some(Host::CODEX)
    } else {
        given.filter(|_| is_named || text.starts_with("---")).or_else(|| Host::written_for(text, is_named))
    }
}
