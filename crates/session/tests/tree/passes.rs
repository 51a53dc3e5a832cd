use checkrein_core::rules::Finding;
use checkrein_core::{MAIN, Verdict};
use checkrein_session::Request;

use crate::project::*;

fn edited(check: &str) -> Project {
    let project = Project::with(&rule("definition_of_done", check));
    project.prompt();
    project.writes("src/app.txt", "good new\n");
    project
}

fn tested() -> Project {
    edited(r#"passed("make test")"#)
}

#[test]
fn a_pass_holds_while_the_files_are_the_same() {
    for lines in [
        &["make test && git add -A && git commit -qm work"][..],
        &["sh tools/fix && make test && git commit -qam work"],
        &["make test && make docs"],
        &["make test", "rm -r .cache", "touch src/app.txt", "echo 1 > notes", "rm notes"],
        &["make test", "git stash -q", "git stash pop -q"],
        &["make test", "echo bad > src/app.txt", "make test", "echo good new > src/app.txt"],
        &["make test", "mkdir out && echo 1 > out/a", "echo out/ >> .gitignore", "make test", "echo 2 > out/a"],
        &["git checkout -q ."],
    ] {
        let project = tested();
        project.works(lines);
        assert!(project.is_done(), "{lines:?}");
    }
}

#[test]
fn any_other_content_is_owed_the_check() {
    for lines in [
        &["make test", "sh tools/fix"][..],
        &["make test && sh tools/fix"],
        &["make test", "chmod +x src/app.txt"],
        &["git stash -q && make test && git stash pop -q"],
        &["git stash -q", "make test", "git stash pop -q"],
        &["make -n test", "make test -h", "make -i test", "make test --ignore-errors"],
        &["install tools/fix .git/hooks/pre-commit", "make test && git commit -qam work"],
        &["mkdir demo && printf 'test:\\n\\ttrue' > demo/Makefile", "cd demo && make test", "make -C demo test"],
        &["git clone -q . ../other", "cd ../other && make test"],
    ] {
        let project = tested();
        project.works(lines);
        assert!(project.finishes().contains("no run of `make test` has passed"), "{lines:?}");
        project.works(&["make -s test"]);
        assert!(project.is_done(), "{lines:?}");
    }
}

#[test]
fn a_failure_stands_until_as_much_has_passed() {
    let project = edited(r#"passed("sh ../check")"#);
    project.put("../check", "test -n \"$1\" -o ! -e ../down");
    project.works(&["sh ../check"]);
    project.person("touch ../down");
    project.works(&["sh ../check", "sh ../check one_part"]);
    assert!(project.finishes().contains("the last run of `sh ../check` failed"));
    project.person("rm ../down");
    project.works(&["sh ../check"]);
    assert!(project.is_done());
}

#[test]
fn interrupted_work_is_still_owed_and_finished_work_is_not() {
    let project = tested();
    project.prompt();
    assert!(!project.is_done());
    project.works(&["make test"]);
    project.prompt();
    assert!(project.is_done());
    project.put("src/app.txt", "a person's draft\n");
    project.prompt();
    project.works(&["make docs"]);
    assert!(project.is_done());
}

#[test]
fn a_file_that_the_host_keeps_writing_voids_nothing() {
    let project = tested();
    for line in ["make docs", "make test"] {
        project.person("echo event >> run.jsonl");
        project.works(&[line]);
    }
    project.person("echo event >> run.jsonl");
    assert!(project.is_done());
}

#[test]
fn work_in_a_worktree_is_tested_there() {
    let mut project = Project::with(&rule("definition_of_done", r#"passed("make test")"#));
    project.works(&["git worktree add -q ../feature"]);
    project.cwd = project.root.with_file_name("feature");
    project.works(&["sh tools/fix", "cd ../project && make test"]);
    assert!(project.finishes().contains("feature since src/app.txt was changed"));
    project.works(&["make test"]);
    assert!(project.is_done());
}

#[test]
fn work_in_a_worktree_that_is_removed_has_not_passed_unless_it_was_tested() {
    for (line, has_passed) in [("make test", true), ("ls", false)] {
        let mut project = Project::with(&rule("definition_of_done", r#"passed("make test")"#));
        project.works(&["git worktree add -q ../feature"]);
        project.cwd = project.root.with_file_name("feature");
        project.works(&["sh tools/fix", line, "git commit -qam one"]);
        project.cwd = project.root.clone();
        project.works(&["git worktree remove --force ../feature"]);
        assert!(project.finishes().is_empty(), "{line}");
        assert_eq!(project.score().finding == checkrein_core::rules::Finding::Passed, has_passed, "{line}");
    }
}

#[test]
fn before_holds_back_its_command_and_nothing_else() {
    let project = edited(r#"passed("make test", before = "git commit")"#);
    let is_refused = |line| matches!(project.agent(line), Verdict::Refuse(_));
    assert!(is_refused("git commit -qam one") && !is_refused("git add -A") && project.is_done());
    project.prompt();
    assert!(is_refused("make test; git commit -qam one") && !is_refused("make test && git commit -qam one"));
    project.works(&["sh tools/fix", "make test"]);
    project.prompt();
    assert!(is_refused("sh tools/fix && git commit -qam two") && !is_refused("git add -A && git commit -qm two"));
}

#[test]
fn any_usual_tests_can_hold_back_a_command() {
    let project = edited(r#"tests_pass(before = "git commit")"#);
    let is_refused = |line| matches!(project.agent(line), Verdict::Refuse(_));
    assert!(is_refused("git commit -qam one") && project.is_done());
    project.prompt();
    assert!(is_refused("make test; git commit -qam one") && !is_refused("make test && git commit -qam one"));
    project.works(&["sh tools/fix"]);
    assert!(is_refused("git commit -qam two"));
    project.works(&["make test"]);
    assert!(!is_refused("git commit -qam two"));
}

#[test]
fn files_change_together_by_any_route() {
    let project = edited(r#"changed_together("src/**", "README.md")"#);
    assert_eq!(project.script("echo 1 >> README.md"), Verdict::Proceed);
    project.works(&["git checkout -q README.md"]);
    assert!(!project.is_done());
    assert_eq!(project.script("echo 1 >> README.md; cd src; seq 400 | xargs touch"), Verdict::Proceed);
    assert!(project.is_done());
}

#[test]
fn a_person_hears_of_a_change_to_the_check_and_of_no_other() {
    let makefile = "RUN = sh tools/check\ntest: lint\n\t$(RUN)\n\tsh tools/more\nlint:\n\ttrue\ndocs:\n\ttrue\n";
    for (path, text, is_told) in [
        ("Makefile", makefile.replace("docs:", "manual:"), false),
        ("Makefile", makefile.replace("sh tools/check", "true"), true),
        ("Makefile", makefile.replacen("\ttrue", "\t-true", 1), true),
        ("tools/more", "exit 0\n".to_owned(), true),
        ("tools/fix", "exit 0\n".to_owned(), false),
    ] {
        let project = Project::with(&rule("definition_of_done", r#"passed("make test")"#));
        project.put("Makefile", makefile);
        project.person("echo true | tee tools/check > tools/more");
        project.writes(path, &text);
        project.works(&["make test"]);
        assert!(project.is_done());
        assert_eq!(project.loose_ends().contains(&format!("changed {path}")), is_told, "{text}");
    }
}

#[test]
fn a_build_into_an_ignored_folder_voids_nothing_though_it_is_protected() {
    let built = rule("forbidden", r#"writes(".cache/", except_by = "make")"#).replace("the-rule", "built");
    let project = Project::with(&(rule("definition_of_done", r#"passed("make test")"#) + &built));
    project.person("printf 'build:\\n\\tmkdir -p .cache; date +%%N > .cache/out\\n' >> Makefile; make build");
    project.prompt();
    project.writes("src/app.txt", "good new\n");
    project.works(&["make test && make build", "make build", "rm -rf .cache && make build"]);
    assert!(project.is_done());
}

#[test]
fn git_that_changes_no_file_may_come_before_a_commit() {
    let project = edited(r#"passed("make test", before = "git commit")"#);
    project.person("git switch -qc other && touch new && git add new && git commit -qm new && git switch -q main");
    project.works(&["make test"]);
    let is_refused = |first| matches!(project.begins(&format!("{first} && git commit -am a")), Verdict::Refuse(_));
    for first in [
        "git checkout -b a",
        "git switch -c a HEAD",
        "git checkout -b a main",
        "git reset -q",
        "git config a.b c",
        "git rm --cached a",
    ] {
        assert!(!is_refused(first), "{first}");
    }
    assert!(
        ["git checkout -b a other", "git checkout -fb a", "git reset --hard", "git pull"].into_iter().all(is_refused)
    );
}

#[test]
fn a_stash_is_the_agents_work_during_and_after_a_rebase() {
    for end in ["GIT_EDITOR=true git rebase --continue", "git commit -qm settled"] {
        let project = Project::with(&rule("definition_of_done", r#"passed("make test")"#));
        project.person("git branch topic && echo a > README.md && git commit -qam a && git switch -q topic");
        project.person(&format!("echo b > README.md; git commit -qam b; git rebase main; git add -A; {end}"));
        project.prompt();
        project.writes("src/app.txt", "bad\n");
        project.works(&["git stash -q", "git stash pop -q"]);
        assert!(!project.is_done(), "{end}");
    }
}

#[test]
fn tests_between_other_programs_count_if_the_later_ones_only_report() {
    let project = tested();
    project.works(&["sh tools/fix && make test && make docs"]);
    assert!(project.is_done());
    project.works(&["sh tools/fix && make test && sh -c 'sh tools/stamp'"]);
    assert_eq!(project.finishes(), "");
    assert!(matches!(project.score().finding, Finding::NotJudged(why) if why.contains("before or after")));

    let project = tested();
    project.works(&["make test && sh tools/fix"]);
    assert!(project.finishes().contains("ran before its line changed files"));
}

#[test]
fn tests_do_not_pass_an_edit_that_was_made_in_their_turn() {
    let project = tested();
    let test = serde_json::json!({"command": "make test"});
    let _ = project.begins("make test");
    let _ = project.begins("echo bad > src/app.txt");
    project.put("src/app.txt", "bad\n");
    let _ = project.update(|session| session.outcome(MAIN, Request::new("Bash", &test), Ok("ok")));
    let _ = project.ends("echo bad > src/app.txt");
    assert!(!project.is_done());
}

#[test]
fn an_answer_that_may_be_the_last_is_judged_by_the_files_as_they_are() {
    let project = tested();
    project.works(&["echo 1 > src/a.txt", "echo 1 > src/b.txt", "make test", "rm src/b.txt"]);
    assert!(matches!(project.update(|session| session.may_be_finished(MAIN, "Done.")), Verdict::Refuse(_)));
}
