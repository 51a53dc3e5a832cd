"""`spend` comes to the model's bill, whichever of a log, the hooks and `run` have seen the work."""

import json

import pytest

from tests.hosts.bill import assert_totals_match
from tests.rig.hosts import HOSTS

TWO_CALLS = {
    "steps": [
        {"shell": "echo one", "usage": {"input": 1200, "cached": 700}},
        {"shell": "echo two", "usage": {"input": 1500, "cached": 1100}},
    ]
}


def spend(project, result, *args):
    command = ["checkrein", "spend", "--by=host,project", "--format=json", *args]
    done = project.run("env", f"HOME={result.out / 'home'}", *command)
    assert json.loads(done.stdout)["skipped"] == json.loads(done.stdout)["damaged"] == []
    return json.loads(done.stdout)


def test_a_hooked_host_counts_once(project, host):
    project.guard(host)

    result = project.drive(host, "tour")

    [row] = spend(project, result)["rows"]
    assert (row["host"], row["project"]) == (HOSTS[host].command, str(project.root))
    assert_totals_match(row, result)
    assert_totals_match(spend(project, result, "--no-logs")["total"], result)
    [logged] = spend(project, result, "--ledger=empty")["rows"]
    assert logged["project"] == str(project.root)
    if host != "opencode":  # 1.x keeps no record of its request for a title.
        assert_totals_match(logged, result)


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_host_under_run_counts_once(project, host):
    project.guard(host)

    result = project.drive(host, TWO_CALLS, under=["checkrein", "run", "--"])

    found = spend(project, result)
    assert_totals_match(found["total"], result)
    assert found["rows"][0]["host"] == host
