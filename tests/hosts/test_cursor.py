"""What `init` installs, run by the hook runner of Cursor's own SDK."""

import json
from pathlib import Path
from uuid import uuid4

import pytest

from tests.cli.ruled import rule
from tests.rig.hosts import CURSOR_SDK, NEW_NODE

PROMPT = {"event": "beforeSubmitPrompt", "prompt": "Do the task."}
# Cursor takes Claude Code's hooks only from a file in which one has a matcher.
OWN_HOOK = '{"hooks": {"PreToolUse": [{"matcher": "Task", "hooks": [{"command": "true"}]}]}}'
RUNNER = Path(__file__).with_name("cursor.mjs")


def play(project, *steps, shell="/bin/bash", on_stdin=False):
    command = ["env", f"SHELL={shell}", NEW_NODE / "node", RUNNER, CURSOR_SDK.folder]
    done = project.run(*command, stdin=json.dumps({"steps": [PROMPT, *steps], "onStdin": on_stdin}))
    return json.loads(done.stdout)[1:]


def call(tool, value, **args):
    return {"tool": tool, "args": {"toolCallId": str(uuid4()), **args}, "value": value}


def echo():
    return call("Shell", {"stdout": "same\n", "stderr": ""}, command="echo same")


def read(path, content, **args):
    return call("Read", {"output": {"case": "content", "value": content}}, path=str(path), **args)


@pytest.mark.parametrize(
    ("hosts", "shell", "on_stdin"),
    [
        ("cursor", "/bin/sh", False),
        ("claude", "/usr/bin/zsh", False),
        ("cursor,claude", "/bin/bash", False),
        ("cursor", "/usr/bin/fish", True),  # It has no here-documents.
    ],
)
def test_a_repeat_is_noted_and_then_refused(project, hosts, shell, on_stdin):
    if "claude" in hosts:
        project.write(".claude/settings.json", OWN_HOOK)
    project.checkrein("init", "--host", hosts)

    answers = play(project, *(echo() for _ in range(5)), shell=shell, on_stdin=on_stdin)

    assert [answer["ran"] for answer in answers] == [True] * 4 + [False]
    assert "checkrein" in answers[2]["told"]
    assert "end your turn" in answers[4]["told"]
    [run] = project.runs()
    assert (run["host"], run["steps"], run["stopped"]) == ("cursor", 4, "stuck")


def test_results_that_are_only_summed_up_alike_are_no_repeats(project):
    project.checkrein("init", "--host", "cursor")
    pages = [read(project.root / "log.txt", word) for word in ("oak", "elm", "ash", "fir", "yew")]
    clicks = [call("ComputerUse", {"actionCount": 1}, actions=[{}]) for _ in range(7)]
    searches = [call("Grep", {}, pattern="todo", offset=20 * page) for page in range(5)]

    answers = play(project, *pages, *clicks, *searches)

    assert answers == [{"ran": True, "told": ""}] * 17


def test_one_page_read_again_and_again_is_a_repeat(project):
    project.checkrein("init", "--host", "cursor")

    answers = play(project, *(read(project.root / "log.txt", "oak") for _ in range(5)))

    assert "checkrein" in answers[3]["told"]
    assert [answer["ran"] for answer in answers] == [True] * 4 + [False]


def test_an_edit_is_one_step_and_no_reading(project):
    project.write("docs/agent-rules.md", rule("look", "forbidden", "changes_unread()"))
    project.write("a.txt", "old\n")
    project.write(".claude/settings.json", OWN_HOOK)
    project.checkrein("init", "--host", "cursor,claude")
    path = str(project.root / "a.txt")

    def edit(name):
        write = call("Write", {"path": path}, path=path, fileText="new\n", toolCallId=name)
        return read(path, "old\n", toolCallId=name), write

    _, blind, _, _, informed = play(project, *edit("one"), read(path, "old\n"), *edit("two"))

    assert (blind["ran"], informed["ran"]) == (False, True)
    assert "which you have not read" in blind["told"]
    assert project.runs()[0]["steps"] == 3


def test_a_turns_usage_counts_once(project):
    project.write(".claude/settings.json", OWN_HOOK)
    project.checkrein("init", "--host", "cursor,claude")
    usage = {"input_tokens": 1000, "cache_read_tokens": 400, "output_tokens": 50}

    play(
        project,
        {"event": "afterAgentResponse", "text": "Done.", **usage},
        {"event": "stop", "status": "completed", "loop_count": 0, **usage},
    )

    [run] = project.runs()
    assert run["tokens"] == 1050
    assert run["cost_usd"] == pytest.approx((600 * 2 + 400 * 0.5 + 50 * 8) / 1e6)


def test_a_missing_binary_holds_nothing_up(project):
    project.write(".claude/settings.json", OWN_HOOK)
    project.checkrein("init", "--host", "cursor,claude")
    (project.bin / "checkrein").unlink()

    assert play(project, echo()) == [{"ran": True, "told": ""}]
