"""One key with many customers: their bills, their notices, and where their limits are raised."""

import json
import time

import pytest

from tests.cli.notified import Inbox, notify
from tests.cli.reins import begin, converse, own_settings, placed, work
from tests.rig.proxied import proxied
from tests.run.conftest import PRICES, WORKS_FOR_EVER

THREE_EACH = PRICES + '[labels."customer=*".day]\nsteps = 3\n'
OWN_FILE = "in ~/.config/checkrein/checkrein.toml"


def responses(project):
    report = project.checkrein("spend", "--by", "label", "--no-logs", "--format", "json")
    rows = json.loads(report.stdout)["rows"]
    return {it["label"]: it["responses"] for it in rows if "customer" in it["label"]}


def test_spend_puts_each_request_of_a_run_down_to_its_own_labels(project):
    project.write("checkrein.toml", THREE_EACH)
    with proxied(placed(project), WORKS_FOR_EVER, ledger=str(project.state)) as url:
        for customer, turns in [("a", 1), ("b", 5), ("a", 1)]:
            converse(url, turns, x_checkrein_run="job", x_checkrein_labels=f"customer={customer}")
    assert responses(project) == {"customer=a": 2, "customer=b": 3}


def test_one_spent_budget_does_not_silence_other_stops(project):
    inbox = Inbox(project)
    own_settings(project, notify(command=inbox.command))
    project.write("checkrein.toml", PRICES + '[labels."customer=*".day]\ntokens = 10\n')
    with proxied(placed(project), WORKS_FOR_EVER, ledger=str(project.state)) as url:
        for customer in "a" * 40 + "b":
            converse(url, 1, x_checkrein_labels=f"customer={customer}")
    assert sorted("customer=b" in it for it in inbox.read("stop")) == [False, True]
    assert not inbox.read("flood")


def test_a_hold_that_has_lapsed_is_in_spend_and_runs(project):
    project.write("checkrein.toml", PRICES)
    with proxied(placed(project), WORKS_FOR_EVER, ledger=str(project.state)) as url:
        converse(url, 1, x_checkrein_labels="customer=a")
    # Its record is put as a proxy leaves it that is killed with the request in flight.
    [record] = [it for it in project.state.rglob("*.jsonl") if '"hold"' in it.read_text()]
    line = next(it for it in record.read_text().splitlines() if '"hold"' in it)
    held = json.loads(line)["held"]
    for ahead, cost in [(60, 0), (-1, held["cost_usd"])]:
        until = int((time.time() + ahead) * 1000)
        record.write_text(line.replace(str(held["until"]), str(until)) + "\n")
        spent = project.checkrein("spend", "--no-logs", "--format", "json")
        assert json.loads(spent.stdout)["total"]["cost_usd"] == cost
        assert project.runs()[0]["cost_usd"] == cost
        assert ("whose usage never came" in spent.stderr) == bool(cost)


@pytest.mark.parametrize("table", ["[budget]", "[budget.day]"])
@pytest.mark.parametrize(("users", "projects"), [(2, 9), (9, 2)])
def test_a_stop_names_the_file_whose_limit_binds(project, table, users, projects):
    own_settings(project, f"{table}\nsteps = {users}\n")
    project.write("checkrein.toml", f"{table}\nsteps = {projects}\n")
    work(project, begin(project), 4)
    file = OWN_FILE if users < projects else "in checkrein.toml"
    assert f"under {table} {file}" in project.checkrein("show").stdout
