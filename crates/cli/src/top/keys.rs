//! What the person has chosen and typed, and what their keys do.

use std::error::Error;

use checkrein_core::{Limits, one_line, printable};
use checkrein_policy::amount;
use checkrein_session::grants::{Approval, Approvals};
use checkrein_session::overview::Glance;
use checkrein_session::{Extended, Governor};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{Scene, subject};
use crate::commands::show::Story;

/// One of these is set for the commands of an agent, which may have a terminal too.
const AGENTS_MARKS: [&str; 6] =
    ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE", "CURSOR_AGENT", "CHECKREIN_RUN"];

/// The state of the screen.
#[derive(Default)]
pub struct Desk {
    /// The id of the chosen run, which stays chosen as others come and go, and its last place in the list.
    chosen: Option<String>,
    place: usize,
    /// The place of the first run on the screen, and how many runs or lines that has room for.
    pub first: usize,
    pub page: usize,
    /// Only the runs that have this text are shown.
    pub search: String,
    pub mode: Mode,
    /// What came of the last key.
    pub notice: Option<String>,
    /// Why the ledger cannot be read just now.
    pub trouble: Option<String>,
    pub is_done: bool,
}

/// What the keys are for. Each question holds what it is about, so that no change in the list can redirect the answer.
#[derive(Default)]
pub enum Mode {
    #[default]
    Choosing,
    Searching,
    Stopping(Target),
    /// With the amount that has been typed.
    Extending(Target, String),
    Approving(Approval, Page),
    Reading(Page),
}

/// A run that is asked about.
pub struct Target {
    pub id: String,
    pub subject: String,
}

/// A text that takes the whole screen.
pub struct Page {
    pub lines: Vec<String>,
    /// How many rows are above the screen.
    pub scrolled: usize,
}

impl Page {
    fn of(text: &str) -> Self {
        Self { lines: text.lines().map(printable).collect(), scrolled: 0 }
    }
}

impl Desk {
    /// The runs to show, and the place of the chosen one.
    pub fn runs<'s>(&mut self, scene: &'s Scene) -> (Vec<&'s Glance>, usize) {
        let (mut runs, search) = (scene.runs(), self.search.to_lowercase());
        runs.retain(|run| search.is_empty() || searched_text(run).contains(&search));
        let found = runs.iter().position(|run| Some(&run.summary.start.id) == self.chosen.as_ref());
        self.choose(&runs, found.unwrap_or(self.place));
        (runs, self.place)
    }

    /// Acts on a key. Says whether that may have changed the ledger.
    pub fn press(&mut self, key: KeyEvent, scene: &Scene) -> bool {
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            self.is_done = key.code == KeyCode::Char('c');
            return false;
        }
        let (governor, key) = (scene.governor, key.code);
        self.notice = None;
        let done = match (std::mem::take(&mut self.mode), key) {
            (Mode::Choosing, _) => {
                self.notice = self.press_in_list(key, scene).err().map(|error| error.to_string());
                return false;
            }
            (Mode::Stopping(run), KeyCode::Char('y')) => stop(governor, &run.id),
            (Mode::Extending(run, typed), KeyCode::Enter) => extend(governor, &run.id, &typed),
            (Mode::Approving(call, _), KeyCode::Char('y')) => approve(governor, &call),
            (mode, _) => {
                self.mode = self.edit(mode, key);
                return false;
            }
        };
        self.notice = Some(done.unwrap_or_else(|error| error.to_string()));
        true
    }

    /// The mode after a key that types, scrolls or leaves.
    fn edit(&mut self, mut mode: Mode, key: KeyCode) -> Mode {
        let stays = match &mut mode {
            Mode::Searching if key == KeyCode::Esc => {
                self.search.clear();
                false
            }
            Mode::Searching => type_in(&mut self.search, key),
            Mode::Extending(_, typed) => type_in(typed, key),
            Mode::Approving(_, page) | Mode::Reading(page) => {
                moved(page.scrolled, key, self.page).map(|row| page.scrolled = row).is_some()
            }
            Mode::Choosing | Mode::Stopping(_) => false,
        };
        if stays { mode } else { Mode::Choosing }
    }

    fn press_in_list(&mut self, key: KeyCode, scene: &Scene) -> Result<(), Box<dyn Error>> {
        let (runs, place) = self.runs(scene);
        let chosen = || runs.get(place).ok_or("No run is chosen.");
        let target = |run: &&Glance| Target { id: run.summary.start.id.clone(), subject: subject(&run.summary.start) };
        match key {
            KeyCode::Char('q') => self.is_done = true,
            KeyCode::Esc => self.search.clear(),
            KeyCode::Char('/') => self.mode = Mode::Searching,
            KeyCode::Char('s' | 'e' | 'a') if let Some(mark) = agents_mark() => {
                return Err(format!("Only a person may do that, and ${mark} shows an agent's terminal.").into());
            }
            KeyCode::Char('s') => self.mode = Mode::Stopping(target(chosen()?)),
            KeyCode::Char('e') => self.mode = Mode::Extending(target(chosen()?), String::new()),
            KeyCode::Char('a') => {
                let run = chosen()?;
                let cure = if run.summary.question.is_some() {
                    "Answer it where the agent runs."
                } else {
                    "No call of this run waits."
                };
                let call = run.approvals.first().ok_or(cure)?;
                let Approval { action, why, project, .. } = call;
                self.mode = Mode::Approving(call.clone(), Page::of(&format!("{action}\n\n{why}\n\nin {project}")));
            }
            KeyCode::Enter | KeyCode::Char('o') => {
                let story = Story::read(scene.governor.ledger(), &chosen()?.summary.start.id)?;
                self.mode = Mode::Reading(Page::of(&story.to_string()));
            }
            _ => self.choose(&runs, moved(place, key, self.page).unwrap_or(place)),
        }
        Ok(())
    }

    fn choose(&mut self, runs: &[&Glance], place: usize) {
        self.place = place.min(runs.len().saturating_sub(1));
        self.chosen = runs.get(self.place).map(|run| run.summary.start.id.clone());
    }
}

