//! Each way of being stuck, with its innocent twin.

use checkrein_core::rules::Changes;
use checkrein_core::*;
use serde_json::{Value, json};

use crate::story::*;

const NAMES: [&str; 16] = [
    "alder", "birch", "cedar", "elm", "fir", "hazel", "holly", "larch", "maple", "oak", "pine", "rowan", "spruce",
    "walnut", "willow", "yew",
];

fn look(name: &str, args: Value) -> Act {
    tool(name, args).having(Effect::Read)
}

fn read(file: &str) -> Act {
    look("read", json!({"path": file})).prints(&format!("The text of {file}, from its top to its foot"))
}

fn send(to: &str, text: &str) -> Act {
    tool("send", json!({"to": to, "text": text})).having(Effect::External).prints("sent")
}

fn delegate(job: &str) -> Act {
    tool("agent", json!({"prompt": job})).having(Effect::Spawn)
}

fn broken() -> Act {
    shell("npm test").fails("Cannot find module './db'")
}

/// The step at which these acts get a run stopped, after a note or a refusal.
#[track_caller]
fn stopped_at(acts: impl IntoIterator<Item = Act>) -> u64 {
    let stop = Story::unattended().repeats(&acts.into_iter().collect::<Vec<_>>()).stop;
    assert_eq!(stop.reason, Reason::Stuck);
    assert!(stop.told_at.is_some_and(|told_at| told_at < stop.step));
    stop.step
}

fn played(mut run: Story, acts: impl IntoIterator<Item = Act>) -> Story {
    run.policy.budget = Policy::onlooker().budget;
    for act in acts {
        let _ = run.does(&act);
    }
    run
}

#[track_caller]
fn is_left_alone(acts: impl IntoIterator<Item = Act>) {
    played(Story::unattended(), acts).was_never_interrupted();
}

/// It may be told something.
#[track_caller]
fn is_not_stopped(acts: impl IntoIterator<Item = Act>) {
    assert_eq!(played(Story::unattended(), acts).state.hand_back(), None);
}

/// The steps at which it is told something, if it is never stopped.
#[track_caller]
fn noted_at(acts: impl IntoIterator<Item = Act>) -> Vec<u64> {
    let run = played(Story::unattended(), acts);
    assert_eq!(run.state.hand_back(), None);
    run.notes().iter().map(|(step, _)| *step).collect()
}

fn asked_to(task: &str) -> Story {
    Story::from(Start { task: task.into(), ..Start::default() })
}

fn with(stuck: StuckPolicy) -> Story {
    let mut run = Story::unattended();
    run.policy.stuck = stuck;
    run
}

#[test]
fn a_failure_rerun_unchanged_is_stuck_and_one_that_outlasts_many_edits_is_noted() {
    let stop = Story::unattended().repeats(&[broken()]).stop;
    assert_eq!((stop.reason, stop.told_at, stop.step), (Reason::Stuck, Some(3), 4));
    assert_eq!(noted_at((0..40).flat_map(|n| [edit("a.ts", "db", &n.to_string()), broken()])), [20, 38, 74]);
}

#[test]
fn clocks_and_ids_are_no_news_and_a_count_is() {
    let noisy = |n| shell("./migrate").fails(&format!("09:14:{:02} [pid {}] the table exists", n + 10, n * 37));
    assert_eq!(stopped_at((0..40).map(noisy)), 6);
    is_left_alone((0..40).map(|n| shell("./backfill").prints(&format!("500 rows in 1.{n}s, {} to go", 40 - n))));
}

#[test]
fn a_request_dressed_differently_is_the_same_and_another_request_is_not() {
    let dressed = |(n, why): (usize, &str)| {
        let query = if n % 2 == 0 { "Driver  version" } else { "driver version?" };
        look("search", json!({"query": query, "description": why, "timeout": n})).prints("driver 3.1.18")
    };
    assert_eq!(stopped_at(NAMES.into_iter().enumerate().map(dressed)), 4);
    for answer in ["", "ok", "passed", "(the command printed no text)", "Exit code: 0"] {
        is_left_alone(NAMES.map(|name| shell(&format!("make {name}")).prints(answer)));
    }
}

