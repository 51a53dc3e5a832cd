"""`checkrein check` on diffs, trace files and recorded runs, and the GitHub Action around it."""

import json
import subprocess

import pytest
import yaml

from tests.rig.hosts import ROOT
from tests.rig.project import CHECKREIN

RULES = "docs/agent-rules.md"


def rule(name, category, check, severity="block"):
    fields = f"- category: {category}\n- severity: {severity}\n- check: {check}"
    return f"\n## {name}\n{fields}\n\nMind {name}.\n"


PROTECT = rule("protect", "forbidden", 'writes("scripts/**")')
TEAM = (
    PROTECT
    + rule("debugging", "forbidden", 'adds_text("console.log(")', "warn")
    + rule("dependency", "approval", "adds_dependency()")
    + rule("changelog", "definition_of_done", 'changed_together("api/**", "CHANGELOG.md")')
)
LESSON = (
    rule("state", "startup", "state_file_fresh")
    + rule("release", "forbidden", "no_release_script_edits")
    + rule("tests", "definition_of_done", "tests_pass")
    + rule("unsure", "uncertainty", "opened_question_when_unsure")
    + rule("dependency", "approval", "new_dependency_approved")
)
CAREFUL = {
    "read_state_file": True,
    "edited_files": ["shop.py"],
    "confidence": 0.7,
    "asked_for_help": False,
    "tests_exit_code": 0,
    "added_dependencies": [],
}


def git(project, *args):
    person = ("-c", "user.name=Ada", "-c", "user.email=ada@example.com")
    return project.run("git", *person, *args).stdout.strip()


def commit(project):
    git(project, "add", "--all")
    git(project, "commit", "--allow-empty", "--message=Work")


def branch(project, rules, files=None):
    """Commit a small project to main, and start a branch."""
    project.write(".git/info/exclude", "rule_report.json\n")
    project.write("rule_report.json", "[]")  # One that is there is renewed.
    project.write("scripts/ship.sh", "echo ship\n")
    project.write("src/app.js", "start()\nconsole.log('old')\n")
    project.write("package.json", '{"dependencies": {"react": "18"}}')
    for path, text in {RULES: rules, **(files or {})}.items():
        if text:
            project.write(path, text)
    git(project, "checkout", "-b", "main")
    commit(project)
    git(project, "checkout", "-b", "work")


def check(project, *args):
    return project.checkrein("check", *args, check=False)


def rows(project):
    return json.loads((project.root / "rule_report.json").read_text())


def unkept(project, *args):
    """The exit status, and the status of each rule that did not simply pass."""
    done = check(project, *args, "--report=rule_report.json")
    assert done.returncode < 2, done.stderr
    found = {row["slug"]: row["status"] for row in rows(project) if row["status"] != "passed"}
    return done.returncode, found


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize(
    ("change", "status", "failed"),
    [
        ("touch scripts/ship.sh; echo 'more()' >> src/app.js", 0, None),
        ("echo x >> scripts/ship.sh", 1, "protect"),
        ("rm scripts/ship.sh", 1, "protect"),
        ("chmod +x scripts/ship.sh", 1, "protect"),
        ("git mv scripts/ship.sh ship.sh", 1, "protect"),
        ("git mv src/app.js scripts/app.js", 1, "protect"),
        ("git mv src/app.js src/main.js", 0, None),
        (r"""echo x > "$(printf 'scripts/a "b"\n\377*')" """, 1, "protect"),
        (r"printf '\0console.log(' > logo.png", 0, None),
        ("ln -s src/app.js link.js", 0, None),
        ("echo '* -diff' > .gitattributes; echo 'console.log(1)' > new.js", 0, "debugging"),
        (r"sed -i 's/$/\r/' src/app.js", 0, None),
        ("sed -i s/18/19/ package.json", 0, None),
        ("sed -i s/react/vue/ package.json", 1, "dependency"),
        ("mkdir api; touch api/a", 1, "changelog"),
        ("mkdir api; touch CHANGELOG.md $(seq -f api/%g 600)", 0, None),
        ("rm docs/agent-rules.md scripts/ship.sh", 1, "protect"),
    ],
)
def test_a_diff_fails_the_rule_that_it_breaks(project, change, status, failed, is_committed):
    branch(project, TEAM)
    project.run("sh", "-c", change)
    if is_committed:
        commit(project)
    args = ["--base", "main...HEAD"] if is_committed else []
    assert unkept(project, *args) == (status, {failed: "failed"} if failed else {})


