//! The invoice incident: a browser agent clicks a dead "next page" button, and checkrein ends it.
//!
//! `cargo run --example invoices` has the button die on page 4; add `-- --working` for a sound one. Only the model is
//! scripted, and it never notices anything. The run is recorded, so `checkrein show` prints it afterwards.

use std::error::Error;

use checkrein::{Governor, HandBack, Run, Tokens, Verdict};
use serde_json::{Value, json};

const INVOICES: u32 = 340;
const PER_PAGE: u32 = 20;

/// A billing site, as the agent's tools see it.
struct Portal {
    page: u32,
    button_dies_on: Option<u32>,
    saved: Vec<u32>,
}

impl Portal {
    fn run(&mut self, tool: &str) -> String {
        match tool {
            "click" if self.button_dies_on != Some(self.page) => self.page += 1,
            "save_invoices" => self.saved.push(self.page),
            "read_page" => {
                return format!(
                    "invoices {} to {} of {INVOICES}",
                    (self.page - 1) * PER_PAGE + 1,
                    self.page * PER_PAGE
                );
            }
            _ => {}
        }
        "ok".to_owned()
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
fn agent(run: &Run, portal: &mut Portal) -> Result<(), Box<HandBack>> {
    let mut history = Vec::new();
    loop {
        // Each turn sends the whole history again.
        run.used(
            "claude-sonnet-5",
            Tokens { input: 2_000 + 600 * history.len() as u64, output: 80, ..Tokens::default() },
        );
        let Some((tool, args)) = model(&history) else { break };
        let answer = match run.call(tool, &args) {
            Verdict::Stop(hand_back) => return Err(hand_back),
            Verdict::Ask(reason) | Verdict::Refuse(reason) => reason,
            _ => {
                let result = portal.run(tool);
                match run.outcome(tool, &args, Ok(&result)) {
                    Verdict::Stop(hand_back) => return Err(hand_back),
                    Verdict::Note(note) => format!("{result}\n{note}"),
                    _ => result,
                }
            }
        };
        println!("{:>3}  {tool:<14}{}", history.len() + 1, answer.replace('\n', "\n                   "));
        history.push((tool, answer));
    }
    match run.finish("All invoices are saved.") {
        Verdict::Stop(hand_back) => Err(hand_back),
        _ => Ok(()),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let is_working = std::env::args().any(|arg| arg == "--working");
    let mut portal = Portal { page: 1, button_dies_on: (!is_working).then_some(4), saved: Vec::new() };
    let run = Governor::new().start("Save all 340 invoices from the billing portal.", ".")?;
    match agent(&run, &mut portal) {
        Ok(()) => println!("\nFinished: saved all {} pages.", portal.saved.len()),
        Err(hand_back) => println!("\n{hand_back}"),
    }
    Ok(())
}
