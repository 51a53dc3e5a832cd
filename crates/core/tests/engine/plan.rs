//! A subscription's windows.

use checkrein_core::{
    Happening, Limits, MAIN, Moment, PlanLimits, PlanUse, Reason, RunState, Share, Start, Status, Window, WindowUse,
};

use crate::story::{Story, Verdict, is_refusal, shell, text};

const HOUR: u64 = 3_600_000;

fn on_a_plan(attended: bool) -> Story {
    let mut run = Story::from(Start { attended, conversation: "chat".to_owned(), ..Start::default() });
    run.policy.plan = PlanLimits { five_hour: Some(80.0.into()), week: Some(90.0.into()) };
    run
}

/// The five hours end in one, and the week in two.
fn hears(run: &mut Story, five_hour: f64, week: f64) {
    let used = |window, percent: f64, hours| WindowUse { window, used: percent.into(), resets: Moment(hours * HOUR) };
    let windows = vec![used(Window::FiveHour, five_hour, 1), used(Window::Week, week, 2)];
    assert!(run.tells(Happening::Plan(PlanUse { at: run.state.now(), windows })).is_proceed());
}

#[test]
fn an_unattended_run_is_told_once_and_then_stopped() {
    let mut run = on_a_plan(false);
    for percent in [10.0, 63.9, 64.0, 79.9] {
        hears(&mut run, percent, 5.0);
        let _ = run.works();
    }
    let note = "checkrein: 64% of the subscription's five-hour window is used. This run stops at 80%, so do what matters most first.";
    assert_eq!(run.notes(), [(3, note)]);

    hears(&mut run, 80.0, 5.0);
    let stop = run.until_stopped(|run, _| run.works()).stop;
    assert_eq!((stop.reason, stop.step), (Reason::Plan, 4));
    assert_eq!(
        stop.why,
        "80% of the subscription's five-hour window is used, and unattended runs stop at 80%. It resets in 1h."
    );
    assert!(stop.next.starts_with("checkrein extend 7f3a-1 --steps 250\n"), "{}", stop.next);
}

#[test]
fn an_attended_run_is_left_alone() {
    let mut run = on_a_plan(true);
    hears(&mut run, 100.0, 100.0);
    run.works_for(5);
    run.was_never_interrupted();
}

#[test]
fn a_window_that_has_reset_counts_for_nothing() {
    let mut run = on_a_plan(false);
    hears(&mut run, 100.0, 5.0);
    run.passes(3600);
    run.works_for(5);
    run.was_never_interrupted();
}

#[test]
fn a_final_answer_is_not_stopped_for_the_share_that_it_used() {
    let mut run = on_a_plan(false);
    hears(&mut run, 85.0, 5.0);
    assert!(run.finishes().is_proceed());
    assert_eq!(run.state.status(), Status::Finished);
}

#[test]
fn a_finishing_call_gets_its_chance() {
    let share = Share { finish_with: vec!["deliver".to_owned()], ..Share::default() };
    let mut run = on_a_plan(false).with_share(MAIN, share);
    hears(&mut run, 5.0, 95.0);
    let refusal = run.works();
    assert!(is_refusal(&refusal) && text(&refusal).contains("weekly"));
    let Verdict::Stop(hand_back) = run.does(&shell("deliver")) else { panic!("it went on") };
    assert_eq!((hand_back.stop.reason, hand_back.spent.steps), (Reason::Plan, 1));
}

#[test]
fn a_stop_lasts_until_every_spent_window_has_reset() {
    let mut run = on_a_plan(false);
    hears(&mut run, 85.0, 95.0);
    run.until_stopped(|run, _| run.works());
    let is_over = |hours| run.state.has_outlasted_its_windows(&run.policy, Moment(hours * HOUR));
    assert_eq!([0, 1, 2].map(is_over), [false, false, true]);
}

#[test]
fn an_extension_gives_so_much_and_no_more_also_after_a_replay() {
    let mut run = on_a_plan(false);
    hears(&mut run, 85.0, 5.0);
    run.until_stopped(|run, _| run.works());
    for steps in [3, 2] {
        assert!(run.tells(Happening::Extended(Limits { steps: Some(steps), ..Limits::default() })).is_proceed());
        let _ = run.works();
    }
    run.state = RunState::new(run.state.start().clone());
    run.record.iter().for_each(|entry| run.state.restore(entry));

    let hand_back = run.until_stopped(|run, _| run.works());
    assert_eq!((hand_back.stop.reason, hand_back.spent.steps), (Reason::Plan, 5));
}

#[test]
fn a_missing_or_old_report_is_a_caveat_until_a_new_one_comes() {
    let mut run = on_a_plan(false);
    let caveats = |run: &Story, minutes: u64| run.state.plan_caveats(&run.policy, Moment(minutes * 60_000));
    let missing = caveats(&run, 0);
    assert_eq!(missing.len(), 2);
    missing.into_iter().for_each(|caveat| drop(run.tells(Happening::Caveat(caveat))));

    hears(&mut run, 5.0, 5.0);
    assert!(run.state.caveats().is_empty() && caveats(&run, 30).is_empty());
    assert!(caveats(&run, 31).concat().contains("old figure"));
    assert!(caveats(&run, 60).concat().contains("`five_hour`"));
}
