//! The screen of `checkrein top`: a [`Scene`] is what there is to see, `lines` lays it out, and `keys` acts on it.

mod keys;
mod lines;
mod screen;

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use checkrein_core::{Standing, Start};
use checkrein_ledger::Error as LedgerError;
use checkrein_ledger::Origin;
use checkrein_session::Governor;
use checkrein_session::overview::{Board, Filter, Glance};
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyEventKind};
use unicode_truncate::UnicodeTruncateStr;

use self::keys::Desk;
use self::lines::Columns;

const TICK: Duration = Duration::from_secs(1);

/// The live runs and the periods' totals.
pub struct Scene<'g> {
    governor: &'g Governor,
    filter: &'g Filter,
    cwd: PathBuf,
    pub board: Board<'g>,
    pub standings: Vec<Standing>,
}

impl<'g> Scene<'g> {
    pub fn new(governor: &'g Governor, filter: &'g Filter) -> Result<Self, LedgerError> {
        let cwd = std::env::current_dir().unwrap_or_default();
        // The runs can be watched on a ledger whose books cannot be opened, as when it is read-only.
        let standings = governor.standings(&cwd).unwrap_or_default();
        Ok(Self { governor, filter, cwd, board: Board::new(governor)?, standings })
    }

    /// Says whether anything may have changed.
    pub fn refresh(&mut self) -> Result<bool, LedgerError> {
        let has_changed = self.board.refresh()?;
        if has_changed {
            self.standings = self.governor.standings(&self.cwd).unwrap_or_default();
        }
        Ok(has_changed)
    }

    pub fn runs(&self) -> Vec<&Glance> {
        let mut is_wanted = self.filter.test();
        self.board.runs().into_iter().filter(|run| is_wanted(&Origin::of(&run.summary.start))).collect()
    }
}

/// Prints every run, with no colour.
pub fn print(scene: &Scene, width: usize, out: &mut impl Write) -> io::Result<()> {
    let runs = scene.runs();
    let columns = Columns::new(width, &runs);
    let body = runs.iter().flat_map(|run| columns.run(run, scene.board.rate(run)));
    let mut all = lines::head(scene, &runs, width).into_iter().chain([columns.titles()]).chain(body);
    all.try_for_each(|line| writeln!(out, "{}", line.to_string().unicode_truncate(width).0.trim_end()))
}

/// Takes over the terminal until the person leaves.
pub fn watch(scene: Scene) -> io::Result<()> {
    let is_told_to_end = Arc::new(AtomicBool::new(false));
    #[cfg(unix)]
    for signal in [signal_hook::consts::SIGTERM, signal_hook::consts::SIGINT] {
        signal_hook::flag::register(signal, is_told_to_end.clone())?;
    }
    let ended = ratatui::try_init().and_then(|mut terminal| follow(&mut terminal, scene, &is_told_to_end));
    ended.and(ratatui::try_restore())
}

fn follow(terminal: &mut DefaultTerminal, mut scene: Scene, is_told_to_end: &AtomicBool) -> io::Result<()> {
    let (mut desk, mut is_stale, mut due) = (Desk::default(), true, Instant::now() + TICK);
    while !desk.is_done && !is_told_to_end.load(Ordering::Relaxed) {
        // Keys that are waiting come first, so that one which is held down does not run ahead of the screen.
        if is_stale && !event::poll(Duration::ZERO)? {
            terminal.draw(|frame| screen::draw(frame, &scene, &mut desk))?;
            is_stale = false;
        }
        let mut has_acted = false;
        if event::poll(due.saturating_duration_since(Instant::now()))? {
            if let Event::Key(key) = event::read()?
                && key.kind == KeyEventKind::Press
            {
                has_acted = desk.press(key, &scene);
            }
            is_stale = true;
        }
        if has_acted || Instant::now() >= due {
            let refreshed = scene.refresh();
            is_stale |= desk.trouble.is_some() || !matches!(refreshed, Ok(false));
            desk.trouble = refreshed.err().map(|error| error.to_string());
            due = Instant::now() + TICK;
        }
    }
    Ok(())
}

/// What a person knows a run by: its name, or else its task.
fn subject(Start { name, task, .. }: &Start) -> String {
    match name {
        Some(name) if task.is_empty() => name.clone(),
        Some(name) => format!("{name}: {}", &**task),
        None => task.to_string(),
    }
}
