//! One hook event, from the host's bytes to its reply, whatever goes wrong between.

use std::io::{ErrorKind, Read};
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use checkrein_hosts::setup::Form;
use checkrein_hosts::{HookEvent, Host, Reply};
use checkrein_session::{Fault, Governor, Patience};
use serde::de::IgnoredAny;

use crate::timeout;

/// The largest payload that is read.
const MOST_MIB: u64 = 256;
/// How long [`Stdin`] waits at a time, and how often that is done for a payload that is not whole.
const SILENCE: Duration = Duration::from_millis(200);
const MOST_SILENCES: u32 = 100;

/// Answers the event on `input`. A payload that cannot be read, or a bug here, warns the person and holds nothing up.
pub fn hook(host: &Host, governor: &Governor, input: impl Read) -> Reply {
    hook_within(host, governor, input, Duration::ZERO)
}

/// As [`hook`], for a host that gives it this `timeout`, within which it may wait for a person.
pub fn hook_within(host: &Host, governor: &Governor, input: impl Read, timeout: Duration) -> Reply {
    let patience = (!timeout.is_zero()).then(|| Patience::of_hook(timeout::patience(timeout)));
    let answered = panic::catch_unwind(AssertUnwindSafe(|| {
        let bytes = read_payload(input)?;
        let payload = String::from_utf8_lossy(&bytes);
        let payload = checkrein_models::mend_surrogates(payload.trim_start_matches('\u{feff}'));
        let event = (host.decode)(&payload)
            .map_err(|error| format!("its payload is not what {} sends ({error})", host.name))?;
        Ok(event.map(|mut event| drive(host, governor, &mut *event, timeout, patience)).unwrap_or_default())
    }));
    answered.unwrap_or_else(|_| Err("checkrein has a bug".to_owned())).unwrap_or_else(|cause| {
        (host.warn)(&format!("checkrein could not guard this event: {cause}. Run `checkrein doctor`."))
    })
}

/// Opens the event's conversation, has its items decided, commits, and adds what the person must be shown.
fn drive(
    host: &Host,
    governor: &Governor,
    event: &mut dyn HookEvent,
    timeout: Duration,
    patience: Option<Patience>,
) -> Reply {
    let (id, cwd) = event.conversation();
    // A payload that names no folder means the one that the host started this process in.
    let cwd = cwd.and_then(|cwd| std::path::absolute(cwd).ok()).or_else(|| std::env::current_dir().ok());
    let mut session = governor.session(event.sender().unwrap_or(host.name), id, &cwd.unwrap_or_default());
    session.is_local();
    session.was_started(event.started());
    patience.into_iter().for_each(|patience| session.may_wait(patience));
    let mut decision = event.report(&mut session);
    // `checkrein run` prints the hand-back itself.
    decision.is_handed_back |= session.has_joined();
    decision.timeout = Some(session.wait_wanted()).filter(|wait| !wait.is_zero()).map(timeout::for_wait);
    if decision.shows_faults && decision.timeout.is_some_and(|needed| timeout < needed) {
        short_of_time(host, event.sender()).iter().for_each(|caveat| session.caveat(caveat));
    }
    let loose_ends = if decision.is_end { session.loose_ends() } else { Vec::new() };
    let faults = session.commit().into_iter().map(|fault| fault.signed()).chain(decision.messages);
    let faults = faults.filter(|_| decision.shows_faults);
    decision.messages = faults.chain(loose_ends.iter().map(Fault::signed)).collect();
    event.encode(decision)
}

/// What to say of a hook whose timeout is too short for the run's `wait`. A plugin sets its own.
fn short_of_time(host: &Host, sender: Option<&str>) -> Option<String> {
    let host = sender.and_then(checkrein_hosts::named).unwrap_or(host);
    let Form::Settings(layout) = &host.setup.form else { return None };
    Some(if layout.waits_at.is_empty() {
        format!("A run in {} does not wait for a person.", host.setup.title)
    } else {
        format!("The hooks time out too soon for `wait`. Run `checkrein init --host {}` to make it fit.", host.name)
    })
}

/// All of `input`; or, from a host that leaves it open, one whole JSON value.
fn read_payload(input: impl Read) -> Result<Vec<u8>, String> {
    let (mut input, mut bytes) = (input.take((MOST_MIB << 20) + 1), Vec::with_capacity(8 * 1024));
    for _ in 0..MOST_SILENCES {
        let known = bytes.len();
        match input.read_to_end(&mut bytes) {
            Ok(_) if input.limit() == 0 => return Err(format!("its payload is over {MOST_MIB} MiB")),
            Ok(_) => return Ok(bytes),
            Err(error) if error.kind() != ErrorKind::TimedOut => return Err(error.to_string()),
            Err(_) if bytes.len() > known && is_whole(&bytes) => return Ok(bytes),
            Err(_) => {}
        }
    }
    Err(format!("its payload did not arrive within {} seconds", (SILENCE * MOST_SILENCES).as_secs()))
}

fn is_whole(payload: &[u8]) -> bool {
    serde_json::from_slice::<IgnoredAny>(payload.strip_prefix("\u{feff}".as_bytes()).unwrap_or(payload)).is_ok()
}

/// Standard input. On Unix a read fails with `TimedOut` after a short silence.
#[derive(Clone, Copy, Debug)]
pub struct Stdin;

impl Read for Stdin {
    #[cfg(unix)]
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        use rustix::event::{PollFd, PollFlags, poll};
        let stdin = std::io::stdin();
        match poll(&mut [PollFd::new(&stdin, PollFlags::IN)], SILENCE.try_into().ok().as_ref()) {
            Ok(0) => Err(ErrorKind::TimedOut.into()),
            _ => Ok(rustix::io::read(&stdin, buffer)?),
        }
    }

    #[cfg(not(unix))]
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        std::io::stdin().read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A host that sends these pieces, is silent after each, and never closes.
    struct Dawdler<'a>(std::slice::Iter<'a, &'a str>, bool);

    impl Read for Dawdler<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            self.1 = !self.1;
            self.1.then(|| self.0.next()).flatten().ok_or(ErrorKind::TimedOut)?.as_bytes().read(buffer)
        }
    }

    #[test]
    fn an_input_that_never_closes_is_read_until_it_is_whole_and_not_for_ever() {
        let read = |pieces: &[&str]| read_payload(Dawdler(pieces.iter(), false));
        assert_eq!(read(&[r#"{"a": {}"#, r#", "b": "\ud83d"}"#]).unwrap(), br#"{"a": {}, "b": "\ud83d"}"#);
        assert!(read(&[r#"{"a": {}"#]).unwrap_err().contains("did not arrive"));
    }
}
