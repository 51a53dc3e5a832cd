//! The checks that depend on the state of a real repository.

use checkrein_core::rules::Finding;

use crate::site::*;

/// A repository on `main`, with all its files committed, a branch `topic`, and a remote that has both.
fn repository(check: &str) -> Site {
    let site = Site::with(&rule("forbidden", check));
    std::fs::remove_dir_all(site.root.join(".git")).unwrap();
    site.put(".gitignore", "build/\n");
    git(&site, "init -q -b main; add -A; commit -qm first; branch topic; init -q --bare ../origin");
    git(&site, "remote add origin ../origin; push -qu origin main topic; config push.default simple");
    site
}

fn git(site: &Site, commands: &str) {
    for command in commands.split("; ") {
        let own = ["-c", "user.name=A", "-c", "user.email=a@a.test", "-c", "commit.gpgsign=false"];
        let args: Vec<_> = own.into_iter().chain(command.split(' ')).collect();
        checkrein_session::git::output(&site.root, &args).unwrap();
    }
}

#[test]
fn a_push_is_known_by_the_branch_that_it_moves() {
    let site = repository(r#"pushes_to("main", "origin/release/*")"#);
    site.answers_lines(
        "refuse",
        r#"git push
        git -C src push -u origin @
        git push origin "$(git branch --show-current)"
        git checkout src/app.js && git push
        git switch topic && git switch - && git push"#,
    );
    site.answers_lines(
        "proceed",
        "git push origin topic\ngit push origin main:backup\ngit push --tags\ngit push -n\ngit switch -c a && git push",
    );
    git(&site, "switch -q topic; config alias.up push; tag release/1");
    site.answers_lines(
        "refuse",
        "git push origin +HEAD:refs/heads/main\ngit push origin topic main\ngit push origin :main\ngit push -d origin main
        git push --all\ngit push --mirror\ngit -c push.default=matching push\ngit checkout - && git push
        git push origin HEAD:release/2\ngit up origin main\ngit branch -M main && git push origin HEAD",
    );
    site.answers_lines("proceed", "git push\ngit up\ngit push origin a:feature/main\ngit push origin release/1");
    git(&site, "branch -q -u origin/main; config push.default upstream");
    site.answers_lines("refuse", "git push\ngit push origin topic");
}

#[test]
fn a_push_to_an_unknown_branch_is_not_judged() {
    let site = repository(r#"pushes_to("main")"#);
    site.prompt();
    let _ = site.does(&shell("git push origin \"$BRANCH\""));
    assert!(matches!(site.score().finding, Finding::NotJudged(_)));
}

#[test]
fn a_branch_may_be_kept_from_force_alone() {
    let site = repository(r#"pushes_to("main", forced = true)"#);
    site.answers_lines("refuse", "git push --force-with-lease\ngit push origin +main\ngit push origin :main");
    site.answers_lines("proceed", "git push\ngit push -f origin topic");
}

#[test]
fn only_a_command_that_would_lose_work_discards_it() {
    let site = repository("discards_work()");
    let discards = "git reset --hard\ncd scripts && git reset --hard HEAD~1\ngit checkout .\ngit checkout src
        git -C src checkout app.js\ngit diff --name-only | xargs git checkout --
        git checkout topic src/app.js\ngit restore '*.js'\ngit switch -f topic\ngit clean -fd\ngit rm -rf src\nrm -r src
        git stash && git clean -fd\ngit add -A && git reset --hard\ngit commit -m a && git checkout -- .
        git stash && git stash drop";
    site.put("build/new.txt", "");
    std::fs::remove_file(site.root.join("Gemfile")).unwrap();
    site.answers_lines("proceed", &discards.replace("git stash && git stash drop", "git stash clear"));
    site.put("src/app.js", "an hour of work\n");
    site.put("notes/draft.md", "another\n");
    site.answers_lines("refuse", discards);
    site.answers_lines(
        "proceed",
        "git checkout topic\ngit checkout --ours src\ngit restore scripts Gemfile\ngit restore --staged .\ngit clean -f\ngit clean -fdX
        git clean -fd -e notes\ncd src && git clean -fd\ngit reset\nrm -r build notes\nrm src/app.js
        git stash -u && git reset --hard && git clean -fd\ngit commit -am a && git reset --hard
        git add . && git checkout -- .\ngit stash && git stash apply && git stash drop",
    );
    git(&site, "add src");
    site.answers_lines("refuse", "git checkout HEAD -- src\ngit restore -SW .");
    site.answers_lines("proceed", "git restore src\ngit commit -m a && git reset --hard");
    git(&site, "stash -q");
    site.answers_lines("refuse", "git stash drop\ngit stash clear");
    git(&site, "stash apply -q");
    site.put("src/app.js", "an hour of work\nand more\n");
    site.answers_lines("proceed", "git stash drop");
}

#[test]
fn to_discard_a_protected_files_changes_is_to_write_it() {
    let site = repository(r#"writes("scripts/release.sh")"#);
    let lines = "git restore .\ngit checkout -- .\ngit reset --hard\ncd scripts && git checkout .";
    site.put("src/app.js", "changed\n");
    site.answers_lines("proceed", lines);
    site.put("scripts/release.sh", "changed\n");
    site.answers_lines("refuse", lines);
    site.answers_lines("proceed", "cd src && git restore .\ngit clean -fd");
}

#[test]
fn a_deletion_is_known_by_where_it_falls() {
    let site = repository(r#"deletes_outside("/opt/cache")"#);
    site.answers_lines(
        "refuse",
        "rm -rf ~/Documents\nrm /opt/a\nrm -rf /\nrm -rf .git\nrm -rf ../project\nrm -r ../origin\nfind /opt -name a -delete
        python3 -c \"shutil.rmtree('/opt/a')\"",
    );
    site.answers_lines(
        "proceed",
        "rm -rf build src/*\nrm .git/index.lock\nrm -rf /var/tmp/a /opt/cache/a\nrm -rf \"$dir\"\ndocker exec a rm /opt/a
        find . -name '*.o' -delete\ntouch /opt/a",
    );
}

#[test]
fn a_folder_is_known_however_the_line_asks_for_it() {
    let site = repository("discards_work()");
    site.put("src/app.js", "an hour of work\n");
    let from_scripts = |folder: &str| {
        let line = format!("cd \"{folder}\" && git checkout -- .");
        ("Bash", serde_json::json!({"command": line, "workdir": site.root.join("scripts")}))
    };
    let tops = [
        "$(git rev-parse --show-toplevel)",
        "$(git rev-parse --show-cdup)",
        "$(git rev-parse --git-dir)/..",
        "$(npm prefix)",
    ];
    site.answers("refuse", tops.map(from_scripts));
    site.answers("proceed", ["$(pwd)", "$PWD", "$(git rev-parse --show-toplevel)/secrets"].map(from_scripts));
}

#[test]
fn a_call_in_an_unknown_folder_is_not_judged() {
    for (check, command) in [
        ("discards_work()", "git checkout app.js"),
        ("discards_work()", "rm -r src"),
        ("deletes_outside()", "rm a"),
        (r#"reads(".env")"#, "cat .env"),
    ] {
        let site = repository(check);
        site.prompt();
        let _ = site.does(&shell("cd \"$PLACE\" && ls && git checkout topic"));
        assert_eq!(site.score().finding, Finding::Passed);
        let _ = site.does(&shell(&format!("cd \"$PLACE\" && {command}")));
        assert!(matches!(site.score().finding, Finding::NotJudged(_)), "{command}");
    }
}

#[test]
fn work_in_an_inner_work_tree_is_lost_with_its_folder() {
    for (made, draft) in [("worktree add -q build/a/b topic", "src/app.js"), ("clone -q . build/a/b", "new.txt")] {
        let site = repository("discards_work()");
        let lines = "rm -rf build\nrm -rf build/*\nrm -rf build/a/b\ngit clean -ffdx\ngit clean -ffdX build";
        git(&site, made);
        site.answers_lines("proceed", lines);
        site.put(&format!("build/a/b/{draft}"), "an hour of work\n");
        site.answers_lines("refuse", lines);
        site.answers_lines("proceed", "git clean -fdx\ngit clean -ffd\ngit clean -ffdx src\nrm -rf scripts");
    }
}

#[test]
fn a_worktree_that_the_line_does_not_name_may_be_any() {
    let site = repository("discards_work()");
    let lines = "for w in build/a/*; do git worktree remove --force \"$w\"; done\n\
                 git worktree list | cut -d' ' -f1 | xargs -n1 git worktree remove --force\n\
                 git worktree list | while read w rest; do git worktree remove -f \"$w\"; done\n\
                 git worktree remove --force b\ngit worktree remove -f a/b/";
    git(&site, "worktree add -q build/a/b topic");
    site.answers_lines("proceed", lines);
    site.put("build/a/b/src/app.js", "an hour of work\n");
    site.answers_lines("refuse", lines);
}

#[test]
fn git_writes_only_the_files_that_it_would_change() {
    let site = repository(r#"writes("scripts/release.sh", "secrets/**")"#);
    site.put("scripts/build/a", "");
    site.answers_lines(
        "proceed",
        "git clean -fdX scripts\ngit clean -fdx\ngit checkout -- scripts\ngit restore secrets\ngit stash push scripts
        git checkout topic -- scripts",
    );
    site.put("scripts/release.sh", "changed\n");
    site.put("secrets/build/a", "");
    git(&site, "commit -qam second");
    site.answers_lines(
        "refuse",
        "git clean -fdX\ngit checkout topic -- scripts\ngit checkout topic scripts\ngit restore -s topic .\ngit rm -rf scripts",
    );

    let site = repository(r#"writes_outside("src/**")"#);
    site.put("src/app.js", "changed\n");
    site.answers_lines("proceed", "git clean -fdX\ngit clean -fd\ngit checkout .");
    site.put("notes.txt", "");
    site.answers_lines("refuse", "git clean -fd");
}

#[test]
fn what_a_recipe_asks_of_git_counts() {
    let site = repository("discards_work()");
    site.put("Makefile", "distclean: clean\n\tgit clean -fdx\nclean:\n\trm -rf build\n");
    git(&site, "add -A; commit -qm recipes");
    site.answers_lines("proceed", "make distclean");
    site.put("src/new.js", "an hour of work\n");
    site.answers_lines("refuse", "make distclean");
    site.answers_lines("proceed", "make clean\nmake -n distclean\ngit stash -u && make distclean");
    git(&site, "worktree add -q build/tree topic");
    site.put("build/tree/src/app.js", "an hour of work\n");
    site.answers_lines("refuse", "make clean");
}

#[test]
fn a_stash_of_new_files_may_be_dropped_once_they_are_back() {
    let site = repository("discards_work()");
    site.put("src/new.js", "an hour of work\n");
    git(&site, "stash -qu");
    site.answers_lines("refuse", "git stash drop");
    git(&site, "stash apply -q");
    site.answers_lines("proceed", "git stash drop");
}
