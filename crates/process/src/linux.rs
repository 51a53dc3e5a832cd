//! Linux's answers, which are files.

use std::fs;
use std::path::PathBuf;

use crate::{Launched, Life, Place};

/// The id of this process's parent.
pub fn own_parent() -> Option<u32> {
    Some(std::os::unix::process::parent_id())
}

/// Where this process's ids hold, if that can be told.
pub fn place() -> Option<Place> {
    // A `/proc` that was mounted in another namespace numbers the processes differently.
    fs::read_link("/proc/self").ok().filter(|own| own.as_os_str() == std::process::id().to_string().as_str())?;
    let named = |id| Some([id, fs::read("/proc/sys/kernel/hostname").ok()?].concat());
    Some(Place {
        machine: fs::read("/etc/machine-id").ok().filter(|id| id.len() >= 32).and_then(named).unwrap_or_default(),
        boot: fs::read("/proc/sys/kernel/random/boot_id").ok()?,
        namespace: fs::read_link("/proc/self/ns/pid").ok()?.into_os_string().into_encoded_bytes(),
    })
}

pub fn life(id: u32) -> Option<Life> {
    let stat = stat(id)?;
    let mut fields = stat.split_whitespace();
    let (state, ticks) = (fields.next()?, fields.nth(18)?.parse().ok()?);
    Some(if ["Z", "X"].contains(&state) { Life::Ended } else { Life::Since(ticks) })
}

pub fn launched(id: u32) -> Option<Launched> {
    Some(Launched { parent: stat(id)?.split_whitespace().nth(1)?.parse().ok()?, words: list(id, "cmdline")? })
}

pub fn program(id: u32) -> Option<PathBuf> {
    fs::canonicalize(format!("/proc/{id}/exe")).ok()
}

pub fn environment(id: u32) -> Vec<String> {
    list(id, "environ").unwrap_or_default()
}

pub fn stream(id: u32, number: u8) -> Option<PathBuf> {
    Some(format!("/proc/{id}/fd/{number}").into())
}

/// The fields after the program's name, which is in brackets and may have anything in it.
fn stat(id: u32) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(format!("/proc/{id}/stat")).ok()?).rsplit_once(')')?.1.to_owned())
}

fn list(id: u32, name: &str) -> Option<Vec<String>> {
    let bytes = fs::read(format!("/proc/{id}/{name}")).ok()?;
    Some(String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned).collect())
}
