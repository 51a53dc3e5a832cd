//! `checkrein audit [PATH…]`

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use checkrein_audit::{Audit, Fault, Keep, Page, Period, Sources, When};
use checkrein_core::Policy;
use checkrein_hosts::HOSTS;
use checkrein_ledger::Ledger;
use indicatif::{ProgressBar, ProgressStyle};

use super::this_project;
use crate::ledger::Choice;
use crate::output::{self, Format, Outcome, printable};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    recorded: Recorded,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also write the report as one page, to pass around
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

/// The recorded runs that a command goes over.
#[derive(clap::Args)]
pub struct Recorded {
    /// Files or folders of recorded runs [default: the ledger if it is a database, else the hosts' logs]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    ledger: Choice,
    #[command(flatten)]
    dates: Dates,
}

#[derive(clap::Args)]
pub struct Dates {
    /// Only runs from this day (2027-01-05), month (2027-01) or time ago (30d) on
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
    /// Only runs up to the end of this day or month, or up to this time ago
    #[arg(long, value_name = "WHEN")]
    until: Option<When>,
}

impl Recorded {
    /// These paths and that ledger; the user's ledger if neither is given.
    pub fn or_own_ledger(paths: Vec<PathBuf>, mut ledger: Choice, dates: Dates) -> Self {
        let own = Ledger::of_user();
        if paths.is_empty() && !own.blocks() {
            ledger.ledger.get_or_insert_with(|| own.home().into());
        }
        Self { paths, ledger, dates }
    }

    /// The files and folders to read. The records in a database are copied into `scratch`.
    fn places(&self, scratch: &Path) -> Result<Vec<PathBuf>, Box<dyn Error>> {
        refuse_urls(&self.paths)?;
        let mut places = self.paths.clone();
        if self.ledger.ledger.is_some() || (places.is_empty() && Ledger::of_user().blocks()) {
            let ledger = self.ledger.open()?;
            let files = ledger.files(scratch)?;
            if !files.join("sessions").exists() {
                return Err(format!("no runs in {ledger} yet; give the PATH of some recorded runs").into());
            }
            places.push(files);
        }
        Ok(places)
    }

    /// Replays them under the policy of the project that the command runs in, and names the files with faults.
    pub fn audit(&self, keep: Keep) -> Result<(Audit, Policy), Box<dyn Error>> {
        let policy = this_project()?.policy()?;
        let scratch = tempfile::tempdir()?;
        let places = self.places(scratch.path())?;
        let sources = match places.as_slice() {
            [] => hosts_logs()?,
            paths => Sources::at(paths)?,
        };
        let sources = sources.during(Period { since: self.dates.since.clone(), until: self.dates.until.clone() });
        let style = ProgressStyle::with_template("Replaying {wide_bar} {bytes} of {total_bytes}, {eta} left")?;
        let bar = ProgressBar::new(sources.bytes()).with_style(style);
        bar.enable_steady_tick(Duration::from_millis(200));
        let audit = Audit::of(&sources, &policy, keep, |bytes| bar.inc(bytes));
        bar.finish_and_clear();
        warn_of(&audit.skipped, &audit.damaged);
        match audit.left_out() {
            Some(runs) if audit.runs.is_empty() => {
                return Err(format!("found no runs in that period, only {runs}; widen --since or --until").into());
            }
            Some(runs) => eprintln!("Left out {runs}."),
            None => {}
        }
        if audit.runs.is_empty() {
            let titles: Vec<_> = HOSTS.iter().filter(|host| host.log.is_some()).map(|host| host.setup.title).collect();
            let hosts = format!("the logs of {}; give the PATH of some recorded runs", titles.join(", "));
            let place = if places.is_empty() { &hosts } else { "those paths" };
            return Err(format!("found no runs in {place}").into());
        }
        Ok((audit, policy))
    }
}

/// The logs that the hosts keep for this user.
pub(super) fn hosts_logs() -> Result<Sources, &'static str> {
    Ok(Sources::of_hosts(&std::env::home_dir().ok_or("there is no home folder; set HOME, or give a PATH")?))
}

/// A URL may hold a password, which an error about a missing file would print.
pub(super) fn refuse_urls(paths: &[PathBuf]) -> Result<(), &'static str> {
    let has_url = paths.iter().any(|path| path.to_string_lossy().contains("://"));
    if has_url { Err("a PATH is a file or a folder; give a URL with --ledger") } else { Ok(()) }
}

/// Names the files that were not read, and those that were only in part.
pub(super) fn warn_of(skipped: &[Fault], damaged: &[Fault]) {
    for (what, faults) in [("skipped", skipped), ("skipped part of", damaged)] {
        faults.iter().for_each(|fault| eprintln!("warning: {what} {}: {}", printable(&fault.path), fault.why));
    }
}

pub fn run(args: Args) -> Outcome {
    let (audit, policy) = args.recorded.audit(Keep { timelines: args.html.is_some(), ..Keep::default() })?;
    if let Some(file) = &args.html {
        write_page(&Page::of(&audit, &policy), file)?;
        eprintln!("Wrote the page to {}.", printable(&file.to_string_lossy()));
    }
    output::report(&audit, args.format)?;
    Ok(ExitCode::from(u8::from(audit.has_findings())))
}

/// Writes the page, but over no file of another kind: `--html logs/*` would name a recorded run.
fn write_page(page: &Page, file: &Path) -> Result<(), String> {
    let is_html = file.extension().is_some_and(|end| ["html", "htm"].iter().any(|html| end.eq_ignore_ascii_case(html)));
    if !is_html && file.metadata().is_ok_and(|found| found.is_file() && found.len() > 0) {
        return Err(format!("--html would overwrite {}; give it a name that ends in .html", file.display()));
    }
    std::fs::write(file, page.to_string()).map_err(|cause| format!("cannot write {}: {cause}", file.display()))
}
