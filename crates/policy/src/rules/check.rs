//! Reads a check: a name, with arguments if it takes any.

use checkrein_core::rules::{Arguments, BuiltIn, CHECKS, Category, Check, Need, Spec};

use super::formatter::{self, Kind};
use super::{nearest, patterns, plain};
use crate::error::quoted;
use crate::{Invalid, amount};

/// The check that runs the project's own shell line.
const COMMAND: &str = "command";
const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];

/// The check that `text` spells. No formatter changes it if it `is_code`. A message here follows the rule's name.
pub(super) fn read(text: &str, is_code: bool, category: Category, functions: &[String]) -> Result<Check, Invalid> {
    let kind = match plain(text.split('(').next().unwrap_or_default()).as_str() {
        COMMAND => Kind::Shell,
        "adds_text" => Kind::Texts,
        _ => Kind::Patterns,
    };
    let text = &match (is_code, kind) {
        (true, Kind::Shell) => text.to_owned(),
        (true, _) => formatter::on_one_line(text),
        (false, _) => formatter::undo(text, kind)?,
    };
    let (written, rest) = text.split_once('(').unwrap_or((text, ")"));
    let (written, name) = (written.trim(), plain(written));
    let mut arguments = arguments(rest).ok_or_else(|| {
        let cure = r#"put each argument in quotes, with commas between and a `)` at the end: `runs("a", "b")`"#;
        Invalid::new("has a check that cannot be read", cure)
    })?;
    let is_bare = arguments == Arguments::default();
    if let Some(function) = functions.iter().find(|function| is_bare && plain(function) == name) {
        return Ok(Check::Function(function.clone()));
    }
    if name == COMMAND {
        return match (arguments.listed.pop(), arguments == Arguments::default()) {
            (Some(line), true) if !line.trim().is_empty() => Ok(Check::Command(line)),
            _ => Err(Invalid::new("must give `command` one shell line", r#"write it like `command("make lint")`"#)),
        };
    }
    let mut check = BuiltIn::new(&name, arguments).ok_or_else(|| unknown(written, functions))?;
    if check.spec().name == "changes_guard" {
        check.arguments.host_files = checkrein_hosts::guarded_files();
    }
    suits(check.spec(), category)?;
    fits(check.spec(), &check.arguments)?;
    patterns::read(check.spec(), &mut check.arguments)?;
    super::commands::check(check.spec(), &check.arguments)?;
    if check.spec().needs(Need::Age)
        && let Some(age) = check.arguments.listed.last_mut()
    {
        let invalid = |Invalid { message, cure }| Invalid::new(format!("has no usable age: {message}"), cure);
        *age = format!("{}s", amount::duration(age).map_err(invalid)?.as_secs());
    }
    Ok(Check::BuiltIn(check))
}

fn unknown(name: &str, functions: &[String]) -> Invalid {
    if functions.iter().any(|function| function == name) {
        return Invalid::new(format!("gives arguments to the project's own {}", quoted(name)), "write its name alone");
    }
    let names = CHECKS.iter().map(|spec| spec.name).chain([COMMAND]).chain(functions.iter().map(String::as_str));
    let cure = match nearest(name, names) {
        Some(near) => format!("use `{near}`"),
        None => {
            r#"use one that docs/rules.md of checkrein lists, such as `writes("…")`, or define it in rule_checker.py"#
                .to_owned()
        }
    };
    Invalid::new(format!("calls {}, which is not a check", quoted(name)), cure)
}

fn suits(spec: &Spec, category: Category) -> Result<(), Invalid> {
    let (kind, cure) = match (spec.is_on_actions(), category.is_on_actions()) {
        (true, false) => ("an action", "make the category `forbidden` or `approval`"),
        (false, true) => ("a state", "make the category `startup`, `definition_of_done` or `uncertainty`"),
        _ => return Ok(()),
    };
    Err(Invalid::new(format!("is `{}`, but `{}` describes {kind}", category.name(), spec.name), cure))
}

fn fits(spec: &Spec, Arguments { listed, named, .. }: &Arguments) -> Result<(), Invalid> {
    let takes = &spec.takes;
    let stranger = named.iter().find(|(name, _)| !takes.named.contains(&"*") && !takes.named.contains(&name.as_str()));
    let fault = if let Some((name, _)) = stranger {
        format!("{}, which it does not take", quoted(name))
    } else if listed.len() < takes.least {
        "too few arguments".to_owned()
    } else if listed.len() > takes.most {
        "too many arguments".to_owned()
    } else if listed.iter().any(|argument| argument.trim().is_empty()) {
        "an empty argument".to_owned()
    } else {
        return Ok(());
    };
    Err(Invalid::new(format!("gives `{}` {fault}", spec.name), format!("write it like `{}`", spec.signature)))
}

/// What stands between a check's brackets, given all after the first.
fn arguments(text: &str) -> Option<Arguments> {
    let (mut rest, mut arguments) = (text.trim().strip_suffix(')')?.trim(), Arguments::default());
    while !rest.is_empty() {
        let (name, after) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).unwrap_or(0));
        let named = after.trim_start().strip_prefix('=').filter(|_| !name.is_empty()).map(|value| (name, value));
        rest = named.map_or(rest, |(_, value)| value.trim_start());
        for value in values(&mut rest)? {
            match named {
                Some((name, _)) => arguments.named.push((name.to_owned(), value)),
                None => arguments.listed.push(value),
            }
        }
        rest = if rest.is_empty() { rest } else { rest.strip_prefix(',')?.trim_start() };
    }
    Some(arguments)
}

/// Takes one value, or a list of them in square brackets, off the front of `rest`.
fn values(rest: &mut &str) -> Option<Vec<String>> {
    let Some(list) = rest.strip_prefix('[') else { return Some(vec![value(rest)?]) };
    *rest = list.trim_start();
    let mut values = Vec::new();
    while !rest.starts_with(']') {
        values.push(value(rest)?);
        *rest = rest.strip_prefix(',').unwrap_or(rest).trim_start();
    }
    *rest = rest.strip_prefix(']')?.trim_start();
    Some(values).filter(|values| !values.is_empty())
}

/// Takes a quoted text, or a plain word or number, off the front of `rest`.
fn value(rest: &mut &str) -> Option<String> {
    let Some((text, close)) = QUOTES.iter().find_map(|&(open, close)| Some((rest.strip_prefix(open)?, close))) else {
        let (word, after) =
            rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && !"._-/*".contains(c)).unwrap_or(rest.len()));
        *rest = after.trim_start();
        return Some(word.to_owned()).filter(|word| !word.is_empty());
    };
    let (mut value, mut characters) = (String::new(), text.chars());
    loop {
        match characters.next()? {
            c if c == close => break,
            '\\' if characters.as_str().starts_with([close, '\\']) => value.extend(characters.next()),
            c => value.push(c),
        }
    }
    *rest = characters.as_str().trim_start();
    Some(value)
}
