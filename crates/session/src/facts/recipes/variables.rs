//! The variables of a Makefile or a justfile, and the plainer functions of make.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::env;
use std::path::Path;

use super::UNKNOWN;

/// How deep variables may refer to others, and how many bytes they may all come to.
const DEEPEST: usize = 16;
const MOST_BYTES: usize = 1 << 20;

type Locals<'a> = &'a [(&'a str, &'a str)];

pub struct Variables {
    is_just: bool,
    /// Those on the command line, which the file cannot change.
    given: BTreeMap<String, String>,
    set: BTreeMap<String, String>,
    spent: Cell<usize>,
}

impl Variables {
    pub fn new(is_just: bool, arguments: &[String], folder: &Path) -> Self {
        let owned = |(name, value): (&str, &str)| (name.to_owned(), value.to_owned());
        let given = arguments.iter().filter_map(|word| word.split_once('=')).map(owned).collect();
        let set = [("MAKE", "make"), ("RM", "rm -f"), ("CURDIR", &folder.to_string_lossy())].map(owned).into();
        Self { is_just, given, set, spent: Cell::new(0) }
    }

    /// Says whether the line sets a variable. Unless it `is_sure` to be read, it changes none that is set.
    pub fn assign(&mut self, line: &str, is_sure: bool) -> bool {
        let Some((left, value)) = line.split_once('=') else { return false };
        let name = left.trim_end_matches([':', '?', '+', '!']).trim_start_matches("export ").trim();
        if name.contains([':', ' ']) {
            return left.ends_with(':');
        }
        let value = if self.is_just { value.trim().trim_matches(['"', '\'']) } else { value.trim() };
        let value = match (left.chars().next_back(), self.set.get(name)) {
            (Some('+'), Some(old)) => format!("{old} {value}"),
            (sign, Some(_)) if sign == Some('?') || !is_sure => return true,
            (Some('!'), _) => format!("$(shell {value})"),
            (Some(':'), _) if !self.is_just => self.filled(value, &[]).replace('$', "$$"),
            _ => value.to_owned(),
        };
        self.set.insert(name.to_owned(), value);
        true
    }

    /// Whether a `condition` such as `ifdef CI` holds, if that can be told. An empty one does.
    pub fn holds(&self, condition: &str) -> Option<bool> {
        let Some((word, rest)) = condition.find([' ', '(']).map(|at| condition.split_at(at)) else { return Some(true) };
        // Only here is the environment read, so that none of it is recorded.
        let value = |text: &str| {
            let filled = self.filled(text.trim().trim_matches(['"', '\'']), &[]);
            let outer = filled.strip_prefix("${").and_then(|it| it.strip_suffix('}')).filter(|it| !it.contains('$'));
            outer.map(|name| env::var(name).unwrap_or_default()).or(Some(filled).filter(|it| !it.contains('$')))
        };
        let is_met = if word.ends_with("def") {
            !value(&format!("$({})", rest.trim()))?.is_empty()
        } else {
            let pair = rest.trim().strip_prefix('(')?.strip_suffix(')')?;
            let (one, other) = pair.split_at(outside(pair, ',')?);
            value(one)? == value(other.get(1..)?)?
        };
        Some(is_met != word.starts_with("ifn"))
    }

    /// `text` as a shell gets it. A variable that is not set is left to the shell.
    pub fn filled(&self, text: &str, locals: Locals) -> String {
        self.fill(text, locals, 0)
    }

    fn fill(&self, mut text: &str, locals: Locals, depth: usize) -> String {
        self.spent.set(self.spent.get() + text.len() + 1);
        if depth > DEEPEST || self.spent.get() > MOST_BYTES {
            return UNKNOWN.to_owned();
        }
        let mut filled = String::new();
        while let Some((before, reference, after)) = self.next_reference(text) {
            filled.extend([before, &self.value(reference, locals, depth + 1)]);
            text = after;
        }
        filled + text
    }

    /// What stands before the first reference, what is inside it, and what follows.
    fn next_reference<'t>(&self, text: &'t str) -> Option<(&'t str, &'t str, &'t str)> {
        let (before, rest) = text.split_once(if self.is_just { "{{" } else { "$" })?;
        let (reference, after) = match rest.chars().next()? {
            _ if self.is_just => rest.split_once("}}")?,
            open @ ('(' | '{') => {
                let inner = rest.get(1..)?;
                let end = outside(inner, if open == '(' { ')' } else { '}' })?;
                (inner.get(..end)?, inner.get(end + 1..)?)
            }
            letter => rest.split_at(letter.len_utf8()),
        };
        Some((before, reference.trim(), after))
    }

    fn value(&self, reference: &str, locals: Locals, depth: usize) -> String {
        if let Some((function, arguments)) = reference.split_once(' ') {
            return self.call(function, arguments, locals, depth).unwrap_or_else(|| UNKNOWN.to_owned());
        }
        let name = if reference == "$" { return "$".to_owned() } else { self.fill(reference, locals, depth) };
        let local = locals.iter().rfind(|(own, _)| *own == name).map(|(_, value)| (*value).to_owned());
        let set = || self.given.get(&name).or(self.set.get(&name)).map(|value| self.fill(value, locals, depth));
        let is_outer = !self.is_just && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        local.or_else(set).unwrap_or_else(|| if is_outer { format!("${{{name}}}") } else { UNKNOWN.to_owned() })
    }

    fn call(&self, function: &str, mut rest: &str, locals: Locals, depth: usize) -> Option<String> {
        let fill = |text: &str| self.fill(text, locals, depth);
        let mut arguments = Vec::new();
        while let Some(comma) = outside(rest, ',').filter(|_| function == "call" || arguments.len() < 2) {
            arguments.push(rest.get(..comma)?);
            rest = rest.get(comma + 1..)?;
        }
        arguments.push(rest);
        let each =
            |list, of: &dyn Fn(&str) -> String| fill(list).split_whitespace().map(of).collect::<Vec<_>>().join(" ");
        Some(match (function, arguments.as_slice()) {
            ("shell", parts) => format!("$({})", fill(&parts.join(","))),
            ("addprefix", [start, list]) => each(list, &|word| fill(start) + word),
            ("addsuffix", [end, list]) => each(list, &|word| word.to_owned() + &fill(end)),
            ("foreach", [name, list, body]) => {
                each(list, &|word| self.fill(body, &[locals, &[(name.trim(), word)]].concat(), depth))
            }
            ("call", [name, values @ ..]) => {
                let values: Vec<_> = values.iter().map(|value| fill(value)).collect();
                let numbered = ["1", "2", "3", "4", "5"].into_iter().zip(values.iter().map(String::as_str));
                self.value(name.trim(), &locals.iter().copied().chain(numbered).collect::<Vec<_>>(), depth)
            }
            _ => return None,
        })
    }
}

/// Where the first `sign` is that is in no brackets.
fn outside(text: &str, sign: char) -> Option<usize> {
    let mut depth = 0_isize;
    text.find(|c| {
        let is_it = c == sign && depth == 0;
        depth += isize::from(matches!(c, '(' | '{')) - isize::from(matches!(c, ')' | '}'));
        is_it
    })
}
