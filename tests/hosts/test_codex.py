"""The traps of Codex."""

import json
import shlex

import pytest

from tests.hosts.bill import assert_totals_match


@pytest.mark.parametrize("args", [[], ["--ephemeral"]])
def test_a_stopped_exec_fails(project, args):
    project.guard("codex")

    result = project.drive("codex", "repeat", args=args)

    assert result.exit_code == 1
    assert "checkrein stopped this run" in result.stderr
    assert ("showed no usage" in result.stderr) == bool(args)


def test_a_goal_that_only_talks_is_paused_and_can_be_resumed(project):
    project.guard("codex")
    script = {"steps": [{"text": "Hello."}, {"text": "The pause still holds."}], "loop_from": 1}
    typed = ["/goal Finish the migration.", "/goal resume"]

    result = project.drive("codex", script, tui=True, typed=typed)

    assert (result.exit_code, result.hit_cap) == (0, False)
    runs = project.runs()
    assert [(run["task"], run["stopped"]) for run in runs] == [
        ("Finish the migration.", "stuck"),
        ("Finish the migration.", "stuck"),
        ("Do the task.", None),
    ]
    assert sum(run["steps"] for run in runs) == result.requests


def test_a_spiral_of_compactions_is_ended(project):
    project.guard("codex", '[budget]\ncost = "$10,000"\n')
    # A call of a tool that does not exist fires no hook, so the run takes no step.
    step = {"tool": "absent", "args": {}, "usage": {"input": 990_000}}

    result = project.drive("codex", {"steps": [step], "loop_from": 0})

    assert result.requests <= 11
    assert "compacted 10 times" in result.stderr


def test_a_payload_that_the_agent_pipes_in_interrupts_nobody(project):
    project.guard("codex")
    project.write("trial/checkrein.toml", "[budget]\nsteps = 1\n")
    payload = {
        "hook_event_name": "PreToolUse",
        "session_id": "trial",
        "cwd": str(project.root / "trial"),
        "tool_name": "Bash",
    }
    trial = f"echo {shlex.quote(json.dumps(payload))} | {project.bin}/checkrein hook codex; "

    result = project.drive("codex", {"steps": [{"shell": trial * 3}, {"text": "All done."}]})

    assert result.exit_code == 0
    assert {run["stopped"] for run in project.runs()} == {None, "steps"}


def test_a_command_that_failed_is_not_listed_as_passed(project):
    project.guard("codex", "[budget]\nsteps = 2\n")
    commands = ["python3 -c 'exit(0)'", "python3 -c 'exit(3)'", "echo one more"]
    steps = [{"shell": command, "text": "Trying it."} for command in commands]

    result = project.drive("codex", {"steps": steps})

    assert f"passed `{commands[0]}`\n" in result.shown
    assert 'last words: "Trying it."' in result.shown
    assert_totals_match(project.runs()[0], result)
