//! Redirects and here-documents.

use brush_parser::ast::{self, IoRedirect};

use crate::context::{Context, Output};
use crate::shell::Shell;
use crate::target::Extent;

/// Where a command's standard streams were redirected.
#[derive(Default)]
pub struct Streams {
    /// The input that replaces the inherited one, and its text if known.
    pub input: Option<Output>,
    /// The file that it comes from, if it does.
    input_file: Option<String>,
    /// The file that takes the output, and whether it is appended to.
    output: Option<(String, bool)>,
}

impl Shell {
    pub fn redirect(&mut self, redirect: &IoRedirect, streams: &mut Streams) {
        use ast::IoFileRedirectKind as Kind;
        use ast::IoFileRedirectTarget::{Duplicate, Filename};
        let (descriptor, kind, word) = match redirect {
            IoRedirect::File(descriptor, kind, Filename(word) | Duplicate(word)) => (*descriptor, kind, word),
            IoRedirect::OutputAndError(word, append) => {
                (None, if *append { &Kind::Append } else { &Kind::Write }, word)
            }
            IoRedirect::File(..) => return,
            IoRedirect::HereString(_, word) => return streams.input = Some(Some(self.value(&word.value) + "\n")),
            IoRedirect::HereDocument(_, heredoc) => {
                let lines = heredoc.doc.value.split_inclusive('\n');
                let body: String =
                    lines.map(|line| line.trim_start_matches(|c| c == '\t' && heredoc.remove_tabs)).collect();
                self.spend(body.len());
                return streams.input = Some(Some(if heredoc.requires_expansion { self.heredoc(&body) } else { body }));
            }
        };
        for path in self.arguments(&word.value) {
            match kind {
                Kind::DuplicateInput => {}
                Kind::DuplicateOutput if path.bytes().all(|b| b.is_ascii_digit() || b == b'-') => {}
                Kind::Read => {
                    self.reads(&path, Extent::File);
                    streams.input = Some(self.recall(&path));
                    streams.input_file = Some(self.absolute(&path));
                }
                _ => {
                    if matches!(kind, Kind::ReadAndWrite) {
                        self.reads(&path, Extent::File);
                    }
                    // A redirect is read before its command is.
                    if self.writes(&path, Extent::File).is_some()
                        && let Some((_, command)) = self.reading.order.last_mut()
                    {
                        *command = self.reading.runs.len();
                    }
                    if descriptor.is_none_or(|descriptor| descriptor == 1) {
                        streams.output = Some((path, matches!(kind, Kind::Append)));
                    }
                }
            }
        }
    }

    pub fn with_streams(
        &mut self,
        streams: &Streams,
        context: Context<'_>,
        run: impl FnOnce(&mut Self, Context<'_>) -> Output,
    ) -> Output {
        let stdin = streams.input.as_ref().map_or(context.stdin, Option::as_deref);
        let input_file = if streams.input.is_some() { streams.input_file.as_deref() } else { context.input_file };
        let output = run(self, Context { stdin, input_file, ..context });
        let Some((path, append)) = &streams.output else { return output };
        self.remember(path, output.as_deref(), *append);
        Some(String::new())
    }
}
