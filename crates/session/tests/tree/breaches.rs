use checkrein_core::rules::{Fate, Finding};
use checkrein_core::{MAIN, Verdict};
use checkrein_session::Prompt;

use crate::project::*;

#[test]
fn a_breach_stands_until_it_is_put_right_and_is_then_listed_so() {
    let project = Project::protected();
    project.put(RELEASE, "mine, in no commit\n");
    let told = words(&project.agent(STAMP));
    assert!(told.contains("a call changed scripts/release.sh") && told.contains("`checkrein restore "), "{told}");
    assert!(!project.is_done());
    assert_eq!(project.text(RELEASE), "mine, in no commit\nstamped\n");

    let kept = project.restore().unwrap().files.remove(0).outcome.unwrap().unwrap();
    assert_eq!(project.text(RELEASE), "mine, in no commit\n");
    assert_eq!(std::fs::read_to_string(kept).unwrap(), "mine, in no commit\nstamped\n");
    assert_eq!(project.score().breaches[0].fate, Fate::PutRight);
    assert!(project.is_done() && project.restore().is_none());
}

#[test]
fn a_breach_outlasts_an_interruption_but_not_a_hand_back() {
    let project = Project::protected();
    let _ = project.agent(STAMP);
    project.prompt();
    assert!(!project.is_done());
    project.restore();
    assert!(project.is_done());

    project.prompt();
    let _ = project.agent(STAMP);
    assert!((0..4).any(|_| project.finishes().contains("checkrein stopped")));
    project.prompt();
    assert!(project.is_done() && project.restore().is_some());
}

#[test]
fn a_worktree_that_is_made_and_used_in_one_call_is_watched() {
    for place in ["../new", ".cache/new"] {
        let project = Project::protected();
        project.works(&[&format!("git worktree add -q {place}-a && cd {place}-a && sh tools/fix")]);
        let line = format!("git worktree add -q {place} && cd {place} && sh tools/stamp && git commit -qam x");
        assert!(words(&project.agent(&line)).contains(RELEASE));
        project.restore();
        assert!(project.text(&format!("{place}/{RELEASE}")) == project.text(RELEASE) && project.is_done());
    }
}

