//! The rules in brief, for the agent.

use super::{Category, Rule, Severity};

/// More rules than this crowd out the task. The rest are quoted when the agent runs into them.
const MOST_RULES: usize = 40;

/// What an agent should know of `rules` at the start, and again when its context has been compacted.
pub fn briefing(rules: &[Rule]) -> Option<String> {
    let mut told: Vec<_> =
        rules.iter().filter(|rule| rule.severity > Severity::Info && !Rule::is_built_in(&rule.id)).collect();
    told.sort_by_key(|rule| (rule.category.is_on_actions(), rule.severity != Severity::Block));
    let untold = told.split_off(told.len().min(MOST_RULES));
    let mut lines =
        vec![format!("This project has rules, which checkrein checks as you work ({}).", told.first()?.place.file)];
    for category in Category::ALL {
        let mut rules = told.iter().filter(|rule| rule.category == category).peekable();
        lines.extend(rules.peek().map(|_| title(category).to_owned()));
        lines.extend(rules.map(|rule| line(rule)));
    }
    lines.extend((!untold.is_empty()).then(|| format!("There are {} more.", untold.len())));
    Some(lines.join("\n"))
}

fn title(category: Category) -> &'static str {
    match category {
        Category::Startup => "Before your first change:",
        Category::Forbidden => "Forbidden:",
        Category::DefinitionOfDone => "Before you finish:",
        Category::Uncertainty => "When you are unsure:",
        Category::Approval => "Only with a person's approval:",
    }
}

fn line(rule: &Rule) -> String {
    let has_arguments = rule.check.built_in().is_some_and(|check| !check.arguments.listed.is_empty());
    let place = if rule.package.is_empty() { String::new() } else { format!("In {}: ", rule.package) };
    if has_arguments && !rule.prose.is_empty() {
        format!("- {place}{} [{}]", rule.wording(200), crate::one_line(&rule.check.to_string(), 160))
    } else {
        format!("- {place}{}", rule.wording(200))
    }
}
