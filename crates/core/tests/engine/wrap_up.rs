use checkrein_core::*;
use serde_json::json;

use crate::story::{Verdict, *};

fn reviewer(share: Share) -> Story {
    let share = Share { finish_with: vec!["post_review".to_owned(), "gh pr review".to_owned()], ..share };
    Story::from(Start { agent: Some("reviewer".to_owned()), ..Start::default() }).with_share("reviewer", share)
}

fn post_review() -> Act {
    tool("mcp__github__post_review", json!({"body": "Incomplete."})).having(Effect::External)
}

#[test]
fn after_the_soft_limit_only_the_finishing_call_runs() {
    for finish in [post_review(), shell("gh pr review 12 --comment").having(Effect::External)] {
        let mut run = reviewer(Share { wrap_up_after: Some(15), ..Share::default() });
        let told = run.works_for(15).pop().unwrap();
        assert!(text(&told).contains("Only `post_review` or `gh pr review` will run now"));
        assert!(run.works_for(10).iter().all(is_refusal));
        assert!(run.does(&finish).is_proceed() && run.finishes().is_proceed());
        assert_eq!(run.state.status(), Status::Finished);
        assert_eq!(run.state.done().actions.items.len(), 1);
    }
}

#[test]
fn an_agent_that_never_finishes_is_stopped() {
    let mut run = reviewer(Share { wrap_up_after: Some(15), ..Share::default() });
    assert_eq!(run.until_stopped(|run, _| run.works()).stop.step, 30);
}

#[test]
fn an_agent_that_leaves_without_finishing_is_sent_back_twice_and_then_stopped() {
    let mut run = reviewer(Share { wrap_up_after: Some(3), ..Share::default() });
    run.works_for(3);
    assert!(is_refusal(&run.finishes()) && is_refusal(&run.finishes()));
    assert!(matches!(run.finishes(), Verdict::Stop(_)));
}

#[test]
fn the_finishing_call_has_its_chance_past_every_hard_limit_and_when_stuck() {
    let troubles: [fn(&mut Story); 3] = [
        |run| drop(run.works_for(10)),
        |run| run.uses(None, 1, 1000.0),
        |run| (0..5).for_each(|_| drop(run.does(&shell("git show f06c9f2").having(Effect::Read)))),
    ];
    for trouble in troubles {
        let mut run = reviewer(Share::default());
        run.policy.budget.steps = 10;
        trouble(&mut run);
        assert!(is_refusal(&run.works()));
        assert!(!matches!(run.does(&post_review().fails("HTTP 502")), Verdict::Stop(_) | Verdict::Refuse(_)));
        let Verdict::Stop(hand_back) = run.does(&post_review()) else {
            panic!("the run should end once it has delivered")
        };
        assert_eq!(hand_back.done.actions.items, ["mcp__github__post_review(body: Incomplete.)"]);
    }
}

#[test]
fn a_finishing_call_that_always_fails_is_not_tried_for_ever() {
    let mut run = reviewer(Share { steps: Some(3), ..Share::default() });
    run.works_for(3);
    assert!(run.repeats(&[post_review().fails("HTTP 502")]).spent.steps < 20);
}

#[test]
fn a_sibling_does_not_take_the_chance_away() {
    let share = Share { finish_with: vec!["post_review".to_owned()], ..Share::default() };
    let mut run = Story::unattended().with_share("reviewer", share);
    run.policy.budget.steps = 4;
    run.spawns("1", "reviewer");
    run.as_agent(MAIN).spawns("2", "scout");
    run.works_for(4);
    assert!(is_refusal(&run.works()));
    assert!(run.as_agent("1").asks(&post_review()).is_proceed());
}
