"""A run gets the same verdicts live, replayed from the ledger, and replayed from its host's log."""

import json
import re

import pytest

from tests.hosts.bill import assert_totals_match
from tests.rig.script import load_script

OBSERVE = '[stuck]\nmode = "observe"\n'
BAD_EDIT = {"edit": "notes.txt", "old": "absent", "new": "two"}
LOOPS = {
    "failure": {"steps": [{"shell": "echo no such module >&2; exit 2"}] * 8},
    "edit": {"steps": [{"write": "notes.txt", "content": "one\n"}, *[BAD_EDIT] * 8]},
    "subagent": {
        "steps": [{"shell": "echo first"}, {"subagent": "child"}, {"wait": True}],
        "agents": {"child": {"steps": [{"shell": "echo a"}, {"shell": "echo b"}] * 6}},
    },
}


def audit(project, *command):
    """The one run that `checkrein audit` finds, with no file left unread."""
    done = project.run(*command, "--format", "json", check=False)
    assert done.stderr == ""
    [run] = json.loads(done.stdout)["runs"]
    assert done.returncode == (run["stuck_at"] is not None)
    return run


def replays(project, result):
    from_ledger = audit(project, "checkrein", "audit", str(project.state))
    from_log = audit(project, "env", f"HOME={result.out / 'home'}", "checkrein", "audit")
    return from_ledger, from_log


def verdicts(run):
    return run["noted_at"], run["stuck_at"]


def test_a_tour_replays_to_the_same_totals(project, host):
    project.guard(host)

    result = project.drive(host, "tour")

    [live] = project.runs()
    from_ledger, from_log = replays(project, result)
    for run in (from_ledger, from_log):
        assert (run["steps"], run["depth"]) == (live["steps"], 1)
        assert (run["outcome"], *verdicts(run)) == ("finished", None, None)
    logs = from_log["source"]
    assert audit(project, "checkrein", "audit", str(project.state), logs) == from_log
    assert_totals_match(from_ledger, result)
    if host == "opencode":  # 1.x keeps no record of its request for a title.
        assert from_log["model_calls"] == result.requests
    else:
        assert_totals_match(from_log, result)


@pytest.mark.parametrize("loop", LOOPS)
def test_a_loop_that_was_only_observed_replays_to_what_was_seen_live(project, host, loop):
    project.guard(host, OBSERVE)

    result = project.drive(host, LOOPS[loop])

    caveats = " ".join(project.show()["caveats"])
    live = tuple(
        map(int, re.findall(r"would have (?:said|stopped this run) at step (\d+)", caveats))
    )
    assert [verdicts(run) for run in replays(project, result)] == [live, live]


def test_a_loop_that_was_stopped_replays_to_the_same_stop(project, host):
    project.guard(host)

    result = project.drive(host, load_script("repeat"))

    hand_back = project.show()["hand_back"]
    live = hand_back["told_at"], hand_back["step"]
    from_ledger, from_log = map(verdicts, replays(project, result))
    assert from_ledger == live
    # Gemini CLI logs the hand-back in place of the result that led to it.
    assert from_log == ((live[0], None) if host == "gemini" else live)
