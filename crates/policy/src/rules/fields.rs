//! Makes a rule of a section's fields.

use checkrein_core::one_line;
use checkrein_core::rules::{Binds, Category, Place, Rule, Severity};

use super::field::{Field, KEYS, item};
use super::markdown::Section;
use super::{check, date, formatter, plain, use_one_of};
use crate::Invalid;
use crate::error::{Fault, quoted};

/// The rule, unless its name, category or check has a mistake. Any other mistake goes to `slips`, and leaves it on.
pub(super) fn rule(section: &Section, file: &str, functions: &[String], slips: &mut Vec<Fault>) -> Result<Rule, Fault> {
    let id = one_line(&section.id, 200);
    let name = format!("rule {}", quoted(&id));
    let at_heading = |message: String, cure: &str| Invalid::new(message, cure).at(section.heading.clone());
    if id.is_empty() || Rule::is_built_in(&id) {
        return Err(at_heading("this rule has no name of its own".to_owned(), "give it one, as in `## tests-pass`"));
    }
    let mut stranger = section.fields.iter().find(|field| !field.is_known()).map(|Field { key, key_at, .. }| {
        Invalid::new(format!("{name} has {}, which is not a key", quoted(key)), use_one_of(key, &KEYS))
            .at(key_at.clone())
    });
    let all = |key: &'static str| section.fields.iter().filter(move |field| field.key == key);
    let one = |key| match all(key).nth(1) {
        Some(again) => {
            let cure = "keep one, or start another rule with a `## name` heading";
            Err(Invalid::new(format!("{name} has `{key}` twice"), cure).at(again.key_at.clone()))
        }
        None => Ok(all(key).next()),
    };
    // A key that is missing may be the one that is misspelt.
    let mut needed = |key, example: &str| {
        let cure = format!("add a line such as `- {key}: {example}`");
        one(key)?.ok_or_else(|| stranger.take().unwrap_or_else(|| at_heading(format!("{name} has no {key}"), &cure)))
    };
    let category = word(needed("category", "forbidden")?, &name, &Category::ALL, Category::name)?;
    let field = needed("check", r#"writes("secrets/**")"#)?;
    let in_rule =
        |field: &Field, Invalid { message, cure }| Invalid::new(format!("{name} {message}"), cure).at(field.at.clone());
    let check = check::read(bare(field.value), is_code(field.value), category, functions);
    let check = check.map_err(|invalid| in_rule(field, invalid))?;
    slips.extend(stranger);
    let day = |field: &Field| date::read(unquoted(field)).map_err(|invalid| in_rule(field, invalid));
    let severity = optional(one("severity"), |field| word(field, &name, &Severity::ALL, Severity::name), slips);
    let binds = optional(one("binds"), |field| word(field, &name, &Binds::ALL, Binds::name), slips);
    Ok(Rule {
        severity: severity.unwrap_or_default(),
        binds: binds.unwrap_or_default(),
        prose: one_line(&section.prose.iter().map(|(_, line)| *line).collect::<Vec<_>>().join(" "), 2000),
        expires_at: optional(one("expires_at"), day, slips),
        matches: all("matches").flat_map(examples).collect(),
        spares: all("spares").flat_map(examples).collect(),
        place: Place { file: file.to_owned(), line: section.line },
        ..Rule::new(id, category, check)
    })
}

/// The value of a field that a rule can do without. Its mistake goes to `slips`.
fn optional<T>(
    field: Result<Option<&Field>, Fault>,
    read: impl FnOnce(&Field) -> Result<T, Fault>,
    slips: &mut Vec<Fault>,
) -> Option<T> {
    field.and_then(|field| field.map(read).transpose()).map_err(|fault| slips.push(fault)).ok().flatten()
}

/// The one of `choices` that a field names.
fn word<T: Copy>(field: &Field, rule: &str, choices: &[T], name: fn(T) -> &'static str) -> Result<T, Fault> {
    let word = match plain(unquoted(field)).as_str() {
        "done" => Category::DefinitionOfDone.name().to_owned(),
        "warning" => Severity::Warn.name().to_owned(),
        "agent" => Binds::Agents.name().to_owned(),
        word => word.to_owned(),
    };
    choices.iter().copied().find(|&choice| name(choice) == word).ok_or_else(|| {
        let names: Vec<_> = choices.iter().copied().map(name).collect();
        let message = match field.key.as_str() {
            "binds" => format!("{rule} cannot bind {}", quoted(field.value)),
            key => format!("{rule} has {}, which is not a {key}", quoted(field.value)),
        };
        Invalid::new(message, use_one_of(&word, &names)).at(field.at.clone())
    })
}

/// The example on a field's line, or those in the list or the code fence under it.
fn examples(field: &Field) -> Vec<String> {
    if let Some(fenced) = field.value.strip_prefix("```").filter(|_| field.value.contains('\n')) {
        let lines: Vec<_> = fenced.lines().skip(1).map(str::trim).filter(|line| !line.starts_with("```")).collect();
        return vec![lines.join("\n")];
    }
    let lines = field.value.lines().map(str::trim).map(|line| item(line).unwrap_or(line));
    let read = |line| if is_code(line) { bare(line).to_owned() } else { formatter::undo_in_example(bare(line)) };
    lines.map(read).filter(|line| !line.is_empty()).collect()
}

/// Whether a value is in backticks, where a formatter leaves it alone.
fn is_code(value: &str) -> bool {
    value.trim_start_matches('*').starts_with('`')
}

/// A value without the bold or the backticks around it, or a comment after it.
fn bare(value: &str) -> &str {
    let mut value =
        value.split_once(" <!--").filter(|_| value.ends_with("-->")).map_or(value, |(value, _)| value.trim_end());
    while let Some(inner) = ["**", "``", "`"].iter().find_map(|mark| value.strip_prefix(mark)?.strip_suffix(mark)) {
        value = inner.trim();
    }
    value
}

fn unquoted<'t>(field: &Field<'t>) -> &'t str {
    bare(field.value).trim_matches(['"', '\'', '*', '_'])
}
