//! The process that runs a run, and whether it still lives. Only Linux tells that for certain, and at no cost.

use std::fs;
use std::sync::LazyLock;

use checkrein_core::Process;
use xxhash_rust::xxh3::xxh3_64;

/// Where this process's ids hold, as `MACHINE/BOOT/NAMESPACE`. The first is empty if the machine has no id of its own.
static HERE: LazyLock<Option<String>> = LazyLock::new(|| {
    // A `/proc` that was mounted in another namespace numbers the processes differently.
    fs::read_link("/proc/self").ok().filter(|own| own.as_os_str() == std::process::id().to_string().as_str())?;
    let hashed = |text: &[u8]| format!("{:08x}", xxh3_64(text) >> 32);
    let named = |id| Some(hashed(&[id, fs::read("/proc/sys/kernel/hostname").ok()?].concat()));
    let machine = fs::read("/etc/machine-id").ok().filter(|id| id.len() >= 32).and_then(named).unwrap_or_default();
    let boot = hashed(&fs::read("/proc/sys/kernel/random/boot_id").ok()?);
    let namespace = hashed(fs::read_link("/proc/self/ns/pid").ok()?.as_os_str().as_encoded_bytes());
    Some(format!("{machine}/{boot}/{namespace}"))
});

/// The live process with this id.
pub(crate) fn find(id: u32) -> Option<Process> {
    Some(Process { machine: HERE.clone()?, id, began: began(id)?? })
}

/// Whether a process is alive. None if that cannot be told from here, as of another machine's or a container's.
pub(crate) fn is_alive(process: &Process) -> Option<bool> {
    let here = HERE.as_deref()?;
    if process.machine == here {
        // The system may hide other users' processes from all but a signal.
        let unseen = || has_no_process(process.id).then_some(false);
        return began(process.id).map(|began| began == Some(process.began)).or_else(unseen);
    }
    let mut parts = here.split('/').zip(process.machine.split('/'));
    let (machines, boots) = (parts.next()?, parts.next()?);
    (!machines.0.is_empty() && machines.0 == machines.1 && boots.0 != boots.1).then_some(false)
}

/// When the process with this id began, in clock ticks since the system did. The inner none is for one that has ended.
fn began(id: u32) -> Option<Option<u64>> {
    let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
    // The program's name is in brackets, and may have anything in it.
    let mut fields = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?.split_whitespace();
    let (state, began) = (fields.next()?, fields.nth(18)?.parse().ok()?);
    Some((!["Z", "X"].contains(&state)).then_some(began))
}

#[cfg(unix)]
fn has_no_process(id: u32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    let pid = i32::try_from(id).ok().and_then(Pid::from_raw);
    pid.is_some_and(|pid| test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
fn has_no_process(_: u32) -> bool {
    false
}
