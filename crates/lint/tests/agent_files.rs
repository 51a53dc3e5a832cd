//! Agent files, settings and prompts, and the frame around their rules.
#![expect(clippy::unwrap_used, reason = "tests")]

use std::fs;

use checkrein_lint::{Finding, Host, RULES, Severity, Tree};
use tempfile::TempDir;

const OPENCODE: &str = ".opencode/agents/reviewer.md";
const CLAUDE: &str = ".claude/agents/reviewer.md";
const GEMINI: &str = ".gemini/agents/reviewer.md";
const CODEX: &str = ".codex/agents/reviewer.toml";
const SETTINGS: &str = ".claude/settings.json";

fn project(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join(".git")).unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn walk(folder: &TempDir) -> Tree {
    Tree::walk(&[folder.path().to_owned()], None).unwrap()
}

fn findings(files: &[(&str, &str)]) -> Vec<Finding> {
    walk(&project(files)).lint()
}

/// The errors and warnings, as `rule:line`.
fn found(files: &[(&str, &str)]) -> String {
    let failing = findings(files).into_iter().filter(|finding| finding.severity > Severity::Info);
    failing.map(|finding| format!("{}:{}", finding.rule, finding.line)).collect::<Vec<_>>().join(" ")
}

/// An agent whose own settings start on line 4.
fn agent(settings: &str) -> String {
    format!("---\nname: reviewer\ndescription: Reviews.\n{settings}\n---\n")
}

fn fixed(path: &str, text: &str) -> String {
    let folder = project(&[(path, text)]);
    let tree = walk(&folder);
    tree.fix(&tree.lint()).unwrap();
    fs::read_to_string(folder.path().join(path)).unwrap()
}

#[test]
fn every_rule_finds_its_bad_sample_and_spares_its_good_one_however_they_are_saved() {
    for rule in RULES {
        let finds = |text: &str| {
            let files = [&[(rule.sample.path, text)], rule.sample.beside].concat();
            findings(&files).iter().any(|finding| finding.rule == rule.name)
        };
        let on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert!(finds(rule.sample.bad) && finds(&on_windows(rule.sample.bad)), "{} misses", rule.name);
        assert!(!finds(rule.sample.good) && !finds(&on_windows(rule.sample.good)), "{} misfires", rule.name);
    }
}

/// `UPDATE_DOCS=1` writes the table anew.
#[test]
fn the_table_of_findings_is_up_to_date() {
    const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/lint.md");
    const HEAD: &str = "| rule | finds |\n|---|---|\n";
    let page = fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    let (before, table) = page.split_once(HEAD).unwrap();
    let rows: String = RULES.iter().map(|rule| format!("| `{}` | {} |\n", rule.name, rule.summary)).collect();
    let fresh = format!("{before}{HEAD}{rows}\n{}", table.split_once("\n\n").unwrap().1);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(PAGE, fresh).unwrap();
    }
    assert!(page == fresh, "docs/lint.md is stale; run this test with UPDATE_DOCS=1");
}

