//! The installed line, run by a shell as a host would run it.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::sandbox::{BINARY, Ran, Sandbox};

/// What the binary says to an empty payload.
const REACHED: &str = "could not guard this event";

#[test]
fn tries_its_own_path_then_the_path_then_warns() {
    let sandbox = Sandbox::new();
    let odd = sandbox.path(r#"../it's "a" $HOME `touch x` \'\\' ' && exec é;"#);
    let binary = odd.join("checkrein");
    fs::create_dir(&odd).unwrap();
    fs::hard_link(BINARY, &binary).unwrap();
    Ran::of(sandbox.command(&binary).args(["init", "--host", "gemini,claude"])).ok();
    let settings = sandbox.json(".gemini/settings.json");
    let line = settings["hooks"]["BeforeTool"][0]["hooks"][0]["command"].as_str().unwrap();
    let hook = || Ran::of(sandbox.command("/bin/sh").args(["-c", line])).ok();

    assert!(!line.contains("$HOME"), "Gemini CLI would expand it");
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

    sandbox.run("init --host claude").says("updated");
    sandbox.run("doctor");
}

#[test]
fn names_a_link_on_the_path_rather_than_its_target() {
    let sandbox = Sandbox::new();
    let link = sandbox.path("../bin/checkrein");
    symlink(BINARY, &link).unwrap();
    sandbox.run("init --host opencode");
    assert!(sandbox.read(".opencode/plugins/checkrein.js").contains(link.to_str().unwrap()));
}
