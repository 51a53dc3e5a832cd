use std::fs;

use serde_json::json;

use crate::sandbox::{ALL, CLAUDE, Sandbox};

#[test]
fn leaves_no_trace_in_a_project_or_a_home() {
    for scope in ["", " --user"] {
        let sandbox = Sandbox::new();
        for folder in [".codex", ".opencode/plugins", "../home/.gemini", "../home/.config"] {
            fs::create_dir_all(sandbox.path(folder)).unwrap();
        }
        let before = sandbox.tree();
        sandbox.run(&format!("init --host {ALL}{scope}"));
        assert_ne!(sandbox.tree(), before);
        sandbox.run(&format!("uninstall{scope}"));
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn gives_back_the_very_bytes() {
    for text in [
        "",
        "{}",
        "{ }\n\n",
        "// only a comment",
        "{\n  // nothing yet\n}",
        "{\"version\": 1}",
        r#"{"hooks":{}}"#,
        r#"{"a":[1,2],"hooks":{"Stop":[],"PreToolUse":[{"matcher":"Bash","hooks":[{"command":"lint"}]},null]}}"#,
        "\u{feff}{\r\n\t\"a\": 1, // one\r\n\t/* two */ \"b\": 2,\r\n}",
        "{\n    \"a\": 1 // last\n\n}\n",
    ] {
        let sandbox = Sandbox::new();
        [CLAUDE, ".cursor/hooks.json"].iter().for_each(|file| sandbox.write(file, text));
        let before = sandbox.tree();
        sandbox.run("init");
        sandbox.run("init");
        sandbox.attempt("doctor").says("settings.json has all its hooks").says("hooks.json has all its hooks");
        sandbox.run("uninstall");
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn needs_no_note_for_an_ordinary_file() {
    let (sandbox, text) = (Sandbox::new(), "{\n  // ours\n  \"env\": {\"KEY\": \"secret\"}\n}\n");
    sandbox.write(CLAUDE, text);
    sandbox.run("init");
    assert_eq!(sandbox.path("../state").read_dir().unwrap().count(), 1, "it holds only the link");
    sandbox.run("uninstall");
    assert_eq!(sandbox.read(CLAUDE), text);
}

#[test]
fn keeps_all_that_was_added_since() {
    let sandbox = Sandbox::new();
    sandbox.write(CLAUDE, r#"{"model":"old"}"#);
    sandbox.run("init --host claude,opencode");
    let (mut settings, mine) = (sandbox.json(CLAUDE), json!({"type": "command", "command": "lint"}));
    settings["model"] = json!("new");
    settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(mine.clone());
    sandbox.write(CLAUDE, settings.to_string());
    sandbox.edit("checkrein.toml", "# depth = 3", "depth = 1");
    sandbox.write(".opencode/plugins/mine.js", "");

    sandbox.run("uninstall");

    assert_eq!(sandbox.json(CLAUDE), json!({"model": "new", "hooks": {"Stop": [{"hooks": [mine]}]}}));
    assert!(sandbox.read("checkrein.toml").contains("depth = 1"));
    assert_eq!(sandbox.path(".opencode/plugins").read_dir().unwrap().count(), 1);
}

#[test]
fn keeps_a_comment_among_its_hooks() {
    let sandbox = Sandbox::new();
    sandbox.run("init --host gemini");
    sandbox.edit(".gemini/settings.json", "\"BeforeTool\": [", "// lint goes here\n    \"BeforeTool\": [");
    sandbox.run("uninstall");
    let left = sandbox.read(".gemini/settings.json");
    assert!(left.contains("// lint goes here") && !left.contains("checkrein"), "{left}");
}

#[test]
fn takes_out_one_host_and_one_scope_at_a_time() {
    let sandbox = Sandbox::new();
    sandbox.run("init --host claude,codex");
    sandbox.run("init --host claude --user");
    sandbox.run("uninstall --host claude").says("add `--user`");
    let exists = [CLAUDE, ".codex/hooks.json", "checkrein.toml", "../home/.claude/settings.json"];
    assert_eq!(exists.map(|path| sandbox.path(path).exists()), [false, true, true, true]);
}

#[test]
fn is_held_up_only_by_a_broken_file_that_has_its_hooks() {
    let sandbox = Sandbox::new();
    sandbox.run("init --host claude");
    sandbox.write(".gemini/settings.json", "{");
    sandbox.edit(CLAUDE, "\"Stop\":", "Stop:");
    sandbox.attempt("uninstall").exits(2).says(CLAUDE);
    sandbox.edit(CLAUDE, "Stop:", "\"Stop\":");
    sandbox.run("uninstall").says("removed");
}

#[test]
fn takes_out_the_hooks_of_packages_but_not_of_other_repositories() {
    let sandbox = Sandbox::new();
    sandbox.run("init --host claude");
    let [own, other] = ["packages/web", "vendor/lib"].map(|folder| format!("{folder}/{CLAUDE}"));
    [&own, &other].iter().for_each(|path| sandbox.write(path, sandbox.read(CLAUDE)));
    sandbox.write("vendor/lib/.git/HEAD", "");
    sandbox.run("uninstall").says("web");
    assert_eq!([own, other].map(|path| sandbox.path(&path).exists()), [false, true]);
}
