//! `checkrein rules lock`, `review`, `test` and `import`, in real git repositories.
#![cfg(unix)]
#![expect(clippy::unwrap_used, clippy::indexing_slicing, reason = "tests")]

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

const RULES: &str = "docs/agent-rules.md";
const LOCK: &str = "docs/agent-rules.lock.json";

fn rule(id: &str, command: &str) -> String {
    format!("\n## {id}\n- category: forbidden\n- check: runs(\"{command}\")\n\nNot that.\n")
}

struct Repo(TempDir);

impl Repo {
    fn with(file: &str, text: &str) -> Self {
        let repo = Self(tempfile::tempdir().unwrap());
        repo.write(file, text);
        repo.ok("git init -q && git config user.name A && git config user.email a@example.com");
        repo
    }

    fn write(&self, file: &str, text: &str) {
        let path = self.0.path().join("repo").join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join("repo").join(file)).unwrap()
    }

    /// Runs a shell line, in which `$RULES` is `checkrein rules`.
    fn sh(&self, line: &str) -> (i32, String) {
        let home = self.0.path();
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(home.join("repo")).env_clear().env("PATH", "/usr/local/bin:/usr/bin:/bin");
        shell.env("HOME", home).env("CHECKREIN_HOME", home.join("ledger"));
        let binary = env!("CARGO_BIN_EXE_checkrein");
        let output = shell.env("CHECKREIN", binary).env("RULES", format!("{binary} rules")).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    #[track_caller]
    fn says(&self, line: &str, status: i32, words: &str) -> String {
        let (seen, output) = self.sh(line);
        assert!(seen == status && output.contains(words), "`{line}` ended with {seen}:\n{output}");
        output
    }

    #[track_caller]
    fn ok(&self, line: &str) -> String {
        self.says(line, 0, "")
    }

    fn json(&self, command: &str) -> Value {
        serde_json::from_str(&self.sh(&format!("$RULES {command} --format json")).1).unwrap()
    }
}

