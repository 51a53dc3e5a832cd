use checkrein_ledger::Ledger;
use checkrein_session::Governor;
use serde_json::{Value, json};

use crate::sandbox::{ALL, BINARY, CLAUDE, Sandbox};

fn guarded(host: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("init --host {host}"));
    sandbox
}

#[test]
fn provokes_a_stop_in_every_host_and_leaves_nothing_behind() {
    let sandbox = guarded(ALL);
    let before = sandbox.tree();
    let doctor = sandbox.attempt("doctor");
    doctor.says("interactive UI cannot be ended").says("not run against Cursor").says("reports no usage");
    assert_eq!(doctor.stdout.matches("stopped a trial run").count(), 5, "{}", doctor.stdout);
    assert_eq!(sandbox.tree(), before);
    assert!(!sandbox.path("../state/sessions").exists());
}

#[test]
fn with_no_hooks_the_guard_is_not_live() {
    let report: Value = serde_json::from_str(&Sandbox::new().attempt("doctor --format json").exits(1).stdout).unwrap();
    let last = report["checks"].as_array().unwrap().last().unwrap();
    assert_eq!(json!([report["live"], last["about"], last["grade"]]), json!([false, "hooks", "problem"]));
}

#[test]
fn notes_an_unguarded_host_and_the_last_real_run() {
    let sandbox = guarded("claude --user");
    sandbox.write("../bin/codex", "");
    sandbox.run("doctor").says("not guarded; run `checkrein init --host codex`").says("no real run");

    let governor = Governor::with_ledger(Ledger::at(sandbox.path("../state")));
    let mut session = governor.session("claude", "real", &sandbox.path(""));
    session.words(checkrein_core::MAIN, "Hello");
    assert_eq!(session.commit(), []);
    sandbox.run("doctor").says("its last real run").says("The guard is live.");
}

#[test]
fn names_the_next_step_towards_rules_that_hold() {
    let sandbox = Sandbox::new();
    sandbox.write("AGENTS.md", "Never run npm.\n");
    sandbox.run("init --host claude").says("`checkrein rules import` drafts them from AGENTS.md");
    sandbox.run("doctor").says("rules import");
    sandbox.write(
        "docs/agent-rules.md",
        "## npm\n- category: forbidden\n- severity: warn\n- check: runs(\"npm\")\n\nNo.\n",
    );
    assert!(!sandbox.run("doctor").says("none blocks").stdout.contains("rules import"));
}

#[test]
fn finds_each_way_that_the_guard_can_be_off() {
    for (host, file, text, problem) in [
        ("claude", "checkrein.toml", "[budget]\nstepz = 1", "^^^^^"),
        ("claude", ".claude/settings.local.json", r#"{"disableAllHooks": true}"#, "`disableAllHooks` in"),
        ("claude", "../home/.claude/settings.json", r#"{"disableAllHooks": true}"#, "`disableAllHooks` in"),
        ("gemini", "../home/.gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#, "turns hooks off"),
        (
            "gemini",
            "../home/.gemini/settings.json",
            r#"{"hooksConfig": {"disabled": ["checkrein"]}}"#,
            "lists checkrein",
        ),
        ("codex", ".codex/config.toml", "\u{feff}[features]\r\nhooks = false", "turns hooks off"),
        ("codex", "../home/.codex/config.toml", "\n[features", "config.toml:2: "),
    ] {
        let sandbox = guarded(host);
        assert!(!sandbox.attempt("doctor").stdout.contains(problem));
        sandbox.write(file, text);
        sandbox.attempt("doctor").exits(1).says(problem);
    }
}

#[test]
fn finds_a_ledger_that_cannot_be_written() {
    let sandbox = Sandbox::new();
    sandbox.write("../state", "a file");
    std::os::unix::fs::symlink(BINARY, sandbox.path("../bin/checkrein")).unwrap();
    sandbox.run("init --host claude");
    sandbox.attempt("doctor").exits(1).says("cannot be written");
}

#[test]
fn finds_hooks_that_were_edited_and_runs_no_line_but_its_own() {
    for (host, file, from, to, problem) in [
        ("claude", CLAUDE, "\"PreToolUse\"", "\"Other\"", "covers all of PreToolUse"),
        ("claude", CLAUDE, "\"timeout\"", "\"async\": true, \"timeout\"", "covers all of "),
        ("claude", CLAUDE, "; command -v", "; true; command -v", "was edited"),
        ("opencode", ".opencode/plugins/checkrein.js", "const CHECKREIN", "(; const CHECKREIN", "was edited"),
    ] {
        let sandbox = guarded(host);
        sandbox.edit(file, from, to);
        assert!(!sandbox.attempt("doctor").exits(1).says(problem).stdout.contains("trial run"));
        sandbox.run("init");
        sandbox.run("doctor");
    }
}

#[test]
fn finds_a_file_that_its_host_cannot_read() {
    let sandbox = guarded("codex");
    sandbox.edit(".codex/hooks.json", "\"Stop\":", "/* ours */ \"Stop\":");
    sandbox.attempt("doctor").exits(1).says("cannot read a file with comments");
}

#[test]
fn gemini_trusts_a_folder_by_its_nearest_rule() {
    let sandbox = guarded("gemini");
    let path = |path| sandbox.path(path).to_str().unwrap().trim_end_matches('/').to_owned();
    for (rules, status) in [
        (json!({path("../home"): "TRUST_FOLDER"}), 1),
        (json!({path("../home"): "TRUST_PARENT"}), 0),
        (json!({path("../"): "TRUST_FOLDER", path(""): "DO_NOT_TRUST"}), 1),
        (json!({path("../"): "DO_NOT_TRUST", path(""): "TRUST_FOLDER"}), 0),
    ] {
        sandbox.write("../home/.gemini/trustedFolders.json", rules.to_string());
        sandbox.attempt("doctor").exits(status);
    }
}
