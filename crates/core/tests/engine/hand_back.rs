use checkrein_core::trace::Trace;
use checkrein_core::*;
use serde_json::json;

use crate::story::*;

fn stuck_run() -> (Story, HandBack) {
    let mut run = Story::unattended();
    run.policy.budget.steps = 40;
    for act in [
        edit("src/orders.ts", "a", "b"),
        edit("src/gone.ts", "a", "b").fails("no such file"),
        shell("npm run lint"),
        shell("npm test"),
        tool("send_email", json!({"to": "ops", "api_key": "hunter2"})).having(Effect::External),
    ] {
        let _ = run.does(&act);
    }
    run.uses(None, 52_000, 0.31);
    let _ = run.tells(Happening::Words("The module \x1b[31mmust be somewhere.".into()));
    let hand_back = run.repeats(&[shell("npm test").fails("Cannot find module './db'")]);
    (run, hand_back)
}

#[test]
fn it_says_why_where_what_was_done_and_spent_and_how_to_go_on() {
    insta::assert_snapshot!(stuck_run().1, @r#"
    checkrein stopped this run at step 9: it is stuck.

    Why    `npm test` failed the same way 4 times, and nothing has changed in between:
           Cannot find module './db'
    Where  agent main, steps 6 to 9; it was warned at step 8
    Done   changed src/orders.ts
           ran `send_email(api_key: [secret], to: ops)`
           passed `npm run lint`
           last words: "The module <U+001B>[31mmust be somewhere."
    Spent  9 of 40 steps, 45s of 4h, 52k of 100M tokens, $0.31 of $50
    Next   Look into why this does not change, then send a new prompt. The work is kept.
           Every step: checkrein show 7f3a-1
    "#);
}

#[test]
fn usage_that_comes_after_the_stop_is_still_in_it() {
    let (mut run, _) = stuck_run();
    run.uses(None, 1_000, 0.01);
    assert_eq!(run.state.hand_back().unwrap().spent.tokens, 53_000);
}

#[test]
fn the_trace_folds_a_long_loop() {
    let mut run = Story::unattended();
    run.policy = Policy::onlooker();
    run.works_for(2);
    for _ in 0..953 {
        let _ = run.does(&tool("click", json!({"target": "next"})));
        let _ = run.does(&tool("read_page", json!({})).prints("invoices 1 to 20 of 340"));
    }
    let mut trace = Trace::default();
    run.record.iter().for_each(|entry| trace.add(entry));
    insta::assert_snapshot!(trace.folded().iter().map(|fold| format!("{fold}\n")).collect::<String>(), @"
    step 1: cat part1 → the text of part 1
    step 2: cat part2 → the text of part 2
    steps 3 to 1,908: the same 2 calls 953 times
        click(target: next) → ok
        read_page() → invoices 1 to 20 of 340
    ");
}