#[test]
fn the_lock_is_the_same_however_the_rules_are_saved_and_says_what_differs() {
    let text = rule("a", "rm") + &rule("b", "mv");
    let repo = Repo::with(RULES, &text);
    repo.says("$RULES lock --check", 1, "it is missing");
    repo.ok("$RULES lock");
    let lock = repo.read(LOCK);
    repo.write(RULES, &format!("\u{feff}\n\n{text}").replace('\n', "\r\n"));
    repo.ok(&format!("rm {LOCK} && $RULES lock"));
    assert_eq!(repo.read(LOCK), lock);
    repo.write(LOCK, &lock.replace('\n', "\r\n"));
    repo.ok("$RULES lock --check");

    repo.write(RULES, &(rule("a", "cp") + &rule("c", "mv")));
    let differences = [r#"rule `a`: check was runs("rm"), is runs("cp")"#, "rule `c` is new", "rule `b` is gone"];
    assert_eq!(repo.json("lock --check")["differences"], json!(differences));
    repo.write(RULES, "## a\n- category: forbidden\n");
    repo.says("$RULES lock", 2, "has no check");
}

#[test]
fn the_commit_hook_locks_what_is_staged_and_keeps_the_old_hook() {
    for old in ["#!/bin/sh\ntouch ran\nexit 0\n", "#!/usr/bin/awk -f\nBEGIN { print \"\" > \"ran\" }\n"] {
        let repo = Repo::with(RULES, &rule("a", "rm"));
        repo.write(".hooks/pre-commit", old);
        repo.says("git config core.hooksPath .hooks && $RULES lock --install-hook", 2, "not executable");
        repo.ok("chmod +x .hooks/pre-commit && $RULES lock --install-hook && $RULES lock --install-hook");
        assert_eq!(repo.read(".hooks/pre-commit").matches("rules lock").count(), 1);
        repo.write(RULES, &rule("staged", "rm"));
        repo.ok(&format!("git add {RULES}"));
        repo.write(RULES, &rule("unstaged", "rm"));
        repo.says(&format!("git commit -qm a && test -e ran && git show HEAD:{LOCK}"), 0, "\"staged\"");
        repo.write(RULES, "## broken\n");
        repo.says("git commit -qam b", 1, "has no category");
    }
}

#[test]
fn the_commit_hook_serves_a_project_in_a_folder_of_a_linked_worktree() {
    let repo = Repo::with(&format!("my app/{RULES}"), &rule("a", "rm"));
    repo.ok("git add . && git commit -qm a && git worktree add -q ../linked");
    repo.ok("cd '../linked/my app' && $RULES lock --install-hook");
    let commit =
        format!("cd '../linked/my app' && echo More. >> {RULES} && git commit -qam b && git show HEAD:./{LOCK}");
    repo.says(&commit, 0, "Not that. More.");
    assert_eq!(repo.ok("cd ../linked && git status --short"), "");
}

#[test]
fn rules_age_from_their_first_commit_and_are_quiet_only_if_runs_show_it() {
    let repo = Repo::with(RULES, &(rule("hit", "shred") + &rule("idle", "halt")));
    repo.ok("git add . && git commit -qm a --date 2020-01-01T12:00");
    repo.write(RULES, &(rule("young", "dd") + &rule("idle", "poweroff") + &rule("hit", "shred")).replace('\n', "\r\n"));
    repo.ok("git commit -qam b");
    let column = |key: &str| -> Value {
        repo.json("review")["rules"].as_array().unwrap().iter().map(|rule| rule[key].clone()).collect()
    };
    repo.says("$RULES review", 1, "no run of this project");
    assert_eq!(column("expired"), json!([false, true, true]));
    assert_eq!(column("expires_at")[1], "2020-03-31");
    assert_eq!(column("quiet"), json!([null, null, null]));

    let call = r#"{"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "%s", "tool_name": "Bash", "tool_input": {"command": "shred a"}}"#;
    repo.says(&format!("printf '{call}' \"$PWD\" | $CHECKREIN hook claude"), 0, "refused");
    assert_eq!((column("quiet"), column("violations")), (json!([null, true, false]), json!([0, 0, 1])));

    repo.write(RULES, &(0..31).map(|number| rule(&format!("r{number}"), "dd")).collect::<String>());
    repo.says("$RULES review", 0, "more than 30 rules");
}

#[test]
fn examples_are_judged_and_never_executed() {
    let text = r#"## keep
- category: forbidden
- check: writes("keep.txt")
- matches: touch keep.txt
- matches: Edit(keep.txt)
- spares: Read(keep.txt)
- spares:
  - cat keep.txt
  - touch keep.txt
- matches: cat keep.txt
## prod
- category: approval
- check: calls("deploy", env = "prod")
- matches: deploy({"env": "prod"})
- spares: deploy({"env": "test"})
## done
- category: definition_of_done
- check: passed("make test")
- matches: Edit(a.c) -> make test | tail
- matches: make test -> Edit(a.c)
- spares: Edit(a.c) -> make test
## own
- category: forbidden
- check: command("touch own.txt")
- spares: ls
"#;
    let repo = Repo::with(RULES, &format!("{text}{}", rule("bare", "dd")));
    let output =
        repo.says("$RULES test", 1, "9 examples passed, 2 failed, 1 not judged.\nNo examples in 1 of 5 rules: bare");
    assert!(
        output.contains("agent-rules.md:9: keep spares") && output.contains("agent-rules.md:10: keep matches"),
        "{output}"
    );
    assert_eq!(repo.ok("ls"), "docs\n");
}

/// The drafts for an instruction file, as `category check`.
fn drafts(text: &str) -> Vec<String> {
    let report = Repo::with("AGENTS.md", text).json("import --dry-run");
    let line = |draft: &Value| format!("{} {}", draft["category"].as_str().unwrap(), draft["check"].as_str().unwrap());
    report["drafts"].as_array().unwrap().iter().map(line).collect()
}

/// Each case of a list is a line of Markdown, in which `\n` is a line break, and then its drafts, each after ` => `.
fn cases(list: &str) -> impl Iterator<Item = (String, Vec<&str>)> {
    list.lines().filter(|line| !line.is_empty()).map(|line| {
        let mut parts = line.split(" => ");
        (parts.next().unwrap().replace("\\n", "\n"), parts.collect())
    })
}

#[test]
fn plain_instructions_become_checks() {
    let cases = cases(include_str!("import/drafts.txt"));
    let wrong: Vec<_> =
        cases.filter_map(|(text, wanted)| Some((drafts(&text), text)).filter(|it| it.0 != wanted)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    let saved_on_windows = "\u{feff}##\u{a0}Tools\r\n-\u{a0}Don’t run\r\n  `make dev`\r\n";
    assert_eq!(drafts(saved_on_windows), [r#"forbidden runs("make dev")"#]);
}

#[test]
fn an_instruction_that_a_check_would_distort_stays_a_wish() {
    let wishes: Vec<_> = cases(include_str!("import/wishes.txt")).map(|(text, _)| text).collect();
    assert_eq!(drafts(&wishes.join("\n\n# Notes\n\n")), [""; 0]);
    assert_eq!(drafts("---\nglobs: web/**\n---\nNever run `npm`."), [""; 0]);
}

#[test]
fn a_packages_instructions_bind_that_package() {
    let repo = Repo::with("AGENTS.md", "See @docs/git.md and @../outside.md");
    repo.write("docs/git.md", "Never run `git clean`.");
    repo.write("../outside.md", "Never run `ls -l`.");
    repo.write("api/AGENTS.md", "- Do not edit `out/`.\n- Do not edit `api/old/`.");
    repo.write(".gitignore", "cache/");
    for folder in ["cache", "node_modules/a"] {
        repo.write(&format!("{folder}/AGENTS.md"), "Never run `make`.");
    }
    repo.says("$RULES import", 0, "Added 2 drafts to api/docs/agent-rules.md.\nAdded 1 draft to docs/agent-rules.md.");
    let own = repo.read("api/docs/agent-rules.md");
    assert!(own.contains(r#"writes("out/", "#) && own.contains(r#"writes("old/")"#), "{own}");
    repo.ok("$RULES test");
    repo.says("$RULES import", 0, "Nothing to add");
}

#[test]
fn drafts_come_first_and_every_other_instruction_is_listed_whole() {
    let long = format!("Keep {}functions short.", "very ".repeat(40));
    let text =
        format!("Never run `yarn`. Always be brief. {long}\n\n## Rules\n- One concern a commit\n- 不要推送到远程");
    let repo = Repo::with("AGENTS.md", &text);
    let report = repo.ok("$RULES import --dry-run");
    let (drafts, wishes) = report.split_once("Wishes").unwrap();
    assert!(drafts.starts_with("## no-yarn\n"), "{report}");
    for wish in ["AGENTS.md:1: Always be brief.", &long, "AGENTS.md:4: One concern a commit", "不要推送到远程"] {
        assert!(wishes.contains(wish), "{report}");
    }
}

#[test]
fn the_brief_has_every_check_and_the_instructions_that_have_no_rule() {
    let repo = Repo::with("AGENTS.md", "Never run `yarn`.\n\nAlways add tests.");
    repo.says("$RULES import --prompt && test ! -e docs", 0, "- AGENTS.md:1: Never run `yarn`.");
    let brief = repo.says("$RULES import > /dev/null && $RULES import --prompt", 0, "- AGENTS.md:3: Always add tests.");
    assert!(!brief.contains("AGENTS.md:1"), "{brief}");
    assert!(checkrein_core::rules::CHECKS.iter().all(|check| brief.contains(check.signature)), "{brief}");

    // Its example and its usual forms are sound rules.
    let example = brief.split("```").nth(1).unwrap().trim_start_matches("markdown");
    let forms = brief.lines().filter_map(|row| {
        let (category, check) = row.split_once(" | `")?.1.split_once("`: `")?;
        Some((category, check.split('`').next().filter(|check| check.contains('('))?))
    });
    let rule = |(nth, (category, check))| format!("\n## r{nth}\n- category: {category}\n- check: {check}\n");
    let rules: Vec<_> = forms.enumerate().map(rule).collect();
    assert!(rules.len() > 10, "{brief}");
    repo.write(RULES, &(example.to_owned() + &rules.concat()));
    let untried = format!("No examples in {} of {} rules", rules.len(), rules.len() + 1);
    repo.says("$RULES test", 0, &format!("2 examples passed, 0 failed, 0 not judged.\n{untried}"));
}

#[test]
fn an_import_only_appends_and_only_once() {
    let own = rule("no-yarn", "git clean").replace('\n', "\r\n");
    let repo = Repo::with(RULES, &own);
    repo.write(".cursorrules", "Never run `git clean`\nNever run `yarn`\nAlways be brief\nThis is a shop.\n");
    repo.write(
        ".cursor/rules/a.mdc",
        "---\nalwaysApply: true\n---\nDo not use `yarn`.\n\nRun `make` before committing.",
    );
    let report = repo.json("import --dry-run");
    assert_eq!(report["shares"][5], json!({"category": "wish", "count": 1, "percent": 20.0}));
    assert_eq!(repo.read(RULES), own);

    repo.says("$RULES import --stubs", 0, "Added 3 drafts");
    let (rules, stubs) = (repo.read(RULES), repo.read("rule_checker.py"));
    assert!(
        rules.starts_with(&own)
            && rules.contains("## no-yarn-2\r\n- category: forbidden\r\n- severity: warn\r\n- expires_at: 2")
    );
    assert!(stubs.contains("def check_always_be_brief") && stubs.contains("return False"));
    repo.says("$RULES test", 0, "3 examples passed");
    let mended = rules.replace(r#"passed("make","#, r#"passed("make all","#);
    repo.write(RULES, &mended);
    repo.says("$RULES import --stubs", 0, "Nothing to add");
    assert_eq!((repo.read(RULES), repo.read("rule_checker.py")), (mended, stubs));
}

#[test]
fn on_a_terminal_the_owner_is_asked_for_the_missing_categories() {
    let repo = Repo::with("CLAUDE.md", "Never run `yarn`.");
    repo.write(
        "../answers",
        "PLAN.md\n\nmake test\nThe demo still works\n\nI don't know.\nterraform apply and infra/\n\n",
    );
    let terminal = "import os, pty, sys; sys.exit(pty.spawn(os.environ['RULES'].split() + ['import']) != 0)";
    let output = repo.says(&format!("python3 -c \"{terminal}\" < ../answers"), 0, "Added 6 drafts");
    assert!(output.contains("approval: Which") && !output.contains("forbidden: Which"), "{output}");
    let rules = repo.read(RULES);
    for check in
        [r#"was_read("PLAN.md")"#, r#"passed("make test")"#, "check_the_demo_still_works", r#"writes("infra/")"#]
    {
        assert!(rules.contains(check), "{rules}");
    }
    repo.ok("$RULES test");
}

#[test]
fn every_pack_joins_the_teams_rules_and_passes_its_examples() {
    let own = rule("no-forced-push", "git push");
    let repo = Repo::with(RULES, &own);
    repo.says("$RULES add safety", 0, "kept     no-forced-push");
    repo.says("$RULES add safety", 0, "has every rule of `safety` already");
    repo.ok("$RULES add tests && $RULES add databases && $RULES add cloud");
    assert!(repo.read(RULES).starts_with(&own));
    let trial = repo.json("test");
    assert_eq!((&trial["failed"], &trial["not_judged"]), (&json!([]), &json!([])));
    assert_eq!((&trial["rules"], &trial["rules_without_examples"]), (&json!(21), &json!(["no-forced-push"])));
    repo.says("$RULES add safty", 2, "safety");
}

#[test]
fn a_pack_is_offered_until_it_is_added_and_spoils_no_file() {
    let repo = Repo::with("README.md", "");
    repo.says("$CHECKREIN init --host claude", 0, "checkrein rules add safety");
    repo.says("$RULES add safety", 0, "docs/agent-rules.md now has 7 rules");
    assert!(!repo.ok("$CHECKREIN init --host claude").contains("add safety"));
    let open = rule("a", "rm") + "\n```sh\n";
    repo.write(RULES, &open);
    repo.says("$RULES add cloud", 2, RULES);
    assert_eq!(repo.read(RULES), open);
}
