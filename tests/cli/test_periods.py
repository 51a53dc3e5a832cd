"""Budgets for a day, which runs share across sessions, projects and entries."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cli.notified import Inbox, notify
from tests.cli.reins import (
    DEAR,
    begin,
    bill,
    converse,
    neighbour,
    own_settings,
    placed,
    proceeds,
    work,
)
from tests.rig.payloads import Chat
from tests.rig.proxied import ask, proxied
from tests.run.conftest import PRICES, WORKS_FOR_EVER


@pytest.fixture(params=["folder", "postgres"])
def ledger(request, project):
    is_folder = request.param == "folder"
    return str(project.state) if is_folder else request.getfixturevalue("postgres").url


def runs_in(project, ledger):
    listed = project.checkrein("runs", "--ledger", ledger, "--format", "json")
    return json.loads(listed.stdout)["runs"]


def test_64_racing_sessions_in_three_projects_get_exactly_the_days_steps(project, ledger):
    own_settings(project, "[budget.day]\nsteps = 1000\n")
    projects = [project, neighbour(project, "second"), neighbour(project, "third")]
    projects[1].write("checkrein.toml", "[budget.day]\nsteps = 900\n")

    def session(n):
        site = projects[n % 3]
        chat = Chat(site.root, site.home)
        hook = ("env", f"CHECKREIN_LEDGER={ledger}", "checkrein", "hook", "claude")
        payloads = (json.dumps(chat.before(f"cat {page}")) for page in range(20))
        replies = [json.loads(site.run(*hook, stdin=it).stdout or "{}") for it in payloads]
        assert not [it for it in replies if "the ledger" in str(it)]
        return sum(map(proceeds, replies))

    with ThreadPoolExecutor(64) as pool:
        assert sum(pool.map(session, range(64))) == 1000
    runs = runs_in(project, ledger)
    assert sum(run["steps"] for run in runs) == 1000
    assert {run["stopped"] for run in runs} - {None} == {"day"}


def test_a_projects_day_binds_its_worktrees_and_no_other_project(project):
    project.write("checkrein.toml", "[budget.day]\nsteps = 4\n")
    project.run("git", "add", ".")
    project.run("git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "a")
    other, linked = neighbour(project, "other"), neighbour(project, "linked")
    linked.run("rm", "-r", ".git")
    project.run("git", "worktree", "add", str(linked.root))
    assert [work(site, begin(site), 3) for site in (project, linked, other, other)] == [3, 1, 3, 3]


def test_a_limit_set_at_noon_knows_of_the_morning(project):
    work(project, begin(project), 3)
    own_settings(project, "[budget.week]\nsteps = 5\n")
    assert work(project, begin(project), 5) == 2
    assert "the budget of all runs for this week: 5 of 5 steps" in doctor(project)


def doctor(project):
    return project.checkrein("doctor", check=False).stdout


def test_each_run_is_told_once_and_a_full_day_refuses_the_prompt(project):
    project.write("checkrein.toml", "[budget.day]\nsteps = 20\n")
    told = []
    assert work(project, begin(project), 19, told) == 19
    assert len(told) == 1
    assert "4 steps left of this project's budget for today" in told[0]
    assert work(project, begin(project), 3) == 1
    reply = project.hook(Chat(project.root, project.home).prompt())
    assert "the day's budget is spent" in reply["stopReason"]


def test_a_days_runs_end_a_loop_of_commands_before_they_start(project):
    project.write("checkrein.toml", "[budget.day]\nruns = 2\n")
    done = [project.checkrein("run", "--", "echo", "ran", check=False) for _ in range(3)]
    assert [(it.returncode, it.stdout) for it in done] == [(0, "ran\n"), (0, "ran\n"), (124, "")]


@pytest.mark.parametrize(
    ("settings", "stops_at"),
    [("", 500), ("[budget]\ncost = 80\n", 800), ("[budget.month]\ncost = 1200\n", 1200)],
)
def test_unattended_runs_get_500_dollars_a_day_by_default(project, settings, stops_at):
    project.write("checkrein.toml", settings + DEAR)

    def spends_20():
        chat = begin(project)
        bill(chat, 20)
        return work(project, chat, 1) == 1

    assert next(n for n in range(1, 100) if not spends_20()) * 20 == stops_at


def test_a_person_lets_one_run_past_the_day_by_what_they_give(project):
    project.write("checkrein.toml", "[budget.day]\nsteps = 4\n")
    chat = begin(project)
    assert work(project, chat, 9) == 4
    command = project.show()["hand_back"]["next"].splitlines()[0].split(" && ")[0]
    assert command.endswith("--steps 2")
    project.run("sh", "-c", command)
    assert work(project, chat, 9) == 2
    assert project.show()["stopped"] == "day"
    assert work(project, begin(project), 1) == 0


def test_each_label_and_key_has_its_own_budget(project, ledger):
    project.write(
        "checkrein.toml",
        PRICES + '[labels."customer=*".day]\nsteps = 3\n[labels."key=*".month]\nsteps = 8\n',
    )
    with proxied(placed(project), WORKS_FOR_EVER, ledger=ledger) as url:

        def handed(labels, key="one"):
            return converse(url, 5, x_checkrein_labels=labels, authorization=f"Bearer {key}")

        assert [handed("customer=a"), handed("Customer = A"), handed("x, customer=b")] == [3, 0, 3]
        assert [handed("key=other"), handed("", key="two")] == [2, 5]
    assert [run["stopped"] for run in runs_in(project, ledger)] == [None, "month", *["day"] * 3]


def test_parallel_requests_under_many_keys_never_pass_the_days_cost(project, ledger):
    project.write("checkrein.toml", PRICES + "[budget.day]\ncost = 0.05\n")
    script = {"steps": [{"text": "Fine."}], "loop_from": 0, "usage": {"input": 30, "output": 200}}
    with proxied(placed(project), script, ledger=ledger) as url, ThreadPoolExecutor(16) as pool:
        messages = ([{"role": "user", "content": f"Job {n}"}] for n in range(60))
        list(pool.map(lambda it: ask(url, it, authorization=it[0]["content"]), messages))
    assert 0.04 < sum(run["cost_usd"] for run in runs_in(project, ledger)) <= 0.05


def test_a_damaged_book_is_said_at_each_call(project):
    chat = begin(project)
    subprocess.run(["sed", "-i", "1s/^/x/", *(project.state / "accounts").iterdir()], check=True)
    reply = project.hook(chat.before("ls"))
    assert proceeds(reply)
    assert "remove it to count from zero" in reply["systemMessage"]


@pytest.mark.parametrize("each", ["customer=*", "Customer = *", "customer"])
def test_one_customer_can_have_more_than_each_gets(project, each):
    tables = f'[labels."{each}".day]\nsteps = 1\n[labels."customer = acme".day]\nsteps = 3\n'
    project.write("checkrein.toml", PRICES + tables)
    with proxied(placed(project), WORKS_FOR_EVER, ledger=str(project.state)) as url:
        labels = ["customer=a", "customer=b", "customer=acme", "customers=a"]
        assert [converse(url, 4, x_checkrein_labels=it) for it in labels] == [1, 1, 3, 4]


def test_a_projects_label_does_not_loosen_the_users_pattern(project):
    own_settings(project, '[labels."job=*".day]\nruns = 1\n')
    project.write("checkrein.toml", '[labels."job=a".day]\nruns = 5\n')
    done = [project.checkrein("run", "--label", "job=a", "true", check=False) for _ in range(2)]
    assert [it.returncode for it in done] == [0, 124]


def test_runs_that_are_turned_away_give_one_notice(project):
    inbox = Inbox(project)
    own_settings(project, "[budget.day]\nruns = 1\n" + notify(command=inbox.command))
    for _ in range(4):
        begin(project)
    assert len(inbox.read("stop")) == 1


def test_next_works_when_the_runs_limit_and_the_days_are_met_together(project):
    project.write("checkrein.toml", "[budget]\nsteps = 4\n[budget.day]\nsteps = 4\n")
    chat = begin(project)
    assert work(project, chat, 9) == 4
    project.run("sh", "-c", project.show()["hand_back"]["next"].splitlines()[0].split(" && ")[0])
    assert work(project, chat, 9) == 2
