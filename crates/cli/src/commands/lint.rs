//! `checkrein lint [PATH…]`

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use checkrein_core::units::counted;
use checkrein_hooks::install::Site;
use checkrein_hosts::setup::Scope;
use checkrein_lint::{Finding, Host, Kind, RULES, Rule, Severity, Tree, no_such_rule};
use checkrein_session::{Checkout, plain_path};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use crate::findings::{self, Format};
use crate::output::{self, Outcome};

/// One fix can bring the next to light.
const FIX_ROUNDS: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Files and folders to check
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Make the safe fixes, and report what is left
    #[arg(long)]
    fix: bool,
    /// Say what a rule looks for, with a bad and a good sample
    #[arg(long, value_name = "RULE", value_parser = rule_named, exclusive = true)]
    explain: Option<&'static Rule>,
    /// Whose agents those outside any host's folder are [default: told from their keys]
    #[arg(long, value_name = "NAME", value_parser = host_parser())]
    host: Option<Host>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Report<'a> {
    findings: &'a [Finding],
    files_checked: usize,
    fixed: usize,
    unread: Vec<&'a str>,
}

pub fn run(args: Args) -> Outcome {
    if let Some(rule) = args.explain {
        writeln!(io::stdout(), "{rule}")?;
        return Ok(ExitCode::SUCCESS);
    }
    let (mut tree, mut fixed) = (args.walk()?, 0);
    let mut findings = tree.lint();
    for _ in 0..FIX_ROUNDS {
        if !args.fix || findings.iter().all(|finding| finding.fix.is_none()) {
            break;
        }
        fixed += tree.fix(&findings)?;
        tree = args.walk()?;
        findings = tree.lint();
    }
    let unread = tree.unread();
    let report = Report {
        findings: &findings,
        files_checked: tree.files.len() - unread.iter().filter(|(_, kind)| kind.is_some()).count(),
        fixed,
        unread: unread.iter().map(|(why, _)| why.as_str()).collect(),
    };
    output::despite_closed_pipe(args.print(&tree, &report))?;
    for why in &report.unread {
        eprintln!("warning: not checked: {}", output::printable(why));
    }
    eprintln!("{}", report.summary());
    // Source or a script that is huge or not text is generated. Any other file may hold a guard.
    let is_incomplete = unread.iter().any(|(_, kind)| !matches!(kind, Some(Kind::Source | Kind::Script)));
    let has_failed = findings.iter().any(|finding| finding.severity > Severity::Info);
    Ok(ExitCode::from(if is_incomplete { 2 } else { u8::from(has_failed) }))
}

impl Args {
    fn walk(&self) -> Result<Tree, Box<dyn std::error::Error>> {
        let mut tree = Tree::walk(&self.paths, self.host)?;
        if let Ok(site) = Site::here() {
            let has_hooks =
                |host: &Host| checkrein_hosts::named(host.name()).is_some_and(|it| site.has_hooks(it, Scope::User));
            tree.governed = Host::all().filter(has_hooks).collect();
        }
        tree.bad_settings().map_or(Ok(tree), |fault| Err(fault.into()))
    }

    fn print(&self, tree: &Tree, report: &Report) -> io::Result<()> {
        let mut out = output::stdout();
        let mut all = report.findings.iter();
        match self.format {
            Format::Json => output::json(report)?,
            Format::Sarif => output::json(&findings::sarif(&all.map(for_code_host).collect::<Vec<_>>()))?,
            Format::Github => all.try_for_each(|it| writeln!(out, "{}", findings::annotation(&for_code_host(it))))?,
            Format::Text => all.try_for_each(|it| {
                tree.render(it).lines().chain([""]).try_for_each(|line| writeln!(out, "{}", output::printable(line)))
            })?,
        }
        out.flush()
    }
}

impl Report<'_> {
    fn summary(&self) -> String {
        let mut parts = Vec::new();
        for (severity, thing) in [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Info, "note")]
        {
            let count = self.findings.iter().filter(|finding| finding.severity == severity).count();
            parts.extend((count > 0).then(|| counted(count, thing)));
        }
        let found = match (self.files_checked, parts.is_empty()) {
            (0, _) => "there is no agent file, instruction file or source here that git does not ignore".into(),
            (_, true) => "no findings".into(),
            (_, false) => parts.join(", "),
        };
        let fixed = if self.fixed > 0 { format!(" Fixed {}.", self.fixed) } else { String::new() };
        format!("Checked {}: {found}.{fixed}", counted(self.files_checked, "file"))
    }
}

fn for_code_host(finding: &Finding) -> findings::Finding<'_> {
    let cell = finding.cell.map(|it| format!("cell {}, line {}: ", it.number, it.line)).unwrap_or_default();
    findings::Finding {
        rule: finding.rule,
        about: rule_named(finding.rule).map_or("", |rule| rule.summary),
        level: finding.severity,
        message: format!("{cell}{}; {}", finding.message, finding.help),
        path: from_the_top(&finding.path)
            .unwrap_or_else(|| finding.path.clone())
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/"),
        line: finding.line,
    }
}

/// A code host knows a file by its path from the top of the repository, wherever `lint` was run.
fn from_the_top(file: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    let cwd = std::env::current_dir().ok()?;
    let within = |folder: &Path, file: &Path| Some(file.strip_prefix(Checkout::holding(folder)?.top).ok()?.to_owned());
    let real = || Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?));
    within(&cwd, &plain_path(&file)).or_else(|| real().and_then(|real| within(&real, &real)))
}

fn rule_named(name: &str) -> Result<&'static Rule, String> {
    RULES.iter().copied().find(|rule| rule.name == name).ok_or_else(|| format!("it names {}", no_such_rule(name)))
}

fn host_parser() -> impl TypedValueParser<Value = Host> {
    let names = PossibleValuesParser::new(Host::all().map(Host::name));
    names.try_map(|name| Host::all().find(|host| host.name() == name).ok_or("no such host"))
}
