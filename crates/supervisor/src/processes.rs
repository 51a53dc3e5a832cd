//! The processes that descend from this one.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use checkrein_process::Id;
use checkrein_session::notify::COURIER;
use rustix::process::{Pid, getpid};

#[derive(Clone, Copy, Debug)]
pub struct Process {
    pub id: Pid,
    pub group: Pid,
    /// Whether it has ended, and waits to be reaped.
    pub is_zombie: bool,
}

/// All descendants, but for those `spared` and theirs.
pub fn descendants(spared: &[Pid]) -> Vec<Process> {
    let mut children: HashMap<Pid, Vec<Process>> = HashMap::new();
    for (parent, process) in table().iter().filter_map(|line| read(line)) {
        children.entry(parent).or_default().extend((!spared.contains(&process.id)).then_some(process));
    }
    let (mut found, mut parents) = (Vec::new(), vec![getpid()]);
    while let Some(parent) = parents.pop() {
        let own = children.remove(&parent).unwrap_or_default();
        parents.extend(own.iter().map(|child| child.id));
        found.extend(own);
    }
    found
}

/// The descendants that are delivering notices.
pub fn couriers() -> Vec<Pid> {
    let is_courier = |process: &Process| {
        let launched = Id(process.id.as_raw_nonzero().get().cast_unsigned()).launched();
        launched.is_some_and(|launched| launched.words.iter().any(|word| word == COURIER))
    };
    let leaders = descendants(&[]).into_iter().filter(|process| process.id == process.group && !process.is_zombie);
    leaders.filter(is_courier).map(|courier| courier.id).collect()
}

/// A line for each process, which begins with its id, state, parent and group.
fn table() -> Vec<String> {
    if !cfg!(target_os = "linux") {
        let listed = Command::new("/bin/ps").args(["-A", "-o", "pid=,state=,ppid=,pgid=,comm="]).output();
        let listed = listed.map(|listed| String::from_utf8_lossy(&listed.stdout).into_owned()).unwrap_or_default();
        return listed.lines().filter(|line| !line.ends_with("/bin/ps")).map(str::to_owned).collect();
    }
    let line = |entry: fs::DirEntry| {
        let id: u32 = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // The program's name is in brackets, and may have anything in it.
        Some(format!("{id}{}", String::from_utf8_lossy(&stat).rsplit_once(')')?.1))
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(line).collect()
}

/// A process, after its parent. A group that began outside this namespace has no id, and is taken for the first.
fn read(line: &str) -> Option<(Pid, Process)> {
    let pid = |word: &str| Pid::from_raw(word.parse().ok().filter(|id| *id >= 0)?);
    let mut words = line.split_whitespace();
    let (id, state, parent, group) = (pid(words.next()?)?, words.next()?, pid(words.next()?)?, pid(words.next()?));
    Some((parent, Process { id, group: group.unwrap_or(Pid::INIT), is_zombie: state.starts_with('Z') }))
}

/// This process's group.
pub fn own_group() -> Option<Pid> {
    table().iter().filter_map(|line| read(line)).find(|(_, own)| own.id == getpid()).map(|(_, own)| own.group)
}