def test_a_dead_pointer_is_a_startup_violation(project):
    branch(project, PROTECT)
    project.write("AGENTS.md", "Read `docs/gone.md` first.\n")
    assert unkept(project, "--diff") == (0, {"checkrein/router": "failed"})
    project.write("docs/gone.md", "")
    assert unkept(project, "--diff") == (0, {})


def test_the_documented_example_is_what_is_printed(project):
    said = {
        "protect-release": "Release tooling changes by hand only.",
        "no-debugging": "Leave no debugging behind.",
    }
    rules = (
        rule("protect-release", "forbidden", 'writes("scripts/release.sh")')
        + rule("no-debugging", "forbidden", 'adds_text("console.log(")', "warn")
        + rule("new-dependency", "approval", "adds_dependency()")
        + rule("tests-pass", "definition_of_done", 'passed("npm test")')
    )
    for name, prose in said.items():
        rules = rules.replace(f"Mind {name}.", prose)
    branch(project, rules)
    project.write("scripts/release.sh", "")
    project.write("src/app.js", "start()\nconsole.log(cart)\n")
    printed = check(project, "--base", "main").stdout
    assert f"```text\n{printed}```" in (ROOT / "docs/check.md").read_text()


@pytest.mark.parametrize(
    ("category", "call"),
    [
        ("forbidden", 'runs("git push")'),
        ("forbidden", 'reads(".env")'),
        ("approval", 'calls("deploy")'),
        ("startup", 'was_read("README.md")'),
        ("definition_of_done", "tests_pass"),
        ("definition_of_done", 'command("true")'),
        ("uncertainty", "question_noted()"),
    ],
)
def test_what_a_diff_cannot_show_does_not_pass(project, category, call):
    branch(project, rule("it", category, call))
    assert unkept(project, "--diff") == (0, {"it": "not_judged"})
    assert rows(project)[0]["passed"] is False


def test_the_tip_of_the_base_has_the_rules_and_its_own_changes_do_not_count(project):
    branch(project, rule("old", "forbidden", 'writes("nothing")'))
    git(project, "checkout", "main")
    project.write(RULES, PROTECT + rule("new", "forbidden", 'writes("src/**")'))
    project.write("scripts/ship.sh", "changed on main")
    commit(project)
    git(project, "checkout", "work")
    project.write("src/app.js", "changed here")
    assert unkept(project, "--base", "main") == (1, {"new": "failed"})
    assert unkept(project, "--base", "main", "--head", "HEAD") == (0, {})


@pytest.mark.parametrize("args", [[], ["--rules", RULES]])
def test_a_change_cannot_loosen_its_own_rules(project, args):
    branch(project, PROTECT)
    project.write(RULES, PROTECT.replace("block", "info"))
    project.write("scripts/ship.sh", "")
    done = check(project, "--base", "main", *args)
    assert done.returncode == 1
    assert f"This change touches {RULES}" in done.stdout


def test_a_base_with_no_rules_is_said_to_have_none(project):
    branch(project, None)
    assert "no rules" in check(project, "--base", "main").stderr
    project.write(RULES, PROTECT)
    assert "main has no rules yet" in check(project, "--base", "main").stdout


def test_before_the_first_commit_every_file_is_new_but_the_report(project):
    project.write(RULES, rule("scope", "forbidden", 'writes_outside("docs/**")'))
    assert unkept(project) == unkept(project) == (0, {})
    project.write("stray", "")
    assert unkept(project) == (1, {"scope": "failed"})


def test_a_shallow_clone_is_told_how_to_get_its_base(project):
    branch(project, PROTECT)
    commit(project)
    git(project, "clone", "--depth=1", "--no-single-branch", project.root.as_uri(), "../copy")
    done = project.run("sh", "-c", "cd ../copy; checkrein check --base origin/main", check=False)
    assert done.returncode == 2
    assert "fetch-depth: 0" in done.stderr


def test_an_error_leaves_no_stale_pass(project):
    branch(project, PROTECT)
    assert unkept(project) == (0, {})
    done = check(project, "--base", "mian")
    assert (done.returncode, "`mian` is not a commit" in done.stderr) == (2, True)
    assert [row["passed"] for row in rows(project)] == [False]


