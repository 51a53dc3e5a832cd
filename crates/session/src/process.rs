//! The process that runs a run, and whether it still lives.

use std::sync::LazyLock;

use checkrein_core::Process;
use checkrein_process::{Id, Life, Place};
use xxhash_rust::xxh3::xxh3_64;

/// Where this process's ids hold, as `MACHINE/BOOT/NAMESPACE`. The first is empty if the machine has no id of its own.
static HERE: LazyLock<Option<String>> = LazyLock::new(|| {
    let Place { machine, boot, namespace } = checkrein_process::place()?;
    let hashed = |text: Vec<u8>| if text.is_empty() { String::new() } else { format!("{:08x}", xxh3_64(&text) >> 32) };
    Some([machine, boot, namespace].map(hashed).join("/"))
});

/// The live process with this id.
pub(crate) fn find(id: u32) -> Option<Process> {
    let Life::Since(began) = Id(id).life() else { return None };
    Some(Process { machine: HERE.clone()?, id, began })
}

/// Whether a process is alive. None if that cannot be told from here, as of another machine's or a container's.
pub(crate) fn is_alive(process: &Process) -> Option<bool> {
    let here = HERE.as_deref()?;
    if process.machine == here {
        let life = Id(process.id).life();
        return (life != Life::Unknown).then_some(life == Life::Since(process.began));
    }
    let mut parts = here.split('/').zip(process.machine.split('/'));
    let (machines, boots) = (parts.next()?, parts.next()?);
    (!machines.0.is_empty() && machines.0 == machines.1 && boots.0 != boots.1).then_some(false)
}
