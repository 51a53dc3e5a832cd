//! `checkrein hook HOST`

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use checkrein::{Enclosing, Governor};
use checkrein_hosts::Host;

use crate::output::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The host that is calling
    #[arg(value_parser = super::host_parser())]
    host: &'static dyn Host,
}

impl Args {
    /// The arguments, if they are exactly `hook HOST`.
    pub fn recognise(mut words: impl Iterator<Item = OsString>) -> Option<Self> {
        words.next().filter(|command| command == "hook")?;
        let host = checkrein_hosts::named(words.next()?.to_str()?)?;
        words.next().is_none().then_some(Self { host })
    }

    pub fn run(self) -> Outcome {
        let reply =
            checkrein_hosts::hook(self.host, &Governor::new().inside(Enclosing::from_env()), io::stdin().lock());
        // A host that has stopped listening cannot be told so, and to most of them status 2 would mean a refusal.
        let _ = io::stderr().write_all(reply.stderr.as_bytes());
        let _ = io::stdout().write_all(reply.stdout.as_bytes());
        Ok(if reply.fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}
