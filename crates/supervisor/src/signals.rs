//! The signals that checkrein takes in the command's stead.

use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::{io, thread};

use signal_hook::consts::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

const PASSED_ON: [i32; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];

pub enum Caught {
    /// A child has ended or stopped.
    Child,
    /// A key was pressed, and the terminal has signalled the command too.
    Typed,
    /// A signal that is meant for the command.
    Sent(i32),
}

/// Catches them from now on.
pub fn catch() -> io::Result<Receiver<Caught>> {
    let wanted = not_ignored().unwrap_or_else(|| PASSED_ON.into());
    let mut signals = SignalsInfo::<WithOrigin>::new(wanted.into_iter().chain([SIGCHLD]))?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        signals.forever().try_for_each(|origin| {
            sender.send(match origin.signal {
                SIGCHLD => Caught::Child,
                SIGINT | SIGQUIT if origin.process.is_none() => Caught::Typed,
                signal => Caught::Sent(signal),
            })
        })
    });
    Ok(receiver)
}

/// Those that are not ignored, as under `nohup`. To catch one of the rest would keep the command from ignoring it too.
///
/// A shell is asked, since on every system it inherits them, and then cannot trap them.
fn not_ignored() -> Option<Vec<i32>> {
    let script = r#"for signal; do trap "echo $signal" "$signal"; kill "-$signal" $$; done"#;
    let mut shell = Command::new(checkrein_process::shell());
    shell.env_clear().args(["-c", script, "sh"]).args(PASSED_ON.map(|signal| signal.to_string()));
    let trapped = shell.output().ok().filter(|ended| ended.status.success())?;
    String::from_utf8_lossy(&trapped.stdout).lines().map(|signal| signal.parse().ok()).collect()
}
