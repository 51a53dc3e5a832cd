use std::time::Duration;

use checkrein_core::*;
use serde_json::json;

use crate::story::{Verdict, *};

#[test]
fn a_run_is_told_once_near_its_step_limit_and_stopped_at_it() {
    let mut run = Story::unattended();
    run.policy.budget.steps = 20;
    let hand_back = run.until_stopped(|run, _| run.works());
    assert_eq!((hand_back.stop.reason, hand_back.spent.steps), (Reason::Steps, 20));
    insta::assert_debug_snapshot!(run.notes(), @r#"
    [
        (
            16,
            "checkrein: 4 steps left (16 of 20 steps used). Wrap up now: finish what matters most, then say what is done and what is not.",
        ),
    ]
    "#);
}

#[test]
fn a_run_may_end_by_itself_on_its_last_step() {
    let mut run = Story::unattended();
    run.policy.budget.steps = 5;
    run.works_for(5);
    assert_eq!((run.finishes(), run.state.status()), (Verdict::Proceed, Status::Finished));
}

#[test]
fn thirty_steps_are_thirty_for_the_whole_tree_and_the_stop_reaches_everyone() {
    let mut run = Story::unattended();
    run.policy.budget.steps = 30;
    let hand_back = run.until_stopped(|run, turn| {
        run.as_agent(MAIN).spawns(&format!("child{}", turn / 4), "worker");
        run.works()
    });
    assert_eq!((hand_back.spent.steps, hand_back.stop.agent.as_str()), (30, "worker"));
    assert!(matches!(run.as_agent(MAIN).works(), Verdict::Stop(_)));
    assert!(matches!(run.finishes(), Verdict::Stop(_)));
}

#[test]
fn time_tokens_and_cost_each_warn_and_stop() {
    for (reason, limit) in [
        (Reason::Time, Budget { time: Duration::from_secs(50), ..Budget::UNATTENDED }),
        (Reason::Tokens, Budget { tokens: 10_000, ..Budget::UNATTENDED }),
        (Reason::Cost, Budget { cost: 1.0.into(), ..Budget::UNATTENDED }),
    ] {
        let mut run = Story::unattended();
        run.policy.budget = limit;
        let stop = run.until_stopped(|run, _| {
            run.uses(None, 1000, 0.1);
            run.works()
        });
        assert_eq!((stop.stop.reason, stop.stop.step, stop.stop.told_at), (reason, 9, Some(8)));
    }
}

#[test]
fn a_final_answer_that_passes_a_limit_is_no_stop() {
    let mut run = Story::unattended();
    run.uses(None, 1, 1000.0);
    assert_eq!(run.finishes(), Verdict::Proceed);
}

#[test]
fn a_response_counts_once_at_its_highest() {
    let mut run = Story::unattended();
    for (response, tokens) in [("a", 100), ("a", 100), ("b", 10), ("a", 150), ("a", 120)] {
        run.uses(Some(response), tokens, tokens as f64 / 100.0);
    }
    assert_eq!((run.state.spent().tokens, run.state.spent().cost), (160, 1.6.into()));
}

#[test]
fn a_call_that_arrives_twice_counts_once_but_a_reused_id_hides_nothing() {
    let mut run = Story::unattended();
    let call = shell("make").with_id("call_0");
    assert!(run.asks(&call).is_proceed() && run.does(&call).is_proceed());
    assert_eq!(run.state.spent().steps, 1);
    let _ = run.does(&call);
    let _ = run.asks(&shell("ls").with_id("call_0"));
    assert_eq!(run.state.spent().steps, 3);
}

#[test]
fn waiting_for_the_person_and_a_clock_set_back_cost_no_time() {
    let mut run = Story::from(Start { attended: true, ..Start::default() });
    run.passes(3 * 86_400);
    assert!(run.works().is_proceed());
    run.passes(-86_400);
    assert!(run.works().is_proceed());
    assert_eq!(run.state.spent().time, Duration::from_mins(10));
}

#[test]
fn a_subagent_past_its_share_is_refused_while_its_parent_goes_on() {
    let mut run = Story::unattended().with_share("scout", Share { steps: Some(5), ..Share::default() });
    run.spawns("1", "scout");
    run.works_for(2);
    run.spawns("2", "helper");
    run.works_for(3);
    assert!(text(&run.works()).contains("Agent scout has used its 5 steps"));
    assert!(is_refusal(&run.as_agent("1").works()) && run.finishes().is_proceed());
    assert!(run.as_agent(MAIN).works().is_proceed());
    assert_eq!(run.state.caveats(), ["Agent scout has used its 5 steps. Its work may be incomplete."]);
}

#[test]
fn a_subagent_that_ignores_the_end_of_its_share_stops_the_run() {
    let mut run = Story::unattended().with_share("scout", Share { steps: Some(5), ..Share::default() });
    run.spawns("1", "scout");
    let hand_back = run.until_stopped(|run, _| run.works());
    assert_eq!((hand_back.stop.reason, hand_back.spent.steps), (Reason::Steps, 5));
    assert!(hand_back.stop.next.contains("`steps` under [agents.scout]"));
}

#[test]
fn a_share_is_never_an_addition() {
    let mut run = Story::unattended().with_share("scout", Share { steps: Some(100), ..Share::default() });
    run.policy.budget.steps = 10;
    run.spawns("1", "scout");
    assert_eq!(run.until_stopped(|run, _| run.works()).spent.steps, 10);
}

#[test]
fn a_spawn_past_the_depth_limit_is_refused_and_insisting_stops_the_run() {
    let mut run = Story::unattended();
    run.policy.budget.depth = 1;
    let spawn = |turn| tool("delegate", json!({"part": turn})).having(Effect::Spawn);
    assert!(run.asks(&spawn(0)).is_proceed());
    run.spawns("1", "worker");
    assert!(text(&run.asks(&spawn(1))).contains("only 1 deep"));
    assert!(run.works().is_proceed());
    assert_eq!(run.until_stopped(|run, turn| run.asks(&spawn(turn))).stop.reason, Reason::Depth);
}

#[test]
fn an_agent_that_appears_too_deep_stops_the_run() {
    let mut run = Story::unattended();
    run.policy.budget.depth = 1;
    run.spawns("1", "worker");
    run.spawns("2", "worker");
    assert!(matches!(run.works(), Verdict::Stop(hand_back) if hand_back.stop.reason == Reason::Depth));
}

#[test]
fn a_spawn_past_the_count_is_refused_even_in_parallel_and_insisting_stops_the_run() {
    let mut run = Story::unattended();
    run.policy.budget.subagents = 3;
    let spawn = |part: usize| tool("delegate", json!({"part": part})).having(Effect::Spawn);
    let verdicts: Vec<_> = (0..12).map(|part| run.asks(&spawn(part))).collect();
    assert_eq!(verdicts.iter().filter(|verdict| verdict.is_proceed()).count(), 3);
    assert!(text(&verdicts[11]).contains("only 3 subagents"));
    ["1", "2", "3"].iter().for_each(|id| run.as_agent(MAIN).spawns(id, "worker"));
    assert!(run.works().is_proceed());
    let hand_back = run.until_stopped(|run, turn| run.asks(&spawn(turn)));
    assert_eq!((hand_back.stop.reason, hand_back.spent.subagents), (Reason::Subagents, 3));
}

#[test]
fn a_subagent_counts_once_and_a_spawn_that_failed_not_at_all() {
    let mut run = Story::unattended();
    let spawn = |part: usize| tool("delegate", json!({"part": part})).having(Effect::Spawn);
    let _ = run.does(&spawn(0).fails("no such agent"));
    let _ = run.does(&spawn(1).prints("started in the background"));
    assert_eq!(run.state.spent().subagents, 1);
    run.spawns("1", "worker");
    run.spawns("1", "worker");
    assert_eq!(run.state.spent().subagents, 1);
}

#[test]
fn more_subagents_than_the_engine_follows_are_still_counted_once() {
    let mut run = Story::from(Start { attended: true, ..Start::default() });
    (0..450).for_each(|turn| drop(run.as_agent(&(turn % 150).to_string()).works()));
    assert_eq!((run.state.spent().subagents, run.state.status()), (150, Status::Open));
}

#[test]
fn an_agent_that_appears_past_the_count_stops_the_run() {
    let mut run = Story::unattended();
    let hand_back = run.until_stopped(|run, turn| run.as_agent(&turn.to_string()).works());
    assert_eq!((hand_back.stop.reason, hand_back.spent.subagents), (Reason::Subagents, 101));
}

#[test]
fn turns_with_no_call_are_steps_too() {
    let mut run = Story::unattended();
    (run.policy.budget.steps, run.policy.stuck.mode) = (10, Mode::Observe);
    assert_eq!(run.until_stopped(|run, _| run.says("Let me think.")).stop.reason, Reason::Steps);
}
