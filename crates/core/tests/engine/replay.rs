use checkrein_core::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::story::*;

/// Plays moves of every kind, by four agents, under tight limits.
fn play(moves: &[(u8, u8, u8)], steps: u64) -> Story {
    let share = Share { steps: Some(6), wrap_up_after: Some(4), ..Share::default() };
    let mut run = Story::unattended().with_share("scout", share);
    run.policy.budget.steps = steps;
    for &(agent, kind, which) in moves {
        run.as_agent(if agent == 0 { MAIN } else { ["1", "2", "3"].get(usize::from(agent) - 1).unwrap() });
        match kind {
            0 => run.spawns(&which.to_string(), "scout"),
            1 => run.uses(Some(&which.to_string()), u64::from(which) * 100, 0.01),
            2 => drop(run.asks(&shell("make").with_id(&which.to_string()))),
            3 => drop(run.does(&edit("a.rs", "x", &which.to_string()))),
            4 => drop(run.finishes()),
            5 => drop(run.works()),
            _ => drop(run.does(&shell("npm test").fails(&which.to_string()))),
        }
    }
    run
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_record_gives_back_the_same_verdicts_and_the_same_hand_back(
        moves in prop::collection::vec((0..4u8, 0..8u8, 0..4u8), 0..80),
        steps in 1..40u64,
    ) {
        let live = play(&moves, steps);
        let record: Vec<Entry> = serde_json::from_str(&serde_json::to_string(&live.record).unwrap()).unwrap();
        let (mut restored, mut redecided) = (Story::unattended().state, Story::unattended().state);
        for entry in &record {
            restored.restore(entry);
            let was_stopped = redecided.hand_back().is_some();
            let verdict = redecided.decide(&live.policy, &entry.event).worded();
            prop_assert!(was_stopped || verdict == entry.verdict, "{verdict:?} for {entry:?}");
        }
        restored.restore_totals(*live.state.spent());
        prop_assert_eq!(restored.hand_back(), live.state.hand_back());
        prop_assert_eq!(restored.done(), live.state.done());
    }

    #[test]
    fn no_more_calls_proceed_than_the_limit_allows(
        moves in prop::collection::vec((0..4u8, 0..8u8, 0..4u8), 0..80),
        steps in 1..40u64,
    ) {
        let run = play(&moves, steps);
        let proceeded = run.record.iter().filter(|entry| matches!(entry.event.what, Happening::Call(_)) && entry.verdict.is_proceed());
        prop_assert!(proceeded.count() as u64 <= steps);
    }
}

#[test]
fn the_state_is_bounded() {
    let mut run = Story::unattended();
    run.policy = Policy::onlooker();
    let mut size_after = |steps: std::ops::Range<u32>| {
        for step in steps {
            run.as_agent(MAIN).spawns(&format!("{}", 100_000 + step / 10), "worker");
            let _ = run.does(&edit(&format!("{}.rs", 100_000 + step), "a", "b"));
            let _ = run.asks(&shell("make").with_id(&step.to_string()));
            run.uses(Some(&step.to_string()), 1, 0.0);
        }
        serde_json::to_string(&run.state).unwrap().len()
    };
    let (early, late) = (size_after(0..2_000), size_after(2_000..6_000));
    assert!(late < early + early / 20, "{early} bytes grew to {late}");
}
