//! `checkrein check [RUN | TRACE_FILE]`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use checkrein_core::rules::Severity;
use checkrein_lint::Severity as Level;
use checkrein_rulebook::check::{self, Author, Breach, Check, Report, Row, Subject};

use crate::findings::{self, Finding, Format};
use crate::ledger::Choice;
use crate::output::{self, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// A run's id, or a trace file [default: this project's latest run, else the uncommitted changes]
    #[arg(value_name = "RUN | TRACE_FILE", conflicts_with = "base")]
    subject: Option<String>,
    /// Score the changes since this branch or commit, by its rules; with no REF, the uncommitted ones
    #[arg(long, visible_alias = "diff", alias = "since", value_name = "REF", num_args = 0..=1, default_missing_value = "HEAD")]
    base: Option<String>,
    /// End the diff at this commit, not at the work tree
    #[arg(long, value_name = "REF", requires = "base")]
    head: Option<String>,
    /// Who made all of the diff, for the rules that bind only agents [default: as its commits show]
    #[arg(long, value_enum, requires = "base")]
    author: Option<Who>,
    /// Use this rule file, not the project's
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// Use this scope contract for a trace or a diff, not the project's
    #[arg(long, value_name = "FILE")]
    scope: Option<PathBuf>,
    /// The trace to score, in a file that holds several
    #[arg(long, value_name = "NAME", requires = "subject")]
    member: Option<String>,
    /// Run the project's own checks on a trace or a diff, without `checkrein trust`
    #[arg(long)]
    trust: bool,
    /// Where the report for a gate goes [default: rule_report.json in the lesson's layout, else nowhere]
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Write SARIF to this file too
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    ledger: Choice,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Who {
    Agent,
    Person,
}

pub fn run(args: Args) -> Outcome {
    let (cwd, ledger) = (&std::env::current_dir()?, &args.ledger.open()?);
    let file = args.report.as_deref().or_else(|| check::expected_report(cwd, args.subject()));
    let outputs: Vec<_> = file.into_iter().chain(args.sarif.as_deref()).collect();
    let check = Check {
        cwd,
        ledger,
        rules: args.rules.as_deref(),
        scope: args.scope.as_deref(),
        trust: args.trust,
        author: args.author.map(|who| match who {
            Who::Agent => Author::Agent,
            Who::Person => Author::Person,
        }),
        outputs: &outputs,
    };
    let report = check.score(args.subject()).inspect_err(|error| {
        file.map_or(Ok(()), |file| check::retract(file, error)).unwrap_or_else(|error| eprintln!("warning: {error}"));
    })?;
    file.map_or(Ok(()), |file| check::save_json(file, &report.rules))?;
    if let Some(path) = &args.sarif {
        check::save_json(path, &findings::sarif(&findings_in(&report)))?;
    }
    output::despite_closed_pipe(args.print(&report))?;
    Ok(u8::from(report.blocked).into())
}

impl Args {
    fn subject(&self) -> Subject<'_> {
        let is_file = |name: &str| name.contains(['/', '\\']) || name.ends_with(".json") || Path::new(name).is_file();
        match (self.subject.as_deref(), self.base.as_deref()) {
            (Some(name), _) if is_file(name) => Subject::Trace(Path::new(name), self.member.as_deref()),
            (Some(id), _) => Subject::Run(id),
            (_, Some(base)) => match base.split_once("...").or_else(|| base.split_once("..")) {
                Some((base, "")) => Subject::Diff(base, Some("HEAD")),
                Some((base, head)) => Subject::Diff(base, Some(head)),
                None => Subject::Diff(base, self.head.as_deref()),
            },
            (None, None) => Subject::Latest,
        }
    }

    fn print(&self, report: &Report) -> io::Result<()> {
        match self.format {
            Format::Text => output::report(report, output::Format::Text),
            Format::Json => output::json(report),
            Format::Sarif => output::json(&findings::sarif(&findings_in(report))),
            Format::Github => {
                let mut out = output::stdout();
                write!(out, "{}", findings::for_log(&report.to_string()))?;
                findings_in(report)
                    .iter()
                    .try_for_each(|finding| writeln!(out, "{}", findings::annotation(finding)))?;
                out.flush()
            }
        }
    }
}

/// Each breach that fails a rule, and each rule that was not judged. One with no file is shown at its rule's heading.
fn findings_in<'a>(report: &'a Report) -> Vec<Finding<'a>> {
    let finding = |row: &'a Row, level, message, breach: Option<&Breach>| {
        let place = breach.and_then(|breach| Some((breach.path.as_ref()?, breach.line.unwrap_or(1))));
        let (path, line) = place.unwrap_or((&row.place.file, row.place.line));
        Finding { rule: &row.slug, about: &row.says, level, message, path: format!("{}{path}", report.prefix), line }
    };
    let mut findings = Vec::new();
    for row in &report.rules {
        let level = match row.severity {
            Severity::Block => Level::Error,
            Severity::Warn => Level::Warning,
            Severity::Info => Level::Info,
        };
        let failing = row.breaches.iter().filter(|breach| breach.fails());
        findings
            .extend(failing.map(|breach| finding(row, level, format!("\"{}\" But: {breach}", row.says), Some(breach))));
        findings.extend(row.why.iter().map(|why| finding(row, Level::Info, format!("Not judged: {why}."), None)));
    }
    findings
}
