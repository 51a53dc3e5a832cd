"""What is particular to Gemini CLI."""

import json

import pytest

from tests.cli.ruled import rule
from tests.hosts.bill import assert_totals_match
from tests.hosts.person import beside

pytestmark = pytest.mark.parametrize("host", ["gemini"])

SETTINGS = ".gemini/settings.json"


def add_hook(project, event, command):
    settings = json.loads((project.root / SETTINGS).read_text())
    settings["hooks"][event].append({"hooks": [{"type": "command", "command": command}]})
    project.write(SETTINGS, json.dumps(settings))


def test_under_two_hooks_events_count_once_and_equal_calls_twice(project, host):
    project.guard(host)
    for event in json.loads((project.root / SETTINGS).read_text())["hooks"]:
        add_hook(project, event, "checkrein hook gemini # again")

    result = project.drive(host, {"steps": [{"parallel": [{"shell": "echo same"}] * 2}]})

    [run] = project.runs()
    assert run["steps"] == 3
    assert_totals_match(run, result)


def test_under_two_hooks_a_call_that_waits_takes_one_approval(project, host):
    project.write("docs/agent-rules.md", rule("ask-first", "approval", 'writes("made")'))
    project.guard(host, '[budget]\nwait = "10m"\n')
    add_hook(project, "BeforeTool", "checkrein hook gemini --timeout 45")

    def approve():
        project.checkrein("approve", *project.requests())

    beside(project, host, {"steps": [{"shell": "touch made"}]}, project.is_waiting, approve)

    assert (project.root / "made").exists()
    assert project.runs()[0]["steps"] == 2


def test_broken_settings_are_shown_and_the_model_is_still_told(project, host):
    project.guard(host)
    project.write("checkrein.toml", "[budget]\nstepz = 3\n")

    result = project.drive(host, "repeat", args=["--output-format", "json"])

    assert "stepz" in result.shown
    assert "<hook_context>checkrein: " in result.sent
    assert "checkrein stopped this run" in result.shown


def test_a_subagent_is_sent_back_for_its_finishing_call_and_then_ends(project, host):
    project.guard(host, '[agents.generalist]\nwrap_up_after = 1\nfinish_with = ["write_file"]\n')
    post = {"write": "review.txt", "content": "Incomplete."}
    child = [{"shell": "touch a"}, {"shell": "touch b"}, {"text": "Enough."}, post]
    script = {"steps": [{"subagent": "child"}], "agents": {"child": {"steps": child}}}

    result = project.drive(host, script)

    assert not (project.root / "b").exists()
    assert "you have not finished" in result.sent
    assert (project.root / "review.txt").exists()
    assert "Termination Reason: GOAL" in result.sent
    [run] = project.runs()
    assert run["stopped"] is None


def test_another_hooks_send_back_resets_nothing(project, host):
    project.guard(host, "[budget]\nsteps = 4\n")
    add_hook(project, "AfterAgent", """echo '{"decision": "block", "reason": "Go on."}'""")
    script = {"loop_from": 0, "steps": [{"shell": "echo {n}"}, {"text": "Done {n}."}]}

    result = project.drive(host, script, timeout=90)

    assert result.exit_code is not None, "the host hung"
    [run] = project.runs()
    assert run["stopped"] == "steps"


def test_calls_that_reach_no_tool_hook_still_count(project, host):
    project.guard(host, "[budget]\nsteps = 4\n")

    result = project.drive(host, {"loop_from": 0, "steps": [{"tool": "no_such_tool_{n}"}]})

    assert result.requests <= 6
    assert project.runs()[0]["stopped"]