#[test]
fn a_cycle_of_any_length_is_stuck_and_one_with_a_new_step_in_each_lap_is_not() {
    for length in [2, 3, 7, 16] {
        let step = stopped_at(NAMES.map(read).into_iter().take(length));
        assert!((2 * length + 1..=3 * length + 1).contains(&(step as usize)), "{length}: {step}");
    }
    is_left_alone(NAMES.iter().flat_map(|name| [read("index"), read("plan"), read(name)]));
}

#[test]
fn rereading_in_any_order_is_stuck_unless_work_follows() {
    let lap = |lap: usize| (0..7).map(move |at| read(&format!("file{}", at * (lap % 6 + 1) % 7)));
    assert!(stopped_at((0..6).flat_map(lap)) <= 23);
    is_left_alone((0..6).flat_map(|n| lap(n).chain([edit("a.ts", "x", &n.to_string())])));
}

#[test]
fn edits_that_undo_each_other_are_stuck_and_edits_that_go_on_are_not() {
    let test = |failure| shell("pytest").fails(failure);
    let undone = [edit("a.py", "<", "<="), test("test_low failed"), edit("a.py", "<=", "<"), test("test_high failed")];
    assert!(stopped_at(undone) <= 14);
    is_not_stopped((0..20).flat_map(|n| [edit("a.py", "<", &"<".repeat(n + 2)), test("test_low failed")]));
}

#[test]
fn many_attempts_at_one_error_are_noted_ever_less_often_and_errors_that_advance_are_not() {
    let attempt = |name: &str| shell(&format!("fetch --{name} rates"));
    assert_eq!(noted_at((0..70).map(|n| attempt(&format!("v{n}")).fails("error: suspended"))), [7, 22, 67]);
    let advance = |(tried, next)| attempt(tried).fails(&format!("error: --{next} is required"));
    is_left_alone(NAMES.into_iter().zip(NAMES.into_iter().skip(1)).map(advance));
}

#[test]
fn one_error_from_guessed_hosts_is_noted_and_from_listed_hosts_is_not() {
    let list = || [read("hosts").prints(&NAMES.join("\n"))].into_iter();
    for error in ["No route", "connect to HOST: No route"] {
        let probes = NAMES.map(|host| shell(&format!("probe {host}")).fails(&error.replace("HOST", host)));
        assert_eq!(noted_at(probes.clone()), [7], "{error}");
        is_left_alone(list().chain(probes.clone()));
        assert!(stopped_at(list().chain(probes)) <= 4 * 17, "{error}");
    }
    let licence = |name| read(&format!("{name}/LICENSE")).prints(&"The same long terms. ".repeat(40));
    is_left_alone(list().chain(NAMES.map(licence)));
}

#[test]
fn one_remedy_may_be_used_on_each_new_failure() {
    let lap =
        |name| [shell("./take theirs").prints("updated"), shell("./rebase").fails(&format!("conflict in {name}"))];
    is_left_alone(NAMES.into_iter().flat_map(lap));
}

#[test]
fn a_month_of_empty_days_is_no_paging_past_the_end() {
    let day =
        |day| look("events", json!({"day": format!("2027-03-{day:02}")})).prints(if day < 3 { "a fair" } else { "[]" });
    is_not_stopped((1..32).map(day));
}

#[test]
fn files_may_be_read_a_third_time_but_not_a_fourth() {
    let step = stopped_at(NAMES.map(read).into_iter().take(10));
    assert!((31..=32).contains(&step), "{step}");
}

#[test]
fn one_wait_excuses_each_check_after_it_and_a_token_wait_does_not_for_long() {
    let sleep = |seconds| shell(&format!("sleep {seconds}")).having(Effect::Wait).prints("").takes(seconds);
    let lap = || [sleep(40)].into_iter().chain(NAMES.map(read).into_iter().take(6));
    is_not_stopped((0..15).flat_map(|_| lap()));
    is_not_stopped(vec![shell("./ping").fails("Connection refused").takes(30); 12]);
    assert!(stopped_at([sleep(1), broken()]) <= 120);
}