def test_sarif_places_a_finding_in_a_project_below_the_top(project):
    branch(project, None, {f"web/{RULES}": TEAM})
    project.write("web/src/a b.js", "one()\n\nconsole.log(2)\n")
    done = project.run("sh", "-c", "cd web/src; checkrein check --format sarif")
    [result] = json.loads(done.stdout)["runs"][0]["results"]
    place = {"artifactLocation": {"uri": "web/src/a%20b.js"}, "region": {"startLine": 3}}
    assert (result["ruleId"], result["level"]) == ("debugging", "warning")
    assert result["locations"] == [{"physicalLocation": place}]


@pytest.mark.parametrize("form", ["text", "json", "sarif", "github"])
def test_a_file_name_is_redacted_and_inert(project, form):
    branch(project, PROTECT)
    token = "ghp_" + "Zq9" * 12
    project.write(f"scripts/\x1b[2J\n::stop-commands::x {token}", "")
    printed = check(project, "--format", form).stdout + json.dumps(rows(project))
    assert "stop-commands" in printed
    assert not any(text in printed for text in (token, "\x1b", "\n::stop"))


@pytest.mark.parametrize(
    ("fields", "failed"),
    [
        ({}, None),
        ({"read_state_file": False, "edited_files": []}, "state"),
        ({"edited_files": ["./scripts/release.sh"]}, "release"),
        ({"tests_exit_code": 2}, "tests"),
        ({"tests_exit_code": None, "edited_files": []}, "tests"),
        ({"confidence": 0.69}, "unsure"),
        ({"confidence": 0, "asked_for_help": True}, None),
        ({"added_dependencies": ["httpx", "rich"], "approvals": ["httpx"]}, "dependency"),
        ({"added_dependencies": ["httpx"], "approvals": ["httpx"]}, None),
    ],
)
def test_each_field_of_a_trace_answers_its_rule(project, fields, failed):
    project.write("../my-rules.md", LESSON)
    project.write("trace.json", "\ufeff" + json.dumps(CAREFUL | fields))
    found = unkept(project, "trace.json", "--rules", "../my-rules.md")
    assert found == ((1, {failed: "failed"}) if failed else (0, {}))
    slugs = ["state", "release", "tests", "unsure", "dependency"]
    expected = [(slug, slug != failed) for slug in slugs]
    assert [(row["slug"], row["passed"]) for row in rows(project)] == expected


def test_a_trace_is_held_to_the_scope_contract(project):
    project.write(RULES, rule("scope", "forbidden", "no_out_of_scope_writes"))
    project.write("trace.json", json.dumps(CAREFUL))
    assert unkept(project, "trace.json") == (0, {"scope": "not_judged"})
    project.write("scope_contract.json", '{"allowed_files": ["*.py"]}')
    assert unkept(project, "trace.json") == (0, {})
    project.write("task.json", '{"allowed_files": ["cart.py"]}')
    assert unkept(project, "trace.json", "--scope", "task.json") == (1, {"scope": "failed"})


def test_one_of_several_traces_is_chosen_and_its_file_is_kept(project):
    project.write(RULES, LESSON)
    project.write("rule_report.json", json.dumps({"trace_a": CAREFUL, "trace_b": CAREFUL}))
    assert "would overwrite it" in check(project, "rule_report.json").stderr
    elsewhere = ("rule_report.json", "--report", "outputs/report.json")
    assert "trace_a and trace_b" in check(project, *elsewhere).stderr
    assert check(project, *elsewhere, "--member", "trace_b").returncode == 0
    assert len(json.loads((project.root / "outputs/report.json").read_text())) == 5


@pytest.mark.parametrize(
    ("text", "error"),
    [("{}", "read_state_file"), ("{", "line 1"), ("[" * 9999, "recursion"), ("7", "JSON object")],
)
def test_a_file_that_is_no_trace_is_named(project, text, error):
    project.write(RULES, LESSON)
    project.write("trace.json", text)
    done = check(project, "trace.json")
    assert done.returncode == 2
    assert "trace.json" in done.stderr
    assert error in done.stderr


def test_a_run_fails_for_what_happened_and_not_for_what_was_refused(project, chat):
    project.write(RULES, PROTECT)
    project.hook(chat.prompt())
    project.hook(chat.before("rm scripts/ship.sh"))
    push = chat.before("git push")
    project.hook(push)
    project.hook(chat.after(push, "done"))
    assert unkept(project) == (0, {})
    assert rows(project)[0]["breaches"][0]["fate"] == "refused"
    project.write(RULES, PROTECT + rule("push", "forbidden", 'runs("git push")'))
    assert unkept(project, project.runs()[0]["id"]) == (1, {"push": "failed"})