#[test]
fn each_host_is_held_to_its_own_schema() {
    let cases = [
        (OPENCODE, "tools: Read, Grep", "bad-value:4"),
        (OPENCODE, "color: #ff0000", "bad-value:4"),
        (OPENCODE, "tools:\n  write: false\n  edit: true", "shadowed-rule:5"),
        (OPENCODE, "tools:\n  bash: false\n  read: true\npermission: ask", "shadowed-rule:5"),
        (OPENCODE, "steps: 0", "bad-value:4"),
        (OPENCODE, "reasoningEffort: high\npermission: ask", ""),
        (OPENCODE, "permissions:\n  edit: deny", "misspelt-key:4"),
        (OPENCODE, "permission:\n  webfetch:\n    '*': deny", "bad-value:5"),
        (OPENCODE, "permission:\n  write: deny\n  my_tool: deny", "unknown-tool:5"),
        (OPENCODE, "permission:\n  steps: 3", "misplaced-key:5"),
        (OPENCODE, "variant: é: ü\ntier: 1", "unknown-key:5"),
        (OPENCODE, "steps: 1\nsteps: 2\ntier: 1", "broken-syntax:5 unknown-key:6"),
        (CLAUDE, "initialPrompt: Use when: asked\ntools: *", ""),
        (CLAUDE, "tools: Read, Bash(git diff:*), Agent(a, b), mcp__db__query", ""),
        (CLAUDE, "tools:\n  - Read\n  - bash", "unknown-tool:6"),
        (CLAUDE, "initialPrompt: Use when: asked\ntools: [Read, Grep]", ""),
        (CLAUDE, "hooks:\n  PreToolUs: []\n  PreCompact: []\n  Stop: []", "misspelt-key:5"),
        (CLAUDE, "permissionMode: yolo", "bad-value:4"),
        (GEMINI, "display_name: Use when: asked", "broken-syntax:4"),
        (GEMINI, "tools: [read_file, Bash, mcp_db_query]", "unknown-tool:4"),
        (GEMINI, "maxTurns: 3", "misspelt-key:4"),
    ];
    for (path, settings, expected) in cases {
        assert_eq!(found(&[(path, &agent(settings))]), expected, "{path}: {settings}");
    }
    let v2 = "---\npermissions:\n  - {action: shell, resource: 'git *', effect: deny}\n  - {action: '*', resource: '*', effect: allow}\ntemperature: 1\n---\n";
    assert_eq!(found(&[(OPENCODE, v2)]), "shadowed-rule:3 permissions-off:4 unknown-key:5");
    let inline = "{\"agent\": {\"a\": {\n\"doom_loop\": \"deny\", // why\n\"prompt\": \"{file:gone.md}\"}}}";
    assert_eq!(found(&[("opencode.jsonc", inline)]), "misplaced-key:2 dangling-reference:3");
    assert_eq!(found(&[(CODEX, "name = 'a'\ndescription = 'b'\nprompt = 'c'")]), "missing-key:1 misspelt-key:3");
    assert_eq!(
        found(&[(CODEX, "model = 'a'"), (".codex/config.toml", "agents.r.config_file = 'agents/reviewer.toml'")]),
        ""
    );
    assert_eq!(found(&[(SETTINGS, "{\"deny\": [], \"statusLine\": {}}")]), "misplaced-key:1");
    assert_eq!(found(&[(SETTINGS, r#"{"PreToolUse": []}"#)]), "misplaced-key:1");
    assert_eq!(found(&[(".gemini/settings.json", r#"{"hooks": {"BeforTool": []}}"#)]), "misspelt-key:1");
    assert_eq!(found(&[(SETTINGS, "{\"model\": \"opus\",}")]), "broken-syntax:1");
}

#[test]
fn permissions_are_judged_in_the_order_of_their_host() {
    let opencode = |rules: &str| found(&[("opencode.json", &format!("{{\"permission\": {{\"bash\": {{{rules}}}}}}}"))]);
    assert_eq!(opencode(r#""ssh * dd *": "deny", "ssh * ls": "allow", "ssh *": "ask""#), "shadowed-rule:1");
    assert_eq!(opencode(r#""npm *": "ask", "npm": "allow", "npm t?st": "deny""#), "");
    assert_eq!(opencode(r#""rm *": "allow""#), "dangerous-command:1");
    assert_eq!(opencode(r#""git reset --hard": "allow""#), "dangerous-command:1");
    assert_eq!(opencode(r#""*": "allow", "rm *": "allow", "rm -*": "deny", "git push*": "allow""#), "");
    let claude = |rules: &str| found(&[(SETTINGS, &format!("{{\"permissions\": {{{rules}}}}}"))]);
    assert_eq!(claude(r#""deny": ["Bash(git:*)"], "allow": ["Bash(git status)"]"#), "shadowed-rule:1");
    assert_eq!(claude(r#""deny": ["Bash(ls -R)", "Read(a/*)"], "allow": ["Bash(ls:*)", "Read(a/b/c)"]"#), "");
}

#[test]
fn prompts_that_only_look_like_loops_are_spared() {
    let prompts = [
        ("Read `docs/style.md` first.", "dangling-reference:1"),
        ("Read `docs/style.md` if it exists. Write to `docs/out.md`. See `docs/<name>.md`.", ""),
        ("See `docs/guide.md`, and read `local/notes.md`. See https://example.com/a/b.md.", ""),
        ("```\nSee ADR-7\n```\nCite a record, e.g. ADR-9. Follow ADR-0001 and ADR-2.", ""),
        ("Do not verify your own definition.", ""),
        ("Do NOT stop until the build is green.", "endless-retry:1"),
        ("Loop until the linter reports no errors.", "endless-retry:1"),
        ("1. Keep fixing until it works.\n2. Try at most 3 times.", ""),
        ("Rerun until it passes or the cause is known.", ""),
        ("Never retry until it works. Wait until the tests pass.", ""),
    ];
    for (prompt, expected) in prompts {
        let beside =
            [("docs/guide.md", ""), (".gitignore", "local/"), ("adr/0001-a.md", ""), ("DECISIONS.md", "# ADR-2")];
        assert_eq!(found(&[&[(OPENCODE, prompt)], &beside[..]].concat()), expected, "{prompt}");
    }
    let spawner = |name: &str| format!("---\npermission:\n  task:\n    '*': deny\n    {name}: allow\n---\n");
    let (a, b, c) = (".opencode/agents/a.md", ".opencode/agents/b.md", ".opencode/agents/c.md");
    assert_eq!(found(&[(a, &spawner("b")), (b, &spawner("c")), (c, "Then invoke @a.")]), "spawn-circle:1");
    assert_eq!(found(&[(a, &spawner("b")), (b, &(spawner("c") + "Then invoke @a.")), (c, "")]), "");
}

#[test]
fn a_fix_changes_nothing_else() {
    let good = "\u{feff}---\r\n# é\r\npermission:\r\n  doom_loop: deny\r\n---\r\ndoom_loop: deny";
    assert_eq!(fixed(OPENCODE, &good.replace("# é\r\n", "# é\r\ndoom_loop: 'deny'\r\n")), good);
    assert_eq!(fixed(OPENCODE, &good.replace("# é", "doom_loop: deny  # é")), good);
    let only_copy = "---\ndoom_loop: deny\npermission:\n  doom_loop: ask\n---\n";
    assert_eq!(fixed(OPENCODE, only_copy), only_copy);
    assert_eq!(fixed(CLAUDE, &agent("max_turns: 3 # few\nmaxturns: 4")), agent("maxTurns: 3 # few\nmaxturns: 4"));
    assert_eq!(fixed(CLAUDE, &format!("\n\n{}", agent(""))), agent(""));
}

#[test]
fn a_comment_silences_only_the_rule_and_line_that_it_names() {
    let settings = "a: 1 # checkrein: ignore[unknown-key]\nb: 1\n# checkrein: ignore[bad-model, unknown-key]\nc: 1\nd: 1 # checkrein: ignore[bad-value]";
    assert_eq!(found(&[(OPENCODE, &agent(settings))]), "unknown-key:5 unknown-key:8");
    assert_eq!(found(&[(OPENCODE, &(agent(settings) + "<!-- checkrein: ignore-file[unknown-key] -->"))]), "");
    assert_eq!(found(&[(OPENCODE, &agent(settings)), ("checkrein.toml", "lint.ignore = ['unknown-key']")]), "");
    let slip = project(&[(OPENCODE, ""), ("checkrein.toml", "lint.ignore = ['unknwon-key']")]);
    assert!(walk(&slip).bad_settings().unwrap().ends_with("use `unknown-key`"));
}

#[test]
fn no_limit_is_a_finding_only_in_a_host_that_is_not_governed() {
    let hooks = r#"{"hooks": {"Stop": [{"hooks": [{"command": "checkrein hook claude"}]}]}}"#;
    let folder = project(&[(CLAUDE, &agent("")), (OPENCODE, &agent("")), (SETTINGS, hooks)]);
    let mut tree = walk(&folder);
    assert!(matches!(&tree.lint()[..], [only] if only.rule == "no-limit" && only.path.ends_with(OPENCODE)));
    tree.governed.push(Host::OPENCODE);
    assert!(tree.lint().is_empty());
}

#[test]
fn the_walk_reads_agents_and_nothing_that_only_looks_like_one() {
    let bad = agent("mode: subagent\ntier: 1");
    let others = [
        ".github/agents/a.md",
        ".claude/commands/a.md",
        "docs/a.md",
        "old/.opencode/agents/a.md",
        ".claude/agents/README.md",
    ];
    let mut files: Vec<_> = others.into_iter().chain(["agents/a.md"]).map(|path| (path, bad.as_str())).collect();
    files.push((".gitignore", "old/"));
    assert_eq!(found(&files), "unknown-key:5");
    let folder = project(&files);
    assert_eq!(Tree::walk(&[folder.path().join("docs/a.md")], None).unwrap().files.len(), 1);
    assert!(Tree::walk(&[folder.path().join("gone")], None).is_err());
}

#[test]
fn what_cannot_be_read_is_named_and_deep_nesting_is_refused() {
    let folder = project(&[(CLAUDE, "")]);
    fs::write(folder.path().join(CLAUDE), b"\xff\xfe-\0").unwrap();
    let tree = walk(&folder);
    assert!(tree.lint().is_empty());
    assert!(matches!(&tree.unread()[..], [(why, _)] if why.contains("not UTF-8")));
    let deep = "[".repeat(100_000);
    assert_eq!(found(&[(GEMINI, &agent(&format!("tools: {deep}")))]), "broken-syntax:4");
    assert_eq!(found(&[(SETTINGS, &deep), (CODEX, &format!("a = {deep}"))]), "broken-syntax:1 broken-syntax:1");
}

#[test]
fn another_programs_agents_are_not_taken_for_claude_codes() {
    assert_eq!(found(&[("agents/scout.md", &agent("tools: read, grep, ls"))]), "");
    assert_eq!(found(&[("agents/scout.md", &agent("model: a/b\nuse_history: false"))]), "");
    assert_eq!(found(&[("agents/scout.md", &agent("tools: Read, Grpe"))]), "unknown-tool:4");
}

#[test]
fn a_projects_gemini_policies_hold_only_if_its_settings_name_them() {
    let policy = (".gemini/policies/shell.toml", "[[rule]]\ndecision = 'deny'\n");
    assert_eq!(found(&[policy]), "unread-file:1");
    assert_eq!(found(&[policy, (".gemini/settings.json", r#"{"policyPaths": [".gemini/policies"]}"#)]), "");
}

#[test]
fn a_file_that_the_prompt_makes_does_not_dangle() {
    assert_eq!(found(&[(OPENCODE, "Follow out/PLAN.md.")]), "dangling-reference:1");
    assert_eq!(found(&[(OPENCODE, "Create PLAN.md.\nFollow out/PLAN.md.")]), "");
}
