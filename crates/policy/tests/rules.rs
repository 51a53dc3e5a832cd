//! The rule file as people write it.

#![expect(clippy::unwrap_used, reason = "tests")]

use checkrein_core::rules::{Category, Check, Rule, Severity};
use checkrein_policy::rules::{Parsed, functions_in, parse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const PLAIN: &str =
    "## keep\n- category: forbidden\n- severity: warn\n- check: writes(\"a\", \"b/**\")\n\nLeave them.\n";

fn only(text: &str) -> Rule {
    let mut rules = parse(text, "rules.md").strict().unwrap();
    assert_eq!(rules.len(), 1, "{text}");
    Rule { place: Default::default(), ..rules.remove(0) }
}

#[test]
fn every_way_to_write_a_rule_gives_the_same_one() {
    let rule = only(PLAIN);
    assert_eq!(
        (rule.category, rule.severity, rule.prose.as_str()),
        (Category::Forbidden, Severity::Warn, "Leave them.")
    );
    assert_eq!(rule.check.to_string(), r#"writes("a", "b/**")"#);
    for text in [
        format!("\u{feff}{}", PLAIN.replace('\n', "\r\n")),
        format!("---\ntitle: Rules\n---\n# Rules\n\nOurs.\n- Note: short\n\n{PLAIN}\n---\n"),
        format!(
            "# Rules\n```md\n## not-one\n- category: x\n```\n<!--\n## nor-this\n-->\n{PLAIN}```\n- check: x\n```\n"
        ),
        format!("## Forbidden\n\n#{PLAIN}"),
        PLAIN.replace('\n', "\r"),
        PLAIN.replace("\n\n", "\n"),
        PLAIN.replace("\n-", "\n\n*"),
        PLAIN.replace("## keep", "## `keep` ##"),
        PLAIN.replace("## keep", "keep\n----"),
        PLAIN
            .replace("category: forbidden", "**Category:** Forbidden")
            .replace("severity: warn", "**SEVERITY**: `Warn`"),
        PLAIN.replace("check: w", "`check`: `W").replace(")\n", ")`\n"),
        PLAIN.replace(r#"("a", "b/**")"#, "(\n    'a',\n    “b/**”,\n  )"),
        "## keep\nLeave them.\n\n1. check: writes([\"a\", \"b/**\"])\n2. severity: warn\n3. category: forbidden"
            .to_owned(),
    ] {
        assert_eq!(only(&text), rule, "{text}");
    }
}

#[test]
fn examples_come_on_the_line_or_under_it() {
    let rule = only(&format!(
        "{PLAIN}- matches: `rm a`\n- matches:\n  - rm b/*\n  - echo a: b > a\n- spares:\n  ```sh\n  cd b\n  ls\n  ```\n"
    ));
    assert_eq!(
        (rule.matches, rule.spares),
        (vec!["rm a".into(), "rm b/*".into(), "echo a: b > a".into()], vec!["cd b\nls".into()])
    );
}

#[test]
fn a_date_has_many_spellings() {
    for date in [
        "2027-04-13",
        "2027/4/13",
        "13 April 2027",
        "Apr 13th, 2027",
        "13.04.2027",
        "4/13/2027",
        "\"2027-04-13T09:00:00Z\"",
    ] {
        assert_eq!(only(&format!("{PLAIN}- Expires at: {date}")).expires_at.unwrap(), "2027-04-13", "{date}");
    }
}

#[test]
fn the_projects_own_function_comes_before_a_built_in_one() {
    let mut parsed = Parsed::default();
    let functions = functions_in("class RuleChecker:\n    def tests_pass(self, trace):\n        pass\n");
    parsed.add(
        "rules.md",
        "## a\n- category: done\n- check: tests_pass\n## b\n- category: done\n- check: command('make')",
        &functions,
    );
    let checks: Vec<_> = parsed.strict().unwrap().into_iter().map(|rule| rule.check).collect();
    assert_eq!(checks, [Check::Function("tests_pass".into()), Check::Command("make".into())]);
}

#[test]
fn each_mistake_is_named_with_its_place_and_cure() {
    let swaps = [
        ("- category: forbidden\n", ""),
        ("- check", "check"),
        ("category:", "catgory:"),
        ("severity: warn", "owner: ann"),
        ("severity: warn", "check: reads('a')"),
        ("forbidden", "forbiden"),
        ("warn", "fatal"),
        ("writes", "write"),
        ("writes", "no_such_thing"),
        ("writes", "passed"),
        ("forbidden", "startup"),
        ("\"a\",", "\"a\""),
        ("\"a\", \"b/**\"", ""),
        ("\"a\"", "\"../a\""),
        ("\"a\"", "in = \"a\""),
        ("severity: warn", "expires_at: 04/01/2027"),
        ("severity: warn", "expires_at: 2027-02-30"),
        ("## keep\n", ""),
        ("Leave them.", "```"),
        ("Leave them.", PLAIN),
        (PLAIN, " \n"),
    ];
    let errors =
        swaps.map(|(right, wrong)| parse(&PLAIN.replace(right, wrong), "rules.md").strict().unwrap_err().to_string());
    insta::assert_snapshot!(errors.join("\n"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_slip_makes_a_rule_vanish_without_a_word(at in 0..PLAIN.len(), cut in 0..6usize, typed in "[-*#`:(\"é \n]{0,3}") {
        let mut text = PLAIN.to_owned();
        text.replace_range(at..PLAIN.len().min(at + cut), &typed);
        let Parsed { rules, errors } = parse(&text, "rules.md");
        prop_assert!(!rules.is_empty() || errors.first().is_some_and(|error| error.render().contains("rules.md")), "{text}");
    }
}
