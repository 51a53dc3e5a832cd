//! An agent that starts itself again, with no total.

use super::Program;
use super::bounds::{self, Bound};
use super::calls::{speaks_of_tools, waits_for_input};
use super::language::Role;
use super::offspring::class_made_by;
use super::outline::Piece;
use super::retry::insists_again;
use super::steering::Steering;
use super::words::{folded, has_word, is_among, last, names, words};
use crate::{Rule, Sample};

pub const RULE: Rule = Rule {
    name: "unbounded-recursion",
    summary: "An agent can start itself or a subagent again, with no depth or total.",
    explanation: "\
A limit on one agent's turns does not bound a tree of agents: each child starts a new count. Pass a depth down and \
refuse past it, or share one budget, as a checkrein run does.

Reported are a function that asks a model and is called again on the model's word, a tool that makes a new agent of \
its own agent's class, and a subagent tool that starts a coding agent's command with no depth.",
    sample: Sample {
        path: "agent.py",
        bad: "\
def solve(task):
    reply = client.chat.completions.create(model=MODEL, messages=task, tools=[DELEGATE])
    return [solve(subtask(call)) for call in reply.choices[0].message.tool_calls or []]
",
        good: "\
def solve(task, depth=0):
    if depth > 2:
        raise RuntimeError(\"subagents nest too deep\")
    reply = client.chat.completions.create(model=MODEL, messages=task, tools=[DELEGATE])
    return [solve(subtask(call), depth + 1) for call in reply.choices[0].message.tool_calls or []]
",
        beside: &[],
    },
    check: |tree| tree.each_piece(Role::Call, check, HELP),
};

const HELP: &str = "pass `depth + 1` down and refuse past a limit, or let one checkrein run govern the whole tree";
/// The most functions in a circle.
const CIRCLE: usize = 3;

fn check(program: &Program, call: Piece) -> Option<String> {
    if let Some(host) = spawned_host(call) {
        return Some(format!("this starts `{host}`, which can start subagents in turn, with no depth"));
    }
    if let Some(class) = class_made_by(program, call) {
        return Some(format!("this tool makes a new `{}`, which has the same tool, with no depth", class.head()));
    }
    if insists_again(program, call) {
        return Some(format!("`{}` asks a model again here whenever a reply is bad, with no count", call.callee()));
    }
    // A circle through a new agent is judged where that is made.
    let makes_agent =
        |it: Piece| program.class(it).is_some_and(|class| program.targets(call).iter().any(|it| class.holds(*it)));
    let agent = restarted_agent(program, call)
        .filter(|_| !call.function().is_some_and(|it| it.own_calls().any(makes_agent)))?;
    Some(format!("`{}` asks a model and is called again here, with no depth or total", agent.head()))
}

/// The agent that a call starts anew, if it may do so without end. Of a function's calls to it, the first counts.
fn restarted_agent<'a>(program: &'a Program, call: Piece<'a>) -> Option<Piece<'a>> {
    let caller = call.function().filter(|it| program.is_asking(*it) && program.asks_model(call))?;
    let is_retry = |guard: Piece| guard.is(Role::Catch) || has_word(guard.head(), "retry retries attempt 429");
    let is_free = |it: Piece| !is_counted(it, caller) && !it.guards(caller).any(is_retry) && !withholds_tools(it);
    if !is_free(call) || caller.own_calls().find(|it| it.head() == call.head() && is_free(*it)) != Some(call) {
        return None;
    }
    // Of a circle's calls, the one reported enters the function that reads the model's calls to tools.
    let agent = program.targets(call).into_iter().find(|it| is_agent(program, *it))?;
    let circle = path(program, agent, caller, CIRCLE)?;
    let is_bounded = |it: &Piece| bounds_depth(program, *it, circle.len()) || bounds::is_governed(*it);
    let is_asked_for = program.uses_answer(caller, call.value())
        || caller.own_calls().any(|it| waits_for_input(it) && it.guards(caller).next().is_none())
        || agent.own_calls().any(|it| it.head() == "input" && it.up_to(agent).any(|it| it.is(Role::Loop)));
    (is_on_models_word(program, agent, &circle) && !is_asked_for && !circle.iter().any(is_bounded)).then_some(agent)
}

/// Whether the call is made only while one of the caller's numbers is in range.
fn is_counted(call: Piece, caller: Piece) -> bool {
    let is_parameter = |name: &str| names(caller.value()).any(|it| it == name);
    let mut comparisons = call.guards(caller).flat_map(|guard| guard.in_head(Role::Comparison));
    comparisons.any(|it| it.value().starts_with(['<', '>']) && names(it.text()).next().is_some_and(is_parameter))
}

fn is_agent(program: &Program, function: Piece) -> bool {
    let asks = |call| program.asks_model(call) && !program.targets(call).contains(&function);
    (speaks_of_tools(function.text())
        || has_word(function.text(), "subagent subtask subtasks delegate action")
        || repeats_until_phrase(program, function))
        && function.own_calls().filter(|call| call.guards(function).all(|it| !it.is(Role::Branch))).any(asks)
}

/// Whether it calls itself, and looks for some phrase in a reply: `"FINAL" in reply`.
fn repeats_until_phrase(program: &Program, function: Piece) -> bool {
    let (again, requests): (Vec<_>, Vec<_>) = function
        .own_calls()
        .filter(|it| program.asks_model(*it))
        .partition(|it| program.targets(*it).contains(&function));
    !again.is_empty() && {
        let steering = Steering::of(program, function, &requests);
        function.all(Role::Branch).any(|it| it.head().contains(['"', '\'']) && steering.decides(it))
    }
}

/// Whether a reply sends the agent round the circle, or is passed round it with nothing else to decide.
fn is_on_models_word(program: &Program, agent: Piece, circle: &[Piece]) -> bool {
    let goes_round = |call: &Piece| program.targets(*call).iter().any(|it| circle.contains(it));
    let (onward, requests): (Vec<_>, Vec<_>) =
        agent.own_calls().filter(|it| program.asks_model(*it)).partition(goes_round);
    let steering = Steering::of(program, agent, &requests);
    onward
        .into_iter()
        .any(|call| steering.controls(call) || call.guards(agent).next().is_none() && steering.reaches(call.value()))
}

/// A last request for the answer alone, or one with fewer tools.
fn withholds_tools(call: Piece) -> bool {
    let is_sifted = has_word(call.value(), "tools") && call.all(Role::Comparison).any(|it| it.value().starts_with('!'));
    is_sifted
        || call
            .all(Role::Key)
            .any(|key| has_word(key.head(), "tools functions") && is_among(key.value(), "None False [] null"))
}

/// The functions by which `from` comes to `to`.
fn path<'a>(program: &'a Program, from: Piece<'a>, to: Piece, most: usize) -> Option<Vec<Piece<'a>>> {
    if from == to {
        return Some(vec![from]);
    }
    let next = from.own_calls().filter(|_| most > 1).flat_map(|call| program.targets(call));
    let mut rest =
        next.filter(|it| *it != from && program.is_asking(*it)).find_map(|it| path(program, it, to, most - 1))?;
    rest.push(from);
    Some(rest)
}

/// Whether it counts depth or spending, or gives a subagent fewer tools.
fn bounds_depth(program: &Program, function: Piece, circle: usize) -> bool {
    let narrows = |name| has_word(name, "tools") && has_word(name, "sub subagent child filter allowed for");
    let compares_depth = |it: Piece| has_word(it.text(), "depth level");
    let is_stepped_on = |name: &str| {
        let steps = |call: Piece| {
            let arguments = call.value().replace(' ', "");
            arguments
                .split(['(', ',', '=', ':', ')', '}', '\n'])
                .any(|it| matches!(it.strip_prefix(name), Some("+1" | "-1")))
        };
        names(function.value()).any(|it| it == name)
            && function.own_calls().filter(|it| program.asks_model(*it)).any(steps)
    };
    let exits = function.all(Role::Branch).filter(|branch| branch.inside().any(|it| it.leaves(function)));
    function.all(Role::Comparison).any(compares_depth)
        || exits.flat_map(|it| names(it.head())).any(is_stepped_on)
        || circle > 1 && names(function.text()).any(narrows)
        || function.all(Role::Loop).next().is_none() && bounds::of(program, function) == Bound::Holds
}

/// The coding agent that a subagent tool starts as a process, if nothing tells the child how deep it is.
fn spawned_host(call: Piece<'_>) -> Option<&str> {
    const GUARDS: [&str; 4] = ["depth", "--no-extensions", "--disallowed", "checkrein"];
    let is_spawn = is_among(last(call.head()), "spawn spawnSync execFile execa Popen run create_subprocess_exec");
    let program = call.value().trim_start_matches(['(', '[', ' ', '\n', '\r', '\t']).strip_prefix(['"', '\''])?;
    let host =
        program.split(['"', '\'']).next().filter(|it| is_spawn && is_among(it, "pi claude codex opencode gemini"))?;
    let text = folded(&call.outline.text);
    let is_harmless = words(call.value()).any(|word| is_among(word, "version help tools"));
    (!is_harmless && text.contains("subagent") && !GUARDS.iter().any(|it| text.contains(it))).then_some(host)
}
