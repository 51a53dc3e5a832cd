//! Whole files: what they set, and what a person is told about a broken one.
#![expect(clippy::unwrap_used, reason = "tests")]

use std::fs;
use std::path::Path;
use std::time::Duration;

use checkrein_core::{Budget, Effect, MAIN, Mode, Money, Policy, Share};
use checkrein_policy::{Error, FILE_NAME, Settings, merge, parse, read};

const FULL: &str = r#"
[budget]
steps = 40
time = "30m"
tokens = 2_000_000
cost = 0.5
depth = 0
subagents = 12

[budget.attended]
steps = "1,000"

[agents.reviewer]
steps = 100
wrap_up_after = 15
finish_with = ["post_review"]

[stuck]
mode = "Observe"

[tools.send_invoice]
effect = "external"

[prices."house-1.5"]
input = 4
output = "$20"
"#;

fn parsed(text: &str) -> Result<Policy, Error> {
    parse(text, Path::new(FILE_NAME))
}

fn mistake(text: &str) -> Error {
    parsed(text).unwrap_err()
}

#[test]
fn every_table_is_read() {
    let policy = parsed(FULL).unwrap();
    let (time, cost) = (Duration::from_mins(30), Money::from_usd(0.5));
    assert_eq!(policy.budget, Budget { steps: 40, time, tokens: 2_000_000, cost, depth: 0, subagents: 12 });
    assert_eq!(policy.attended, Budget { steps: 1000, ..policy.budget });
    let finish_with = vec!["post_review".to_owned()];
    let reviewer = Share { steps: Some(100), wrap_up_after: Some(15), finish_with, ..Share::default() };
    assert_eq!(Vec::from_iter(policy.agents), [("reviewer".to_owned(), reviewer)]);
    assert_eq!(policy.stuck.mode, Mode::Observe);
    assert_eq!(policy.tools["send_invoice"].effect, Some(Effect::External));
    let rates = policy.prices["house-1.5"];
    let rates = [rates.input, rates.cache_read, rates.cache_write, rates.cache_write_long, rates.output];
    assert_eq!(rates.map(Money::usd), [4.0, 4.0, 5.0, 8.0, 20.0]);
}

#[test]
fn an_empty_file_is_the_default_policy() {
    assert_eq!(parsed("# nothing yet\n"), Ok(Policy::default()));
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(parsed(&windows(FULL)), parsed(FULL));
    let broken = "[budget]\nstep = 4\n";
    assert_eq!(mistake(&windows(broken)).render(), mistake(broken).render());
}

#[test]
fn a_written_limit_binds_attended_runs_unless_they_have_their_own() {
    let policy = parsed("budget = { steps = 90_000, cost = 1, attended.depth = 1 }").unwrap();
    assert_eq!(policy.attended, Budget { steps: 90_000, cost: Money::DOLLAR, depth: 1, ..Budget::ATTENDED });
}

fn merged(nearest_first: &[&str], users: &str) -> Policy {
    let file = |text: &&str| Settings::parse((*text).to_owned(), Path::new(FILE_NAME)).unwrap();
    merge(&nearest_first.iter().map(file).collect::<Vec<_>>(), Some(&file(&users))).unwrap()
}

#[test]
fn the_nearest_file_wins_key_by_key() {
    let root = "[budget]\nsteps = 3\ndepth = 1\n[stuck]\nmode = 'observe'\n[tools.a]\nexempt = true\neffect = 'read'";
    let package = "\u{feff}budget.steps = 6\nstuck.max_repeats = 9\ntools.a.exempt = false";
    let policy = merged(&[package, root], "[stuck]\nmode = 'enforce'\n[tools.b]\nexempt = true");
    assert_eq!(policy.budget, Budget { steps: 6, depth: 1, ..Budget::UNATTENDED });
    assert_eq!((policy.stuck.mode, policy.stuck.max_repeats), (Mode::Observe, Some(9)));
    let [a, b] = ["a", "b"].map(|tool| policy.tools[tool]);
    assert_eq!((a.effect, a.exempt, b.exempt), (Some(Effect::Read), false, true));
}

