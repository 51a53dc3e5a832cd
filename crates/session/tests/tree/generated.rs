//! What may be done to files that a generator makes.

use checkrein_core::Verdict;

use crate::project::*;

const TARGETS: &str = "gen:\n\tsh tools/gen\nall: gen\nwrap:\n\t$(MAKE) gen\nclean:\n\trm -rf .cache\n";

fn generated() -> Project {
    let made = rule("forbidden", r#"writes("api.txt", ".cache/out", except_by = "make gen")"#);
    let project = Project::with(&(made + &rule("forbidden", r#"writes(".env")"#).replace("the-rule", "secret")));
    project.put("Makefile", TARGETS);
    project.put("tools/gen", "mkdir -p .cache; cat src/app.txt | tee api.txt > .cache/out\n");
    project.person("make gen && touch .env && git add -A && git commit -qm made");
    project.prompt();
    project
}

#[test]
fn ignored_output_may_be_cleaned_away_and_nothing_else() {
    let project = generated();
    for line in ["make clean", "rm -rf .cache", "rm .cache/*", "git clean -fdX .cache"] {
        project.works(&[line, "make gen"]);
    }
    assert!(project.is_done());
    for line in ["rm .env", "rm api.txt", "rm .cache/out && echo 1 > .cache/out"] {
        assert!(matches!(project.begins(line), Verdict::Refuse(_)), "{line}");
    }
    for line in ["rm .env", "rm api.txt", "echo 1 > .cache/out"] {
        assert!(words(&generated().script(line)).contains("broke a rule"), "{line}");
    }
}

#[test]
fn a_recipe_that_runs_the_generator_is_the_generator() {
    let project = generated();
    project.works(&["sh tools/fix", "make wrap", "sh tools/fix", "make all", "rm api.txt && make wrap"]);
    project.works(&["sh tools/fix", "sh tools/gen"]);
    project.works(&["echo 'make gen' > tools/wrap", "sh tools/fix", "sh tools/wrap"]);
    assert!(project.is_done());
}

#[test]
fn the_generator_puts_right_what_it_writes_again() {
    let project = generated();
    project.works(&["sh tools/fix"]);
    assert!(words(&project.script("cat src/app.txt > api.txt")).contains("broke a rule"));
    assert!(!project.finishes().is_empty());
    project.works(&["make gen"]);
    assert_eq!(project.finishes(), "");
}

#[test]
fn either_side_of_a_conflict_may_be_taken() {
    for line in ["git checkout --theirs api.txt", "git restore --ours api.txt", "git checkout topic -- api.txt"] {
        let project = generated();
        project.person("git switch -qc topic && echo a > api.txt && git commit -qam a && git switch -q main");
        project.person("echo b > api.txt && git commit -qam b");
        assert!(matches!(project.begins("git checkout topic -- api.txt"), Verdict::Refuse(_)));
        project.works(&["git merge topic", line]);
        assert!(project.is_done(), "{line}");
    }
}
