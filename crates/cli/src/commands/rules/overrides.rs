//! `checkrein rules override`

use std::fmt;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use checkrein_ledger::Ledger;
use checkrein_session::grants::{Chain, Link, Overrides, Scope, Standing};
use jiff::Timestamp;
use serde::Serialize;

use crate::commands::this_project;
use crate::output::{self, Format, Outcome, printable};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("task").required(true).args(["rule", "list", "accept"]))]
pub struct Args {
    /// The `block` rule to set aside
    #[arg(requires = "reason")]
    rule: Option<String>,
    /// Why, for the record
    #[arg(long, requires = "rule")]
    reason: Option<String>,
    /// How long it lasts
    #[arg(long, default_value = "1d", value_parser = checkrein_policy::amount::duration)]
    expires: Duration,
    /// Only for the files that these patterns name
    #[arg(long, alias = "path", num_args = 1.., requires = "rule")]
    paths: Vec<String>,
    /// Only for this exact shell line
    #[arg(long, requires = "rule")]
    command: Option<String>,
    /// Only for work on this commit
    #[arg(long, requires = "rule")]
    commit: Option<String>,
    /// The Ed25519 key to sign with; a public one, if your SSH agent has the rest [default: ~/.ssh/id_ed25519]
    #[arg(long, requires = "rule")]
    key: Option<PathBuf>,
    /// Verify and list the overrides, and exit with 1 if their chain is broken
    #[arg(long, visible_alias = "verify")]
    list: bool,
    /// Accept that the last rows are gone, as on an older branch
    #[arg(long)]
    accept: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Report(Chain);

pub fn run(args: Args) -> Outcome {
    let (project, ledger) = (this_project()?, Ledger::of_user());
    let overrides = Overrides::new(&project, &ledger);
    let chain = match args.rule.zip(args.reason) {
        Some((rule, reason)) => {
            let scope = Scope { paths: args.paths, command: args.command, commit: args.commit };
            let link = overrides.add(&rule, &reason, scope, args.expires, args.key.as_deref())?;
            eprintln!("Added to {}. Commit it, for CI to see it.", printable(&overrides.path().to_string_lossy()));
            Chain { links: vec![link], ..Chain::default() }
        }
        None if args.accept => overrides.accept(Timestamp::now())?,
        None => overrides.verify(Timestamp::now()),
    };
    let status = if chain.broken.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS };
    output::report(&Report(chain), args.format)?;
    Ok(status)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0 == Chain::default() {
            return f.write_str("There are no overrides.");
        }
        for Link { terms, signer, standing, .. } in &self.0.links {
            let standing = match standing {
                _ if self.0.broken.is_some() => "void",
                Standing::Valid => "valid",
                Standing::Expired => "expired",
                Standing::UnknownSigner => "void",
            };
            let Scope { paths, command, commit } = &terms.scope;
            let limits: Vec<_> = paths.iter().chain(command).chain(commit).map(|limit| format!("`{limit}`")).collect();
            let scope = if limits.is_empty() { "anything".to_owned() } else { limits.join(", ") };
            let (rule, signer) = (&terms.rule, signer.as_deref().unwrap_or("an unknown signer"));
            let row = format!("{rule}, for {scope}, until {}, by {signer}: {}", terms.expires_at, terms.reason);
            writeln!(f, "{standing:<8} {}", printable(&row))?;
        }
        self.0.faults().iter().try_for_each(|fault| writeln!(f, "{}", printable(fault)))
    }
}
