//! Python as an action: the calls of tools in it, and whether it may do anything besides.

use std::collections::BTreeSet;

use checkrein_shell::Token::{Name, Sign, Text};
use checkrein_shell::UNKNOWN;
use serde_json::{Map, Value, json};

use super::prompt::Prompt;
use super::protocol::Actions;
use super::syntax::literals::{self, Known, Tokens, unbroken};
use super::syntax::text::{is_in_name, until};
use crate::ending::Ending;

const OPAQUE: &str = "the agent ran code whose effects checkrein cannot read in full";
/// A loop is followed for this many of its items, and a block for this many calls.
const MOST_ITEMS: usize = 32;
const MOST_CALLS: usize = 64;
const MOST_KNOWN: usize = 256;

/// Keywords, and the built-in functions that only compute.
const HARMLESS: &str = "abs all and any as assert bin bool bytes chr dict divmod elif else enumerate except filter float \
    format frozenset hash hex if import in int is isinstance iter lambda len list map max min next not or ord pow print \
    raise range repr return reversed round set slice sorted str sum super tuple type while with yield zip";
/// Modules that only compute.
const PURE: &str = "collections copy datetime decimal fractions functools itertools json math operator pprint random re \
    statistics string textwrap time typing unicodedata";
/// Names by which code reaches the machine, or other code, with no import.
const REACHING: &str = "open exec eval compile getattr globals __import__ __builtins__ os subprocess shutil Path";

/// Adds what `code` does to `actions`: a call for each tool, and a run of Python unless the tools are all there is.
pub fn read(prompt: &Prompt, code: &str, actions: &mut Actions) {
    let (tokens, earlier) = (checkrein_shell::python_tokens(code), actions.calls.len());
    let mut script =
        Script { prompt, actions, known: Known::new(), bound: BTreeSet::new(), each: None, is_opaque: false };
    let (mut rest, mut previous) = (tokens.as_slice(), &Sign('\n'));
    while let [first, after @ ..] = rest {
        if *previous != Sign('.') {
            script.step(rest, matches!(previous, Sign('\n' | ';' | ':')));
        }
        (rest, previous) = (after, first);
    }
    let is_opaque = script.is_opaque;
    if is_opaque {
        actions.miss(OPAQUE);
    }
    if is_opaque || actions.calls.len() == earlier {
        let line = format!("python -c '{}'", code.trim().replace('\'', r"'\''"));
        actions.add("shell", json!({"command": line}));
    }
}

/// A call of the function that takes the agent's last words, if the prompt names one.
pub fn last_word(prompt: &Prompt, text: &str) -> Option<String> {
    let (tool, _) = prompt.finishing_tool().or_else(|| prompt.has("final_answer(").then_some(("final_answer", "")))?;
    let text = Value::from(text).to_string().replace('<', r"\u003c");
    prompt.has(&format!("{tool}(")).then(|| format!("{tool}({text})"))
}

struct Script<'s, 't> {
    prompt: &'s Prompt,
    actions: &'s mut Actions,
    known: Known<'t>,
    /// The names that the code has given a meaning.
    bound: BTreeSet<&'t str>,
    /// The variable of the last loop over a list that is known, and its items.
    each: Option<(&'t str, Vec<Value>)>,
    is_opaque: bool,
}

impl<'t> Script<'_, 't> {
    fn step(&mut self, tokens: Tokens<'t>, begins_statement: bool) {
        match tokens {
            [Sign('!' | '%'), ..] if begins_statement => self.is_opaque = true,
            [Name("import"), rest @ ..] if begins_statement => {
                let mut line = rest.iter().take_while(|token| !matches!(token, Sign('\n' | ';') | Name("as")));
                self.is_opaque |= line.any(|token| matches!(token, Name(module) if !among(module, PURE)));
            }
            [Name("from"), Name(module), rest @ ..] if begins_statement => {
                self.is_opaque |= !among(module, PURE);
                let line = rest.iter().take_while(|token| !matches!(token, Sign('\n' | ';')));
                self.bound.extend(line.filter_map(|token| if let Name(name) = token { Some(*name) } else { None }));
            }
            [Name("def" | "class"), Name(name), ..] => self.bind(name, None),
            [Name("for"), Name(name), Name("in"), rest @ ..] => {
                self.bind(name, None);
                if let Some((Value::Array(items), [Sign(':'), ..])) = literals::value(rest, &self.known) {
                    self.each = (items.len() <= MOST_ITEMS).then_some((name, items));
                }
            }
            [Name(name), Sign('+'), Sign('='), ..] => self.bind(name, None),
            [Name(name), Sign('='), rest @ ..] if begins_statement => {
                let is_whole = |(_, after): &(Value, Tokens)| matches!(after, [] | [Sign('\n' | ';'), ..]);
                let value = literals::value(rest, &self.known).filter(is_whole);
                self.bind(name, value.map(|(value, _)| value));
                // Another name for a tool.
                self.is_opaque |=
                    matches!(rest, [Name(tool)] | [Name(tool), Sign('\n' | ';'), ..] if self.is_tool(tool));
            }
            [Name(name), ..] if among(name, REACHING) => self.is_opaque = true,
            [Name(name), Sign('('), ..] if among(name, HARMLESS) || self.bound.contains(name) => {}
            [Name(name), Sign('('), ..] if name.ends_with("Error") || *name == "Exception" => {}
            [Name(_), Sign('('), ..] if self.actions.calls.len() >= MOST_CALLS => self.is_opaque = true,
            [Name(name), Sign('('), rest @ ..] if self.prompt.text().contains(name) => self.call(name, rest),
            [Name(_), Sign('('), ..] => self.is_opaque = true,
            _ => {}
        }
    }

