use checkrein_core::*;
use serde_json::json;

use crate::story::*;

#[test]
fn an_agent_that_reruns_a_failure_unchanged_is_told_and_then_stopped() {
    let mut run = Story::unattended();
    let stop = run.repeats(&[shell("npm test").fails("Cannot find module './db'")]).stop;
    assert_eq!((stop.reason, stop.told_at, stop.step), (Reason::Stuck, Some(3), 4));
    assert!(run.notes().iter().all(|(_, note)| note.contains("Cannot find module")));
}

#[test]
fn a_dead_button_is_stopped_and_a_live_one_is_not() {
    let (click, read) = (tool("click", json!({"target": "next"})), tool("read_page", json!({})).having(Effect::Read));
    assert!(Story::unattended().repeats(&[click.clone(), read.clone().prints("invoices 1 to 20")]).stop.step <= 9);

    let mut run = Story::unattended();
    for page in 0..17 {
        let _ = run.does(&click);
        let _ = run.does(&read.clone().prints(&format!("invoices {} to {}", page * 20 + 1, page * 20 + 20)));
    }
    run.was_never_interrupted();
}

#[test]
fn an_agent_that_waits_for_a_deploy_is_left_alone() {
    let mut run = Story::unattended();
    for _ in 0..12 {
        let _ = run.does(&shell("sleep 30; ./deploy status").having(Effect::Wait).prints("rolling out").takes(30));
    }
    run.was_never_interrupted();
}

#[test]
fn a_call_that_the_host_holds_back_repeats_a_cycle_only_if_there_is_one() {
    let mut run = Story::unattended();
    for _ in 0..3 {
        let _ = run.does(&shell("npm test").fails("Cannot find module './db'"));
    }
    assert_eq!(run.until_stopped(|run, _| run.tells(Happening::Withheld)).stop.step, 4);

    let mut run = Story::unattended();
    let _ = run.works_for(4);
    let _ = run.tells(Happening::Withheld);
    run.was_never_interrupted();
}
