//! What a governed step costs: a call, and its outcome of 2 KB. Run it with `cargo bench -p checkrein`.
//!
//! A figure is the median of many short batches, so that other work on the machine hardly shows. An argument picks
//! the rows whose names have it.

use std::error::Error;
use std::fs;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use checkrein::{Ledger, Request, Run, Verdict};
use serde_json::{Value, json};

const RESULT_BYTES: usize = 2048;
/// More steps of each tool than the engine remembers, so that none is a repeat.
const SCRIPT: usize = 3600;
const BATCH: usize = 60;
const BATCHES: usize = 50;
const LATE: usize = 100_000;

const WORDS: [&str; 16] = [
    "order", "invoice", "customer", "balance", "cache", "parser", "render", "ledger", "config", "report", "shipping",
    "discount", "account", "schedule", "worker", "payload",
];

/// Seeded, so that every run measures the same steps.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % bound
    }

    fn word(&mut self) -> &'static str {
        WORDS.get(self.below(WORDS.len() as u64) as usize).unwrap_or(&"")
    }

    /// A result made of the lines that `line` writes from a line's number, three words and a number.
    fn text(&mut self, line: fn(usize, [&str; 3], u64) -> String) -> String {
        let mut text = String::new();
        for nth in 1.. {
            text += &line(nth, [self.word(), self.word(), self.word()], self.below(900));
            text.push('\n');
            if text.len() >= RESULT_BYTES {
                break;
            }
        }
        text.truncate(RESULT_BYTES);
        text
    }
}

fn source(nth: usize, [a, b, c]: [&str; 3], number: u64) -> String {
    let code = match nth % 5 {
        0 => format!("def update_{a}({b}: dict, limit: int = {number}) -> bool:"),
        1 => format!("    \"\"\"Checks the {a} against its {b} before the {c} is saved.\"\"\""),
        2 => format!("    {a} = load_{b}(self.{c}, strict=True)"),
        3 => format!("    if not {a}.is_valid():"),
        _ => format!("        raise ValueError(\"the {b} has no {c}\")"),
    };
    format!("{nth:>6}\t{code}")
}

fn matches(_: usize, [a, b, c]: [&str; 3], number: u64) -> String {
    format!("src/{a}/{b}.py:{number}:    {c} = load_{a}(self.{b}, strict=True)")
}

fn tests(nth: usize, [a, b, c]: [&str; 3], _: u64) -> String {
    format!("tests/test_{a}.py::test_{b}_keeps_its_{c} PASSED      [{:>3}%]", nth * 3)
}

fn rows(_: usize, [a, b, c]: [&str; 3], number: u64) -> String {
    format!(r#"{{"id": {number}, "kind": "{a}", "status": "open", "note": "the {b} is waiting for its {c}"}},"#)
}

fn prose(_: usize, [a, b, c]: [&str; 3], _: u64) -> String {
    format!("When the {a} changes, the {b} is worked out again, and each {c} that depends on it is told.")
}

type Step = (&'static str, Value, String);

fn step(dice: &mut Dice, nth: usize) -> Step {
    let (a, b) = (dice.word(), dice.word());
    let path = format!("src/{a}/{b}_{nth}.py");
    match nth % 6 {
        0 => ("read_file", json!({"path": path}), dice.text(source)),
        1 => ("grep", json!({"pattern": format!("load_{a}"), "path": format!("src/{b}")}), dice.text(matches)),
        2 => ("edit_file", json!({"path": path, "old": format!("load_{a}()"), "new": b}), dice.text(source)),
        3 => ("bash", json!({"command": format!("pytest -q tests/test_{a}_{nth}.py | tail -40")}), dice.text(tests)),
        4 => ("list_orders", json!({"customer": a, "page": nth}), dice.text(rows)),
        _ => ("fetch", json!({"url": format!("https://docs.example.com/{a}/{b}-{nth}")}), dice.text(prose)),
    }
}

/// Takes `count` steps, and returns the time that each took.
fn take<'s>(run: &Run, steps: &mut impl Iterator<Item = &'s Step>, count: usize) -> Duration {
    let began = Instant::now();
    for (tool, args, result) in steps.take(count) {
        let call = Request::new(tool, args).with_id("call_h3VbQe81xK");
        let verdicts = [run.call(call), run.outcome(call, black_box(result.as_str()))];
        assert!(verdicts.iter().all(Verdict::is_proceed), "{verdicts:?}");
    }
    began.elapsed() / count as u32
}

fn median<'s>(run: &Run, steps: &mut impl Iterator<Item = &'s Step>) -> f64 {
    let mut times: Vec<_> = (0..BATCHES).map(|_| take(run, steps, BATCH)).collect();
    times.select_nth_unstable(BATCHES / 2).1.as_secs_f64() * 1e6
}

fn start(ledger: Ledger, project: &Path) -> Result<Run, checkrein::Error> {
    Run::builder("Mend the invoices").steps(10 * LATE as u64).folder(project).ledger(ledger).start()
}

fn main() -> Result<(), Box<dyn Error>> {
    let wanted = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();
    let (home, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let mut dice = Dice(1);
    let script: Vec<_> = (0..SCRIPT).map(|nth| step(&mut dice, nth)).collect();
    for path in script.iter().filter_map(|(tool, args, _)| args["path"].as_str().filter(|_| *tool == "edit_file")) {
        let file = project.path().join(path);
        file.parent().map(fs::create_dir_all).transpose()?;
        fs::write(file, "")?;
    }
    let memory = || Ledger::memory().with_home(home.path());
    println!("{:<24}{:>12}{:>20}", "µs a step", "at first", "past step 100,000");
    for (name, ledger) in [("all tools, memory", memory()), ("all tools, disk", Ledger::at(home.path()))] {
        if name.contains(&wanted) {
            let (run, steps) = (start(ledger, project.path())?, &mut script.iter().cycle());
            let early = median(&run, steps);
            take(&run, steps, LATE);
            println!("{name:<24}{early:>12.1}{:>20.1}", median(&run, steps));
        }
    }
    for (tool, ..) in script.iter().take(6) {
        let name = format!("{tool} alone, memory");
        if name.contains(&wanted) {
            let steps = &mut script.iter().filter(|step| step.0 == *tool).cycle();
            println!("{name:<28}{:>8.1}", median(&start(memory(), project.path())?, steps));
        }
    }
    Ok(())
}