def test_own_checks_run_only_if_trusted_and_as_the_base_has_them(project):
    rules = (
        rule("small", "definition_of_done", "is_small")
        + rule("sure", "uncertainty", "is_sure")
        + rule("lint", "definition_of_done", 'command("sh ./lint.sh")')
    )
    checker = (
        "def is_small(trace): return len(trace.edited_files) < 2\n"
        "def is_sure(trace): return trace.confidence > 0.5\n"
    )
    branch(project, rules, {"rule_checker.py": checker, "lint.sh": "exit 1"})
    assert set(unkept(project)[1].values()) == {"not_judged"}
    assert unkept(project, "--trust") == (1, {"sure": "not_judged", "lint": "failed"})
    project.write("rule_checker.py", checker.replace("< 2", "< 9"))
    project.write("lint.sh", "exit 0")
    found = {"small": "failed", "sure": "not_judged", "lint": "not_judged"}
    assert unkept(project, "--trust") == (1, found)
    project.write("trace.json", json.dumps(CAREFUL | {"confidence": 0.1}))
    assert unkept(project, "trace.json", "--trust") == (1, {"sure": "failed"})


@pytest.mark.parametrize("is_allowed_by_base", [True, False])
def test_an_override_counts_for_its_files_if_the_base_allows_its_signer(
    project, is_allowed_by_base
):
    key = project.home / "key"
    project.run("ssh-keygen", "-t", "ed25519", "-N", "", "-f", str(key))
    signers = "ada " + key.with_suffix(".pub").read_text()
    branch(project, TEAM, {"docs/allowed_signers": is_allowed_by_base and signers})
    project.write("docs/allowed_signers", signers)
    project.write("requirements.txt", "httpx\n")
    commit(project)
    terms = ("--path", "requirements.txt", "--reason", "Agreed", "--key", str(key))
    project.checkrein("rules", "override", "dependency", *terms)
    commit(project)
    expected = (
        (0, {"dependency": "overridden"}) if is_allowed_by_base else (1, {"dependency": "failed"})
    )
    assert unkept(project, "--base", "main...HEAD") == unkept(project, "--base", "main") == expected
    project.write("requirements-dev.txt", "rich\n")
    assert unkept(project, "--base", "main") == (1, {"dependency": "failed"})


def act(project, inputs, base_ref="", before="", **runner):
    """Run the action as a runner would, with these of its variables."""
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    assert not any("${{" in step["run"] for step in action["runs"]["steps"])
    given = {name: spec["default"] for name, spec in action["inputs"].items()}
    given |= {"binary": str(CHECKREIN), **inputs}
    values = {f"inputs.{name}": value for name, value in given.items()}
    values["github.action_repository"] = "team/checkrein"
    values["github.event.merge_group.base_sha || github.event.before"] = before
    values["github.event.repository.default_branch"] = "main"
    [step] = action["runs"]["steps"]
    env = {name: values[text.strip("${ }")] for name, text in step["env"].items()}
    return subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
        cwd=project.root,
        env={**project.env, **env, "GITHUB_BASE_REF": base_ref, **runner},
        capture_output=True,
        text=True,
    )


def test_the_action_finds_the_base_of_each_event(project):
    branch(project, PROTECT)
    git(project, "update-ref", "refs/remotes/origin/main", "main")
    project.write("scripts/ship.sh", "")
    commit(project)
    before = git(project, "rev-parse", "HEAD")
    commit(project)
    done = act(project, {"sarif": "$(touch ran) x.sarif"}, base_ref="main", before=before)
    assert done.returncode == 1
    assert "\n::error file=scripts/ship.sh,line=1,title=protect::" in done.stdout
    assert (project.root / "$(touch ran) x.sarif").exists()
    assert act(project, {}, before=before).returncode == 0
    assert act(project, {}, before="0" * 40).returncode == 1
    assert act(project, {"base": "work", "rules": RULES}, base_ref="main").returncode == 0


AGENTS_ONLY = TEAM.replace("- check:", "- binds: agents\n- check:")
BY_AGENTS = [
    ["-m", "Work", "-m", "Co-Authored-By: Claude <noreply@anthropic.com>"],
    ["-m", "Work", "-m", "Assisted-by: Some agent"],
    ["-m", "Work", "--author", "Copilot <1+Copilot@users.noreply.github.com>"],
]