#[test]
fn a_dead_button_is_stopped_and_a_live_one_is_not() {
    let (click, page) = (tool("click", json!({"target": "next"})), look("read_page", json!({})));
    assert!(stopped_at([click.clone(), page.clone().prints("invoices 1 to 20")]) <= 8);
    is_left_alone((0..17).flat_map(|n| [click.clone(), page.clone().prints(&format!("invoices from {}", n * 20))]));
}

#[test]
fn a_key_may_be_pressed_many_times_but_not_for_ever() {
    let key = tool("press", json!({"key": "down"}));
    assert_eq!(stopped_at([key.clone()]), 100);
    let screen = |row| look("screen", json!({})).prints(&format!("row {row} is selected"));
    is_not_stopped((0..6).flat_map(|row| std::iter::repeat_n(key.clone(), 8).chain([screen(row)])));
}

#[test]
fn failing_on_page_after_page_is_stuck_and_browsing_is_not() {
    let page = |n: usize| format!("row {n} of the table\n").repeat(80);
    let click = |n: usize| tool("click", json!({"element": n + 100}));
    let error = "Timeout: the element could not be clicked, because another element lies over it and takes the click";
    assert!(stopped_at((0..40).map(|n| click(n).fails(&format!("{error}\n{}", page(n))))) <= 15);
    is_left_alone((1..40).flat_map(|n| [click(n).prints(&page(n)), tool("back", json!({})).prints(&page(0))]));
}

#[test]
fn paging_past_the_end_is_stuck_and_a_sweep_that_finds_nothing_is_not() {
    for end in ["[]", "", "There is nothing on page N of 3."] {
        let answer =
            |n: u32| if n <= 3 { format!("rows from {n}00 on, in full") } else { end.replace('N', &n.to_string()) };
        assert!(stopped_at((1..40).map(|n| look("rows", json!({"page": n})).prints(&answer(n)))) <= 13, "{end}");
    }
    let ids = (1040..1070).map(|id: u32| id.to_string());
    let list = |items: &str| read("list").prints(items);
    let grep = |name| shell(&format!("grep -r {name} src")).having(Effect::Read).fails("Exit code 1");
    let find = |id: String| look("order", json!({"id": id})).fails(&format!("Order {id} was not found"));
    is_left_alone([list(&NAMES.join("\n"))].into_iter().chain(NAMES.map(grep)));
    is_left_alone([list(&ids.clone().collect::<Vec<_>>().join(" "))].into_iter().chain(ids.map(find)));
}

#[test]
fn a_filter_that_changes_nothing_is_stuck_and_items_each_answered_ok_are_not() {
    let narrower = |n| look("grep", json!({"pattern": "limit", "exclude": NAMES.get(..n)})).prints("src/a.py");
    assert!(stopped_at((1..16).map(narrower)) <= 7);
    for effect in [Effect::Write, Effect::External, Effect::Unknown] {
        is_left_alone((0..300).map(|id| tool("close", json!({"id": id})).having(effect)));
    }
}

#[test]
fn saying_the_same_with_no_call_is_stuck_and_thinking_aloud_is_not() {
    let say = |run: &mut Story, turn| {
        run.says(if turn % 2 == 0 { "I will now fix the cache settings." } else { "Let me fix the cache settings." })
    };
    assert_eq!(Story::unattended().until_stopped(say).stop.step, 7);
    let mut run = Story::unattended();
    for name in NAMES {
        let _ = run.says(&format!("The {name} option looks too slow for our needs."));
    }
    run.was_never_interrupted();
}

#[test]
fn a_job_handed_to_one_subagent_after_another_is_stuck_and_a_fan_out_is_not() {
    let again = |(n, plea): (usize, &str)| {
        let excuse = format!("I could not run them, as I have no shell tool here. Agent id: a3f9c0{n}d");
        delegate(&format!("{plea} run the migrations now")).prints(&excuse)
    };
    assert!(stopped_at(["", "Please", "Try again:"].into_iter().cycle().take(20).enumerate().map(again)) <= 6);
    is_left_alone(NAMES.map(|name| delegate(&format!("Review the {name} module for bugs")).prints("No bugs found.")));
}

