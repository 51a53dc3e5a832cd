//! One agent, or one host's settings, with the schema that it answers to.

use std::ops::Range;

use checkrein_hosts::opencode::schema as opencode;
use checkrein_hosts::schema::{Node, Schema};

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
    pub fn finding(&self, span: &Range<usize>, severity: Severity, fault: &str, outcome: &str, help: &str) -> Finding {
        Finding::new(self.file, span.clone(), severity, format!("{fault}: {} {outcome}", self.schema.host), help)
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
        match self.kind {
            Kind::Agent(host) => Some((host.files()?.agent_schema)(&self.absolute, root)),
            Kind::Settings(host) => Some((host.files()?.settings_schema)(root)),
            _ => None,
        }
    }

    pub(crate) fn definitions(&self) -> Vec<Definition<'_>> {
        let (Some(host), Some(schema), Some(node)) = (self.host(), self.schema(), &self.document().root) else {
            return Vec::new();
        };
        let name = node.get("name").and_then(Node::text).or_else(|| self.absolute.file_stem()?.to_str());
        let name = name.filter(|_| self.kind == Kind::Agent(host));
        let mut definitions = vec![Definition { file: self, host, schema, node, name, span: 0..0 }];
        if self.kind == Kind::Settings(Host::OPENCODE) {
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
