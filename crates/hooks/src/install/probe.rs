//! Runs an installed command as its host would, in a scratch project with a scratch ledger, until it stops the run.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};
use std::{env, io};

use checkrein_core::{Reason, Status, one_line};
use checkrein_hosts::Host;
use checkrein_ledger::Ledger;
use checkrein_policy::FILE_NAME as POLICY_FILE;

use super::link;

const STEPS: u32 = 2;
const PATIENCE: Duration = Duration::from_secs(10);

/// The call at which `line` stopped a run over its budget, or what it did instead.
pub fn provoke_stop(host: &Host, line: &str) -> io::Result<u32> {
    let scratch = tempfile::tempdir()?;
    let (folder, probe) = (scratch.path(), &host.setup.probe);
    let ledger = Ledger::at(folder.join("ledger"));
    fs::write(folder.join(POLICY_FILE), format!("[budget]\nsteps = {STEPS}\n[budget.attended]\nsteps = {STEPS}\n"))?;
    let mut reply = String::new();
    // A run over its budget is given a few calls to wrap up.
    for call in 1..=STEPS + 6 {
        reply = send(line, folder, &ledger, &(probe.call)(folder, call).to_string())?;
        let is_recorded = ledger.runs().runs.iter().any(|run| run.status == Status::Stopped(Reason::Steps));
        if is_recorded && serde_json::from_str(&reply).is_ok_and(|reply| (probe.is_stop)(&reply)) {
            return Ok(call);
        }
    }
    Err(io::Error::other(format!("its last reply was `{}`", one_line(&reply, 200))))
}

fn send(line: &str, folder: &Path, ledger: &Ledger, payload: &str) -> io::Result<String> {
    let (input, output) = (folder.join("payload"), folder.join("reply"));
    fs::write(&input, payload)?;
    let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("/bin/sh", "-c") };
    // The trial has a folder of its own for its state, so the line is shown the real link.
    let path = env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    let path = env::join_paths([link::folder()].into_iter().chain(env::split_paths(&path))).unwrap_or(path);
    let mut child = Command::new(shell)
        .args([flag, line])
        .current_dir(folder)
        .env("CHECKREIN_HOME", ledger.home())
        .env("PATH", path)
        .env_remove("CHECKREIN_LEDGER")
        // The user's own settings would send a notice of the trial's stop.
        .env("XDG_CONFIG_HOME", folder)
        .stdin(File::open(input)?)
        .stdout(File::create(&output)?)
        .stderr(Stdio::null())
        .spawn()?;
    let began = Instant::now();
    loop {
        match child.try_wait()? {
            Some(status) if status.success() => return fs::read_to_string(output),
            Some(status) => return Err(io::Error::other(format!("it ended with {status}"))),
            None if began.elapsed() < PATIENCE => thread::sleep(Duration::from_millis(2)),
            None => {
                child.kill().and_then(|()| child.wait())?;
                return Err(io::Error::other(format!("it gave no reply in {} seconds", PATIENCE.as_secs())));
            }
        }
    }
}
