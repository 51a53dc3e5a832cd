//! A finding as annotated source.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use checkrein_core::Excerpt;

use crate::{Finding, Severity, Tree};

/// Of a longer line, only the place of the finding is shown.
const LONGEST_LINE: usize = 1000;

impl Tree {
    /// A finding over several lines, with its place underlined.
    pub fn render(&self, finding: &Finding) -> String {
        let Some(file) = self.file(finding) else { return finding.message.clone() };
        let line = Some(file.line_around(finding.span.start)).filter(|line| line.len() <= LONGEST_LINE);
        let part = line.unwrap_or_else(|| finding.span.clone());
        let written = file.text().get(part.clone()).and_then(|it| it.lines().next()).unwrap_or_default().trim_end();
        let excerpt = Excerpt::from(written);
        let shown = excerpt.lines().next().unwrap_or_default();
        // A secret's stand-in moves what follows it, so then all is underlined.
        let marked = if shown == written {
            [finding.span.start, finding.span.end].map(|at| at.saturating_sub(part.start))
        } else {
            [0, shown.len()]
        };
        let [from, to] = marked.map(|at| shown.floor_char_boundary(at));
        let level = match finding.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Info => Level::INFO,
        };
        let help = format!("{}{}", finding.help, if finding.fix.is_some() { " (`--fix` does this)" } else { "" });
        let cell = finding.cell.map(|cell| format!(":cell {}", cell.number)).unwrap_or_default();
        let source = Snippet::source(shown).line_start(finding.cell.map_or(finding.line, |cell| cell.line));
        let source = source.path(format!("{}{cell}", finding.path.display()));
        let report = level.primary_title(&finding.message).id(finding.rule);
        let report = report.element(source.annotation(AnnotationKind::Primary.span(from..to)));
        Renderer::plain().render(&[report.element(Level::HELP.message(help))])
    }
}