fn agents_mark() -> Option<&'static str> {
    AGENTS_MARKS.into_iter().find(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}

fn searched_text(run: &Glance) -> String {
    let start = &run.summary.start;
    let (state, labels) = (run.state.headline(), start.labels.join(" "));
    format!("{} {state} {} {} {labels} {}", start.id, start.project, start.host, subject(start)).to_lowercase()
}

/// Where a key leads from `place`, if it is one that moves. The end is for the caller to find.
fn moved(place: usize, key: KeyCode, page: usize) -> Option<usize> {
    Some(match key {
        KeyCode::Up | KeyCode::Char('k') => place.saturating_sub(1),
        KeyCode::Down | KeyCode::Char('j') => place.saturating_add(1),
        KeyCode::PageUp => place.saturating_sub(page),
        KeyCode::PageDown | KeyCode::Char(' ') => place.saturating_add(page),
        KeyCode::Home | KeyCode::Char('g') => 0,
        KeyCode::End | KeyCode::Char('G') => usize::MAX,
        _ => return None,
    })
}

/// Says whether the typing goes on.
fn type_in(text: &mut String, key: KeyCode) -> bool {
    match key {
        KeyCode::Char(letter) => text.push(letter),
        KeyCode::Backspace => drop(text.pop()),
        _ => {}
    }
    !matches!(key, KeyCode::Enter | KeyCode::Esc)
}

fn stop(governor: &Governor, id: &str) -> Result<String, Box<dyn Error>> {
    governor.stop(id)?;
    Ok(format!("Run {id} is stopped."))
}

fn extend(governor: &Governor, id: &str, typed: &str) -> Result<String, Box<dyn Error>> {
    let Extended { exhausted, .. } = governor.extend(id, read_amount(typed)?)?;
    Ok(match exhausted {
        Some(limit) => format!("Run {id} is extended, but its `{}` is used up too.", limit.name()),
        None => format!("Run {id} may go on."),
    })
}

fn approve(governor: &Governor, call: &Approval) -> Result<String, Box<dyn Error>> {
    Approvals::new(governor.ledger(), checkrein_session::now()).grant(&call.id)?;
    Ok(format!("Granted. The agent may make that call once: {}", one_line(&call.label, 100)))
}

/// Reads `$5`, `100`, `100 steps`, `30m` or `2M tokens`. Nothing at all leaves the choice to the engine.
fn read_amount(typed: &str) -> Result<Limits, Box<dyn Error>> {
    let (typed, mut more) = (typed.trim(), Limits::default());
    if let Some(tokens) = typed.strip_suffix("tokens") {
        more.tokens = Some(amount::count(tokens.trim())?);
    } else if let Some(steps) = typed.strip_suffix("steps") {
        more.steps = Some(amount::count(steps.trim())?);
    } else if typed.contains('$') {
        more.cost = Some(amount::money(typed)?);
    } else if typed.ends_with(|last: char| last.is_ascii_digit()) {
        more.steps = Some(amount::count(typed)?);
    } else if !typed.is_empty() {
        let time = amount::duration(typed).ok().filter(|_| !typed.ends_with('M'));
        more.time = Some(time.ok_or("Nothing was added. Give an amount such as 100, $5, 30m or 2M tokens.")?);
    }
    Ok(more)
}
