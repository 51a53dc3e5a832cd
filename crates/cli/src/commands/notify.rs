//! `checkrein notify`

use std::io::{self, Write};
use std::process::ExitCode;

use checkrein_ledger::Ledger;
use checkrein_proxy::Poster;
use checkrein_session::notify::{Notice, Notifier, TO_DELIVER};

use super::this_project;
use crate::output::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// Post to a webhook for a courier. Its address is the first line of stdin, and the rest is the body
    #[arg(long, hide = true)]
    post: bool,
}

pub fn run(args: Args) -> Outcome {
    if args.post {
        return post();
    }
    let (project, ledger) = (this_project()?, Ledger::of_user());
    project.policy()?;
    let (notifiers, mut status) = (Notifier::all(&project, &ledger), ExitCode::SUCCESS);
    if notifiers.is_empty() {
        return Err("no checkrein.toml here has a `command` or a `webhook` under `[notify]`".into());
    }
    for notifier in notifiers {
        let sent = match notifier.is_trusted(&ledger) {
            true => notifier.courier(&Notice::trial()).and_then(|courier| courier.deliver()),
            false => Err(notifier.held_back().to_string()),
        };
        match sent {
            Ok(()) => writeln!(io::stdout(), "Sent a trial notice to {notifier}.")?,
            Err(why) => {
                eprintln!("error: {why}");
                status = ExitCode::FAILURE;
            }
        }
    }
    Ok(status)
}

fn post() -> Outcome {
    let input = io::read_to_string(io::stdin())?;
    let (address, body) = input.split_once('\n').unwrap_or_default();
    let posted = Poster::new(address, &[], TO_DELIVER).and_then(|poster| poster.post(body.to_owned()));
    Ok(posted.inspect_err(|why| eprintln!("{why}")).map_or(ExitCode::FAILURE, |_| ExitCode::SUCCESS))
}