#[test]
fn a_users_limit_fills_a_gap_and_is_never_loosened() {
    for (project, users, steps) in [
        ("", "budget.steps = 9000", [9000, 9000]),
        ("budget.steps = 6", "budget.steps = 3", [3, 3]),
        ("budget.steps = 3", "budget.steps = 6", [3, 3]),
        ("budget.attended.steps = 50", "budget.steps = 3", [3, 3]),
        ("budget.steps = 50", "budget.attended.steps = 3", [50, 3]),
        ("budget.steps = 4", "budget.attended.steps = 90", [4, 4]),
        ("budget.cost = 1", "budget = { steps = 3, attended.steps = 90 }", [3, 90]),
    ] {
        let policy = merged(&[project], users);
        assert_eq!([policy.budget.steps, policy.attended.steps], steps, "{project} under {users}");
    }
    let policy =
        merged(&["proxy.daily_cost = 90\nagents.scout.steps = 90"], "proxy.daily_cost = 1\nagents.Scout.steps = 5");
    assert_eq!((policy.daily_cost, policy.agents["scout"].steps), (Some(Money::DOLLAR), Some(5)));
}

#[test]
fn a_wrap_up_in_the_budget_binds_the_top_agent() {
    let text = "[agents.main]\nsteps = 30\nwrap_up_after = 20\n[budget]\nwrap_up_after = 9\nfinish_with = 'git push'";
    let main = &parsed(text).unwrap().agents[MAIN];
    assert_eq!((main.steps, main.wrap_up_after), (Some(30), Some(9)));
    assert_eq!(main.finish_with, ["git push"]);
}

#[test]
fn a_local_model_may_be_free() {
    assert_eq!(parsed("prices.local = { input = 0, output = 0.0 }").unwrap().prices["local"].cache_write, Money(0));
}

#[test]
fn each_mistake_is_one_line_with_its_place_and_cure() {
    let files = [
        "steps = 40",
        "[budgets]\nsteps = 40",
        "[attended]\nsteps = 40",
        "[budget]\nstpes = 40",
        "[budget]\nSteps = 40",
        "[budget]\nmax_tokens = 40",
        "[budget]\ntimeout = '4m'",
        "[budget]\nwrap-up-after = 4",
        "[budget]\nmode = 'observe'",
        "[budget]\ncolour = 'red'",
        "[budget]\n\"\\u001b[2J\\n\" = 1",
        "[budget.attended]\nwrap_up_after = 4",
        "[budget.reviewer]\nsteps = 4",
        "[budget]\ntime = 30",
        "[budget]\ntime = 30m",
        "[budget]\ntime = “30m”",
        "[budget]\nsteps =\u{a0}4",
        "[budget]\ntokens = 1,000",
        "[budget]\ncost = '5,00'",
        "[budget]\nsteps = 0",
        "[budget]\nsteps = -1",
        "[budget]\nsteps = 'unlimited'",
        "[budget]\nsteps = false",
        "[budget]\nsteps = 4\nsteps = 5",
        "[budget]\nsteps =",
        "[[budget]]\nsteps = 4",
        "budget = 5",
        "[agents]\nsteps = 4",
        "[agents.a]\nfinish_with = ['post', 4]",
        "[agents.a]\nfinish_with = 'post, push'",
        "[stuck]\nmode = 'off'",
        "[tools.pay]\neffects = 'external'",
        "[tools.bank.pay]\neffect = 'external'",
        "[tools.pay]\neffect = 'spawn'",
        "[prices.gpt-4.1]\ninput = 2",
        "[prices.m]\ninput = 2",
        "[prices.m]\ninptu = 2\noutput = 3",
    ];
    insta::assert_snapshot!(files.map(|text| format!("{text:?}\n    {}\n", mistake(text))).concat());
}

#[test]
fn a_rendered_mistake_is_underlined() {
    insta::assert_snapshot!(mistake("[budget]\ntime = \"30m\"\nstpes = 40\n").render());
}

#[test]
fn a_file_cut_off_anywhere_or_nested_deeply_never_panics() {
    let text = FULL.replace("reviewer", "réviseur").replace("[agents", "\r\n[agents");
    let cuts = text.char_indices().map(|(end, _)| text.split_at(end).0.to_owned());
    let nested = [format!("a = {}", "[".repeat(100_000)), format!("{}a = 1", "a.".repeat(100_000))];
    for error in cuts.filter_map(|text| parsed(&text).err()).chain(nested.map(|text| mistake(&text))) {
        assert!(error.render().contains(FILE_NAME));
        assert_eq!(error.to_string().lines().count(), 1);
    }
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(FILE_NAME);
    let saved = |bytes: &[u8]| fs::write(&path, bytes).map(|()| read(&path)).unwrap();
    assert!(read(&path).unwrap_err().message.starts_with("cannot be read"));
    assert_eq!(read(folder.path()).unwrap_err().message, "is not a regular file");
    assert_eq!(saved(&vec![b'\n'; 300_000]).unwrap_err().message, "is larger than 256 KiB");
    assert!(saved(b"\xff\xfe[\0").unwrap_err().render().contains("save it as UTF-8"));
    assert_eq!(saved(FULL.as_bytes()).unwrap(), FULL);
}
