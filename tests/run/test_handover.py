"""Adding the library to a program makes nothing worse than `checkrein run` alone."""

import os
import re
import sys

import pytest

from tests.cli.ruled import rule

from .conftest import AGENTS

RULES = "docs/agent-rules.md"
ENV = {"PYTHONPATH": os.getenv("PYTHONPATH", "")}
ONE_CALL = {"steps": [{"shell": "cat policy"}]}


@pytest.fixture
def batch(run):
    def batch(items, ways, script=ONE_CALL):
        command = [sys.executable, str(AGENTS / "guarded.py"), str(items), *ways.split()]
        return run("--", *command, script=script, env=ENV)

    return batch


@pytest.mark.parametrize(
    "ways",
    [
        "guarded",
        "whole",
        "guarded whole",
        "guarded each",
        "guarded whole each",
        "guarded whole together",
        "guarded renamed whole",
        "whole approving",
    ],
)
def test_each_conversation_is_apart_and_each_step_counts_once(project, batch, ways):
    calls, answer = ONE_CALL["steps"], [{"text": "Done."}]
    steps = calls * 8 + answer * 8 if "together" in ways else (calls + answer) * 8
    ran = batch(8, ways, {"steps": steps})
    [record] = project.runs()
    assert (ran.status, ran.stdout.count("ran"), record["steps"]) == (0, 8, 16), ran.stderr
    assert "no result seen" not in project.checkrein("show").stdout


@pytest.mark.parametrize("ways", ["whole", "whole approving", "guarded whole"])
def test_a_loop_is_told_and_stopped(project, batch, ways):
    ran = batch(1, ways, {**ONE_CALL, "loop_from": 0})
    assert (ran.status, project.runs()[0]["stopped"]) == (124, "stuck")
    assert ran.requests <= 6


@pytest.mark.parametrize(
    ("category", "ways", "runs"),
    [
        ("forbidden", "whole", False),
        ("forbidden", "whole approving", False),
        ("approval", "whole", False),
        ("approval", "guarded whole approving", True),
    ],
)
def test_rules_hold_for_every_tool(project, batch, category, ways, runs):
    project.write(RULES, rule("cats", category, 'runs("cat")'))
    assert ("ran cat" in batch(1, ways).stdout) == runs


def test_an_approval_is_needed_once(project, batch):
    project.write(RULES, rule("cats", "approval", 'runs("cat")'))
    held = batch(1, "guarded")
    assert "ran cat" not in held.stdout
    project.checkrein("approve", re.findall(r"checkrein approve (\w+)", held.stderr)[0])
    assert "ran cat" in batch(1, "guarded").stdout


def test_a_stop_does_not_crash_a_program_that_opened_no_run(project, batch):
    ran = batch(1, "guarded", {**ONE_CALL, "loop_from": 0})
    assert (ran.status, "Traceback" in ran.stderr) == (124, False)


def test_labels_that_are_not_charged_are_told_of(batch):
    assert "labels are not charged" in batch(1, "whole labelled").stderr


def test_nobody_is_sent_back_once_the_command_has_ended(project, run):
    project.write(RULES, rule("tests", "definition_of_done", 'passed("make test")'))
    untested_edit = 'import checkrein as c; c.Run("").call("write", {"path": "a.c"}).outcome("ok")'
    ran = run(sys.executable, "-c", untested_edit, env=ENV)
    assert ran.status == 124
    assert "Its command ended while a rule does not hold." in ran.stderr


def test_a_pass_does_not_outlast_a_file_that_it_ran_on(project, batch):
    project.write(RULES, rule("tests", "definition_of_done", 'passed("true")'))
    edits = [{"tool": "write_file", "args": {"path": name, "content": "1"}} for name in "ab"]
    script = {"steps": [*edits, {"shell": "true"}, {"shell": "rm b"}]}
    ran = batch(1, "guarded editing", script)
    assert (ran.status, "no run of `true` has passed" in ran.stderr) == (124, True)
