//! Lays the totals and the runs out as lines of a given width.

use std::iter;
use std::time::Duration;

use checkrein_core::units::{clocked, counted, grouped};
use checkrein_core::{Branch, Money, Pool, one_line};
use checkrein_session::overview::{Glance, State};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use unicode_truncate::UnicodeTruncateStr;

use super::{Scene, subject};
use crate::commands::runs::last_part;
use crate::glance::{self, Meter};

/// From this width on, a run has a bar for each of its limits. Below it, only for the nearest.
const WIDE: usize = 160;
const ID: usize = 6;
const HOST: usize = 8;
const BAR: usize = 5;
const RATE: usize = 7;
/// The titles of a run's gauges, and the room for each one's words.
const GAUGES: [(&str, usize); 4] = [("STEPS", 18), ("TIME", 14), ("TOKENS", 21), ("COST", 15)];
const NEAREST: (&str, usize) = ("BUDGET", 16);
const MOST_SUBAGENTS: usize = 8;
const MOST_NOTES: usize = 3;
/// A silence is mentioned once it has lasted this long.
const QUIET: Duration = Duration::from_mins(1);

/// `text`, made inert, in exactly `width` columns.
pub fn fit(text: &str, width: usize) -> String {
    let line = one_line(text, 4 * width + 1);
    let is_cut = line.unicode_truncate(width).0.len() < line.len();
    let mark = if is_cut && width > 0 { "…" } else { "" };
    let (kept, used) = line.unicode_truncate(width - mark.chars().count());
    format!("{kept}{mark}{:room$}", "", room = width.saturating_sub(used + mark.chars().count()))
}

/// The counts of the runs, and the periods' totals.
pub fn head(scene: &Scene, runs: &[&Glance], width: usize) -> Vec<Line<'static>> {
    let count = |name| (name, runs.iter().filter(|run| run.state.is(name)).count() as u64);
    let counts = ["open", "waiting", "stopped", "abandoned"].map(count).into_iter();
    let counts = counts.filter(|&(name, count)| count > 0 || name == "open");
    let rate = runs.iter().fold(Money(0), |sum, run| Money(sum.0.saturating_add(scene.board.rate(run).0)));
    let words: Vec<_> = counts.map(|(name, count)| format!("{} {name}", grouped(count))).collect();
    let words = format!("{} · {} an hour · {}", words.join(" · "), dollars(rate), scene.governor.ledger());
    let mut lines = vec![Line::from(vec!["checkrein  ".bold(), fit(&words, width.saturating_sub(11)).into()])];

    let totals = scene.standings.iter().filter(|it| it.pool == Pool::All && it.limits.is_endless());
    let totals = totals.map(|it| format!("{} {} in {}", glance::title(it), it.spent.cost, counted(it.runs, "run")));
    let totals = totals.collect::<Vec<_>>().join(" · ");
    let notable: Vec<_> = scene.standings.iter().filter(|it| glance::is_notable(it)).collect();
    let margin = notable.iter().map(|it| glance::title(it).chars().count()).max().unwrap_or(0).clamp(9, 30);
    for standing in notable {
        let mut meters = glance::meters(standing);
        meters.sort_by_key(|meter| meter.fullness.is_none());
        let mut line = Line::from(fit(&glance::title(standing), margin));
        for meter in meters {
            let bar = meter.fullness.map(|fullness| [bar(fullness, 2 * BAR), " ".into()]).into_iter().flatten();
            let spans: Vec<_> = iter::once("  ".into()).chain(bar).chain([meter.words.into()]).collect();
            if line.width() + spans.iter().map(Span::width).sum::<usize>() <= width {
                line.extend(spans);
            }
        }
        lines.push(line);
    }
    lines.extend((!totals.is_empty()).then(|| fit(&totals, width).into()));
    lines.push(Line::default());
    lines
}

/// The widths of the columns that vary.
pub struct Columns {
    width: usize,
    state: usize,
    project: usize,
    /// Of all that comes before the bars.
    left: usize,
}

impl Columns {
    pub fn new(width: usize, runs: &[&Glance]) -> Self {
        let widest = |of: fn(&Glance) -> usize| runs.iter().map(|run| of(run)).max().unwrap_or(0);
        let state =
            if width >= WIDE { widest(|run| run.state.headline().len()) } else { widest(|run| word(run).len()) };
        let project = widest(|run| Span::raw(last_part(&run.summary.start.project)).width());
        let columns = Self { width, state: state.max(5), project: project.min(width / 8).max(7), left: 0 };
        let bars: usize = columns.gauges().iter().map(|(_, room)| BAR + room + 2).sum();
        Self { left: width.saturating_sub(bars + RATE), ..columns }
    }