#[test]
fn waiting_is_not_being_stuck_until_it_has_gone_on_for_hours() {
    let slept = shell("sleep 300; ./deploy status").having(Effect::Wait).prints("rolling out").takes(300);
    let polled = |answer| look("job", json!({"id": 7})).prints(answer).takes(60);
    let check = [shell("sleep 20").having(Effect::Wait).prints("").takes(20), shell("./ping").fails("refused")];
    is_left_alone(vec![slept.clone(); 12]);
    is_left_alone(vec![polled("queued"); 40]);
    is_not_stopped(vec![polled("0 of 3 ready"); 25]);
    is_left_alone(check.iter().cycle().take(30).cloned());
    assert!(played(Story::unattended(), vec![slept; 30]).state.hand_back().is_some());
}

#[test]
fn backing_off_is_waiting_and_a_rate_limit_or_a_timeout_is_not() {
    is_left_alone([0, 10, 20, 40, 80, 80, 80, 80].map(|wait| shell("./push").fails("connection reset").takes(wait)));
    assert_eq!(stopped_at([read("a").takes(10)]), 4);
    assert!(stopped_at([shell("make").fails("timed out after 180 seconds").takes(180)]) <= 5);
}

#[test]
fn a_flaky_test_may_be_rerun_to_be_sure_and_a_steady_one_may_not() {
    let pass = shell("go test").prints("PASS TestDrain, TestRefill, TestClose and TestReopen");
    let fail = shell("go test").fails("FAIL TestDrain");
    is_not_stopped([pass.clone(), fail, pass.clone(), edit("a.go", "x", "y")].into_iter().chain(vec![pass.clone(); 5]));
    assert_eq!(stopped_at([pass]), 4);
}

#[test]
fn the_same_news_in_other_words_is_stuck_and_news_of_each_item_is_not() {
    let ways = [
        "Hi, your order has shipped.",
        "Good news: the order shipped!",
        "Just to confirm, your order has shipped.",
        "Your order has now shipped today.",
        "Reminder: the order has shipped.",
    ];
    assert!(stopped_at(ways.map(|text| send("ann", text))) <= 16);
    is_left_alone(NAMES.map(|name| send(name, "Our prices change in May.")));
    is_left_alone(NAMES.map(|name| send("team", &format!("The {name} service is live in production."))));
}

#[test]
fn a_side_effect_is_refused_with_its_result_until_something_changes() {
    let pay = send("ann", "the invoice").prints("sent as message 17");
    let mut run = played(Story::unattended(), [pay.clone(), read("a")]);
    insta::assert_snapshot!(text(&run.does(&pay)), @"checkrein refused this call: it already succeeded at step 1, and nothing has changed since. Its result was: sent as message 17");
    let _ = run.does(&edit("invoice.txt", "10", "12"));
    assert!(run.does(&pay).is_proceed());
    is_left_alone([pay.clone().fails("the server is down"), pay]);
}

#[test]
fn a_run_that_changes_course_is_forgiven() {
    let lap = |name| [broken(), broken(), broken(), edit("a.ts", "db", name)];
    let run = played(Story::unattended(), NAMES.into_iter().flat_map(lap));
    assert_eq!((run.notes().len(), run.state.hand_back()), (NAMES.len(), None));
}

#[test]
fn the_calls_of_one_turn_are_one_attempt() {
    let batch = NAMES.map(|name| edit("a.ts", "db", name).with_id(name).fails("the file has changed"));
    let mut run = Story::unattended();
    for act in &batch {
        let _ = run.asks(act);
    }
    for act in &batch {
        let _ = run.tells(Happening::Outcome(Outcome::new(act.call.key(), Err("no"))));
    }
    run.was_never_interrupted();

    // A host may also run each call as soon as the model has written it.
    let mut run = Story::unattended();
    run.uses(Some("one response"), 100, 0.01);
    played(run, batch.clone()).was_never_interrupted();
    assert_eq!(stopped_at(batch), 8);
}

