//! Agents that can spawn each other in a circle.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use checkrein_hosts::schema::Node;

use super::Prompt;
use crate::agents::permissions::{by_strength, fits, tool_and_argument, tools_in};
use crate::definition::Definition;
use crate::text::{listed, quoted, span_in};
use crate::{Finding, Host, Kind, Rule, Sample, Severity, Tree, parallel};

pub(crate) const RULE: Rule = Rule {
    name: "spawn-circle",
    summary: "Agents that can spawn each other in a circle.",
    explanation: "Each one starts with a fresh limit, so no limit of the host counts the whole. An agent spawns another \
        if its permissions name it, or if its prompt tells it to and its tools allow it.",
    sample: Sample {
        path: ".claude/agents/coder.md",
        bad: "---\nname: coder\ndescription: Codes.\n---\nThen delegate to the tester agent.\n",
        good: "---\nname: coder\ndescription: Codes.\ntools: Read, Edit\n---\nThen report back.\n",
        beside: &[(".claude/agents/tester.md", "---\nname: tester\ndescription: Tests.\ntools: Agent(coder)\n---\n")],
    },
    check,
};

const SPAWNING: &str = "spawn delegate invoke launch dispatch call hand";

/// The name of an agent that may be spawned, and where it is named.
type Spawn = (String, Range<usize>);

fn check(tree: &Tree) -> Vec<Finding> {
    let mut agents: Vec<_> = tree.files.iter().flat_map(|file| file.definitions()).collect();
    agents.retain(|it| it.name.is_some() && it.node.get("mode").and_then(Node::text) != Some("primary"));
    let positions: HashMap<_, _> = agents.iter().enumerate().map(|(at, it)| ((team(it), it.name), at)).collect();
    let edges = parallel::map(&agents, |agent| {
        let known = |(name, span): Spawn| Some((*positions.get(&(team(agent), Some(name.as_str())))?, span));
        spawns(agent).into_iter().filter_map(known).collect::<HashMap<_, _>>().into_iter().collect::<Vec<_>>()
    });
    closing_edges(edges)
        .into_iter()
        .filter_map(|(from, to, span)| finding(agents.get(from)?, agents.get(to)?, span))
        .collect()
}

/// Agents see each other within one host's folder.
fn team<'a>(agent: &Definition<'a>) -> (&'static str, &'a Path) {
    let file = agent.file;
    let folder = file.absolute.ancestors().skip(1).find(|it| it.ends_with(agent.host.folder()));
    (agent.host.name(), folder.and_then(Path::parent).unwrap_or(&file.project.root))
}

fn finding(from: &Definition, to: &Definition, span: Range<usize>) -> Option<Finding> {
    let (spawner, spawned) = (quoted(from.name?), quoted(to.name?));
    let message = match spawner == spawned {
        true => format!("{spawner} can spawn itself, each time with a fresh limit"),
        false => format!("{spawner} can spawn {spawned}, which leads back to {spawner}, each time with a fresh limit"),
    };
    Some(Finding::new(from.file, span, Severity::Warning, message, "have this agent report back instead"))
}

/// The edges that close a circle in a depth-first walk.
fn closing_edges(mut edges: Vec<Vec<(usize, Range<usize>)>>) -> Vec<(usize, usize, Range<usize>)> {
    edges.iter_mut().for_each(|from| from.sort_by_key(|(to, _)| *to));
    let (mut closing, mut on_path) = (Vec::new(), HashSet::new());
    for start in 0..edges.len() {
        let mut path = vec![start];
        while let Some(&from) = path.last() {
            on_path.insert(from);
            match edges.get_mut(from).and_then(Vec::pop) {
                Some((to, span)) if on_path.contains(&to) => closing.push((from, to, span)),
                Some((to, _)) => path.push(to),
                None => {
                    on_path.remove(&from);
                    path.pop();
                }
            }
        }
    }
    closing
}

fn spawns(agent: &Definition) -> Vec<Spawn> {
    let is_spawning = |tool: &str| listed("Agent Task task subagent", tool);
    let tools = |key| agent.node.get(key).map(tools_in).unwrap_or_default();
    let rules = by_strength(agent);
    let is_denied = |name: &str| {
        let mut rules = rules.iter().filter(|it| (is_spawning(it.tool) || it.tool == "*") && fits(&it.pattern, name));
        rules.next().is_some_and(|rule| rule.action == "deny")
    };
    let mut spawns: Vec<Spawn> =
        rules.iter().filter(|it| is_spawning(it.tool)).map(|it| (it.pattern.clone(), it.span.clone())).collect();
    for (call, span) in tools("tools") {
        let (tool, names) = tool_and_argument(call);
        let names = names.filter(|_| is_spawning(tool)).into_iter().flat_map(|names| names.split(','));
        spawns.extend(names.map(|name| (name.trim().to_owned(), span.clone())));
    }
    let lists_it = |key| tools(key).iter().any(|(tool, _)| is_spawning(tool) || *tool == "*");
    let may_spawn_any = match agent.host {
        Host::CLAUDE => (agent.node.get("tools").is_none() || lists_it("tools")) && !lists_it("disallowedTools"),
        Host::OPENCODE => agent.node.get("tools.task").and_then(Node::scalar).is_none_or(|it| it != "false"),
        Host::CODEX => true,
        _ => return Vec::new(),
    };
    if may_spawn_any && matches!(agent.file.kind, Kind::Agent(_)) {
        let ordered = Prompt::all_in(agent.file).into_iter().flat_map(|prompt| ordered_in(&prompt));
        spawns.extend(ordered.filter(|(name, _)| Some(name.as_str()) != agent.name));
    }
    spawns.retain(|(name, _)| !is_denied(name));
    spawns
}

/// What may be an agent's name shortly after an order to spawn: `@name`, a code span, or "the name agent".
fn ordered_in(prompt: &Prompt) -> Vec<Spawn> {
    let cues = ["spawn", "delegate", "invoke", "launch", "dispatch", "call the", "call @", "hand off", "hand back"];
    let mut spawns = Vec::new();
    for sentence in prompt.sentences_with(&cues).iter().filter(|it| it.orders(SPAWNING) && !it.is_example()) {
        let bare = |word| str::trim_matches(word, |c: char| !c.is_alphanumeric());
        let after = sentence.text.split_whitespace().skip_while(|word| !listed(SPAWNING, &bare(word).to_lowercase()));
        let words: Vec<_> = after.skip(1).take(6).chain([""]).collect();
        for (word, next) in words.iter().zip(words.iter().skip(1)) {
            if word.contains(['@', '`', '-']) || listed("agent subagent", bare(next)) {
                spawns.push((bare(word).to_owned(), span_in(prompt.file.text(), bare(word))));
            }
        }
    }
    spawns
}
