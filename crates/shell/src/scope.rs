//! The state that a subshell inherits and cannot hand back.

use std::collections::BTreeMap;
use std::rc::Rc;

use brush_parser::ast::FunctionBody;

use crate::marks::{BREAK, HOME};

/// Variables or functions past this many are unknown, so that a subshell stays cheap.
const MAX_NAMES: usize = 256;

type Names<T> = Rc<BTreeMap<Rc<str>, Rc<T>>>;

#[derive(Clone, Default)]
pub struct Scope {
    pub cwd: Rc<str>,
    /// The folders that `pushd` left, parted by [`BREAK`].
    pub pushed: Rc<str>,
    pub arguments: Rc<[String]>,
    pub errexit: bool,
    pub pipefail: bool,
    /// An `exit` or `return` may have skipped what follows without failing.
    pub may_have_left: bool,
    variables: Names<str>,
    /// The variables that the line hands on to commands.
    exported: Names<()>,
    functions: Names<FunctionBody>,
}

impl Scope {
    pub fn get(&self, name: &str) -> Option<String> {
        match (self.variables.get(name), name) {
            (Some(value), _) => Some(value.to_string()),
            (_, "HOME") => Some(HOME.into()),
            (_, "PWD") => Some(self.cwd.to_string()),
            (_, "@" | "*") => Some(self.arguments.join(&BREAK.to_string())),
            _ => self.arguments.get(name.parse::<usize>().ok()?.checked_sub(1)?).cloned(),
        }
    }

    pub fn set(&mut self, name: &str, value: &str) {
        insert(&mut self.variables, name, value.into());
    }

    /// Hands on the variable of `NAME` or `NAME=value`.
    pub fn export(&mut self, word: &str) {
        assignment(word).into_iter().for_each(|(name, value)| self.set(name, value));
        insert(&mut self.exported, split_name(word).0, Rc::new(()));
    }

    /// Each variable that is handed on, as `NAME=value`.
    pub fn environment(&self) -> impl Iterator<Item = String> {
        self.exported.keys().filter_map(|name| Some(format!("{name}={}", self.variables.get(name)?)))
    }

    pub fn forget(&mut self, name: &str) {
        Rc::make_mut(&mut self.variables).remove(name);
    }

    /// Whether neither the folder nor a variable has been set since one was copied from the other.
    pub fn expands_like(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.cwd, &other.cwd) && Rc::ptr_eq(&self.variables, &other.variables)
    }

    pub fn restore_variables(&mut self, earlier: Self) {
        (self.variables, self.exported) = (earlier.variables, earlier.exported);
    }

    pub fn function(&self, name: &str) -> Option<Rc<FunctionBody>> {
        self.functions.get(name).cloned()
    }

    pub fn define(&mut self, name: &str, body: Rc<FunctionBody>) {
        insert(&mut self.functions, name, body);
    }

    pub fn undefine(&mut self, name: &str) {
        Rc::make_mut(&mut self.functions).remove(name);
    }
}

fn insert<T: ?Sized>(names: &mut Names<T>, name: &str, value: Rc<T>) {
    if names.len() < MAX_NAMES || names.contains_key(name) {
        Rc::make_mut(names).insert(name.into(), value);
    }
}

/// Splits off the variable name that `text` starts with, which may be empty.
pub fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len()))
}

/// The name and value of `NAME=value`.
pub fn assignment(word: &str) -> Option<(&str, &str)> {
    let (name, rest) = split_name(word);
    Some((name, rest.strip_prefix('=')?)).filter(|_| !name.is_empty())
}