#[test]
fn a_call_that_really_changes_files_is_progress_unless_it_is_an_old_edit() {
    let stop = |acts: &[Act]| {
        let mut run = Story::unattended();
        for act in acts.iter().cycle().take(30) {
            let _ = run.asks(act);
            let (call, files) = (act.call.key(), vec!["a.ts".to_owned()]);
            let _ = run.tells(Happening::Changed(Box::new(Changes { call: Some(call), files, ..Changes::default() })));
            let _ = run.tells(Happening::Outcome(Outcome::new(call, Ok("more"))));
        }
        (run.state.sighting().noted_at.is_some(), run.state.hand_back().is_some())
    };
    assert_eq!(stop(&[shell("./fix-next")]), (false, false));
    assert_eq!(stop(&[edit("a.ts", "<", "<="), edit("a.ts", "<=", "<")]), (true, true));
}

#[test]
fn a_count_that_was_asked_for_is_had_in_peace_and_no_more() {
    let stop = asked_to("Run the tests 15 times.").repeats(&[broken()]).stop;
    assert_eq!((stop.told_at, stop.step), (Some(16), 17));
    for task in ["Fix issue #412", "Save all 340 invoices", "Mend the nightly build", "python agent.py x"] {
        assert_eq!(asked_to(task).repeats(&[broken()]).stop.step, 4, "{task}");
    }
}

#[test]
fn a_side_effect_runs_as_often_as_it_was_asked_for() {
    let runs = |task| {
        let mut run = asked_to(task);
        (0..5).take_while(|_| !is_refusal(&run.does(&send("ann", "the invoice")))).count()
    };
    assert_eq!(["Send the invoice twice.", "请发送三次", "Send it 4 times"].map(runs), [2, 3, 4]);
    for task in [
        "Send 3 invoices.",
        "Send the invoice, but never twice.",
        "Do not send the invoice twice.",
        "Ann was charged twice. Send her the invoice.",
        "Run the tests three times, then send the invoice.",
    ] {
        assert_eq!(runs(task), 1, "{task}");
    }
}

#[test]
fn evidence_that_is_ignored_counts_for_nothing() {
    let run = with(StuckPolicy { ignore: vec![Evidence::Repeat], ..StuckPolicy::default() });
    played(run, vec![read("a"); 20]).was_never_interrupted();
}

#[test]
fn sensitivity_moves_the_stop() {
    let step = |sensitivity| {
        with(StuckPolicy { sensitivity, ..StuckPolicy::default() }).repeats(&[read("a"), read("b")]).stop.step
    };
    assert_eq!([Sensitivity::High, Sensitivity::Normal, Sensitivity::Low].map(step), [7, 7, 11]);
}

#[test]
fn max_repeats_counts_calls_whatever_they_answer() {
    let mut run = with(StuckPolicy { max_repeats: Some(5), ..StuckPolicy::default() });
    let stop = run.until_stopped(|run, n| run.does(&shell("./next").prints(&format!("item {n}")))).stop;
    assert_eq!((stop.reason, stop.step, run.notes().len()), (Reason::Stuck, 5, 1));
}

#[test]
fn an_exempt_tool_is_left_alone() {
    let mut run = Story::unattended();
    run.policy.tools.insert("shell".to_owned(), ToolPolicy { exempt: true, effect: None });
    played(run, vec![broken(); 20]).was_never_interrupted();
}

#[test]
fn observing_finds_what_enforcing_does_and_says_nothing() {
    for cycle in [vec![broken()], vec![read("a"), read("b")], vec![send("ann", "hello")]] {
        let acts = || cycle.iter().cycle().take(20).cloned();
        let observed = played(with(StuckPolicy { mode: Mode::Observe, ..StuckPolicy::default() }), acts());
        let enforced = played(Story::unattended(), acts());
        observed.was_never_interrupted();
        let found = |run: &Story| (run.state.sighting().noted_at, run.state.sighting().stop.clone().unwrap());
        assert_eq!(found(&observed), found(&enforced));
        assert!(observed.state.caveats().iter().any(|caveat| caveat.contains("would have stopped")));
    }
}

