//! How commands print and end.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

pub use checkrein_core::printable;
use clap::ValueEnum;
use serde::Serialize;

/// How a command ends: with a status, or with an error that makes it 2.
pub type Outcome = Result<ExitCode, Box<dyn std::error::Error>>;

/// The form of a report.
#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// For a person
    #[default]
    Text,
    /// For a script
    Json,
}

// The arguments of a command that takes only the form of its report.
#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

/// Standard output, buffered. Flush it to learn whether the writing worked.
pub fn stdout() -> impl Write {
    BufWriter::new(io::stdout().lock())
}

/// Prints `value` as JSON.
pub fn json(value: &impl Serialize) -> io::Result<()> {
    let mut out = stdout();
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

/// Prints `value` in the form asked for.
pub fn report(value: &(impl Serialize + Display), format: Format) -> io::Result<()> {
    match format {
        Format::Json => json(value),
        Format::Text => writeln!(io::stdout(), "{}", value.to_string().trim_end()),
    }
}

/// Passes over a closed pipe: a reader that has seen enough must not turn a failure into a pass.
pub fn despite_closed_pipe(printed: io::Result<()>) -> io::Result<()> {
    printed.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// The exit status for an outcome. A reader that has seen enough, like `head`, is no error.
pub fn exit(outcome: Outcome) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        let lines: Vec<_> = error.to_string().lines().map(printable).collect();
        let _ = writeln!(io::stderr(), "error: {}", lines.join("\n"));
        ExitCode::from(2)
    })
}
