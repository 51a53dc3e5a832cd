//! The signals that checkrein takes in the command's stead.

use std::sync::mpsc::{self, Receiver};
use std::{fs, io, thread};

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
    let ignored = ignored().unwrap_or_default();
    let wanted = PASSED_ON.into_iter().filter(|signal| ignored & (1 << (signal - 1)) == 0);
    let mut signals = SignalsInfo::<WithOrigin>::new(wanted.chain([SIGCHLD]))?;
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

/// The mask of those that are ignored, as under `nohup`. To catch one would keep the command from ignoring it too.
fn ignored() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    u64::from_str_radix(status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?.trim(), 16).ok()
}