#[test]
fn many_subagents_that_never_end_keep_the_state_small_and_are_still_watched() {
    let mut run = played(Story::unattended(), []);
    for agent in 0..128 {
        run.as_agent(MAIN).spawns(&format!("agent{agent}"), "worker");
        for file in 0..12 {
            let _ = run.does(&read(&format!("{agent}/{file}")).prints(&format!("{agent} {file} ").repeat(300)));
        }
    }
    let size = serde_json::to_vec(&run.state).unwrap().len();
    assert!(size < 600_000, "{size}");
    assert_eq!(run.as_agent("agent0").repeats(&[broken()]).stop.step, 128 * 12 + 4);
}

#[test]
fn notes_and_stops_say_what_did_not_change() {
    let page = look("read_page", json!({})).prints("invoices 1 to 20");
    let key = tool("click", json!({"target": "next"}));
    let cycles = [
        vec![broken()],
        vec![key.clone(), page],
        vec![key],
        vec![read("a"), read("b"), read("c")],
        NAMES.map(|name| shell(&format!("fetch --{name}")).fails("error: suspended")).to_vec(),
        vec![shell("sleep 600; ./status").having(Effect::Wait).prints("queued").takes(600)],
        vec![send("ann", "hello").prints("sent as message 17")],
    ];
    let said = cycles.map(|cycle| {
        let run = played(Story::unattended(), cycle.iter().cycle().take(100).cloned());
        let notes: Vec<_> = run.notes().iter().map(|(step, note)| format!("{step}: {note}\n")).collect();
        let stop = run.state.hand_back().unwrap().stop;
        format!("{}{}: {}\n{}\n", notes.concat(), stop.step, stop.why, stop.evidence.join("\n"))
    });
    insta::assert_snapshot!(said.join("\n"));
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

#[test]
fn a_send_that_goes_through_after_unmarked_failures_is_no_loop() {
    let (mut run, act) = (Story::unattended(), send("ann", "invoice"));
    for result in ["Error: Function failed.", "503 Service Unavailable", "sent"] {
        assert!(run.asks(&act).is_proceed());
        let outcome = Outcome { is_unconfirmed: true, ..Outcome::new(act.call.key(), Ok(result)) };
        assert!(run.tells(Happening::Outcome(outcome)).is_proceed(), "{result}");
    }
}

#[test]
fn a_send_that_nobody_marks_may_be_tried_again_unless_its_result_tells_of_success() {
    let errors = ["503 Service Unavailable", "[Errno 104] Connection reset by peer", "Too Many Requests"];
    let errors = errors.into_iter().chain(["database is locked", "", "Could not send it", "[Errno 32] Broken pipe"]);
    let thrown = format!(r#"{{"error": true, "message": "reset", "stack": "{}"}}"#, "at send (mail.js)".repeat(40));
    let errors = errors.chain([thrown.as_str()]);
    let receipts = ["sent", "OK", r#"{"id": 7}"#, "Receipt 88213", "The invoice is on its way"];
    for (result, may_retry) in errors.map(|it| (it, true)).chain(receipts.map(|it| (it, false))) {
        let (mut run, act) = (Story::unattended(), send("ann", "invoice"));
        assert!(run.asks(&act).is_proceed());
        let _ =
            run.tells(Happening::Outcome(Outcome { is_unconfirmed: true, ..Outcome::new(act.call.key(), Ok(result)) }));
        assert_eq!(run.asks(&act).is_proceed(), may_retry, "{result}");
    }
}

#[test]
fn a_send_that_returns_a_setback_may_be_tried_again() {
    let setbacks = ["503 Service Unavailable", "mailbox busy", "HTTP 429 Too Many Requests"].map(|it| (it, true));
    for (result, may_retry) in setbacks.into_iter().chain(["payment pending", "503 mails sent"].map(|it| (it, false))) {
        let (mut run, act) = (Story::unattended(), send("ann", "invoice").prints(result));
        assert!(run.does(&act).is_proceed());
        assert_eq!(run.asks(&act).is_proceed(), may_retry, "{result}");
    }
}

#[test]
fn what_was_not_done_is_no_receipt() {
    assert!(
        stopped_at([tool("nosuch", json!({"q": "a"})).prints("Tool 'nosuch' not found in the registered tools")]) < 10
    );
}
