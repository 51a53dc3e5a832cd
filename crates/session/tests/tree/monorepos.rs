//! Which runs of the tests count, where a project has several packages.

use checkrein_core::rules::Finding;
use checkrein_core::{MAIN, Verdict};
use checkrein_session::Request;
use serde_json::json;

use crate::project::*;

const WEB: &str = "packages/web/a.js";
const API: &str = "packages/api/a.py";
const CORE: &str = "crates/core/a.rs";

fn monorepo(rules: &str, check: &str, changed: &[&str]) -> Project {
    let project = Project::with("");
    for (path, text) in [
        (rules, rule("definition_of_done", check).as_str()),
        ("package.json", r#"{"workspaces": ["packages/*"]}"#),
        ("packages/web/package.json", r#"{"name": "@shop/web", "scripts": {"test": "jest"}}"#),
        ("packages/ui/package.json", r#"{"name": "ui", "scripts": {"test": "jest"}}"#),
        ("packages/api/pyproject.toml", ""),
        ("packages/api/tests/test_a.py", ""),
        ("Cargo.toml", "[workspace]\nmembers = [\"crates/*\"]"),
        ("crates/core/Cargo.toml", "[package]\nname = \"shop-core\""),
        ("crates/cli/Cargo.toml", "[package]\nname = \"shop-cli\""),
    ] {
        project.put(path, text);
    }
    project.person("git add -A && git commit -qm packages");
    project.prompt();
    changed.iter().for_each(|path| project.writes(path, "new"));
    project
}

fn tested(changed: &[&str]) -> Project {
    monorepo("docs/agent-rules.md", "tests_pass", changed)
}

/// A call that is not really run.
fn reports(project: &Project, line: &str, has_passed: bool) {
    assert_eq!(project.begins(line), Verdict::Proceed, "{line}");
    let result = if has_passed { Ok(line) } else { Err(line) };
    let _ = project.update(|session| session.outcome(MAIN, Request::new("Bash", &json!({"command": line})), result));
}

#[test]
fn tests_count_for_the_members_that_they_pick_and_no_others() {
    for (line, own, other) in [
        ("npm test -w packages/web", WEB, API),
        ("npm --workspace=@shop/web run test", WEB, "packages/ui/a.js"),
        ("npm test --workspaces", WEB, API),
        ("pnpm --filter web test", WEB, "src/app.txt"),
        ("pnpm -r --filter '!ui' test", WEB, "packages/ui/a.js"),
        ("pnpm -F './packages/w*' exec vitest run", WEB, API),
        ("yarn workspace @shop/web test", WEB, API),
        ("cargo test -p shop-core", CORE, "crates/cli/a.rs"),
        ("cargo test --workspace --exclude shop-cli", CORE, "crates/cli/a.rs"),
        ("pytest packages/api/tests", API, WEB),
        ("cd packages/api/tests && pytest", API, WEB),
    ] {
        let project = tested(&[own, "CHANGELOG.md"]);
        reports(&project, line, true);
        assert!(project.is_done(), "{line}");
        let project = tested(&[other, own]);
        reports(&project, line, true);
        assert!(project.finishes().contains(other), "{line}");
    }
}

#[test]
fn a_packages_own_rule_is_met_from_the_root() {
    for (line, counts) in
        [("npm test -w packages/web", true), ("npm test -ws", true), ("npm test -w ui", false), ("npm test", false)]
    {
        let project = monorepo("packages/web/agent-rules.md", r#"passed("npm test")"#, &[WEB]);
        reports(&project, line, true);
        assert_eq!(project.is_done(), counts, "{line}");
    }
}

#[test]
fn a_rule_that_picks_a_member_itself_asks_for_no_more() {
    let project = monorepo("docs/agent-rules.md", r#"passed("cargo test -p shop-core")"#, &[WEB]);
    reports(&project, "cargo test -p shop-core", true);
    assert!(project.is_done());
}

#[test]
fn options_that_leave_no_package_out_narrow_nothing() {
    for line in ["npx jest -w 2", "yarn vitest --exclude slow", "npm test -- -w 2", "cargo test -p shop"] {
        let project = tested(&["src/app.txt"]);
        project.put("Cargo.toml", "[package]\nname = \"shop\"");
        reports(&project, line, true);
        assert!(project.is_done(), "{line}");
    }
}

#[test]
fn one_packages_pass_makes_up_only_for_a_failure_that_tested_nothing() {
    // The root has a target `test`, and no script of that name.
    for (failed, is_done) in [("make test", false), ("npm test --workspaces", false), ("npm test", true)] {
        let project = tested(&[WEB]);
        reports(&project, failed, false);
        reports(&project, "npm test -w packages/web", true);
        assert_eq!(project.is_done(), is_done, "{failed}");
    }
}

#[test]
fn each_changed_package_may_be_tested_by_itself() {
    let project = tested(&[WEB]);
    reports(&project, "cd packages/web && npm test", true);
    project.writes(CORE, "new");
    assert!(!project.is_done());
    reports(&project, "cd crates/core && cargo test", true);
    assert!(project.is_done());
    project.writes(WEB, "newer");
    reports(&project, "cargo test -p shop-core", true);
    assert!(project.finishes().contains(WEB));
}

#[test]
fn a_commit_waits_for_the_tests_of_each_changed_package() {
    let project = monorepo("docs/agent-rules.md", r#"tests_pass(before = "git commit")"#, &[WEB, CORE]);
    let line = "npm test -w packages/web && git commit -am a";
    assert!(matches!(project.begins(line), Verdict::Refuse(_)));
    reports(&project, "cargo test -p shop-core", true);
    assert_eq!(project.begins(line), Verdict::Proceed);
}

#[test]
fn tests_in_an_unknown_place_are_not_judged() {
    for line in ["cd \"$PLACE\" && make test", "pnpm --filter '...[main]' test", "pnpm --filter \"$NAME\" test"] {
        let project = tested(&[WEB]);
        reports(&project, line, true);
        assert_eq!(project.finishes(), "", "{line}");
        assert!(matches!(project.score().finding, Finding::NotJudged(_)), "{line}");
    }
    let mut project = tested(&[API]);
    project.cwd = project.root.join("packages/web");
    project.works(&["cd \"$(git rev-parse --show-toplevel)\" && make test"]);
    assert!(project.is_done());
}

#[test]
fn each_tools_filter_picks_its_members() {
    let modules = "<modules><module>jvm/a</module><module>jvm/b</module></modules>";
    for (check, line, own, other) in [
        ("bun run test", "bun run --filter ui test", "packages/ui/a.js", WEB),
        ("turbo run test", "turbo run test --filter=@shop/web", WEB, "packages/ui/a.js"),
        ("lerna run test", "lerna run test --scope ui", "packages/ui/a.js", WEB),
        ("pytest", "uv run --package api pytest", API, WEB),
        ("mvn test", "mvn -pl jvm/a test", "jvm/a/A.java", "jvm/b/B.java"),
    ] {
        for changed in [own, other] {
            let project = monorepo("docs/agent-rules.md", &format!("passed({check:?})"), &[]);
            project.put("pyproject.toml", "[tool.uv.workspace]\nmembers = [\"packages/api\"]");
            project.put("packages/api/pyproject.toml", "[project]\nname = \"api\"");
            [("pom.xml", modules), ("jvm/a/pom.xml", ""), ("jvm/b/pom.xml", "")]
                .iter()
                .for_each(|(path, text)| project.put(path, text));
            project.writes(changed, "new");
            reports(&project, line, true);
            assert_eq!(project.is_done(), changed == own, "{line} after {changed}");
        }
    }
}

#[test]
fn pnpm_lists_its_members_in_either_form() {
    for (text, has_web) in [
        ("packages:\n  # all\n  - 'packages/*' # of them\ncatalog:\n  a: 1\n", true),
        ("packages: [\"apps/*\", packages/*]\n", true),
        ("packages:\n- packages/**\n", true),
        ("packages:\n  - packages/*\n  - '!packages/web'\n", false),
    ] {
        let project = tested(&[WEB]);
        project.put("pnpm-workspace.yaml", text);
        reports(&project, "pnpm -r test", true);
        assert_eq!(project.is_done(), has_web, "{text}");
    }
}

#[test]
fn a_filter_that_picks_nothing_runs_no_tests() {
    for filter in ["wbe", "wbe...", "./packages/wbe", "'@other/*'", "'!*'"] {
        let project = tested(&[WEB]);
        reports(&project, &format!("pnpm --filter {filter} test"), true);
        assert!(project.finishes().contains("picks no member"), "{filter}");
    }
}

#[test]
fn a_root_script_reaches_the_packages_that_it_hands_on_to() {
    for (script, counts) in [
        ("pnpm -r test", true),
        ("turbo run test", true),
        ("cd packages/web && pnpm test", true),
        ("pnpm --filter ui test", false),
        ("pnpm -r build && jest", false),
        ("pnpm -r test || true", false),
    ] {
        let project = monorepo("packages/web/agent-rules.md", r#"passed("pnpm test")"#, &[WEB]);
        project.put("package.json", json!({"workspaces": ["packages/*"], "scripts": {"test": script}}).to_string());
        reports(&project, "pnpm test", true);
        assert_eq!(project.finishes().contains("Run it in packages/web"), !counts, "{script}");
        assert_eq!(project.is_done(), counts, "{script}");
    }
}

#[test]
fn one_languages_tests_do_not_stand_for_anothers() {
    for (changed, line, counts) in [
        (WEB, "cargo test", false),
        (API, "npx jest", false),
        ("src/a.rs", "pytest", false),
        (WEB, "npx jest", true),
        (WEB, "make test", true),
        ("src/tool.py", "cargo test", true),
    ] {
        let project = tested(&[changed]);
        reports(&project, line, true);
        assert_eq!(project.is_done(), counts, "{line} after {changed}");
    }
}

#[test]
fn tests_that_lie_beside_their_code_are_its_tests() {
    let project = tested(&[]);
    for file in ["pyproject.toml", "test_core.py"] {
        project.put(&format!("py/{file}"), "");
    }
    project.works(&["echo 1 > py/core.py"]);
    reports(&project, "npx jest", true);
    assert!(!project.is_done());
}

#[test]
fn a_failure_stands_until_the_same_tests_pass() {
    for (failed, passed, is_done) in [
        ("npm test", "pytest", false),
        ("npm test", "npx playwright test", false),
        ("npm test", "npx jest one.test.js", false),
        ("cargo test", "npm test", false),
        ("npm test", "pnpm test", true),
        ("npm test", "npx jest", true),
        ("go test ./...", "npm test", true),
    ] {
        let project = tested(&["src/app.txt"]);
        project.put("package.json", r#"{"scripts": {"test": "jest"}}"#);
        reports(&project, failed, false);
        reports(&project, passed, true);
        assert_eq!(project.is_done(), is_done, "{failed}, then {passed}");
    }
}

#[test]
fn a_formatter_that_changes_nothing_may_follow_the_tests() {
    let project = tested(&[API]);
    reports(&project, "ruff format packages && pytest && ruff check --fix packages", true);
    assert!(project.is_done());
}

/// A project with a changed script, whose tests are run by recipes with other names.
fn with_recipes() -> Project {
    let project = Project::with("");
    let makefile = "lint: ## Do this before you check\n\teslint .\n\
        check-js: lint\n\tcd web && \\\n\tnpm test\n\
        ci: check-js\n\
        include rules.mk\n\
        check: lint\n\
        test:\n\tcd web && npm test | tee out.log\n\
        loose:\n\t-cd web && npm test\n\tcd web && npm test | tee out.log\n";
    let scripts = r#"{"scripts": {"test": "jest", "unit": "jest", "verify": "tsc --noEmit && npm run unit",
        "types": "tsc --noEmit", "hope": "jest || true", "again": "npm run again"}}"#;
    project.put("docs/agent-rules.md", rule("definition_of_done", "tests_pass"));
    project.put("Makefile", makefile);
    project.put("rules.mk", "NPM ?= npm\nunit-%:\n\tcd $* && $(NPM) test\n");
    project.put("bin/all.sh", "#!/bin/bash\nset -eu\ncd \"$(dirname \"$0\")/../web\"\nnpm test\necho fine\n");
    project.put("bin/dev", "#!/bin/sh\ncase $1 in\nlint) eslint . ;;\nunit) cd web && npm test ;;\nesac\n");
    project.put("justfile", "show what:\n  echo {{what}}\nverify:\n  cd web && npm test\n");
    project.put("web/package.json", scripts);
    project.person("git add -A && git commit -qm recipes");
    project.prompt();
    project.writes("web/a.js", "new");
    project
}

#[test]
fn tests_count_under_any_name_of_the_recipe_that_runs_them() {
    for line in [
        "make check-js",
        "make -s ci",
        "make lint check-js",
        "make unit-web",
        "./bin/all.sh",
        "bash bin/all.sh",
        "turbo run test",
        "just verify",
        "cd web && npm run verify",
    ] {
        for has_passed in [true, false] {
            let project = with_recipes();
            reports(&project, line, has_passed);
            assert_eq!(project.is_done(), has_passed, "{line}");
        }
    }
}

#[test]
fn a_recipe_that_can_pass_without_its_tests_does_not_stand_for_them() {
    let lines = "make lint, make check, bin/dev lint, make -i ci, make -n ci, make ci | tail, just show verify, \
        cd web && npm run types -- --mode unit, cd web && npm run again, cd web && npm view unit";
    for line in lines.split(", ") {
        let project = with_recipes();
        reports(&project, line, true);
        assert!(!project.is_done(), "{line}");
    }
}

#[test]
fn a_recipe_that_may_not_pass_on_the_exit_status_of_its_tests_is_not_judged() {
    for line in ["make loose", "cd web && npm run hope"] {
        let project = with_recipes();
        reports(&project, line, true);
        let finding = project.update(|session| session.scorecard()).remove(0).finding;
        assert!(matches!(&finding, Finding::NotJudged(why) if why.contains("exit status")), "{line}: {finding:?}");
    }
}

#[test]
fn a_target_called_test_has_not_passed_if_its_output_shows_otherwise() {
    for (output, has_passed) in [
        ("Tests: 3 passed, 0 failed", true),
        ("Tests: 2 passed, 1 failed", false),
        ("FAIL a.test.js", false),
        ("make: 'test' is up to date.", false),
    ] {
        let (project, args) = (with_recipes(), json!({"command": "make test"}));
        assert_eq!(project.begins("make test"), Verdict::Proceed);
        let _ = project.update(|session| session.outcome(MAIN, Request::new("Bash", &args), Ok(output)));
        assert_eq!(project.is_done(), has_passed, "{output}");
    }
}

#[test]
fn a_prerequisite_passes_with_the_target_that_needs_it() {
    let project = Project::with("");
    project.put("docs/agent-rules.md", rule("definition_of_done", r#"passed("make style")"#));
    project.put("Makefile", "ci: style test\nstyle:\n\teslint .\ntest:\n\tjest\n");
    project.person("git add -A && git commit -qm recipes");
    project.prompt();
    project.writes("a.js", "new");
    reports(&project, "make ci", true);
    assert!(project.is_done());
}
