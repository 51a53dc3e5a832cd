use checkrein::{Finding, Reason, Request, Verdict};
use checkrein_session::grants::Approvals;
use serde_json::{Value, json};

use crate::{Site, never};

fn site_with(category: &str, check: &str) -> Site {
    Site::with("docs/agent-rules.md", &format!("## the-rule\n- category: {category}\n- check: {check}\n\nMind it.\n"))
}

fn site() -> Site {
    site_with("approval", "calls(\"pay\")")
}

#[test]
fn an_approved_call_runs_once_and_counts_once_even_after_a_restart() {
    for id in ["call_1", ""] {
        let (site, args, other) = (site(), json!({"usd": 5}), json!({"usd": 500}));
        let (call, other) = (Request::new("pay", &args).with_id(id), Request::new("pay", &other).with_id(id));
        let run = site.run();
        assert!(!run.approve(call));
        assert!(matches!(run.call(call), Verdict::Ask(_)));
        assert!(!run.approve(other) && run.approve(call));

        let run = site.builder().key(run.key()).start().unwrap();
        assert_eq!(run.guard(call, || "paid").unwrap(), "paid");
        assert_eq!(run.result().spent.steps, 1);
        assert!(!run.call(call).is_proceed() && !run.call(other).is_proceed());
    }
}

#[test]
fn an_answer_settles_a_held_call() {
    let (site, args) = (site(), json!({}));
    let settled = |approved| {
        let (run, call) = (site.run(), Request::new("pay", &args));
        assert!(matches!(run.call(call), Verdict::Ask(_)));
        let verdict = run.settle(call, approved, "Too much.");
        assert_eq!(run.result().spent.steps, 1);
        verdict
    };
    assert!(settled(Some(true)).is_proceed());
    assert!(matches!(settled(Some(false)), Verdict::Refuse(why) if why.ends_with("Too much.")));
    assert!(matches!(settled(None), Verdict::Refuse(why) if why.contains("checkrein approve")));
}

#[test]
fn a_held_call_that_is_resumed_again_and_again_counts_once() {
    let (site, args) = (site(), json!({}));
    let (run, call) = (site.run(), Request::new("pay", &args).with_id("call_1"));
    assert!((0..10).all(|_| matches!(run.call(call), Verdict::Ask(_))));
    assert!(matches!(run.reject(call, "Too much."), Verdict::Refuse(why) if why.ends_with("Too much.")));
    assert_eq!((run.result().spent.steps, run.result().done.actions.items), (1, vec![]));
}

#[test]
fn the_approver_decides_and_an_agent_that_keeps_asking_is_stopped() {
    let (site, args) = (site(), json!({}));
    let call = Request::new("pay", &args);
    let run = site.builder().approver(|question| question.contains("Mind it.")).start().unwrap();
    assert_eq!((run.guard(call, || "paid").unwrap().as_str(), run.result().spent.steps), ("paid", 1));

    let run = site.builder().approver(|_| false).start().unwrap();
    assert!(run.guard(call, never).unwrap().contains("declined"));
    assert!((0..8).any(|_| run.guard(call, never).is_err()));
}

#[test]
fn with_nobody_to_ask_a_call_waits_for_checkrein_approve() {
    let (site, args) = (site(), json!({}));
    let (run, call, ledger) = (site.run(), Request::new("pay", &args), site.ledger());
    let told = run.guard(call, never).unwrap();
    let approvals = Approvals::new(&ledger, checkrein_session::now());
    let id = approvals.list().pop().unwrap().id;
    assert!(told.contains(&format!("checkrein approve {id}")) && site.faults().concat().contains(&id));
    approvals.grant(&id).unwrap();
    assert_eq!(run.guard(call, || "paid").unwrap(), "paid");
}

#[test]
fn a_function_is_a_check_and_runs_with_no_lock_held() {
    let site = site_with("forbidden", "is_small");
    let (folder, ledger) = (site.project.path().to_owned(), site.ledger());
    let is_small = move |trace: &Value| {
        let same = checkrein::Run::builder("").folder(&folder).ledger(ledger.clone()).key("k");
        assert!(!same.check("is_small", |_| true).start().unwrap().result().finished);
        trace["args"]["usd"].as_u64() < Some(100)
    };
    let run = site.builder().key("k").check("is_small", is_small).start().unwrap();
    assert_eq!(run.guard(Request::new("pay", &json!({"usd": 5})), || "paid").unwrap(), "paid");
    assert!(run.guard(Request::new("pay", &json!({"usd": 500})), never).unwrap().contains("Mind it."));
}

#[test]
fn a_check_that_cannot_tell_is_reported() {
    let site = site_with("forbidden", "is_small");
    let run = site.builder().check("is_small", |_| Finding::NotJudged("no rates".into())).start().unwrap();
    let _ = run.call(Request::new("pay", &json!({})));
    assert!(site.faults().iter().any(|fault| fault.contains("NOT enforced") && fault.contains("no rates")));
}

#[test]
fn an_agent_that_only_insists_that_it_is_done_is_stopped_by_the_rule_and_has_no_stale_pass() {
    let site = site_with("definition_of_done", r#"passed("sh test.sh")"#);
    let run = site.builder().start().unwrap();
    run.guard(Request::new("bash", &json!({"command": "sh test.sh"})), || "exit code: 0").unwrap();
    assert_eq!(run.result().done.passed.items, ["sh test.sh"]);
    let edit = || std::fs::write(site.project.path().join("a.py"), "broken").map(|()| "saved");
    run.guard(Request::new("write_file", &json!({"path": "a.py"})), edit).unwrap();
    let insists = |_| run.said("All tests pass.", "").and_then(|_| run.finish("All tests pass.")).err();
    let hand_back = (0..5).find_map(insists).unwrap();
    assert_eq!((hand_back.stop.reason, hand_back.done.passed.items.len()), (Reason::Rule, 0));
}

#[test]
fn a_function_sends_back_an_agent_that_is_not_done_though_it_changed_no_file() {
    let site = site_with("definition_of_done", "all_saved");
    let run = site.builder().check("all_saved", |_| Finding::Failed("3 are missing".into())).start().unwrap();
    assert!(run.finish("Done.").unwrap().unwrap().contains("3 are missing"));
    assert_eq!(run.result().answer, None);
    assert_eq!((0..5).find_map(|_| run.finish("Done.").err()).unwrap().stop.reason, Reason::Rule);

    let run = site.builder().check("all_saved", |_| true).start().unwrap();
    assert!(run.finish("Done.").unwrap().is_none() && run.result().finished);
}
