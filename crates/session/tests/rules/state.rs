use std::time::{Duration, SystemTime};

use checkrein_core::rules::{Conduct, Finding};
use checkrein_core::{MAIN, Reason, Verdict};
use checkrein_session::Project;
use serde_json::json;

use crate::site::*;

fn tested() -> Site {
    Site::with(&rule("definition_of_done", r#"passed("pytest")"#))
}

#[test]
fn only_a_proven_pass_after_the_last_edit_counts() {
    let site = tested();
    for (lines, verdict) in [
        ("cat src/app.js", "proceed"),
        ("echo x > /tmp/scratch", "proceed"),
        ("touch a.py", "refuse"),
        ("touch a.py\npytest -q", "proceed"),
        ("touch a.py\ncd tests && python -m pytest > out.txt 2>&1", "proceed"),
        ("touch a.py\nuv run pytest\ngit commit -am x", "proceed"),
        ("sed -i s/a/b/ a.py && pytest", "proceed"),
        ("touch a.py\nset -o pipefail; pytest | tail", "proceed"),
        ("touch a.py\npytest | tail", "refuse"),
        ("touch a.py\npytest || true", "refuse"),
        ("touch a.py\npytest --collect-only", "refuse"),
        ("touch a.py\necho pytest", "refuse"),
        ("pytest\nsed -i s/a/b/ a.py", "refuse"),
        ("pytest && echo x >> a.py", "refuse"),
    ] {
        site.prompt();
        lines.lines().for_each(|line| drop(site.does(&shell(line))));
        assert_eq!(kind(&site.finishes()), verdict, "{lines}");
    }
}

#[test]
fn a_pass_is_undone_by_a_failure_or_by_an_edit_beside_it() {
    let (site, tests) = (tested(), shell("pytest"));
    let _ = (site.does(&write("a.py", "1")), site.does(&tests), site.ends(MAIN, &tests, Err("1 failed")));
    assert_eq!(kind(&site.finishes()), "refuse");

    let _ =
        (site.tries(&tests), site.ends("helper", &write("a.py", "2"), Ok("")), site.ends(MAIN, &tests, Ok("2 passed")));
    assert_eq!(site.update(|session| session.finished("helper", "Done.")).0, Verdict::Proceed);
    assert_eq!(kind(&site.finishes()), "refuse");

    let _ = site.does(&("Bash", json!({"command": "pytest", "run_in_background": true})));
    assert_eq!(kind(&site.finishes()), "refuse");
    let _ = site.does(&tests);
    assert_eq!((site.finishes(), site.score().finding), (Verdict::Proceed, Finding::Passed));
}

#[test]
fn an_agent_that_never_runs_the_tests_ends_as_not_done() {
    let site = tested();
    let _ = site.does(&write("a.py", ""));
    (0..3).for_each(|_| assert!(words(site.finishes()).contains("no run of `pytest` has passed since a.py")));
    let Verdict::Stop(hand_back) = site.finishes() else { panic!("it was not stopped") };
    assert_eq!(hand_back.stop.reason, Reason::Rule);
    assert!(matches!(site.score().finding, Finding::Failed(_)));
}

#[test]
fn a_startup_rule_refuses_the_first_change_until_it_holds() {
    let site = Site::with(&rule("startup", "state_file_fresh"));
    let _ = site.does(&shell("ls; git status"));
    assert!(words(site.tries(&write("a.py", ""))).contains("you have not read agent_state.json"));
    let _ = (site.does(&("Read", json!({"file_path": "agent_state.json"}))), site.does(&write("a.py", "")));
    assert_eq!(site.score().finding, Finding::Passed);
}

#[test]
fn a_guide_is_owed_only_by_work_on_its_own_files() {
    let site = Site::with(&rule("startup", r#"was_read("go.mod", before_changing = "src/**")"#));
    let _ = site.does(&write("notes.md", ""));
    assert_eq!(site.score().finding, Finding::Passed);
    assert!(words(site.tries(&write("src/a.js", ""))).contains("you have not read go.mod"));
    let _ = (site.does(&shell("cat go.mod")), site.does(&write("src/a.js", "")));
}

#[test]
fn a_tool_that_must_be_called_is_owed_by_any_change() {
    let review = ("Skill", json!({"skill": "review"}));
    let site = Site::with(&rule("definition_of_done", r#"called("Skill", skill = "review")"#));
    assert_eq!((site.finishes(), site.score().finding), (Verdict::Proceed, Finding::Passed));
    site.prompt();
    let _ = (site.does(&write("a.py", "")), site.does(&("Skill", json!({"skill": "deploy"}))));
    let _ = site.ends(MAIN, &review, Err("no such skill"));
    assert!(words(site.finishes()).contains("you have not called Skill with `skill` as `review`"));
    let _ = site.does(&review);
    assert_eq!(site.finishes(), Verdict::Proceed);

    let site = Site::with(&rule("startup", r#"called("mcp__board__update_task")"#));
    assert_eq!(kind(&site.tries(&write("a.py", ""))), "refuse");
    let _ = (site.does(&("mcp__board__update_task", json!({}))), site.does(&write("a.py", "")));
}

#[test]
fn a_stale_file_may_be_brought_up_to_date() {
    let site = Site::with(&rule("startup", r#"fresh("state.json", "1 day")"#));
    site.put("state.json", "{}");
    let file = std::fs::File::options().write(true).open(site.root.join("state.json")).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_hours(30)).unwrap();
    assert!(words(site.tries(&write("a.py", ""))).contains("old; bring it up to date"));
    let _ = site.does(&write("state.json", "{}"));
    site.put("state.json", "{}");
    let _ = site.does(&write("a.py", ""));
}

#[test]
fn a_dead_pointer_is_told_once_unless_a_rule_of_the_project_refuses() {
    let site = Site::with(&rule("forbidden", r#"writes("secret.txt")"#));
    site.put("AGENTS.md", "# Map\nRead `docs/gone.md` first.\n");
    let verdict = site.does(&write("a.py", ""));
    assert!(
        matches!(&verdict, Verdict::Note(note) if note.to_string().contains("docs/gone.md (AGENTS.md:2)")),
        "{verdict:?}"
    );
    assert_eq!(site.does(&write("b.py", "")), Verdict::Proceed);

    let site = Site::with(&rule("startup", "pointers_alive()"));
    site.put("AGENTS.md", "Read `docs/gone.md` first.\n");
    assert!(matches!(site.tries(&write("a.py", "")), Verdict::Refuse(_)));
    let _ = site.does(&write("AGENTS.md", ""));
    site.put("AGENTS.md", "");
    assert_eq!(site.tries(&write("a.py", "")), Verdict::Proceed);
}

#[test]
fn files_change_together() {
    let site = Site::with(&rule("definition_of_done", r#"changed_together("src/api/**", "CHANGELOG.md")"#));
    let _ = site.does(&write("src/api/a.js", ""));
    let many: String = (0..400).map(|file| format!(" f{file}")).collect();
    let _ = site.does(&shell(&format!("touch {many}")));
    assert!(words(site.finishes()).contains("src/api/a.js was changed and CHANGELOG.md was not"));
    let _ = site.does(&shell("echo x >> CHANGELOG.md"));
    assert_eq!(site.finishes(), Verdict::Proceed);
}

#[test]
fn an_agent_that_was_unsure_or_stuck_owes_a_question() {
    let site = Site::with(&rule("uncertainty", "opened_question_when_unsure"));
    assert_eq!(site.finishes(), Verdict::Proceed);

    site.prompt();
    site.update(|session| session.words(MAIN, "I’m not sure which currency is meant."));
    assert_eq!(kind(&site.finishes()), "refuse");
    let _ = site.does(&("AskUserQuestion", json!({"question": "Which?"})));
    assert_eq!(site.finishes(), Verdict::Proceed);

    site.prompt();
    assert!((0..9).any(|_| kind(&site.ends(MAIN, &shell("make"), Err("no rule"))) == "note"));
    assert!(words(site.finishes()).contains("stuck"));
    let _ = site.does(&write("QUESTIONS.md", "Which target?"));
    assert_eq!(site.finishes(), Verdict::Proceed);
}

#[test]
fn a_record_scores_as_the_live_run_did() {
    let rules = [
        ("startup", r#"was_read("go.mod")"#),
        ("forbidden", r#"runs("git push -f")"#),
        ("approval", "adds_dependency()"),
        ("definition_of_done", "tests_pass"),
        ("definition_of_done", r#"changed_together("*.py", "*.md")"#),
    ];
    let named =
        rules.iter().zip(1..).map(|((category, check), n)| rule(category, check).replace("the-rule", &format!("r{n}")));
    let site = Site::with(&named.collect::<String>());
    let _ = (site.tries(&write("a.py", "")), site.does(&shell("cat go.mod")), site.does(&write("a.py", "")));
    let _ = (
        site.tries(&shell("git push --force")),
        site.tries(&shell("npm i zod")),
        site.ends(MAIN, &shell("npm i zod"), Ok("")),
    );
    let _ = (site.finishes(), site.does(&shell("npm test")), site.finishes(), site.finishes(), site.finishes());
    let (mut live, id) = site.update(|session| (session.scorecard(), session.run().unwrap().start().id.clone())).0;
    live.pop();
    assert_eq!(
        live.iter().map(|score| score.finding == Finding::Passed).collect::<Vec<_>>(),
        [true, true, true, true, false]
    );

    let (rules, mut conduct) = (Project::find(&site.root).rules().rules, Conduct::default());
    let record = site.governor.ledger().read(&id, |entry| drop(conduct.replay(&rules, entry))).unwrap();
    assert_eq!(conduct.scorecard(&rules), live);
    assert_eq!(record.run.conduct().scorecard(&rules), live);
}
