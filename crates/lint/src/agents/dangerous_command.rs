//! A rule that lets a destructive command run unasked.

use super::permissions::{MAX_RULES, Permission, by_strength, fits};
use crate::definition::Definition;
use crate::text::quoted;
use crate::{Finding, Host, Rule, Sample, Severity};

pub(crate) const RULE: Rule = Rule {
    name: "dangerous-command",
    summary: "A rule that lets a destructive command run unasked.",
    explanation: "Commands that delete, take privileges or stop things are tried against the rules in the order of the \
        host. A rule for `git push` is spared unless it names `--force`, and so is the `*` that opencode starts with.",
    sample: Sample {
        path: ".claude/settings.json",
        bad: "{\"permissions\": {\"allow\": [\"Bash(git *)\"]}}\n",
        good: "{\"permissions\": {\"allow\": [\"Bash(git diff *)\"]}}\n",
        beside: &[],
    },
    check: |tree| tree.each_definition(check),
};

const DANGERS: &str = "rm -rf,rm -fr,rm -r,sudo,git reset --hard,git clean -f,git push --force,git push -f,chmod -R,\
    chmod 777,chown,dd,mkfs,fdisk,shutdown,reboot,kill -9,killall,pkill,docker rm,docker rmi,docker system prune,\
    docker volume rm,kubectl delete,terraform destroy,gh repo delete,gh api -X DELETE,gh api --method DELETE,\
    ssh host rm -rf,npm publish,apt install,apt-get install";

fn check(definition: &Definition) -> Vec<Finding> {
    let rules = by_strength(definition);
    let decides = |rule: &Permission, command: &str| {
        let decider = rules.iter().find(|it| fits(it.tool, rule.tool) && it.matches(command));
        decider.is_some_and(|decider| std::ptr::eq(decider, rule))
    };
    let finding = |rule: &Permission| {
        let command = commands(rule).find(|command| decides(rule, command))?;
        let (fault, outcome) =
            (format!("{} is dangerous", rule.in_words()), format!("runs {} unasked", quoted(&command)));
        let help = "allow only the commands that are needed";
        Some(definition.finding(&rule.span, Severity::Warning, &fault, &outcome, help))
    };
    let is_spared = |rule: &Permission| {
        let stem = rule.pattern.trim_end_matches(['*', ' ']);
        stem == "git push" || (stem.is_empty() && definition.host == Host::OPENCODE)
    };
    let allowed = rules.iter().take(MAX_RULES).filter(|rule| rule.action == "allow" && rule.is_for_shell());
    let is_sweeping = |rule: &Permission| {
        rule.pattern.contains('*')
            || [" /", " ~"].iter().any(|end| rule.pattern.ends_with(*end))
            || DANGERS.split(',').any(|danger| rule.pattern.trim() == danger)
    };
    allowed.filter(|rule| is_sweeping(rule) && !is_spared(rule)).filter_map(finding).collect()
}

/// The dangerous commands that a rule matches: those that it is broad enough for, and its own if it names one.
fn commands(rule: &Permission) -> impl Iterator<Item = String> {
    let opening = rule.pattern.split(['*', '?']).next().unwrap_or_default();
    DANGERS.split(',').filter_map(move |danger| match opening.strip_prefix(danger) {
        Some(rest) => (rest.is_empty() || rest.starts_with([' ', '.'])).then(|| rule.pattern.replace('*', "…")),
        None if danger.starts_with(opening) => Some(format!("{danger} …")).filter(|command| rule.matches(command)),
        None => None,
    })
}
