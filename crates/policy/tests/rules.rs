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
        PLAIN.replace("## keep", "**keep**"),
        PLAIN.replace("## keep", "##keep"),
        PLAIN.replace("## keep", "<h2>keep</h2>\n"),
        PLAIN.replace("- ", "• ").replace("##", "###"),
        PLAIN.replace("- ", "– "),
        PLAIN.replace("- ", "-"),
        PLAIN.replace("- ", "- [ ] "),
        PLAIN.replace("- ", "").replace("##", "####"),
        PLAIN.replace("## ", "> ## ").replace("\n-", "\n> -"),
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

/// The check that `written` is read as, or the mistake in it.
fn check(written: &str) -> Result<String, String> {
    let rules = parse(&format!("## a\n- category: forbidden\n- check: {written}\n"), "rules.md").strict();
    rules.map(|mut rules| rules.remove(0).check.to_string()).map_err(|error| error.to_string())
}

#[test]
fn what_a_formatter_does_to_a_check_is_undone() {
    for (formatted, meant) in [
        (r#"writes("a.sh", "db/\*\*")"#, r#"writes("a.sh", "db/**")"#),
        (r#"writes("src/\*_/_.rs")"#, r#"writes("src/**/*.rs")"#),
        (r#"writes("_.md", "src/\**", "_.x")"#, r#"writes("*.md", "src/**", "*.x")"#),
        (r#"writes("pages/\_app.tsx", ".env\*")"#, r#"writes("pages/_app.tsx", ".env*")"#),
        (r#"reads("_.pem", "_.key", "_site")"#, r#"reads("*.pem", "*.key", "_site")"#),
        (r#"calls("mcp**db**\*")"#, r#"calls("mcp__db__*")"#),
        (r#"runs("git push:_", "npm publish:_")"#, r#"runs("git push:*", "npm publish:*")"#),
        (r#"adds_dependency("@a/_", except = "@b/_")"#, r#"adds_dependency("@a/*", except = "@b/*")"#),
        (r#"adds_text("\*\*kwargs")"#, r#"adds_text("**kwargs")"#),
        ("runs(\"git\n  push\")", r#"runs("git push")"#),
    ] {
        assert_eq!(check(formatted).as_deref(), Ok(meant));
    }
}

#[test]
fn what_may_be_a_formatters_doing_is_an_error_until_it_is_in_backticks() {
    for written in [
        r#"writes("**generated**/**")"#,
        r#"reads("test__.py", "_.snap")"#,
        r#"reads("_.pem", "__test.go")"#,
        r#"calls("mcp__db___", env = "prod_")"#,
        r#"adds_text("/_ eslint-disable _/")"#,
        r#"command("! grep x src/_.rs tests/_.rs")"#,
    ] {
        assert!(check(written).unwrap_err().contains("Prettier"), "{written}");
        assert_eq!(check(&format!("`{written}`")).as_deref(), Ok(written));
    }
}

#[test]
fn a_sound_check_is_left_as_it_is() {
    for written in [
        r#"writes("_site/**", "src/__init__.py", "**/__snapshots__/**", "test_*.py", "*_pb2.py")"#,
        r#"writes(".husky/_/**", "My Notes/a b.md", "app/(shop)/[id]/$slug.tsx", "*.{js,ts}", "@types/**")"#,
        r#"calls("mcp__db__*", "mcp__*__delete_*", env = "prod_*")"#,
        r#"adds_text("_.map(", "_.filter(", "let _ = ", "__proto__", "a, b ")"#,
        r#"command("find . -name \\*.rs")"#,
    ] {
        assert_eq!(check(written).as_deref(), Ok(written));
    }
}

#[test]
fn a_path_is_read_as_it_was_meant_or_refused() {
    for (written, meant) in
        [(" a/b\u{a0}", "a/b"), ("$HOME/.ssh", "~/.ssh"), ("a//b/./c", "a/b/c"), ("*.{js, ts}", "*.{js,ts}")]
    {
        assert_eq!(check(&format!("writes(\"{written}\")")), Ok(format!("writes(\"{meant}\")")));
    }
    let never = "a,b⏎a; b⏎a|b⏎a.sh b/**⏎.env .npmrc⏎a or b⏎a\\b⏎db\\*.sql⏎db\\**⏎^src/⏎.*\\.pem$⏎$ROOT/a⏎%APPDATA%/a⏎\
                 Edit(src/**)⏎`a`⏎'a'⏎file:///a⏎src/<name>.rs⏎src/...⏎!a⏎a\u{200b}";
    for written in never.split('⏎') {
        for call in [format!("writes(\"{written}\")"), format!("adds_text(\"x\", in = \"{written}\")")] {
            assert!(check(&call).unwrap_err().starts_with("rules.md:3:10: rule `a` gives"), "{call}");
        }
    }
    for call in [r#"calls("Bash(git push:*)")"#, r#"calls("a, b")"#, r#"adds_dependency("a b")"#] {
        assert!(check(call).is_err(), "{call}");
    }
}

#[test]
fn a_rule_in_any_layout_is_kept_beside_a_sound_one() {
    for heading in ["**other**", "##other", "other:", "### other", "1. **other**", "> ### other"] {
        for bullet in ["- ", "• ", "", "> - "] {
            let other = PLAIN.replace("## keep", heading).replace("- ", bullet);
            for (text, ids) in [(format!("{PLAIN}\n{other}"), ["keep", "other"]), (other + PLAIN, ["other", "keep"])] {
                let rules = parse(&text, "rules.md").strict().unwrap();
                let read: Vec<_> = rules.iter().map(|it| (it.id.as_str(), it.severity, it.prose.as_str())).collect();
                assert_eq!(read, ids.map(|id| (id, Severity::Warn, "Leave them.")), "{text}");
            }
        }
    }
    assert_eq!(only(&format!("{PLAIN}Check: that it works.\nCategory: see above.\n")).id, "keep");
}

#[test]
fn a_mistake_turns_off_no_more_than_it_must() {
    let unnamed = PLAIN.replace("## keep", "Also this one, which has no heading.");
    let fenced = "### other\n```yaml\ncategory: forbidden\ncheck: writes(\"c\")\n```";
    for more in ["- expires_at: soon", "- expires_at: 04/01/2027", "- severity: x", "- chek: x", &unnamed, fenced] {
        let Parsed { rules, errors } = parse(&format!("{PLAIN}\n{more}\n"), "rules.md");
        assert_eq!((rules.len(), rules[0].id.as_str(), errors.len()), (1, "keep", 1), "{more}");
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
        ("- check", "- about"),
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
        ("severity: warn", "binds: robots"),
        ("\"a\"", "\"a, c\""),
        ("\"a\"", "\"src/**init**.py\""),
        ("\"a\"", "\"_secret_\""),
        (PLAIN, "| keep | forbidden | writes(\"a\") |"),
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
