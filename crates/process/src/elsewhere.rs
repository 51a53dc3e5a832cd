//! The answers of macOS and Windows.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use sysinfo::UpdateKind::Always;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use crate::{Launched, Life, Place};

/// The id of this process's parent.
pub fn own_parent() -> Option<u32> {
    #[cfg(unix)]
    return Some(std::os::unix::process::parent_id());
    #[cfg(not(unix))]
    ask(std::process::id(), ProcessRefreshKind::nothing(), |own| Some(own.parent()?.as_u32()))
}

/// Where this process's ids hold, if that can be told. A process's start is a date here, so no boot need be named.
pub fn place() -> Option<Place> {
    Some(Place { machine: System::host_name().ok()?.into_bytes(), ..Place::default() })
}

pub fn life(id: u32) -> Option<Life> {
    ask(id, ProcessRefreshKind::nothing(), |process| {
        Some(match (process.status(), process.start_time()) {
            (ProcessStatus::Zombie, _) => Life::Ended,
            (_, 0) => Life::Unknown,
            (_, seconds) => Life::Since(seconds),
        })
    })
}

pub fn launched(id: u32) -> Option<Launched> {
    ask(id, ProcessRefreshKind::nothing().with_cmd(Always), |process| {
        Some(Launched { parent: process.parent().map_or(0, Pid::as_u32), words: texts(process.cmd()) })
    })
}

pub fn program(id: u32) -> Option<PathBuf> {
    ask(id, ProcessRefreshKind::nothing().with_exe(Always), |process| Some(process.exe()?.to_owned()))
}

pub fn environment(id: u32) -> Vec<String> {
    ask(id, ProcessRefreshKind::nothing().with_environ(Always), |process| Some(texts(process.environ())))
        .unwrap_or_default()
}

/// The file or terminal that a stream leads to. macOS comes with `lsof`, which gives each name after an `n`.
pub fn stream(id: u32, number: u8) -> Option<PathBuf> {
    let mut lsof = cfg!(unix).then(|| Command::new("/usr/sbin/lsof"))?;
    let listed = lsof.args(["-nPw", "-Fn", "-a", "-p", &id.to_string(), "-d", &number.to_string()]).output().ok()?;
    let listed = String::from_utf8(listed.stdout).ok()?;
    listed.lines().filter_map(|line| line.strip_prefix('n')).map(PathBuf::from).find(|path| path.is_absolute())
}

fn ask<T>(id: u32, wanted: ProcessRefreshKind, answer: impl FnOnce(&Process) -> Option<T>) -> Option<T> {
    let (mut system, id) = (System::new().ok()?, Pid::from_u32(id));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, wanted);
    answer(system.process(id)?)
}

fn texts(words: &[OsString]) -> Vec<String> {
    words.iter().map(|word| word.to_string_lossy().into_owned()).collect()
}
