//! A governor that lives on, and the processes that join its runs.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use checkrein_core::{Limits, MAIN, Policy, Tokens, Verdict};
use checkrein_ledger::Ledger;
use checkrein_session::{Governor, Request, Response};
use serde_json::json;

const RULES: &str = "## no-release\n- category: forbidden\n- check: writes(\"release.sh\")\n\nBy hand.\n\n\
    ## mind-notes\n- category: forbidden\n- severity: warn\n- check: writes(\"notes.md\")\n\nMind.\n\n\
    ## ask-first\n- category: approval\n- check: runs(\"git push\")\n\nAsk.\n";

/// As a new process would have it.
fn governor(root: &Path) -> Governor {
    Governor::with_ledger(Ledger::at(root.join("ledger")))
}

/// How many calls get through before the stop.
fn steps_left(governor: &Governor, root: &Path, most: usize) -> usize {
    let proceeds = |n: &usize| {
        let mut session = governor.session("test", "1", root);
        let verdict = session.call(MAIN, Request::new("read", &json!({"page": n})));
        assert!(session.commit().is_empty());
        verdict.is_proceed()
    };
    (0..most).take_while(proceeds).count()
}

#[test]
fn a_newcomer_has_the_very_state_of_a_warm_run() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    fs::write(root.join("agent-rules.md"), RULES).unwrap();
    fs::write(root.join("checkrein.toml"), "[budget]\nsteps = 90\n[stuck]\nsensitivity = \"low\"\n").unwrap();
    let (warm, mut verdicts) = (governor(root).warm(), BTreeSet::new());
    for n in 0..200 {
        let lines = ["touch release.sh", "touch notes.md", "git push", "cat a", "cat b", "cat c", "cat d"];
        let (id, args) = (format!("call {}", n / 2), json!({"command": format!("{} {}", lines[n / 2 % 7], n / 2)}));
        let request = Request { id: Some(&id), ..Request::new("Bash", &args) };
        let mut session = warm.session("test", "1", root);
        session.used(
            MAIN,
            Response { model: "gpt-4o", tokens: Tokens { input: 1234, ..Tokens::default() }, ..Response::default() },
        );
        let verdict = match n % 2 {
            // Some calls arrive twice, which leaves no entry.
            1 if n % 11 > 0 => session.outcome(MAIN, request, Ok(&id)),
            _ => session.call(MAIN, request),
        };
        verdicts.insert(format!("{:?}", std::mem::discriminant(&verdict)));
        let (is_stop, state) = (matches!(verdict, Verdict::Stop(_)), session.run().cloned());
        assert!(session.commit().is_empty());
        assert_eq!(governor(root).session("test", "1", root).run(), state.as_ref(), "update {n}");
        if is_stop {
            break;
        }
    }
    assert_eq!(verdicts.len(), 5, "every kind of verdict is covered");
}

#[test]
fn a_runs_own_limits_bind_whoever_joins_it() {
    let limited = |governor: Governor| governor.with_limits(Limits { steps: Some(7), ..Limits::default() });
    let with_policy = |governor: Governor| {
        let mut policy = Policy::default();
        policy.budget.steps = 7;
        governor.with_policy(policy)
    };
    for own in [limited as fn(Governor) -> Governor, with_policy] {
        for of_project in [2, 50] {
            let folder = tempfile::tempdir().unwrap();
            let root = folder.path();
            fs::write(root.join("checkrein.toml"), format!("[budget]\nsteps = {of_project}\n")).unwrap();
            assert_eq!(steps_left(&own(governor(root).warm()), root, 4), 4);
            let joiner = governor(root).with_limits(Limits { steps: Some(99), ..Limits::default() });
            assert_eq!(steps_left(&joiner, root, 99), 3);
        }
    }
}

#[test]
fn a_warm_governor_comes_to_see_broken_settings_and_keeps_the_last_good_ones() {
    let folder = tempfile::tempdir().unwrap();
    let (root, warm) = (folder.path(), governor(folder.path()).warm());
    fs::write(root.join("checkrein.toml"), "[budget]\nsteps = 3\n").unwrap();
    assert_eq!(steps_left(&warm, root, 2), 2);
    fs::write(root.join("checkrein.toml"), "[budget\n").unwrap();
    std::thread::sleep(std::time::Duration::from_secs(1));
    let session = warm.session("test", "1", root);
    assert_eq!(session.policy().budget.steps, 3);
    assert!(session.commit().iter().map(ToString::to_string).collect::<String>().contains("its last good settings"));
}

#[test]
fn a_linked_worktree_cannot_loosen_the_main_ones_budget_for_a_period() {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in [
        ("main/.git/worktrees/old/commondir", "../.."),
        ("main/checkrein.toml", "[budget.day]\nsteps = 3\nruns = 9"),
        ("old/.git", "gitdir: ../main/.git/worktrees/old"),
        ("old/checkrein.toml", "[budget.day]\nsteps = 100\nruns = 2"),
    ] {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let limits = |tree| {
        let policy = checkrein_session::Project::find(&folder.path().join(tree)).policy().unwrap();
        (policy.periods[0].limits.steps, policy.periods[0].limits.runs)
    };
    assert_eq!([limits("old"), limits("main")], [(Some(3), Some(2)), (Some(3), Some(9))]);
}
