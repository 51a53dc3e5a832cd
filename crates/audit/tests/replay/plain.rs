use checkrein_audit::{Ending, Overrun};
use checkrein_core::{Money, Policy, Reason};
use serde_json::{Value, json};

use crate::{Shelf, audit_of, looping};

fn working(id: &str, steps: usize) -> Value {
    let step = |n| {
        let args = json!({"ticket": n, "note": format!("duplicate of {}", n * 7)});
        json!({"tool": "close_ticket", "args": args, "result": "ok", "at": n * 2, "usage": {"input": 100}, "cost_usd": 0.25})
    };
    json!({"id": id, "outcome": "solved", "steps": (1..=steps).map(step).collect::<Vec<_>>()})
}

#[test]
fn a_stuck_run_shows_its_stop_and_what_came_after() {
    let shelf = Shelf::new();
    shelf.lines("runs.jsonl", &[looping("loop"), working("work", 12)]);
    let audit = shelf.audit();
    let [stuck, fine] = audit.runs.as_slice() else { panic!("{audit:?}") };
    let stop = stuck.stuck_at.unwrap();
    assert!(stuck.noted_at.unwrap() < stop && stop < 12);
    let left = 12 - stop;
    assert_eq!((stuck.after_stop.steps, stuck.after_stop.tokens), (left, left * 1000));
    assert_eq!(stuck.after_stop.cost, Money::from_usd(left as f64));
    assert_eq!(stuck.evidence.iter().map(|fold| (fold.from, fold.to)).collect::<Vec<_>>(), [(1, stop)]);
    assert_eq!((fine.stuck_at, fine.outcome, fine.spent.time.as_secs()), (None, Some(Ending::Solved), 24));
    assert!(audit.has_findings());
}

#[test]
fn a_budget_is_reported_and_cuts_no_replay_short() {
    let path = |shelf: &Shelf| shelf.lines("runs.jsonl", &[working("over", 9), working("within", 8)]);
    let mut policy = Policy::default();
    policy.budget.steps = 8;
    let runs = audit_of(path(&Shelf::new()), &policy).runs;
    assert_eq!(runs[0].over_budget, Some(Overrun { step: 8, reason: Reason::Steps }));
    assert_eq!((runs[0].spent.steps, runs[1].over_budget), (9, None));
    policy.budget.cost = Money::DOLLAR;
    assert_eq!(audit_of(path(&Shelf::new()), &policy).runs[1].over_budget.unwrap().reason, Reason::Cost);
}

#[test]
fn the_report_has_each_kind_of_finding_and_no_secret_or_escape() {
    let secret = format!("ghp_{}", "Zq9".repeat(12));
    let send = json!({"tool": "send_invoice", "args": {"to": "ann"}, "result": "sent"});
    let mut stuck = looping("loop");
    stuck["task"] = format!("Use {secret} \u{1b}[2Jnow").into();
    let twice = json!({"id": 7, "outcome": "failed", "exit": "limit", "steps": [send, send]});
    let shelf = Shelf::new();
    let path = shelf.lines("runs.jsonl", &[stuck, twice, working("short", 4), working("long", 6)]);
    shelf.write("notes.txt", "not a run");
    let audit = shelf.audit();
    assert!(!serde_json::to_string(&audit).unwrap().contains("Zq9"));
    insta::assert_snapshot!(audit.to_string().replace(path.to_str().unwrap(), "runs.jsonl"));
}

#[test]
fn a_tool_that_only_takes_the_models_words_down_is_not_mute() {
    let calls = |n: u64| {
        let words = format!("Bin {n} is short, so I will count it again.");
        [
            ("think", json!({"thought": words})),
            ("ponder", json!({"idea": words, "number": n, "more": true})),
            ("scratchpad", json!(format!("第{n}号の棚を数え直す"))),
            ("update_plan", json!({"plan": [{"step": words, "status": "pending"}]})),
            ("click", json!({"element": format!("b{n}")})),
            ("close_ticket", json!({"id": n, "reason": words})),
            ("send_message", json!({"text": words})),
        ]
    };
    let steps: Vec<_> =
        (0..5).flat_map(calls).map(|(tool, args)| json!({"tool": tool, "args": args, "result": "ok"})).collect();
    let shelf = Shelf::new();
    shelf.lines("runs.jsonl", &[json!({"steps": steps})]);
    let mute: Vec<_> = shelf.audit().mute_tools.into_iter().map(|mute| mute.tool).collect();
    assert_eq!(mute, ["click", "close_ticket", "send_message"]);
}

#[test]
fn runs_are_read_in_any_layout_and_with_any_spelling_of_their_start() {
    let starts = [json!("2027-01-05T11:00:00+01:00"), json!("2027-01-05 10:00:00.000"), json!(1_799_143_200)];
    let runs = starts.map(|at| json!({"started": at, "steps": looping("")["steps"]}));
    let indented: String = runs.iter().map(|run| format!("{run:#}\n")).collect();
    for text in [json!(runs).to_string(), format!("{:#}", json!(runs)), indented] {
        let shelf = Shelf::new();
        shelf.write("runs.json", text);
        let audit = shelf.audit();
        let starts: Vec<_> = audit.runs.iter().map(|run| run.started.unwrap().to_string()).collect();
        assert_eq!(starts, ["2027-01-05T10:00:00Z"; 3]);
    }
}
