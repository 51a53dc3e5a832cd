//! The invoice incident: a browser agent clicks a dead "next page" button, and checkrein ends it.
//!
//! `cargo run --example invoices` has the button die on page 4; add `-- --working` for a sound one. Only the model is
//! scripted, and it never notices anything. The run is recorded, so `checkrein show` prints it afterwards.

use std::error::Error;

use checkrein::{Outcome, Request, Response, Run, Stopped, Tokens};
use serde_json::{Value, json};

const INVOICES: u32 = 340;
const PER_PAGE: u32 = 20;

/// A billing site, as the agent's tools see it.
struct Portal {
    page: u32,
    button_dies_on: Option<u32>,
}

impl Portal {
    fn run(&mut self, tool: &str) -> Outcome<'static> {
        let shown = format!("invoices {} to {}", (self.page - 1) * PER_PAGE + 1, self.page * PER_PAGE);
        match tool {
            "read_page" => Outcome::ok(format!("{shown} of {INVOICES}")),
            "save_invoices" => Outcome::ok("ok"),
            _ => {
                self.page += u32::from(self.button_dies_on != Some(self.page));
                Outcome::ok("ok")
            }
        }
    }
}

/// The model: read the page, save it if it is new, click on, and stop at the last invoice.
fn model(history: &[(&str, String)]) -> Option<(&'static str, Value)> {
    let mut pages = history.iter().filter(|(tool, _)| *tool == "read_page").filter_map(|(_, page)| page.lines().next());
    let page = pages.next_back().unwrap_or_default();
    match history.last().map(|(tool, _)| *tool) {
        None | Some("click") => Some(("read_page", json!({}))),
        Some("read_page") if pages.all(|seen| seen != page) => Some(("save_invoices", json!({"which": page}))),
        _ if page.contains(&format!("to {INVOICES} of")) => None,
        _ => Some(("click", json!({"target": "next page"}))),
    }
}

/// The agent's loop. Without `run` it would never end.
fn agent(run: &Run, portal: &mut Portal) -> Result<(), Stopped> {
    let mut history = Vec::new();
    loop {
        run.turn()?;
        // Each turn sends the whole history again. With a real model, give its response to `run.meter`.
        let tokens = Tokens { input: 2_000 + 600 * history.len() as u64, output: 80, ..Tokens::default() };
        run.used(Response { model: "claude-sonnet-5", tokens, ..Response::default() });
        match model(&history) {
            Some((tool, args)) => {
                let answer = run.guard(Request::new(tool, &args), || portal.run(tool))?;
                println!("{:>3}  {tool:<14}{}", history.len() + 1, answer.replace('\n', "\n                   "));
                history.push((tool, answer));
            }
            None => match run.finish("All invoices are saved.")? {
                Some(objection) => history.push(("user", objection)),
                None => return Ok(()),
            },
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let is_working = std::env::args().any(|arg| arg == "--working");
    let mut portal = Portal { page: 1, button_dies_on: (!is_working).then_some(4) };
    let run = Run::builder("Save all 340 invoices from the billing portal.").steps(100).cost(5.0).start()?;
    match agent(&run, &mut portal) {
        Ok(()) => println!("\n{}\n\nFinished: saved all {} pages.", run.result(), portal.page),
        Err(hand_back) => println!("\n{hand_back}"),
    }
    Ok(())
}
