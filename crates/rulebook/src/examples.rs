//! Tries each rule's `matches` and `spares` on the engine. No example is ever executed.

use std::fmt;
use std::path::Path;

use checkrein_core::rules::{Conduct, Finding, Need, Rule};
use checkrein_core::units::counted;
use checkrein_core::{Entry, Event, Happening, MAIN, Moment, Outcome, Policy, Verdict, one_line};
use checkrein_session::Request;
use serde::Serialize;
use serde_json::{Value, json};

use crate::Rulebook;

/// What stands between the steps of an example.
pub(crate) const THEN: &str = " -> ";
/// The Markdown around a field's name or value.
const MARKS: [char; 6] = ['-', '+', '*', '`', ' ', '\t'];

/// How a project's examples came out.
#[derive(Debug, Default, Serialize)]
pub struct Trial {
    passed: usize,
    failed: Vec<Miss>,
    not_judged: Vec<Miss>,
    rules: usize,
    rules_without_examples: Vec<String>,
}

/// An example that did not pass.
#[derive(Debug, Serialize)]
struct Miss {
    path: String,
    line: usize,
    rule: String,
    kind: &'static str,
    example: String,
    message: String,
}

impl Trial {
    /// Tries every example in `book`. `settings` may say what the project's tools do.
    pub fn of(book: &Rulebook, settings: &Policy) -> Self {
        let mut trial = Self { rules: book.rules.len(), ..Self::default() };
        for rule in &book.rules {
            if rule.matches.is_empty() && rule.spares.is_empty() {
                trial.rules_without_examples.push(rule.id.clone());
            }
            let policy = Policy { rules: vec![rule.clone()], ..settings.clone() };
            let matches = rule.matches.iter().map(|example| ("matches", example));
            for (kind, example) in matches.chain(rule.spares.iter().map(|example| ("spares", example))) {
                let miss = |message| Miss {
                    path: rule.place.file.clone(),
                    line: line_of(example, kind, rule, book.text_of(&rule.place.file)),
                    rule: rule.id.clone(),
                    kind,
                    example: example.clone(),
                    message,
                };
                match (judge(&policy, example, &book.root), kind == "matches") {
                    (Ok(Finding::Failed(_)), true) | (Ok(Finding::Passed), false) => trial.passed += 1,
                    (Ok(Finding::Passed), true) => trial.failed.push(miss("the rule lets it through".to_owned())),
                    (Ok(Finding::Failed(why)), false) => trial.failed.push(miss(format!("the rule catches it: {why}"))),
                    (Ok(Finding::NotJudged(why)), _) => trial.not_judged.push(miss(format!("not judged: {why}"))),
                    (Err(why), _) => trial.failed.push(miss(why)),
                }
            }
        }
        trial
    }

    /// Whether any example failed.
    pub fn has_failures(&self) -> bool {
        !self.failed.is_empty()
    }
}

/// How the one rule of `policy` finds a run that takes the steps of `example`, each with success, and then ends.
pub(crate) fn judge(policy: &Policy, example: &str, root: &Path) -> Result<Finding, String> {
    if policy
        .rules
        .iter()
        .any(|rule| rule.check.spec().is_none() || rule.check.needs(Need::Age) || rule.check.needs(Need::Pointers))
    {
        return Ok(Finding::NotJudged("its check takes a real run".to_owned()));
    }
    let is_story = policy.rules.iter().any(|rule| !rule.category.is_on_actions()) || tool_call(example).is_some();
    let steps = if is_story { example.split(THEN).collect() } else { vec![example] };
    // A package's examples are written from there.
    let folder = root.join(policy.rules.first().map_or("", |rule| &rule.package));
    let mut happenings = Vec::new();
    for step in steps {
        let (tool, args) = tool_call(step).unwrap_or_else(|| Ok(("Bash", json!({"command": step}))))?;
        let call = Request::new(tool, &args).suppose(policy, root, &folder);
        let outcome = Outcome::new(call.key(), Ok(""));
        happenings.extend([Happening::Call(call), Happening::Outcome(outcome)]);
    }
    let mut conduct = Conduct::default();
    for (steps, what) in (1..).zip(happenings.into_iter().chain([Happening::Finished("".into())])) {
        let event = Event { at: Moment::default(), agent: MAIN.to_owned(), what };
        conduct.replay(
            &policy.rules,
            &Entry { steps, event, verdict: Verdict::Proceed, caveat: None, breaches: Vec::new() },
        );
    }
    Ok(conduct.scorecard(&policy.rules).pop().map_or(Finding::Passed, |score| score.finding))
}

/// The call in `Edit(src/a.rs)`, `Bash(ls)` or `deploy({"env": "prod"})`. None if `step` is a shell line.
fn tool_call(step: &str) -> Option<Result<(&str, Value), String>> {
    let (tool, rest) = step.trim().split_once('(')?;
    let inside = rest.strip_suffix(')').or_else(|| Some(rest.split_once(THEN)?.0))?.trim();
    if tool.is_empty() || !tool.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)) {
        return None;
    }
    let args = match inside {
        "" => Ok(json!({})),
        _ if tool.eq_ignore_ascii_case("bash") => Ok(json!({"command": inside})),
        _ if inside.starts_with('{') => serde_json::from_str(inside),
        path => Ok(json!({"file_path": path.trim_matches(['"', '\''])})),
    };
    Some(args.map(|args| (tool, args)).map_err(|error| format!("its arguments are not JSON: {error}")))
}

/// The line of `text` on which an example of this `kind` starts; failing that, the line of its rule.
fn line_of(example: &str, kind: &str, rule: &Rule, text: &str) -> usize {
    let start = example.lines().next().unwrap_or_default();
    let mut key = String::new();
    let mut is_it = |line: &str| {
        let field = line.split_once(':').map(|(name, value)| (name.trim_matches(MARKS).to_lowercase(), value));
        let value = match field.filter(|(name, _)| name == "matches" || name == "spares") {
            Some((name, value)) => {
                key = name;
                value
            }
            None => line,
        };
        key == kind && value.split(" <!--").next().unwrap_or(value).trim_matches(MARKS) == start.trim_matches(MARKS)
    };
    (1..)
        .zip(text.lines())
        .skip(rule.place.line)
        .find(|(_, line)| is_it(line))
        .map_or(rule.place.line, |(number, _)| number)
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for Miss { path, line, rule, kind, example, message } in self.failed.iter().chain(&self.not_judged) {
            writeln!(f, "{path}:{line}: {rule} {kind} `{}`: {}", one_line(example, 120), one_line(message, 300))?;
        }
        let (passed, failed, unjudged) = (counted(self.passed, "example"), self.failed.len(), self.not_judged.len());
        writeln!(f, "{passed} passed, {failed} failed, {unjudged} not judged.")?;
        match self.rules_without_examples.as_slice() {
            [] => Ok(()),
            ids => write!(
                f,
                "No examples in {} of {}: {}",
                ids.len(),
                counted(self.rules, "rule"),
                one_line(&ids.join(", "), 300)
            ),
        }
    }
}
