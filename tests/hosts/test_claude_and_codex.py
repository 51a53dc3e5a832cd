"""The traps that Claude Code and Codex share."""

import pytest

from tests.hosts.bill import assert_totals_match

pytestmark = pytest.mark.parametrize("host", ["claude", "codex"])


def test_compaction_resets_nothing_and_is_billed(project, host):
    project.guard(host, "[budget]\nsteps = 3\n")

    result = project.drive(host, "compact")

    assert len(result.exchanges) > result.requests, "the host did not compact"
    [run] = project.runs()
    assert (run["stopped"], run["steps"]) == ("steps", 3)
    assert run["tokens"] == result.bill.total


def test_an_edit_that_always_fails_is_noted_then_stopped(project, host):
    project.guard(host)
    project.write("notes.txt", "one\n")
    edit = {"edit": "notes.txt", "old": "absent", "new": "two"}

    result = project.drive(host, {"steps": [edit], "loop_from": 0})

    assert result.requests <= 7
    assert "checkrein: " in result.sent
    assert "changed notes.txt" not in result.shown
    [run] = project.runs()
    assert run["stopped"] == "stuck"
    assert_totals_match(run, result)


def test_the_model_is_told_to_wrap_up_and_may_finish(project, host):
    project.guard(host, "[budget]\nsteps = 5\n")
    steps = [{"shell": f"echo {n}"} for n in range(5)]

    result = project.drive(host, {"steps": [*steps, {"text": "All done."}]})

    assert "Wrap up now" in result.sent
    assert "All done." in result.output
    assert project.runs()[0]["stopped"] is None


def test_broken_settings_are_shown_and_block_nothing(project, host):
    project.guard(host)
    project.write("checkrein.toml", "[budget]\nstepz = 5\n")

    result = project.drive(host, {"steps": [{"shell": "touch ran"}]})

    assert result.exit_code == 0
    assert (project.root / "ran").exists()
    assert "stepz" in result.shown