    pub fn titles(&self) -> Line<'static> {
        let mut line = self.front(["RUN", "STATE", "PROJECT", "HOST", "TASK"], Style::new());
        line.extend(self.gauges().iter().map(|(title, room)| format!(" {}", fit(title, BAR + room + 1)).into()));
        line.push_span(format!("{:>RATE$}", "$/HOUR"));
        line.bold().underlined()
    }

    /// A run's own line, the tree of its agents, and what the person should know of it.
    pub fn run(&self, run: &Glance, rate: Money) -> Vec<Line<'static>> {
        let (start, state) = (&run.summary.start, run.state);
        let id: String = start.id.chars().take(ID).collect();
        let (status, labels) = if self.is_wide() { (state.headline(), &*start.labels) } else { (word(run), &[][..]) };
        let task: String = labels.iter().map(|label| format!("[{label}] ")).chain([subject(start)]).collect();
        let mut own = self.front([&id, &status, last_part(&start.project), &start.host, &task], colour(state));
        own.extend(run.agents.iter().take(1).flat_map(|top| self.bars(top)));
        own.push_span(format!("{:>RATE$}", if state.is_open() { dollars(rate) } else { String::new() }));
        iter::once(own).chain(self.tree(run)).chain(self.notes(run)).collect()
    }

    fn is_wide(&self) -> bool {
        self.width >= WIDE
    }

    fn gauges(&self) -> &'static [(&'static str, usize)] {
        if self.is_wide() { &GAUGES } else { &[NEAREST] }
    }

    fn front(&self, [id, state, project, host, task]: [&str; 5], style: Style) -> Line<'static> {
        let cell = |text, width| fit(text, width) + " ";
        let mut line = Line::from(cell(id, ID));
        line.push_span(Span::styled(cell(state, self.state), style));
        line.push_span(cell(project, self.project));
        line.extend((self.width >= 100).then(|| cell(host, HOST).into()));
        line.push_span(fit(task, self.left.saturating_sub(line.width())).bold());
        line
    }

    fn bars(&self, agent: &Branch) -> Vec<Span<'static>> {
        let meters = agent.gauges().map(Meter::from);
        let meters: Vec<_> = if self.is_wide() { meters.into() } else { Meter::fullest(meters).into_iter().collect() };
        let spans = meters.into_iter().zip(self.gauges()).flat_map(|(meter, &(_, room))| {
            let bar = meter.fullness.map_or_else(|| " ".repeat(BAR).into(), |fullness| bar(fullness, BAR));
            let words = if meter.words.chars().count() > room { meter.words.replace(" of ", "/") } else { meter.words };
            [" ".into(), bar, " ".into(), fit(&words, room).into()]
        });
        spans.collect()
    }

    /// The top agent and the subagents at work, each with its last action.
    fn tree(&self, run: &Glance) -> Vec<Line<'static>> {
        let at_work: Vec<_> =
            run.agents.iter().filter(|it| it.level == 0 || (!it.ended && run.state.is_open())).collect();
        let (shown, rest) = at_work.split_at(at_work.len().min(1 + MOST_SUBAGENTS));
        let silence = checkrein_session::now().since(run.heard);
        let mut lines = Vec::new();
        for (at, agent) in shown.iter().enumerate() {
            // Whether the branch at a level goes on below this line.
            let goes_on =
                |level| at_work.iter().skip(at + 1).find(|it| it.level <= level).is_some_and(|it| it.level == level);
            let stems: String = (0..agent.level.min(8)).map(|level| if goes_on(level) { "│ " } else { "  " }).collect();
            let stem = format!("  {stems}{} ", if goes_on(agent.level) { '├' } else { '└' });
            let mut line = Line::from(vec![stem.dim(), format!("{} ", one_line(&agent.name, 20)).cyan()]);
            if agent.level == 0 && silence >= QUIET {
                line.push_span(format!("({} ago) ", clocked(Duration::from_mins(silence.as_secs() / 60))).dim());
            }
            let room = if agent.level == 0 { self.width } else { self.left };
            line.push_span(fit(&agent.last_action, room.saturating_sub(line.width())));
            line.extend(if agent.level == 0 { Vec::new() } else { self.bars(agent) });
            lines.push(line);
        }
        lines.extend((!rest.is_empty()).then(|| format!("    └ and {} more", rest.len()).dim().into()));
        lines
    }

    /// What it waits for, why it was stopped, what its agents were told, and what weakened its guard.
    fn notes(&self, run: &Glance) -> Vec<Line<'static>> {
        let note = |sign: char, words: &str, style: Style| {
            Line::styled(format!("  {sign} {}", fit(words, self.width.saturating_sub(4))), style)
        };
        let filed = run.approvals.iter().map(|call| format!("waits for approval {}: {}", call.id, call.label));
        let asked = run.summary.question.iter().filter(|_| run.state.is_waiting && run.approvals.is_empty());
        let waits = filed.chain(asked.map(|call| format!("waits for an answer in its host: {call}")));
        let left = run.waits_until.map(|until| clocked(until.since(checkrein_session::now())));
        let waits = waits.chain(left.map(|left| format!("waits {left} more for an extension")));
        let at_work = run.agents.iter().filter(|agent| run.state.is_open() && !agent.ended);
        let warnings = at_work.filter_map(|agent| Some(format!("{} {}", agent.name, agent.warning?.words())));
        let waits = waits.take(MOST_NOTES).map(|words| note('?', &words, Color::Yellow.into()));
        let why = run.why.iter().map(|why| note('■', why, Color::Red.into()));
        let warnings = warnings.chain(run.caveats.iter().cloned()).take(MOST_NOTES);
        waits.chain(why).chain(warnings.map(|words| note('!', &words, Color::Magenta.into()))).collect()
    }
}

/// Its state in one word.
fn word(run: &Glance) -> String {
    run.state.headline().split(':').next().unwrap_or_default().to_owned()
}

fn colour(state: State) -> Style {
    match state {
        _ if state.stopped().is_some() => Style::new().red().bold(),
        State { is_waiting: true, .. } => Style::new().yellow().bold(),
        _ if state.is_open() => Style::new().green(),
        _ => Style::new().dim(),
    }
}

/// It is full only at the limit.
fn bar(fullness: f64, width: usize) -> Span<'static> {
    let filled = if fullness >= 1.0 { width } else { ((fullness * width as f64).round() as usize).min(width - 1) };
    let colour = match fullness {
        1.0.. => Color::Red,
        0.8.. => Color::Yellow,
        _ => Color::Green,
    };
    ("█".repeat(filled) + &"░".repeat(width - filled)).fg(colour)
}

fn dollars(money: Money) -> String {
    let usd = money.usd();
    if usd >= 99.995 || money.0 == 0 { format!("${usd:.0}") } else { format!("${usd:.2}") }
}
