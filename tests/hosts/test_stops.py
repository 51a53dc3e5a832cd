"""In every host, a model that never stops is stopped, and one that does its work is left alone."""

import re

import pytest

from tests.hosts.bill import assert_totals_match

# The word, but not as part of a path or file name, which hosts list for the model.
CHECKREIN_SPEAKS = re.compile(r"(?<![\w./-])checkrein(?![\w./-])")


@pytest.mark.parametrize(
    ("script", "config", "most_requests", "stopped"),
    [
        pytest.param("repeat", None, 4, "stuck", id="repeat"),
        pytest.param("alternate", None, 7, "stuck", id="alternate"),
        pytest.param("subagent-loop", None, 21, "stuck", id="subagent-loop"),
        pytest.param("subagent-loop", "[budget]\nsteps = 8\n", 12, "steps", id="subagent-budget"),
    ],
)
def test_a_runaway_is_stopped(project, host, script, config, most_requests, stopped):
    project.guard(host, config)

    result = project.drive(host, script)

    assert result.exit_code is not None, "the host hung"
    assert result.requests <= most_requests
    [run] = project.runs()
    assert run["stopped"] == stopped
    assert "checkrein stopped this run" in result.shown
    assert_totals_match(run, result)


def test_a_tour_of_the_tools_finishes_untouched(project, host):
    project.guard(host)

    result = project.drive(host, "tour")

    assert result.exit_code == 0
    assert "All done." in result.output
    # Codex takes one more turn, to wait for its subagent.
    assert result.by_agent == {"main": 11 if host == "codex" else 10, "child": 2}
    assert (project.root / "notes.txt").read_text() == "two\n"
    assert not CHECKREIN_SPEAKS.search(result.sent)
    [run] = project.runs()
    assert run["stopped"] is None
    assert_totals_match(run, result)
