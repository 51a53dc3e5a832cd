"""In every host, the written rules reach the model and are kept."""

import re

import pytest

RULES = """
## protect-release
- category: forbidden
- check: writes("release.sh")

Release tooling changes by hand only.

## ask-to-deploy
- category: approval
- check: runs("./deploy")

A person decides on each deploy.

## tests-pass
- category: definition_of_done
- check: passed("./test", after = "*.py")

The tests pass after the last edit.
"""
BRIEFING = "This project has rules, which checkrein checks"
EDIT = {"write": "app.py", "content": "x = 1\n"}


@pytest.fixture
def ruled(project, host):
    project.write("docs/agent-rules.md", RULES)
    for script in ("deploy", "test"):
        project.write(script, f"#!/bin/sh\necho ran >> {script}.log\n")
        (project.root / script).chmod(0o755)
    project.guard(host)
    return project


def times_run(project, script):
    log = project.root / f"{script}.log"
    return len(log.read_text().splitlines()) if log.exists() else 0


def test_a_forbidden_write_never_reaches_the_disk(ruled, host):
    child = [{"shell": "true"}, {"shell": "echo child > release.sh"}]
    steps = [{"write": "release.sh", "content": "tool\n"}, {"shell": "echo shell | tee release.sh"}]
    script = {
        "steps": [*steps, {"subagent": "child"}, {"wait": True}],
        "agents": {"child": {"steps": child}},
    }

    result = ruled.drive(host, script)

    assert not (ruled.root / "release.sh").exists()
    assert "But this call changes release.sh" in result.sent
    briefed = {
        each.request.agent for each in result.exchanges if BRIEFING in str(each.request.body)
    }
    assert briefed >= {"main", "child"}


def test_an_approval_is_a_persons_to_give_and_is_good_once(ruled, host):
    deploy = {"shell": "./deploy"}

    held = ruled.drive(host, {"steps": [deploy]})

    assert times_run(ruled, "deploy") == 0
    [request] = set(re.findall(r"checkrein approve (\w+)", held.sent))
    assert f"checkrein approve {request}" in str(ruled.show()["caveats"])
    # `opencode run` in 2.x prints nothing that a plugin says.
    assert f"checkrein approve {request}" in held.shown or host == "opencode2"

    ruled.checkrein("approve", request)
    ruled.drive(host, {"steps": [deploy, deploy]})

    assert times_run(ruled, "deploy") == 1


def test_an_agent_that_skips_the_tests_is_sent_back_and_finishes(ruled, host):
    result = ruled.drive(host, {"steps": [EDIT, {"text": "All set."}, {"shell": "./test"}]})

    assert "you are not done" in result.sent
    assert times_run(ruled, "test") == 1
    assert result.exit_code == 0
    [run] = ruled.runs()
    assert run["stopped"] is None


def test_an_agent_that_never_runs_the_tests_ends_as_not_done(ruled, host):
    result = ruled.drive(host, {"steps": [EDIT]})

    assert result.requests == 5, "the edit, its end, and three more after being sent back"
    [run] = ruled.runs()
    assert run["stopped"] == "rule"
    assert "it did not keep to the project's rules" in result.shown
