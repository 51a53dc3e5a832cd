//! Works out from the nesting of a trace's spans which agent did what, and which spans only repeat others.

use std::collections::{HashMap, HashSet};

use super::span::{Kind, Span};

/// A trace's spans in the order of their starts, with each turn, call and usage in one span only.
pub(super) struct Trace {
    pub nodes: Vec<Node>,
}

/// A span in its trace. Other spans are known by their place in [`Trace::nodes`].
pub(super) struct Node {
    pub span: Span,
    /// The span that stands for its agent: an agent's, or a tool's that has spans within it. None at the top.
    pub agent: Option<usize>,
    /// Whether an agent's span is within it.
    pub spawns: bool,
    parent: Option<usize>,
}

impl Trace {
    pub fn of(mut spans: Vec<Span>) -> Self {
        // A span that was exported again is the more complete for it.
        let mut seen = HashSet::new();
        spans.reverse();
        spans.retain(|span| span.id.clone().is_none_or(|id| seen.insert(id)));
        spans.reverse();
        spans.sort_by_key(|span| (span.start, span.end));
        let places: HashMap<_, _> =
            spans.iter().enumerate().filter_map(|(at, span)| Some((span.id.clone()?, at))).collect();
        let node = |span: Span| {
            let parent = span.parent.as_ref().and_then(|parent| places.get(parent).copied());
            Node { span, agent: None, spawns: false, parent }
        };
        let mut trace = Self { nodes: spans.into_iter().map(node).collect() };
        let order = trace.parents_first();
        trace.drop_wrappers(&order);
        trace.drop_twins();
        trace.assign_agents(&order);
        trace
    }

    /// Every span after its parent, and siblings by their starts. A cycle of parents is cut.
    fn parents_first(&mut self) -> Vec<usize> {
        let (mut order, mut seen) = (Vec::new(), HashSet::new());
        for first in 0..self.nodes.len() {
            let line = std::iter::successors(Some(first), |&at| self.nodes.get(at)?.parent);
            let unseen: Vec<_> = line.take_while(|&at| seen.insert(at)).collect();
            if let Some(top) = unseen.last().and_then(|&at| self.nodes.get_mut(at)) {
                top.parent = top.parent.filter(|parent| !unseen.contains(parent));
            }
            order.extend(unseen.into_iter().rev());
        }
        order
    }

    /// Usage and turns count in the innermost span that has them: those around it repeat it or sum it up.
    fn drop_wrappers(&mut self, order: &[usize]) {
        let mut within = HashMap::<usize, [bool; 3]>::new();
        for &at in order.iter().rev() {
            let Some(Node { span, parent, spawns, .. }) = self.nodes.get_mut(at) else { continue };
            let [usage, turn, agent] = within.remove(&at).unwrap_or_default();
            let own = [span.usage.is_some(), matches!(span.kind, Kind::Turn(_)), matches!(span.kind, Kind::Agent(_))];
            span.usage.take_if(|_| usage);
            if turn && matches!(span.kind, Kind::Turn(_)) {
                span.kind = Kind::Other;
            }
            *spawns = agent;
            if let Some(parent) = *parent {
                let outer = within.entry(parent).or_default().iter_mut();
                outer.zip([usage, turn, agent]).zip(own).for_each(|((outer, inner), own)| *outer |= inner || own);
            }
        }
    }

    /// Two instruments may each trace the same response, side by side.
    fn drop_twins(&mut self) {
        let mut ends = HashMap::new();
        for Node { span, .. } in &mut self.nodes {
            let response = span.usage.as_ref().and_then(|usage| Some((usage.response.clone()?, usage.tokens.total())));
            if response.and_then(|it| ends.insert(it, span.end)).is_some_and(|end| span.start < end) {
                (span.kind, span.usage) = (Kind::Other, None);
            }
        }
    }

    /// Spans of one name that follow one another under one agent are one agent: some frameworks open one a turn.
    fn assign_agents(&mut self, order: &[usize]) {
        let (mut inside, mut latest) = (HashMap::new(), HashMap::new());
        for &at in order {
            let agent = self.nodes.get(at).and_then(|node| inside.get(&node.parent?).copied());
            let outer_tool = match agent.and_then(|agent: usize| self.nodes.get(agent)).map(|node| &node.span.kind) {
                Some(Kind::Tool(call, _)) => Some(call.tool.clone()),
                _ => None,
            };
            let Some(node) = self.nodes.get_mut(at) else { continue };
            node.agent = agent;
            let opened = match &node.span.kind {
                Kind::Agent(name) => {
                    let (first, end) = latest.entry((agent, name.clone())).or_insert((at, 0));
                    *first = if *end <= node.span.start { *first } else { at };
                    *end = node.span.end.max(*end);
                    Some(*first)
                }
                Kind::Tool(call, _) if outer_tool.as_ref() == Some(&call.tool) => {
                    node.span.kind = Kind::Other;
                    None
                }
                Kind::Tool(..) => Some(at),
                Kind::Turn(_) | Kind::Other => None,
            };
            inside.extend(opened.or(agent).map(|agent| (at, agent)));
        }
    }

    /// The name of the agent that this span stands for.
    pub fn name(&self, agent: usize) -> &str {
        match self.nodes.get(agent).map(|node| &node.span.kind) {
            Some(Kind::Agent(name)) => name,
            Some(Kind::Tool(call, _)) => &call.tool,
            _ => "subagent",
        }
    }

    /// The agents that this one is within, nearest first.
    pub fn around(&self, agent: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(agent), |&at| self.nodes.get(at)?.agent).skip(1)
    }
}
