use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use checkrein_core::Policy;
use checkrein_session::Project;
use serde_json::json;

use crate::sandbox::{ALL, BINARY, CLAUDE, Ran, Sandbox};

#[test]
fn finds_hosts_by_project_files_home_folders_and_programs() {
    let sandbox = Sandbox::new();
    sandbox.attempt("init").exits(2).says("checkrein init --host NAME");
    assert!(!sandbox.path("checkrein.toml").exists());

    sandbox.write("opencode.json", "{}");
    sandbox.write("../home/.codex/config.toml", "");
    sandbox.write("../bin/gemini", "");
    sandbox.run("init").says("checkrein.js").says(".codex/hooks.json").says(".gemini/settings.json");
    assert!(!sandbox.path(".claude").exists() && !sandbox.path(".cursor").exists());
}

#[test]
fn the_first_settings_are_the_defaults_with_or_without_their_comment_marks() {
    let sandbox = Sandbox::new();
    let policy = || Project::find(&sandbox.path("")).policy().unwrap();
    sandbox.run("init --host claude");
    assert_eq!(policy(), Policy::default());
    for key in ["steps", "time", "tokens", "cost", "depth", "subagents", "mode"] {
        sandbox.edit("checkrein.toml", &format!("# {key} ="), &format!("{key} ="));
    }
    assert_eq!(policy(), Policy { has_default_steps: false, ..Policy::default() });
}

#[test]
fn existing_limits_are_neither_overwritten_nor_hidden() {
    for settings in ["checkrein.toml", "../checkrein.toml", "../home/.config/checkrein/checkrein.toml"] {
        let sandbox = Sandbox::new();
        sandbox.write(settings, "[budget]\nsteps = 7\n");
        sandbox.run("init --host claude");
        assert!(sandbox.path(CLAUDE).exists());
        sandbox.attempt("doctor").says("unattended: 7 steps");
    }
}

#[test]
fn works_from_a_subfolder() {
    let sandbox = Sandbox::new();
    sandbox.write("src/deep/file", "");
    Ran::of(sandbox.command(BINARY).args(["init", "--host", "claude"]).current_dir(sandbox.path("src/deep"))).ok();
    assert!(sandbox.path(CLAUDE).exists() && sandbox.path("checkrein.toml").exists());
}

#[test]
fn doctor_tells_whether_a_start_in_a_package_is_guarded_and_init_there_mends_it() {
    let sandbox = Sandbox::new();
    sandbox.write("web/checkrein.toml", "");
    let in_web = |line: &str| Ran::of(sandbox.command(BINARY).args(line.split(' ')).current_dir(sandbox.path("web")));
    sandbox.run("init --host opencode");
    in_web("doctor").ok();
    sandbox.run("init --host claude");
    sandbox.run("doctor").says("a start in a subfolder does not take these hooks");
    in_web("doctor").says("is not guarded when started here").says("NOT live");
    std::fs::remove_file(sandbox.path("web/checkrein.toml")).unwrap();
    in_web("init --host claude,opencode").ok();
    in_web("doctor").ok().says("web/.claude/settings.json has all its hooks");
    assert!(!sandbox.path("web/.opencode").exists());
    in_web("uninstall").ok();
    assert!(sandbox.path("web").exists() && !sandbox.path("web/.claude").exists());
}

#[test]
fn a_repository_of_dotfiles_does_not_turn_a_project_into_the_user() {
    let sandbox = Sandbox::new();
    sandbox.write("../home/.git/HEAD", "");
    sandbox.write("../home/notes/todo", "");
    Ran::of(sandbox.command(BINARY).args(["init", "--host", "claude"]).current_dir(sandbox.path("../home/notes"))).ok();
    assert!(sandbox.path("../home/notes/.claude").exists() && !sandbox.path("../home/.claude").exists());
}

#[test]
fn the_users_hooks_go_where_each_host_is_told_to_look() {
    for (host, variable, file) in [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/checkrein.js"),
    ] {
        let sandbox = Sandbox::new();
        let elsewhere = sandbox.path("../elsewhere");
        Ran::of(sandbox.command(BINARY).args(["init", "--user", "--host", host]).env(variable, &elsewhere)).ok();
        assert!(elsewhere.join(file).exists(), "{host}");
        assert_eq!(sandbox.path("").read_dir().unwrap().count(), 1, "the project is untouched");
    }
}

