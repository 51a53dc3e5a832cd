//! Times updates in a process that lives on: `cargo run --release --example speed -- LEDGER [STEPS] [RUNS]`.

use std::error::Error;
use std::time::Instant;

use checkrein::{Governor, Ledger, MAIN, Money, Policy, Request, Session, Verdict};
use serde_json::json;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let ledger = Ledger::named(arguments.next().ok_or("name a ledger: a folder, a URL or `memory`")?);
    let mut count = || arguments.next().map_or(Ok(100_000), |count| count.parse::<u32>());
    let (steps, runs) = (count()?, count()?);
    let governor = Governor::with_ledger(ledger).with_policy(Policy::onlooker()).warm();
    let (cwd, page) = (std::env::current_dir()?, "a line of the tool's answer, much as the others\n".repeat(42));
    let update = |run: &str, change: &dyn Fn(&mut Session) -> Verdict| {
        let mut session = governor.try_session("speed", run, &cwd)?;
        let _ = change(&mut session);
        session.try_commit().map(drop)
    };
    let step = |run: &str, n: u32| {
        let (args, answer) = (json!({"page": n}), format!("page {n}\n{page}"));
        update(run, &|session| session.call(MAIN, Request::new("fetch", &args)))?;
        update(run, &|session| session.outcome(MAIN, Request::new("fetch", &args), Ok(&answer)))
    };
    time("an update that adds no line", steps, |_| update("idle", &|session| session.turn(MAIN)))?;
    time("an update that adds a short line", steps, |_| update("short", &|session| session.withheld(MAIN)))?;
    time("a step: a call, then 2 KB of result", steps, |n| step("long", n))?;
    time("a change to an account", steps, |_| governor.ledger().account("key", |balance| balance.charge(Money(1))))?;
    time("a new run of one step", runs, |n| step(&n.to_string(), n))?;
    Ok(())
}

fn time<E>(what: &str, count: u32, work: impl FnMut(u32) -> Result<(), E>) -> Result<(), E> {
    let began = Instant::now();
    (0..count).try_for_each(work)?;
    println!("{:>10.1?}  {what}", began.elapsed() / count.max(1));
    Ok(())
}
