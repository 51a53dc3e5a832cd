//! The command and its children.
//!
//! They stay in checkrein's own process group, so the terminal and the shell's job control treat them as they would
//! without it. That group may also have the rest of a pipeline, so signals go to them one by one.

use std::io;
use std::process::Command;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use checkrein_session::notify::TO_DELIVER;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, kill_process_group, waitpid};

use crate::processes::{self, Process};
use crate::signals::{self, Caught};

const REAP_EVERY: Duration = Duration::from_secs(5);
const LOOK_FOR_SURVIVORS_EVERY: Duration = Duration::from_millis(50);

/// How the command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Status(i32),
    Signal(i32),
}

impl Exit {
    /// What the record is to say of it, unless it went well.
    pub fn complaint(self) -> Option<String> {
        match self {
            Self::Status(0) => None,
            Self::Status(status) => Some(format!("The command exited with status {status}.")),
            Self::Signal(signal) => Some(format!("The command was ended by signal {signal}.")),
        }
    }
}

/// Which of the family a signal goes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The command, and those that have not left its process group.
    Group,
    /// All but those that are delivering notices.
    All,
}

pub struct Family {
    command: Option<Pid>,
    exit: Option<Exit>,
    signals: Receiver<Caught>,
    was_typed_at: bool,
    group: Option<Pid>,
    /// Children from before the command, such as the shell makes for `> >(tee log)`.
    strangers: Vec<Pid>,
    /// The zombies at the last look, and when that was.
    zombies: (Vec<Pid>, Instant),
}

impl Family {
    pub fn prepare() -> io::Result<Self> {
        // Orphans then come to this process, and stay its descendants.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(getpid()));
        Ok(Self {
            command: None,
            exit: None,
            signals: signals::catch()?,
            was_typed_at: false,
            group: processes::own_group(),
            strangers: processes::descendants(&[]).iter().map(|stranger| stranger.id).collect(),
            zombies: (Vec::new(), Instant::now()),
        })
    }

    pub fn start(&mut self, command: &mut Command) -> io::Result<()> {
        self.command = Some(Pid::from_child(&command.spawn()?));
        Ok(())
    }

    pub fn exit(&self) -> Option<Exit> {
        self.exit
    }

    /// The status to exit with. After Ctrl-C this process dies as the command did, which is what ends a shell's loop.
    pub fn exit_status(&self) -> u8 {
        let status = match self.exit {
            Some(Exit::Status(status)) => status,
            Some(Exit::Signal(signal)) => {
                if self.was_typed_at && signal == Signal::INT.as_raw() {
                    let _ = signal_hook::low_level::emulate_default_handler(signal);
                }
                128 + signal
            }
            None => crate::FAILED.into(),
        };
        status.try_into().unwrap_or(crate::FAILED)
    }

    /// Waits at most this long for the command to end, passing signals on.
    pub fn wait(&mut self, most: Duration) -> Option<Exit> {
        let since = Instant::now();
        while self.exit.is_none() && since.elapsed() < most {
            self.pause(most.saturating_sub(since.elapsed()));
        }
        self.exit
    }

    /// Sends `signal`, and says whether all that it reached have ended within this time.
    pub fn end(&mut self, reach: Reach, signal: Signal, within: Duration) -> bool {
        let since = Instant::now();
        self.send(reach, signal);
        self.send(reach, Signal::CONT);
        while !self.living(reach).is_empty() {
            if since.elapsed() >= within {
                return false;
            }
            self.pause(LOOK_FOR_SURVIVORS_EVERY);
        }
        true
    }

    /// Waits for the notices that are on their way, since a job or a container may end with this process.
    pub fn see_notices_off(&mut self) {
        let (since, mut couriers) = (Instant::now(), processes::couriers());
        while !couriers.is_empty() && since.elapsed() < TO_DELIVER + Duration::from_secs(1) {
            self.pause(LOOK_FOR_SURVIVORS_EVERY);
            let left = processes::couriers();
            couriers.retain(|courier| left.contains(courier));
        }
        for courier in couriers {
            let _ = kill_process_group(courier, Signal::KILL);
        }
    }

    fn pause(&mut self, most: Duration) {
        match self.signals.recv_timeout(most) {
            Ok(Caught::Sent(signal)) => {
                Signal::from_named_raw(signal).into_iter().for_each(|it| self.send(Reach::Group, it))
            }
            Ok(Caught::Typed) => self.was_typed_at = true,
            Ok(Caught::Child) | Err(_) => {}
        }
        self.reap_command();
        self.reap_orphans();
    }

    fn reap_command(&mut self) {
        let Some(command) = self.command else { return };
        let Ok(Some((_, status))) = waitpid(Some(command), WaitOptions::NOHANG | WaitOptions::UNTRACED) else { return };
        self.exit = status.exit_status().map(Exit::Status).or(status.terminating_signal().map(Exit::Signal));
        self.command.take_if(|_| self.exit.is_some());
        // A program that reads Ctrl-Z as a key suspends itself, and the shell waits for this process.
        if status.stopping_signal() == Some(Signal::TSTP.as_raw()) {
            let _ = kill_process(getpid(), Signal::TSTP);
        }
    }

    /// A zombie that is seen twice is an orphan's, and not that of a check which another thread is about to reap.
    fn reap_orphans(&mut self) {
        if self.zombies.1.elapsed() >= REAP_EVERY {
            let is_orphan = |process: &Process| process.is_zombie && Some(process.id) != self.command;
            let zombies: Vec<_> = processes::descendants(&[]).into_iter().filter(is_orphan).map(|it| it.id).collect();
            for &zombie in zombies.iter().filter(|zombie| self.zombies.0.contains(zombie)) {
                let _ = waitpid(Some(zombie), WaitOptions::NOHANG);
            }
            self.zombies = (zombies, Instant::now());
        }
    }

    fn send(&self, reach: Reach, signal: Signal) {
        for member in self.living(reach) {
            let _ = kill_process(member, signal);
        }
    }

    fn living(&self, reach: Reach) -> Vec<Pid> {
        let is_reached = |process: &Process| {
            !process.is_zombie
                && Some(process.id) != self.command
                && (reach == Reach::All || Some(process.group) == self.group)
        };
        let mut spared = self.strangers.clone();
        spared.extend(if reach == Reach::All { processes::couriers() } else { Vec::new() });
        let children = processes::descendants(&spared).into_iter().filter(is_reached);
        self.command.into_iter().chain(children.map(|child| child.id)).collect()
    }
}