#[test]
fn a_second_init_changes_no_byte() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("init --host {ALL}"));
    let first = sandbox.tree();
    assert!(!sandbox.run("init").stdout.contains("updated"));
    assert_eq!(sandbox.tree(), first);
}

#[test]
fn keeps_comments_order_indentation_line_ends_and_the_byte_order_mark() {
    let sandbox = Sandbox::new();
    let start = "\u{feff}// ours\r\n{\r\n\t\"z\": 1.50, // why\r\n\t\"a\": \"\\u00e9\"";
    sandbox.write(CLAUDE, format!("{start}\r\n}}\r\n"));
    sandbox.run("init --host claude");
    let text = sandbox.read(CLAUDE);
    assert!(text.starts_with(&format!("{start},\r\n\t\"hooks\": {{\r\n\t\t\"SessionStart\"")), "{text}");
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
}

#[test]
fn writes_through_a_link_and_keeps_the_mode() {
    let sandbox = Sandbox::new();
    let real = sandbox.path("../home/dotfiles.json");
    sandbox.write("../home/dotfiles.json", "{}");
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(sandbox.path(".claude")).unwrap();
    symlink(&real, sandbox.path(CLAUDE)).unwrap();

    sandbox.run("init --host claude");
    assert!(sandbox.read("../home/dotfiles.json").contains("hook claude"));
    sandbox.run("uninstall");
    assert!(sandbox.path(CLAUDE).is_symlink());
    assert_eq!((sandbox.read(CLAUDE), real.metadata().unwrap().permissions().mode() & 0o777), ("{}".into(), 0o640));
}

#[test]
fn mends_its_own_stale_hooks_in_place_and_no_one_elses() {
    let sandbox = Sandbox::new();
    let group = |command| json!({"hooks": [{"type": "command", "command": command}]});
    let (stale, theirs) = (group("/old/checkrein hook claude"), group("tee log | checkrein hook claude"));
    let narrow = json!({"matcher": "Bash", "hooks": stale["hooks"]});
    let hooks = json!({"Stop": [stale, theirs, stale], "PreToolUse": [narrow], "Notification": [stale]});
    sandbox.write(CLAUDE, json!({"hooks": hooks}).to_string());

    sandbox.run("init --host claude");

    let hooks = &sandbox.json(CLAUDE)["hooks"];
    let fresh = &hooks["PostToolUse"];
    assert_eq!(hooks["Stop"], json!([group(fresh[0]["hooks"][0]["command"].as_str().unwrap()), theirs]));
    assert_eq!((&hooks["PreToolUse"], hooks.get("Notification")), (fresh, None));
}

#[test]
fn a_broken_file_is_named_with_its_line_and_nothing_is_changed() {
    let (deep, huge) = ("[".repeat(100_000), " ".repeat(5 << 20));
    for (text, error) in [
        (&b"{\n\"a\": 1\n\"b\": 2}"[..], ":2: not valid JSON"),
        (b"{\n'a': 1}", ":2: not valid JSON"),
        (b"\n[]", ":2: the settings are not an object; write it as `{"),
        (b"{\n\n\"hooks\": []}", ":3: `hooks` is not an object"),
        (b"{\"hooks\": {\n\"BeforeTool\": {}}}", ":2: `hooks.BeforeTool` is not a list; write it as `["),
        (b"{\"hooks\": {},\n\"hooks\": {}}", ":2: `hooks` is given twice; merge"),
        (b"\xff\xfe{\0}\0", ": is not UTF-8 text; save it as UTF-8"),
        (deep.as_bytes(), ":1: not valid JSON"),
        (huge.as_bytes(), ": is larger than 4 MiB"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(".gemini/settings.json", text);
        let before = sandbox.tree();
        sandbox.attempt(&format!("init --host {ALL}")).exits(2).says(&format!(".gemini/settings.json{error}"));
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn another_plugin_of_the_same_name_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write(".opencode/plugins/checkrein.js", "// my checkrein");
    sandbox.attempt("init --host opencode").exits(2).says("is not checkrein's plugin");
    sandbox.run("uninstall").says("nothing to take out");
    assert_eq!(sandbox.read(".opencode/plugins/checkrein.js"), "// my checkrein");
}

#[test]
fn names_the_trust_that_is_owed_and_grants_none() {
    let sandbox = Sandbox::new();
    sandbox.run("init --host codex --host gemini").says("trust the project").says("/hooks").says("trust the folder");
    assert_eq!(sandbox.path("../home").read_dir().unwrap().count(), 0);
}
