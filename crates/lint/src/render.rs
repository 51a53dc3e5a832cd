//! A finding as annotated source.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::{Finding, Severity, Tree};

/// How much of a long line is shown on each side of a finding's start.
const CONTEXT: usize = 400;

impl Tree {
    /// A finding over several lines, with its place underlined.
    pub fn render(&self, finding: &Finding) -> String {
        let Some(file) = self.file(finding) else { return finding.message.clone() };
        let (text, line) = (file.text(), file.line_around(finding.span.start));
        let start = text.floor_char_boundary(line.start.max(finding.span.start.saturating_sub(CONTEXT)));
        let end = text.floor_char_boundary(line.end.min(finding.span.start + CONTEXT));
        let shown = text.get(start..end).unwrap_or_default().trim_end();
        let [from, to] =
            [finding.span.start, finding.span.end].map(|at| shown.floor_char_boundary(at.saturating_sub(start)));
        let level = match finding.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Info => Level::INFO,
        };
        let help = format!("{}{}", finding.help, if finding.fix.is_some() { " (`--fix` does this)" } else { "" });
        let source = Snippet::source(shown).line_start(finding.line).path(finding.path.to_string_lossy());
        let report = level.primary_title(&finding.message).id(finding.rule);
        let report = report.element(source.annotation(AnnotationKind::Primary.span(from..to)));
        Renderer::plain().render(&[report.element(Level::HELP.message(help))])
    }
}
