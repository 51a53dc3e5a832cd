//! The installed line, run by a shell as a host would run it.

use std::fs;
use std::os::unix::fs::symlink;

use checkrein_hosts::HOSTS;
use serde_json::Value;

use crate::sandbox::{BINARY, Ran, Sandbox};

/// What the binary says to an empty payload.
const REACHED: &str = "could not guard this event";

#[test]
fn tries_its_link_then_the_path_then_warns() {
    let sandbox = Sandbox::new();
    let odd = sandbox.path(r#"../it's "a" $HOME `touch x` \'\\' ' && exec é;"#);
    let binary = odd.join("checkrein");
    fs::create_dir(&odd).unwrap();
    fs::hard_link(BINARY, &binary).unwrap();
    Ran::of(sandbox.command(&binary).args(["init", "--host", "gemini,claude"])).ok();
    let settings = sandbox.json(".gemini/settings.json");
    let line = settings["hooks"]["BeforeTool"][0]["hooks"][0]["command"].as_str().unwrap();
    let hook = || Ran::of(sandbox.command("/bin/sh").args(["-c", line])).ok();

    assert!(!line.contains("${") && !line.contains("$PATH"), "Gemini CLI would expand them");
    hook().says(REACHED);
    sandbox.run("uninstall --host gemini");
    sandbox.run("doctor");

    fs::remove_file(&binary).unwrap();
    symlink(BINARY, sandbox.path("../bin/checkrein")).unwrap();
    hook().says(REACHED);
    sandbox.run("doctor").says("must have checkrein on its PATH");

    fs::remove_file(sandbox.path("../bin/checkrein")).unwrap();
    let reply: Value = serde_json::from_str(&hook().stdout).unwrap();
    assert!(reply["systemMessage"].as_str().unwrap().contains("not guarded"));
    sandbox.attempt("doctor").exits(1).says("did not stop a trial run").says("was not found");

    sandbox.run("init --host claude").says("kept");
    sandbox.run("doctor");
}

#[test]
fn names_a_link_on_the_path_rather_than_its_target() {
    let sandbox = Sandbox::new();
    let link = sandbox.path("../bin/checkrein");
    symlink(BINARY, &link).unwrap();
    sandbox.run("init --host opencode");
    assert_eq!(sandbox.path("../state/bin/checkrein").read_link().unwrap(), link);
}

#[test]
fn a_teammates_init_changes_nothing() {
    let sandbox = Sandbox::new();
    let all = HOSTS.iter().map(|host| host.name).collect::<Vec<_>>().join(",");
    sandbox.run(&format!("init --status-line --host {all}"));
    let (first, theirs) = (sandbox.tree(), sandbox.path("../theirs/checkrein"));
    let machine = sandbox.path("../").to_str().unwrap().to_owned();
    assert!(first.values().flatten().all(|text| !text.contains(BINARY) && !text.contains(&machine)));

    fs::create_dir(sandbox.path("../theirs")).unwrap();
    fs::hard_link(BINARY, &theirs).unwrap();
    let mut init = sandbox.command(&theirs);
    Ran::of(init.args(["init", "--status-line"]).env("HOME", sandbox.path("../theirs")).env_remove("CHECKREIN_HOME"))
        .ok();
    assert_eq!(sandbox.tree(), first);
    assert_eq!(sandbox.path("../theirs/.local/state/checkrein/bin/checkrein").read_link().unwrap(), theirs);
}
