//! One agent, or one host's settings, with the schema that it answers to.

use std::ops::Range;
use std::path::Path;

use crate::document::Node;
use crate::schema::{Schema, claude, codex, gemini, opencode};
use crate::{File, Finding, Host, Kind, Severity, Tree, parallel};

/// An agent or a host's settings. An opencode.json holds both.
pub(crate) struct Definition<'a> {
    pub file: &'a File,
    pub host: Host,
    pub schema: &'static Schema,
    pub node: &'a Node,
    /// The agent's name. Settings have none.
    pub name: Option<&'a str>,
    /// Where to point at it as a whole.
    pub span: Range<usize>,
}

impl Definition<'_> {
    /// A finding that says what is wrong, then what the host does about it.
    pub fn finding(&self, span: &Range<usize>, severity: Severity, fault: &str, outcome: &str) -> Finding {
        Finding::new(self.file, span.clone(), severity, format!("{fault}: {} {outcome}", self.schema.host))
    }

    /// Whether it makes an agent that can run, rather than adjusting or disabling one.
    pub fn is_whole_agent(&self) -> bool {
        let has = |key: &&str| self.node.get(key).is_some();
        let is_off = |key: &&str| self.node.get(key).and_then(Node::scalar).is_some_and(|it| it == "true");
        let is_own_file = matches!(self.file.kind, Kind::Agent(_));
        self.name.is_some()
            && (is_own_file || ["prompt", "system", "description"].iter().any(has))
            && !["disable", "disabled"].iter().any(is_off)
    }
}

impl File {
    /// The host that reads it as an agent or as settings.
    pub(crate) fn host(&self) -> Option<Host> {
        match self.kind {
            Kind::Agent(host) | Kind::Settings(host) => Some(host),
            _ => None,
        }
    }

    /// The schema of the file as a whole.
    pub(crate) fn schema(&self) -> Option<&'static Schema> {
        let root = self.document().root.as_ref();
        Some(match self.kind {
            Kind::Agent(Host::Opencode) => root.map_or(&opencode::AGENT_V1, opencode::agent),
            Kind::Agent(Host::Claude) => &claude::AGENT,
            Kind::Agent(Host::Gemini) => root.map_or(&gemini::AGENT, gemini::agent),
            Kind::Agent(Host::Codex) if root.is_some_and(|it| it.get("name").is_none()) && self.is_declared() => {
                &codex::DECLARED_AGENT
            }
            Kind::Agent(Host::Codex) => &codex::AGENT,
            Kind::Settings(Host::Opencode) => root.map_or(&opencode::SETTINGS_V1, opencode::settings),
            Kind::Settings(Host::Claude) => &claude::SETTINGS,
            Kind::Settings(Host::Gemini) => &gemini::SETTINGS,
            Kind::Settings(Host::Codex) => &codex::SETTINGS,
            _ => return None,
        })
    }

    /// Whether the config.toml above it names it.
    fn is_declared(&self) -> bool {
        let name = self.absolute.file_name().unwrap_or_default().to_string_lossy();
        let settings = |folder: &Path| crate::text::read(&folder.join("config.toml")).ok();
        self.absolute.ancestors().skip(1).take(3).find_map(settings).is_some_and(|text| text.contains(&*name))
    }

    pub(crate) fn definitions(&self) -> Vec<Definition<'_>> {
        let (Some(host), Some(schema), Some(node)) = (self.host(), self.schema(), &self.document().root) else {
            return Vec::new();
        };
        let name = node.get("name").and_then(Node::text).or_else(|| self.absolute.file_stem()?.to_str());
        let name = name.filter(|_| self.kind == Kind::Agent(host));
        let mut definitions = vec![Definition { file: self, host, schema, node, name, span: 0..0 }];
        if self.kind == Kind::Settings(Host::Opencode) {
            for agent in ["agent", "agents", "mode"].iter().filter_map(|key| node.get(key)).flat_map(Node::entries) {
                let (node, name, span) = (&agent.node, Some(agent.key.as_str()), agent.span.clone());
                definitions.push(Definition { file: self, host, schema: opencode::agent(node), node, name, span });
            }
        }
        definitions
    }
}

impl Tree {
    /// What `check` finds in the agent files and the settings, in parallel.
    pub(crate) fn each_host_file<I>(&self, check: impl Fn(&File) -> I + Sync) -> Vec<Finding>
    where
        I: IntoIterator<Item = Finding>,
    {
        let files: Vec<_> = self.files.iter().filter(|file| file.host().is_some()).collect();
        parallel::map(&files, |file| Vec::from_iter(check(file))).into_iter().flatten().collect()
    }

    /// What `check` finds in each agent and each host's settings.
    pub(crate) fn each_definition<I>(&self, check: impl Fn(&Definition) -> I + Sync) -> Vec<Finding>
    where
        I: IntoIterator<Item = Finding>,
    {
        self.each_host_file(|file| file.definitions().iter().flat_map(&check).collect::<Vec<_>>())
    }
}
