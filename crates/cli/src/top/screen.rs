//! Draws one frame. Only the runs that are on it are laid out.

use checkrein_core::one_line;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Text};
use unicode_truncate::UnicodeTruncateStr;

use super::Scene;
use super::keys::{Desk, Mode, Page};
use super::lines::{self, Columns, fit};

const KEYS: &str = "↑↓ · enter open · s stop · e extend · a approve · / find · q quit";
const AMOUNTS: &str = "100, $5, 30m, 2M tokens; or just enter";

pub fn draw(frame: &mut Frame, scene: &Scene, desk: &mut Desk) {
    let [body, foot] = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(frame.area());
    let place = if let Mode::Approving(_, page) | Mode::Reading(page) = &mut desk.mode {
        desk.page = body.height.into();
        draw_page(frame, body, page)
    } else {
        draw_runs(frame, body, scene, desk)
    };
    let mut line = footer(desk, usize::from(foot.width).saturating_sub(place.len() + 1));
    line.push_span(format!(" {place}").dim());
    frame.render_widget(line, foot);
}

/// Returns how far down the person is.
fn draw_runs(frame: &mut Frame, area: Rect, scene: &Scene, desk: &mut Desk) -> String {
    let ((runs, chosen), width) = (desk.runs(scene), area.width.into());
    let (columns, mut all) = (Columns::new(width, &runs), lines::head(scene, &runs, width));
    all.push(columns.titles());
    let room = usize::from(area.height).saturating_sub(all.len());
    let block = |at: usize| runs.get(at).map(|run| columns.run(run, scene.board.rate(run))).unwrap_or_default();
    // The first run of the screen that ends with the one at `last`.
    let first_for = |last: usize| {
        let heights = (0..=last).rev().scan(0, |height, at| {
            *height += block(at).len();
            Some((at, *height))
        });
        heights.take_while(|&(_, height)| height <= room).last().map_or(last, |(at, _)| at)
    };
    desk.first = desk.first.min(first_for(runs.len().saturating_sub(1))).clamp(first_for(chosen), chosen);
    desk.page = 0;
    for at in desk.first..runs.len() {
        if all.len() >= area.height.into() {
            break;
        }
        let marked = |(row, line): (usize, Line<'static>)| if at == chosen && row == 0 { mark(line) } else { line };
        all.extend(block(at).into_iter().enumerate().map(marked));
        desk.page += 1;
    }
    if runs.is_empty() {
        all.push(if desk.search.is_empty() { "No run is live." } else { "No live run has that text." }.dim().into());
    }
    frame.render_widget(Text::from(all), area);
    if runs.is_empty() { String::new() } else { format!("{} of {}", chosen + 1, runs.len()) }
}

/// A bar would look empty where it is full, were it reversed too.
fn mark(line: Line<'static>) -> Line<'static> {
    let mut is_front = true;
    let spans = line.spans.into_iter().map(|span| {
        is_front &= !span.content.starts_with(['█', '░']);
        if is_front { span.reversed() } else { span }
    });
    spans.collect()
}

/// No line is cut short: what a person approves may be in its end.
fn draw_page(frame: &mut Frame, area: Rect, page: &mut Page) -> String {
    let rows: Vec<_> = page.lines.iter().flat_map(|line| wrapped(line, area.width.into())).collect();
    let height = usize::from(area.height);
    page.scrolled = page.scrolled.min(rows.len().saturating_sub(height));
    frame.render_widget(rows.iter().copied().skip(page.scrolled).take(height).collect::<Text>(), area);
    let below = rows.len().saturating_sub(page.scrolled + height);
    if below > 0 { format!("{below} more lines") } else { String::new() }
}

fn wrapped(line: &str, width: usize) -> impl Iterator<Item = &str> {
    let mut left = Some(line);
    std::iter::from_fn(move || {
        let text = left?;
        let (row, rest) = text.split_at_checked(text.unicode_truncate(width).0.len())?;
        left = Some(rest).filter(|rest| !rest.is_empty() && !row.is_empty());
        Some(row)
    })
}

fn footer(desk: &Desk, width: usize) -> Line<'static> {
    let ask = |words: String| Line::from(fit(&words, width).yellow().bold());
    match &desk.mode {
        Mode::Searching => ask(format!("Find: {}_", desk.search)),
        Mode::Stopping(run) => ask(format!("Stop {:.6} ({})? y/n", run.id, one_line(&run.subject, width / 2))),
        Mode::Extending(run, typed) => ask(format!("Extend {:.6} by: {typed}_ ({AMOUNTS})", run.id)),
        Mode::Approving(..) => ask("Let this call run once? y/n".to_owned()),
        Mode::Reading(_) => fit("↑↓ scroll · q back", width).dim().into(),
        Mode::Choosing => match (&desk.notice, &desk.trouble) {
            (Some(notice), _) => fit(notice, width).bold().into(),
            (_, Some(trouble)) => fit(&format!("Out of date: {trouble}"), width).red().bold().into(),
            _ if desk.search.is_empty() => fit(KEYS, width).dim().into(),
            _ => fit(&format!("Only `{}`; esc for all · {KEYS}", desk.search), width).dim().into(),
        },
    }
}
