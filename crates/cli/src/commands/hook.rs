//! `checkrein hook HOST`

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use checkrein_hooks::Stdin;
use checkrein_hosts::Host;
use checkrein_session::{Enclosing, Governor};

use crate::output::Outcome;

/// How long the hook that begins a run stays for the hourly removal of old records.
const LONGEST_TIDY: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    /// The host that is calling
    #[arg(value_parser = super::host_parser())]
    host: &'static Host,
    /// How long the host waits for this hook, which may then wait for a person; `checkrein init` sets it
    #[arg(long, value_name = "SECONDS", default_value_t = 0, hide_default_value = true)]
    timeout: u64,
}

pub fn run(args: Args) -> Outcome {
    let governor = Governor::new().inside(Enclosing::from_env());
    let reply = checkrein_hooks::hook_within(args.host, &governor, Stdin, Duration::from_secs(args.timeout));
    // A host that has stopped listening cannot be told so, and to most of them status 2 would mean a refusal.
    let _ = io::stderr().write_all(reply.stderr.as_bytes());
    let _ = io::stdout().write_all(reply.stdout.as_bytes());
    governor.ledger().finish_tidying(LONGEST_TIDY);
    Ok(if reply.fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

impl Args {
    /// The arguments, if they are exactly `hook HOST`, with or without `--timeout SECONDS`.
    pub fn recognise(mut words: impl Iterator<Item = OsString>) -> Option<Self> {
        words.next().filter(|command| command == "hook")?;
        let host = checkrein_hosts::named(words.next()?.to_str()?)?;
        let timeout = match words.next() {
            Some(option) if option == "--timeout" => words.next()?.to_str()?.parse().ok()?,
            Some(_) => return None,
            None => 0,
        };
        words.next().is_none().then_some(Self { host, timeout })
    }
}