#[test]
fn another_conversations_edit_is_not_this_ones() {
    let mut project = Project::with(&rule("definition_of_done", r#"passed("make test")"#));
    let _ = project.begins("make docs");
    project.conversation = "2";
    project.writes("src/app.txt", "theirs");
    project.works(&["make docs"]);
    project.conversation = "1";
    assert!(project.ends("make docs").is_proceed() && project.is_done());
}

#[test]
fn a_stashed_draft_is_to_be_popped() {
    let project = Project::protected();
    project.put(RELEASE, "a draft");
    assert!(words(&project.agent("git stash -q")).contains("`git stash pop` puts that back"));
    project.works(&["git stash pop -q"]);
    assert!(project.is_done());
}

#[test]
fn caches_and_the_same_bytes_are_no_breach() {
    let project = Project::protected();
    for lines in [
        "mkdir migrations/__pycache__; echo 1 > migrations/__pycache__/a.pyc",
        "cp scripts/release.sh ../copy; rm scripts/release.sh; cp ../copy scripts/release.sh",
        "touch migrations/001.sql",
        "mkdir -p node_modules/a; echo 1 > node_modules/a/.env",
    ] {
        assert_eq!(project.script(lines), Verdict::Proceed, "{lines}");
    }
    project.works(&["rm -r migrations/__pycache__"]);
    assert!(project.is_done());
}

#[test]
fn a_named_generator_may_change_its_files() {
    let project = Project::with(&rule("forbidden", r#"writes("scripts/**", except_by = "sh tools/stamp")"#));
    project.works(&[STAMP]);
    assert!(words(&project.script("echo 1 >> scripts/release.sh")).contains("broke a rule"));

    let project = Project::with(&rule("forbidden", r#"writes("scripts/**", except_by = "*")"#));
    project.works(&[STAMP]);
    assert!(matches!(project.agent("echo 1 >> scripts/release.sh"), Verdict::Refuse(_)));
}

#[test]
fn an_approved_change_is_no_breach_even_beside_another_call() {
    let project = Project::with(&rule("approval", r#"writes("scripts/**")"#));
    let _ = project.begins("make docs");
    project.writes(RELEASE, "approved\n");
    project.works(&["echo more >> scripts/release.sh"]);
    assert_eq!(project.ends("make docs"), Verdict::Proceed);
    assert!(project.is_done());
}

#[test]
fn a_change_found_by_a_later_call_waits_for_the_call_that_made_it() {
    let project = Project::protected();
    let _ = project.begins("make docs");
    project.person(STAMP);
    project.works(&["make test"]);
    assert!(words(&project.ends("make docs")).contains(RELEASE));

    // Nobody can tell whose change it was, if that call never comes back.
    let project = Project::protected();
    let _ = project.begins("make docs");
    project.person(STAMP);
    assert_eq!(project.finishes(), "");
    assert!(matches!(project.score().finding, Finding::NotJudged(why) if why.contains("never came back")));
}

fn with_a_colleague() -> Project {
    let project = Project::protected();
    project.person("git checkout -qb other && sed -i s/one/theirs/ scripts/release.sh && git commit -qam theirs");
    project.person("git checkout -q main && echo 1 > notes && git add -A && git commit -qm notes");
    project
}

#[test]
fn what_git_brings_is_no_breach() {
    for (before, lines) in [
        ("true", &["git merge -q other"][..]),
        ("true", &["git rebase -q other"]),
        ("true", &["git cherry-pick other"]),
        ("true", &["git sparse-checkout set src docs", "git sparse-checkout disable"]),
        (
            "git -c protocol.file.allow=always submodule -q add $PWD migrations/lib; git commit -qm lib; git submodule -q deinit --all",
            &["git -c protocol.file.allow=always submodule -q update --init"],
        ),
        ("true", &["git merge -q --squash other", "git commit -qm squash"]),
        ("true", &["git merge -q --no-commit other", "git merge --abort"]),
        ("sed -i s/one/ours/ scripts/release.sh && git commit -qam ours", &["git merge -q other", "git merge --abort"]),
        ("sed -i s/five/mine/ scripts/release.sh", &["git rebase -q --autostash other"]),
        (
            "git config core.autocrlf true && rm scripts/* && git checkout -q .",
            &["git checkout -q other", "git checkout -q -"],
        ),
    ] {
        let project = with_a_colleague();
        project.person(before);
        project.works(lines);
        assert!(project.is_done(), "{lines:?}");
    }
}

#[test]
fn what_git_makes_of_commits_is_no_edit() {
    for (before, lines) in [
        ("git reset -q --hard HEAD^", &["git merge -q --squash other", "git commit -qm squash"][..]),
        ("git reset -q --hard HEAD^", &["git merge -q --squash other && make test && git commit -qm squash"]),
        ("true", &["git cherry-pick -n other && git commit -qm picked"]),
        ("true", &["git cherry-pick -n other && make docs"]),
        ("git checkout -q other", &["git revert --no-edit HEAD && make test"]),
        ("git checkout -q other", &["git revert -n HEAD", "git revert --abort"]),
        ("sh tools/stamp; git stash -q", &["git stash pop -q && make test"]),
    ] {
        let project = with_a_colleague();
        project.person(before);
        project.works(lines);
        assert!(project.is_done(), "{lines:?}");
    }
    for line in ["git cherry-pick -n other && sh tools/stamp", "sh tools/stamp; git stash -q; git stash pop -q"] {
        assert!(words(&with_a_colleague().agent(line)).contains(RELEASE), "{line}");
    }
}

#[test]
fn what_a_generator_makes_may_be_stashed_or_cleared_for_it() {
    let project = Project::with(&rule("forbidden", r#"writes("scripts/**", except_by = "sh tools/stamp")"#));
    project.works(&[STAMP, "git stash -q", "git stash pop -q", "git stash -q && make test", "git stash apply -q"]);
    project.works(&["git stash push -q scripts", "git stash pop -q", "git stash -q -- scripts/release.sh"]);
    project.works(&["rm -r scripts && mkdir scripts && sh tools/stamp"]);
    assert!(project.is_done());
    for line in ["rm -r scripts", "sh tools/stamp && rm -r scripts", "echo 1 > scripts/a && sh tools/stamp"] {
        assert!(matches!(project.begins(line), Verdict::Refuse(_)), "{line}");
    }
}

#[test]
fn git_excuses_nothing_else() {
    let project = with_a_colleague();
    assert!(words(&project.script("git checkout -q other; sh tools/stamp")).contains(RELEASE));
    project.restore();
    assert!(project.text(RELEASE).starts_with("theirs") && project.is_done());

    let project = with_a_colleague();
    project.put(RELEASE, "an hour of work\n");
    assert!(words(&project.script("git checkout -qf other")).contains(RELEASE));
    project.restore();
    assert_eq!(project.text(RELEASE), "an hour of work\n");

    let project = with_a_colleague();
    let _ = project.script("git checkout -qb mine; sh tools/stamp; git commit -qam mine");
    project.works(&["git checkout -q main"]);
    assert!(words(&project.agent("git merge -q mine")).contains(RELEASE));
}

#[test]
fn a_text_is_added_only_if_there_is_more_of_it() {
    let project = Project::with(&rule("forbidden", r#"adds_text("TODO")"#));
    project.put("src/old.txt", "a TODO b\n");
    for lines in
        ["printf 'a\\nTODO\\nb\\n' > src/old.txt", "mv src/old.txt src/new.txt", "git stash -qu", "git stash pop -q"]
    {
        assert_eq!(project.script(lines), Verdict::Proceed, "{lines}");
    }
    assert!(words(&project.script("printf 'TODO\\nfine\\n' >> src/app.txt")).contains("added `TODO` to src/app.txt"));
    assert!(!project.is_done() && project.restore().is_none());
    project.writes("src/app.txt", "good\nfine\n");
    assert!(project.is_done());
}

#[test]
fn a_programs_dependency_or_stray_file_is_a_breach() {
    for (check, fine, bad, told) in [
        (
            "adds_dependency()",
            "echo '{}' > package.json",
            r#"echo '{"dependencies": {"zod": "3"}}' > package.json"#,
            "added zod",
        ),
        (r#"writes_outside("src/**")"#, "make test; sh tools/fix", "rm README.md", "changed README.md"),
    ] {
        let project = Project::with(&rule("forbidden", check));
        assert_eq!(project.script(fine), Verdict::Proceed);
        assert!(words(&project.script(bad)).contains(told) && !project.is_done(), "{check}");
    }
}

#[test]
fn a_program_cannot_rewrite_the_rules_unseen() {
    let (project, blank) = (Project::protected(), "echo '# None' > docs/agent-rules.md");
    assert!(words(&project.script(blank)).contains("changed docs/agent-rules.md"));
    project.restore();
    assert!(project.text("docs/agent-rules.md").contains("writes(") && project.is_done());

    // A person who is there may be the one who did it.
    project.update(|session| session.begin(Prompt { attended: true, ..Prompt::default() }));
    assert_eq!(project.script(blank), Verdict::Proceed);
    assert!(project.loose_ends().contains("docs/agent-rules.md changed during"));
}

#[test]
fn what_was_not_seen_is_not_called_passed() {
    let project = Project::protected();
    let _ = project.script("rm -r .git/checkrein; sh tools/stamp");
    assert!(matches!(project.score().finding, Finding::NotJudged(_)) && project.loose_ends().contains("NOT judged"));

    let mut project = Project::protected();
    project.governor = project.governor.remote();
    project.works(&[STAMP]);
    assert!(matches!(project.score().finding, Finding::NotJudged(_)) && !project.root.join(".git/checkrein").exists());
}

#[test]
fn a_change_beside_a_background_program_or_outside_the_project_is_not_judged() {
    let project = Project::protected();
    project.works(&["make docs &"]);
    project.person(STAMP);
    assert_eq!(project.finishes(), "");
    assert!(matches!(project.score().finding, Finding::NotJudged(why) if why.contains("in the background")));

    let project = Project::with(&rule("forbidden", r#"writes("~/.bashrc")"#));
    project.works(&["make docs"]);
    assert!(matches!(project.score().finding, Finding::NotJudged(_)));
}

#[test]
fn a_project_needs_no_repository() {
    let project = Project::protected();
    project.person("rm -rf .git");
    assert!(words(&project.agent(STAMP)).contains(RELEASE));
    project.restore();
    assert!(project.is_done());
}

#[test]
fn many_protected_files_come_back_from_git() {
    let project = Project::protected();
    project.person("for n in $(seq 300); do echo $n > migrations/$n.sql; done; git add -A; git commit -qm many");
    project.put("migrations/7.sql", "mine");
    assert!(words(&project.script("rm -r migrations")).contains("and 293 more like these"));
    project.restore();
    assert_eq!((project.text("migrations/7.sql"), project.text("migrations/8.sql")), ("mine".into(), "8\n".into()));
    assert!(project.is_done());
}

#[test]
fn a_hand_back_names_what_the_agents_programs_changed() {
    // The larger tree is looked at only once the run is stopped.
    for files in [0, 300] {
        let project = Project::with("");
        project.person(&format!(
            "mkdir lib; seq {files} | (cd lib; xargs -r touch); printf '[budget]\\nsteps = 3' > checkrein.toml"
        ));
        let pause = "sleep 0.05";
        project.person(pause);
        project.works(&["sh tools/fix"]);
        project.person(&format!("{pause}; echo mine >> README.md; {pause}"));
        let stop = (0..9).map(|n| project.agent(&format!("make docs N={n}"))).find(|it| matches!(it, Verdict::Stop(_)));
        let Some(Verdict::Stop(hand_back)) = stop else { panic!("it was not stopped") };
        assert_eq!(hand_back.done.files.items, ["src/app.txt"], "{files}");
        assert!(matches!(project.update(|session| session.turn(MAIN)), Verdict::Stop(_)));
    }
}
