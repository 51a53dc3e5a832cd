use std::fs;

use checkrein_core::MAIN;
use checkrein_session::{Project, Request};

use crate::site::*;

fn push(site: &Site) -> (&'static str, String) {
    let (tool, args) = shell("git push");
    let (verdict, faults) = site.update(|session| session.call(MAIN, Request::new(tool, &args)));
    (kind(&verdict), faults.concat())
}

#[test]
fn a_broken_or_deleted_file_leaves_the_last_good_rules_in_force() {
    let site = Site::with(&rule("forbidden", r#"runs("git push")"#));
    assert_eq!(push(&site), ("refuse", String::new()));
    for broken in [rule("forbidden", r#"runs("git"#), String::new()] {
        site.put("docs/agent-rules.md", &broken);
        site.prompt();
        let (verdict, fault) = push(&site);
        assert!(
            verdict == "refuse" && fault.contains("docs/agent-rules.md:") && fault.contains("the last good rules"),
            "{fault}"
        );
    }
    fs::remove_file(site.root.join("docs/agent-rules.md")).unwrap();
    let (verdict, fault) = push(&site);
    assert!(verdict == "refuse" && fault.contains("has gone"), "{fault}");
    site.prompt();
    assert_eq!(push(&site), ("proceed", String::new()));
}

#[test]
fn a_file_that_was_never_good_has_its_sound_rules_enforced() {
    let site = Site::with(&format!("## half\n- category: startup\n\n{}", rule("forbidden", r#"runs("git push")"#)));
    let (verdict, fault) = push(&site);
    assert!(verdict == "refuse" && fault.contains("rule `half` has no check"), "{fault}");
}

#[test]
fn an_edit_takes_effect_at_once_and_an_expired_rule_still_holds() {
    let site = Site::with(&rule("forbidden", r#"runs("git pull")"#));
    assert_eq!(push(&site).0, "proceed");
    site.put(
        "docs/agent-rules.forbidden.md",
        "## old\n- category: forbidden\n- check: runs('git push')\n- expires_at: 2001-01-01",
    );
    assert_eq!(push(&site).0, "refuse");
}

#[test]
fn a_project_is_known_by_its_rules_from_any_folder() {
    let site = Site::with(&rule("forbidden", r#"runs("git push")"#));
    fs::remove_dir_all(site.root.join(".git")).unwrap();
    site.put("src/checkrein.toml", "");
    for folder in ["docs", "src", "secrets/db"] {
        assert_eq!(Project::find(&site.root.join(folder)).root, site.root);
    }
}

#[test]
fn the_briefing_has_the_rules_that_the_agent_would_hear_of() {
    let quiet = "## quiet\n- category: forbidden\n- severity: info\n- check: runs('ls')\n";
    let site = Site::with(&(rule("definition_of_done", r#"passed("make")"#) + quiet));
    assert_eq!(
        site.update(|session| session.briefing()).0.unwrap(),
        "This project has rules, which checkrein checks as you work (docs/agent-rules.md).\n\
         Before you finish:\n- Keep to it. [passed(\"make\")]"
    );
    assert_eq!(Site::with("").update(|session| session.briefing()).0, None);
}