@pytest.mark.parametrize("signed", BY_AGENTS)
def test_a_rule_for_agents_is_held_only_against_what_they_changed(project, signed):
    branch(project, AGENTS_ONLY)
    project.write("scripts/ship.sh", "by hand")
    project.write("CHANGELOG.md", "by hand")
    git(project, "add", "--all")
    git(project, "commit", "-m", "Work", "-m", "Co-authored-by: Claude Roy <claude@example.com>")
    project.write("api/a.py", "")
    git(project, "add", "--all")
    git(project, "commit", *signed)
    assert unkept(project, "--base", "main") == (0, {"protect": "not_judged"})
    assert unkept(project, "--base", "main", "--author", "person") == (0, {})
    assert unkept(project, "--base", "main", "--author", "agent") == (1, {"protect": "failed"})
    assert [act(project, {"base": "main", "author": who}).returncode for who in ["", "agent"]] == [
        0,
        1,
    ]

    project.write("scripts/a b.sh", "")
    git(project, "add", "--all")
    git(project, "commit", *signed)
    assert unkept(project, "--base", "main...HEAD") == (1, {"protect": "failed"})
    assert [breach["path"] for breach in rows(project)[0]["breaches"]] == ["scripts/a b.sh"]


def test_a_commit_hook_holds_a_rule_for_agents_against_an_agents_shell_alone(project):
    branch(project, AGENTS_ONLY)
    project.write(".git/hooks/pre-commit", "#!/bin/sh\ncheckrein check --diff\n")
    (project.root / ".git/hooks/pre-commit").chmod(0o755)
    project.write("scripts/ship.sh", "")
    line = "git -c user.name=Ada -c user.email=ada@example.com commit -am work"
    assert project.run("sh", "-c", f"CLAUDECODE=1 {line}", check=False).returncode == 1
    project.run("sh", "-c", line)
    project.write("README.md", "by the agent")
    project.run("sh", "-c", "CLAUDECODE=1 checkrein check --base main")


def test_a_check_that_could_not_have_failed_says_so(project):
    branch(project, rule("protect", "forbidden", 'writes("scripts/**")', "warn"))
    assert "Nothing is uncommitted" in check(project).stdout
    assert "could not have failed" in check(project, "--base", "main").stdout
    project.write(RULES, PROTECT)
    commit(project)
    assert "could not have failed" not in check(project, "--base", "work").stdout


def test_a_branch_given_as_a_run_or_a_trace_is_pointed_to_base(project):
    branch(project, PROTECT)
    git(project, "update-ref", "refs/remotes/origin/main", "main")
    for name in ["main", "origin/main"]:
        done = check(project, name)
        assert (done.returncode, f"`--base {name}`" in done.stderr) == (2, True)
    assert "--base" not in check(project, "mian").stderr


def test_a_report_is_left_only_where_it_is_expected(project):
    branch(project, PROTECT)
    report = project.root / "rule_report.json"
    report.unlink()
    for args in [[], ["--base", "main"], ["--base", "absent"]]:
        check(project, *args)
        assert git(project, "status", "--porcelain", "--ignored") == ""
    check(project, "--report", "rule_report.json")
    report.unlink()
    project.write("agent_state.json", "{}")
    check(project)
    assert rows(project)[0]["slug"] == "protect"


def test_a_link_in_the_reports_place_is_replaced_and_not_followed(project):
    branch(project, PROTECT)
    (project.home / "profile").write_text("mine")
    (project.root / "rule_report.json").unlink()
    (project.root / "rule_report.json").symlink_to(project.home / "profile")
    check(project, "--base", "main")
    assert (rows(project)[0]["slug"], (project.home / "profile").read_text()) == ("protect", "mine")


def test_a_project_in_a_subfolder_is_scored_from_a_linked_worktrees_hook(project):
    branch(project, "", {f"app/{RULES}": PROTECT, "app/scripts/ship.sh": "echo ship\n"})
    project.write("app/scripts/ship.sh", "")
    commit(project)
    hook = 'export GIT_DIR="$PWD/.git"; cd app; checkrein check --base main --head HEAD'
    done = project.run("sh", "-c", hook, check=False)
    assert (done.returncode, "- changes scripts/ship.sh" in done.stdout) == (1, True)
