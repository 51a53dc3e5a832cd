"""The hosts that took Claude Code's protocol: Copilot CLI, Qwen Code and Droid."""

import pytest

from tests.cli.ruled import rule
from tests.hosts.bill import assert_totals_match
from tests.hosts.test_audit import replays
from tests.hosts.test_spend import spend
from tests.hosts.test_stops import CHECKREIN_SPEAKS

each_host = pytest.mark.parametrize("host", ["copilot", "qwen", "droid"])
NOTE = "checkrein: `"


def assert_stopped(project, host, result, most_requests, why="stuck"):
    assert result.exit_code is not None, "the host hung"
    assert result.requests <= most_requests
    [run] = project.runs()
    assert (run["host"], run["stopped"]) == (host, why)
    assert result.shown.count("Spent ") == 1, "the hand-back is shown once"
    assert_totals_match(run, result)
    return run


@each_host
def test_a_repeat_is_noted_and_ended_and_counts_once_through_two_hooks(project, host):
    project.guard(host)
    project.checkrein("init", "--user", "--host", host)

    result = project.drive(host, "repeat")

    assert assert_stopped(project, host, result, 5)["steps"] == 4
    assert NOTE in result.sent


@each_host
def test_a_tour_is_untouched_and_its_log_comes_to_the_bill(project, host):
    project.guard(host)

    result = project.drive(host, "tour")

    assert result.exit_code == 0
    assert "All done." in result.output
    # Droid starts a subagent through a daemon, which does not start here.
    assert result.by_agent == {"main": 10} | ({} if host == "droid" else {"child": 2})
    assert (project.root / "notes.txt").read_text() == "two\n"
    assert not CHECKREIN_SPEAKS.search(result.sent)
    [live] = project.runs()
    assert (live["stopped"], live["status"]) == (None, "finished")
    from_ledger, from_log = replays(project, result)
    assert from_log["depth"] == from_ledger["depth"] == len(result.by_agent) - 1
    [both], [logged] = (spend(project, result, *args)["rows"] for args in ([], ["--ledger=empty"]))
    assert (logged["host"], logged["project"]) == (host, str(project.root))
    for totals in (live, from_log, both, logged):
        assert_totals_match(totals, result)


@each_host
def test_forbidden_calls_do_not_run_and_a_stopped_run_resumes(project, host):
    project.write("docs/agent-rules.md", rule("release", "forbidden", 'writes("release.sh")'))
    project.guard(host, "[budget]\nsteps = 3\n")
    forbidden = [{"shell": "echo new > release.sh"}, {"write": "release.sh", "content": "new\n"}]
    steps = [*forbidden, *[{"shell": "touch {n}.txt"}] * 4]
    # Droid resumes a session only through Factory's service.
    resumed = host != "droid"

    result = project.drive(host, {"steps": steps}, resumed=resumed)

    assert not (project.root / "release.sh").exists()
    assert "release" in str(result.exchanges[0].request.body), "it is briefed"
    assert "Rule `release`" in result.sent
    assert [(project.root / f"{n}.txt").exists() for n in (3, 4, 6)] == [True, False, resumed]
    [run] = project.runs()
    assert run["stopped"] == (None if resumed else "steps")
    assert_totals_match(run, result)


@pytest.mark.parametrize("host", ["copilot", "qwen"])
def test_a_subagent_of_a_subagent_spends_the_runs_budget(project, host):
    project.guard(host, "[budget]\nsteps = 5\n")
    grandchild = {"loop_from": 0, "steps": [{"shell": "echo {n}"}]}
    agents = {"child": {"steps": [{"subagent": "grandchild"}]}, "grandchild": grandchild}

    result = project.drive(host, {"steps": [{"subagent": "child"}], "agents": agents})

    assert_stopped(project, host, result, 10, "steps")


def test_copilot_is_known_through_claude_codes_hooks_and_ended_in_a_loop_of_reads(project):
    project.guard("claude")
    project.write("src/a.txt", "one\n")
    script = {"loop_from": 0, "steps": [{"read": "src/a.txt"}]}

    result = project.drive("copilot", script, folder="src")

    assert_stopped(project, "copilot", result, 5)
    assert NOTE in result.sent


def test_droid_is_ended_in_a_loop_of_failures_which_fire_no_hook(project):
    project.guard("droid")
    project.write("src/a.txt", "one\n")
    script = {"loop_from": 0, "steps": [{"shell": "echo no such module >&2; exit 2"}]}

    assert_stopped(project, "droid", project.drive("droid", script, folder="src"), 5)
