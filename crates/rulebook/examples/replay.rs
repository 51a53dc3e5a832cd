//! Lists the recorded calls that a rule file would stop. `bench/packs.py` feeds it, one call to a line.
//!
//! A record does not hold the work tree, so calls are judged as a rule's examples are: all that git discards is work.

use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;
use std::{env, fs};

use checkrein_core::Policy;
use checkrein_core::rules::Finding;
use checkrein_session::Request;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Recorded {
    root: PathBuf,
    cwd: PathBuf,
    tool: String,
    args: Value,
}

fn main() -> Result<(), Box<dyn Error>> {
    let file = env::args().nth(1).ok_or("name a rule file")?;
    let mut rules = checkrein_policy::rules::parse(&fs::read_to_string(&file)?, &file).strict()?;
    rules.retain(|rule| rule.category.is_on_actions());
    let policy = Policy { rules, ..Policy::default() };
    for (index, line) in io::stdin().lines().enumerate() {
        let Recorded { root, cwd, tool, args } = serde_json::from_str(&line?)?;
        let call = Request::new(&tool, &args).suppose(&policy, &root, &cwd);
        let stop = policy.rules.iter().find_map(|rule| match rule.judge(&call) {
            Finding::Failed(why) => Some(json!({"index": index, "rule": rule.id, "why": why})),
            _ => None,
        });
        stop.map(|stop| writeln!(io::stdout(), "{stop}")).transpose()?;
    }
    Ok(())
}
