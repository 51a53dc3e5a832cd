//! The checkrein command: arguments and terminal output, one module a command.

mod commands;
mod findings;
mod glance;
mod ledger;
mod output;
mod top;

use std::env;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use commands::{
    approve, audit, calibrate, cases, check, completions, doctor, extend, hook, init, lint, man, proxy, restore, rules,
    runs, show, status, stop, trust, uninstall, waive,
};

const AFTER_HELP: &str = "\
Limits are read from checkrein.toml, and rules from docs/agent-rules.md. Neither has to exist.

State lives in $CHECKREIN_HOME, by default the user's state directory.

The exit status, but for `hook` and `run`, is 0 if all is well, 1 for findings, and 2 for bad usage or input.";

/// A governor for AI agents: budgets, stuck detection, and a hand-back of the work.
#[derive(Parser)]
#[command(name = "checkrein", version, after_long_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Install the hooks in the hosts in use, and write a first checkrein.toml
    Init(init::Options),
    /// Check that the guard is live, and say what is left to do
    Doctor(output::Args),
    /// Remove what init added
    Uninstall(init::Args),
    /// Stop a run, with a hand-back
    Stop(stop::Args),
    /// Add to a run's limits, and lift its stop
    Extend(extend::Args),
    /// Set a rule aside for the present session, on the record
    Waive(waive::Args),
    /// Let one held call run once, or list those that wait
    Approve(approve::Args),
    /// Let this project's own checks and notifiers run, as they are now
    Trust(trust::Args),
    /// Send a trial notice to each command and webhook under `[notify]`
    Notify(commands::notify::Args),
    /// Put back the protected files that a run changed, keeping what is replaced
    Restore(restore::Args),
    /// Run a command under a budget, as timeout(1) does: any agent, with no change to its code
    #[cfg(unix)]
    Run(commands::run::Args),
    /// Serve the model APIs, holding each run to its budget and each key to a daily ceiling
    Proxy(proxy::Args),
    /// Watch every live run against its budgets, and stop, extend or approve with a key
    Top(commands::top::Args),
    /// Print one line on this session or project, for a host's status bar or a shell prompt
    Status(status::Args),
    /// List the recorded runs, newest first
    Runs(runs::Args),
    /// Print a run's hand-back and its steps, with repeats folded
    Show(show::Args),
    /// Total what was spent, from the ledger and the hosts' own logs
    Spend(commands::spend::Args),
    /// Replay recorded runs, and report the stuck ones and what they wasted
    Audit(audit::Args),
    /// Send the recorded runs to an OpenTelemetry collector or a file, as spans
    Export(commands::export::Args),
    /// Propose a checkrein.toml from the recorded runs that ended well
    Calibrate(calibrate::Args),
    /// Turn stopped runs into eval cases, or replay those against the present policy
    Cases(cases::Args),
    /// Score a run, a trace file or a git diff against the written rules
    Check(check::Args),
    /// Add, import, test and review the rules in docs/agent-rules.md
    #[command(subcommand)]
    Rules(rules::Command),
    /// Find broken guards and likely loops in agent files, instruction files and source code
    Lint(lint::Args),
    /// Answer one hook event: the host's payload on stdin, its protocol on stdout
    Hook(hook::Args),
    /// Print the JSON Schema of checkrein.toml, for an editor
    Schema,
    /// Print the script that completes checkrein's arguments in a shell
    Completions(completions::Args),
    /// Print the manual page, or write one for each command to a folder
    Man(man::Args),
}

fn main() -> ExitCode {
    // Under `ulimit -f` a write must fail, not kill: an agent goes on without a guard that dies. The signal is caught,
    // since a child would inherit one that is ignored.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    // A hook stands in front of every tool call, so it does not wait for the parser to be built.
    if let Some(args) = hook::Args::recognise(env::args_os().skip(1)) {
        return output::exit(hook::run(args));
    }
    // Nor does a status line, which is drawn at every prompt.
    if env::args_os().skip(1).eq(["status"]) {
        return output::exit(status::run(status::Args::default()));
    }
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // A 2 from `run` would pass for its command's own status.
        #[cfg(unix)]
        Err(error) if error.use_stderr() && env::args_os().nth(1).is_some_and(|command| command == "run") => {
            let _ = error.print();
            return checkrein_supervisor::FAILED.into();
        }
        Err(error) => error.exit(),
    };
    output::exit(match cli.command {
        Command::Init(args) => init::run(args),
        Command::Check(args) => check::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Uninstall(args) => uninstall::run(args),
        Command::Stop(args) => stop::run(args),
        Command::Extend(args) => extend::run(args),
        Command::Waive(args) => waive::run(args),
        Command::Approve(args) => approve::run(args),
        Command::Trust(args) => trust::run(args),
        Command::Notify(args) => commands::notify::run(args),
        Command::Restore(args) => restore::run(args),
        Command::Proxy(args) => proxy::run(args),
        #[cfg(unix)]
        Command::Run(args) => commands::run::run(args),
        Command::Top(args) => commands::top::run(args),
        Command::Status(args) => status::run(args),
        Command::Runs(args) => runs::run(args),
        Command::Show(args) => show::run(args),
        Command::Spend(args) => commands::spend::run(args),
        Command::Audit(args) => audit::run(args),
        Command::Calibrate(args) => calibrate::run(args),
        Command::Export(args) => commands::export::run(args),
        Command::Cases(args) => cases::run(args),
        Command::Rules(args) => rules::run(args),
        Command::Lint(args) => lint::run(args),
        Command::Hook(args) => hook::run(args),
        Command::Schema => {
            output::json(&checkrein_policy::json_schema()).map(|()| ExitCode::SUCCESS).map_err(Into::into)
        }
        Command::Completions(args) => completions::run(args, Cli::command()),
        Command::Man(args) => man::run(args, Cli::command()),
    })
}
