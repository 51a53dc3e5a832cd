use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use checkrein::{Effect, Ledger, Outcome, Reason, Request, Run, RunResult, Stopped};
use serde_json::json;

use crate::{Site, never};

fn look(run: &Run, item: impl ToString) -> Result<String, Stopped> {
    let item = item.to_string();
    run.guard(Request::new("get_item", &json!({"item": item})), || format!("item {item} is on shelf {item}"))
}

#[test]
fn a_healthy_run_is_untouched_and_says_that_it_finished() {
    let site = Site::new();
    let run = site.run();
    assert_eq!(look(&run, 1).unwrap(), "item 1 is on shelf 1");
    assert!(!run.result().finished);
    assert_eq!(run.finish("Found it.").unwrap(), None);
    let result = run.result();
    assert_eq!((result.finished, result.stopped, result.answer.as_deref()), (true, None, Some("Found it.")));
    assert_eq!((result.spent.steps, site.faults()), (2, vec![]));
    assert_eq!(serde_json::from_value::<RunResult>(json!(result)).unwrap(), result);
}

#[test]
fn a_tool_that_reports_new_changes_is_not_stuck_until_they_end() {
    let site = Site::new();
    let run = site.run();
    let click = |page: u32| {
        let turned = || Outcome::ok("ok").changed(format!("page {page} of 60"));
        run.guard(Request::new("click", &json!({"target": "next"})), turned)
    };
    (1..=40).for_each(|page| assert_eq!(click(page).unwrap(), "ok"));
    let hand_back = (0..8).find_map(|_| click(40).err()).unwrap();
    assert_eq!(hand_back.stop.reason, Reason::Stuck);
    assert!(hand_back.to_string().contains("reported \"page 40 of 60\""), "{hand_back}");
    assert_eq!(run.result().done.reported.items.len(), 40);
}

#[test]
fn subagents_on_many_threads_spend_one_budget() {
    let site = Site::new();
    for ledger in [site.ledger(), Ledger::memory().with_home(site.home.path())] {
        let run = site.builder().ledger(ledger).steps(30).start().unwrap();
        thread::scope(|scope| {
            for worker in 0..4 {
                let child = run.subagent("worker");
                scope.spawn(move || (0..100).find_map(|item| look(&child, worker * 100 + item).err()).unwrap());
            }
        });
        assert_eq!((run.result().stopped, run.result().spent.steps), (Some(Reason::Steps), 30));
        assert!(run.guard(Request::new("look", &json!({})), never).is_err());
    }
}

#[test]
fn a_call_with_an_id_counts_once_and_an_id_that_is_used_again_hides_no_loop() {
    let site = Site::new();
    let (run, args) = (site.run(), json!({"pattern": "x"}));
    let call = Request::new("grep", &args).with_id("call_0");
    assert!(run.call(call).is_proceed() && run.call(call).is_proceed());
    assert!(run.outcome(call, "no matches").is_proceed() && run.outcome(call, "no matches").is_proceed());
    assert_eq!(run.result().spent.steps, 1);
    assert!((0..8).any(|_| run.guard(call, || "no matches").is_err()));
}

#[test]
fn a_stated_side_effect_is_not_run_twice() {
    let site = Site::new();
    let (run, args) = (site.run(), json!({"to": "ann"}));
    let call = Request::new("frob", &args).with_effect(Effect::External);
    assert_eq!(run.guard(call, || "receipt 7").unwrap(), "receipt 7");
    assert!(run.guard(call, never).unwrap().contains("receipt 7"));
}

#[test]
fn a_hung_call_is_left_behind_at_the_time_limit() {
    let site = Site::new();
    let run = site.builder().time(Duration::from_millis(200)).start().unwrap();
    let (_held, hang) = mpsc::channel::<String>();
    let hand_back = run.guard_timed(Request::new("fetch", &json!({})), move || hang.recv()).unwrap_err();
    assert_eq!((hand_back.stop.reason, run.time_left()), (Reason::Time, Duration::ZERO));
}

#[test]
fn past_the_time_limit_a_finishing_call_still_has_time() {
    let site = Site::with("checkrein.toml", "[agents.main]\nfinish_with = [\"post_review\"]\n");
    let run = site.builder().time(Duration::from_millis(1)).start().unwrap();
    thread::sleep(Duration::from_millis(5));
    assert!(run.out_of_time().is_ok() && !run.time_left().is_zero());
    let hand_back = run.guard_timed(Request::new("post_review", &json!({})), || "posted").unwrap_err();
    assert_eq!(hand_back.done.actions.items, ["post_review()"]);
}
