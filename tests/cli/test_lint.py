"""`checkrein lint`: its formats, its exit status and its fixes."""

import json
import re

import pytest

AGENT = ".opencode/agents/reviewer.md"
MENDED = "---\nsteps: 100\npermission:\n  doom_loop: deny # stays\n---\nNever merge: see ADR-016.\n"
FAULTY = MENDED.replace("permission:", "doom_loop: deny\npermission:")


def test_both_causes_of_a_looping_reviewer_are_found_in_every_format(project):
    project.write("docs/decisions/015-first.md", "")
    project.write(AGENT, FAULTY)

    def lint(form):
        done = project.checkrein("lint", "--format", form, check=False)
        assert (done.returncode, done.stderr) == (1, "Checked 1 file: 1 error, 1 warning.\n")
        return done.stdout

    found = [(it["path"], it["line"], it["rule"]) for it in json.loads(lint("json"))["findings"]]
    assert found == [(AGENT, 3, "misplaced-key"), (AGENT, 7, "dangling-reference")]
    assert "3 | doom_loop: deny\n  | ^^^^^^^^^\n" in lint("text")
    assert lint("github").startswith(f"::error file={AGENT},line=3,title=misplaced-key::")
    assert [it["level"] for it in json.loads(lint("sarif"))["runs"][0]["results"]] == [
        "error",
        "warning",
    ]


@pytest.mark.parametrize("start", ["cd web", "cd web/.opencode", "cd api && set ../web", "cd .."])
def test_a_code_host_is_given_paths_from_the_top_of_the_repository(project, start):
    project.write(f"web/{AGENT}", FAULTY)
    project.write("api/app.txt", "")

    def lint(form):
        line = f'{start} && checkrein lint --format {form} "$@"'
        return project.run("sh", "-c", line, check=False).stdout

    assert lint("github").startswith(f"::error file=web/{AGENT},line=3,")
    [place] = json.loads(lint("sarif"))["runs"][0]["results"][0]["locations"]
    assert place["physicalLocation"]["artifactLocation"]["uri"] == f"web/{AGENT}"


def test_fix_removes_the_stray_key_and_keeps_the_real_one(project):
    project.write("docs/decisions/016-no-merging.md", "")
    project.write(AGENT, FAULTY)
    assert project.checkrein("lint", "--fix").stderr == "Checked 1 file: no findings. Fixed 1.\n"
    assert (project.root / AGENT).read_text() == MENDED


def test_what_cannot_be_checked_is_no_pass(project):
    assert project.checkrein("lint", "gone", check=False).returncode == 2
    assert "Checked 0 files" in project.checkrein("lint").stderr
    project.write(AGENT, MENDED)
    project.write("checkrein.toml", "[lint.require]\nopencod = ['steps']\n")
    done = project.checkrein("lint", check=False)
    assert (done.returncode, "use `opencode`" in done.stderr) == (2, True)


def test_explain_shows_a_rule_or_the_nearest_name(project):
    assert "last match wins" in project.checkrein("lint", "--explain", "shadowed-rule").stdout
    assert (
        "use `shadowed-rule`"
        in project.checkrein("lint", "--explain", "shadowd-rule", check=False).stderr
    )


@pytest.mark.parametrize("form", ["text", "json", "sarif", "github"])
def test_no_key_or_escape_in_a_file_reaches_the_output(project, form):
    key, escapes = "sk-ant-" + "a1B2c3D4" * 6, "\x1b]0;title\x07\x9b2J"
    rule = f"Bash(sudo deploy --a-long-option-before-it {key} *)"
    settings = {"env": {"KEY": key}, "permissions": {"allow": [rule, escapes]}}
    project.write(".claude/settings.json", json.dumps(settings, ensure_ascii=False))
    project.write(
        AGENT, f"---\napi_key: {key}\ncolor: {key}\n---\nRetry until it works {escapes}\n"
    )
    project.write("AGENTS.md", f"{escapes} [Keys](docs/{key}.md)\n")
    project.write("agent.py", f"Runner.run(agent, api_key='{key}', max_turns=None) # {escapes}\n")
    done = project.checkrein("lint", "--format", form, check=False)
    for found in ["dangerous-command", "unknown-key", "bad-value", "dead-pointer", "limit-off"]:
        assert found in done.stdout
    assert not re.search("a1B2|[\x1b\x07\x9b]", done.stdout + done.stderr)