    fn is_tool(&self, name: &str) -> bool {
        !self.bound.contains(name) && self.prompt.text().contains(&format!("def {name}("))
    }

    /// A name that is bound twice may have either value, so it has none that is known.
    fn bind(&mut self, name: &'t str, value: Option<Value>) {
        self.each.take_if(|(variable, _)| *variable == name);
        match value.filter(|_| !self.bound.contains(name) && self.known.len() < MOST_KNOWN) {
            Some(value) => self.known.insert(name, value),
            None => self.known.remove(name),
        };
        self.bound.insert(name);
    }

    fn call(&mut self, tool: &str, tokens: Tokens<'t>) {
        let mut variants = Vec::new();
        if let Some((variable, items)) = self.each.clone() {
            for item in items {
                self.known.insert(variable, item);
                variants.push(self.arguments(tool, tokens));
            }
            self.known.remove(variable);
            variants.dedup();
        }
        if variants.is_empty() {
            variants.push(self.arguments(tool, tokens));
        }
        for (args, is_known) in variants {
            self.is_opaque |= !is_known && !Ending::is_finishing(tool);
            // Without its arguments, one call could not be told from the next.
            if is_known || args != json!({}) || Ending::is_finishing(tool) {
                self.actions.add(tool, args);
            }
        }
    }

    /// The arguments that can be told, and whether that is all of them.
    fn arguments(&self, tool: &str, mut tokens: Tokens<'t>) -> (Value, bool) {
        let (mut names, mut args, mut is_known) = (parameters(self.prompt, tool).into_iter(), Map::new(), true);
        let mut unnamed = Vec::new();
        loop {
            let (name, given) = match unbroken(tokens) {
                [] | [Sign(')'), ..] => break,
                [Sign(','), rest @ ..] => {
                    tokens = rest;
                    continue;
                }
                [Name(name), Sign('='), rest @ ..] => (Some(*name), rest),
                given => (names.next(), given),
            };
            tokens = after_argument(given);
            let value = literals::value(given, &self.known).filter(|(_, rest)| unbroken(rest).len() == tokens.len());
            let value = match (value, given) {
                (Some((Value::String(text), _)), _) => {
                    is_known &= !text.contains(UNKNOWN);
                    text.replace(UNKNOWN, "$_").into()
                }
                (Some((value, _)), _) => value,
                // How a text begins may be enough to refuse it.
                (None, [Text(start), ..]) => {
                    is_known = false;
                    format!("{}$_", start.replace(UNKNOWN, "$_")).into()
                }
                (None, _) => {
                    is_known = false;
                    continue;
                }
            };
            match name {
                Some(name) => drop(args.insert(name.to_owned(), value)),
                None => unnamed.push(value),
            }
        }
        if let ([only], true) = (unnamed.as_slice(), args.is_empty()) {
            return (only.clone(), is_known);
        }
        is_known &= unnamed.is_empty();
        (args.into(), is_known)
    }
}

/// The names of a tool's parameters, where the prompt has its signature.
fn parameters<'p>(prompt: &'p Prompt, tool: &str) -> Vec<&'p str> {
    let signature =
        [format!("def {tool}("), format!(" {tool}(")].iter().find_map(|head| prompt.text().split_once(head));
    let list = signature.map_or("", |(_, rest)| until(rest, &[")"]));
    let mut depth = 0;
    let is_between = |c: char| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        c == ',' && depth == 0
    };
    let names = list.split(is_between).map(|parameter| until(parameter, &[":", "="]).trim());
    names.take_while(|name| !name.is_empty() && name.chars().all(is_in_name)).collect()
}

/// What follows the argument that `tokens` begin with.
fn after_argument(mut tokens: Tokens<'_>) -> Tokens<'_> {
    let mut depth = 0_usize;
    while let [first, rest @ ..] = tokens {
        match first {
            Sign(',' | ')') if depth == 0 => break,
            Sign('(' | '[' | '{') => depth += 1,
            Sign(')' | ']' | '}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        tokens = rest;
    }
    tokens
}

fn among(name: &str, names: &str) -> bool {
    names.split(' ').any(|known| known == name)
}
