"""A person stops a run, extends it, and waives a rule."""

import json
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cli.reins import DEAR, begin, bill, converse, neighbour, placed, proceeds, work
from tests.cli.ruled import rule
from tests.rig.player import Player
from tests.rig.proxied import ask, proxied
from tests.rig.server import serve
from tests.run.conftest import PLAIN, PRICES, WORKS_FOR_EVER


def latest(project):
    return project.runs()[0]["id"]


def forget_snapshots(project):
    """Has the next event rebuild its run from the record alone."""
    for state in project.state.glob("sessions/*/state"):
        state.unlink()


@pytest.mark.parametrize("between", [lambda _: None, forget_snapshots])
def test_an_extended_run_takes_exactly_what_it_is_given(project, between):
    project.write("checkrein.toml", "[budget]\nsteps = 3\n")
    chat = begin(project)
    assert work(project, chat, 9) == 3
    for more in (4, 2):
        between(project)
        project.checkrein("extend", latest(project)[:6], "--steps", str(more))
        between(project)
        project.hook(chat.prompt(f"Go on for {more}."))
        assert work(project, chat, 9) == more
    assert [(run["steps"], run["stopped"]) for run in project.runs()] == [(9, "steps")]
    project.hook(chat.prompt("Something else."))
    assert work(project, chat, 9) == 3


def test_money_is_given_on_top_of_what_was_overspent(project):
    project.write("checkrein.toml", "[budget]\ncost = 5\n" + DEAR)
    chat = begin(project)
    bill(chat, 9)
    assert work(project, chat, 1) == 0
    assert "--cost" in project.checkrein("extend", latest(project), "--steps", "5").stderr
    assert work(project, chat, 1) == 0
    assert "$9 of $11" in project.checkrein("extend", latest(project), "--cost", "2").stdout
    assert work(project, chat, 1) == 1


def test_the_time_before_a_run_goes_on_does_not_count(project):
    chat = begin(project)
    project.checkrein("stop", latest(project))
    project.checkrein("extend", latest(project))
    before = project.show()["seconds"]
    time.sleep(0.2)
    project.hook(chat.prompt("Go on."))
    assert project.show()["seconds"] == before


def test_a_stuck_run_starts_afresh_and_can_be_found_stuck_again(project):
    chat = begin(project)

    def repeats():
        for ran in range(20):
            if not proceeds(project.hook(call := chat.before("cat notes.md"))):
                return ran
            project.hook(chat.after(call, "Nothing here."))
        return None

    first = repeats()
    project.checkrein("extend", latest(project))
    assert repeats() == first == 4


def test_a_stop_ends_one_run_and_all_ends_those_under_way(project):
    other = neighbour(project, "other")
    done, first, second = begin(project), begin(project), begin(other)
    project.hook(done.event("Stop", last_assistant_message="Done."))
    assert "a person asked" in project.checkrein("stop", project.runs()[1]["id"]).stdout
    forget_snapshots(project)
    assert (work(project, first, 1), work(other, second, 1)) == (0, 1)
    assert project.checkrein("stop", "--all").stdout.count("Stopped") == 1
    assert [run["stopped"] for run in project.runs()] == ["person", "person", None]
    assert "of 500 steps" in project.checkrein("show").stdout


def test_a_command_that_can_do_nothing_says_why(project):
    def refusal(*args):
        done = project.checkrein(*args, check=False)
        assert done.returncode == 2
        return done.stderr

    assert "start one" in refusal("waive", "any")
    chat = begin(project)
    run = latest(project)
    assert "no run" in refusal("stop", "nightly")
    assert "say what to add" in refusal("extend", run)
    assert "no rule `any`" in refusal("waive", "any")
    project.hook(chat.event("Stop", last_assistant_message="Done."))
    assert "has ended" in refusal("stop", run)
    project.hook(chat.prompt("More."))
    assert "has gone on" in refusal("extend", run, "--steps", "1")


@pytest.mark.parametrize(
    ("command", "is_held"),
    [
        ("checkrein extend 7f3a --steps 500", True),
        ("npx checkrein waive keep", True),
        ("cd .. && checkrein stop --ledger x --all", True),
        ("checkrein stop 7f3a", False),
        ("checkrein extend --help", False),
    ],
)
def test_an_agent_cannot_take_the_reins(project, command, is_held):
    assert proceeds(project.hook(begin(project).before(command))) != is_held


def test_a_waiver_lasts_for_its_session_by_any_route_and_is_on_the_record(project):
    project.write("docs/agent-rules.md", rule("keep", "forbidden", 'writes("release.sh")'))
    project.write("release.sh", "old\n")
    chat = begin(project)
    assert not proceeds(project.hook(chat.before("rm release.sh")))
    project.checkrein("waive", "KEEP")
    project.hook(chat.prompt("Now change it."))
    forget_snapshots(project)
    assert proceeds(project.hook(chat.before("touch release.sh")))
    project.hook(call := chat.before("make"))
    project.write("release.sh", "new\n")
    assert project.hook(chat.after(call, "")) == {}
    assert "decision" not in project.hook(chat.event("Stop", last_assistant_message="Done."))
    assert "A person waived the rule `keep`" in project.checkrein("show").stdout
    assert "overridden" in project.checkrein("check").stdout
    assert not proceeds(project.hook(begin(project).before("rm release.sh")))


def test_a_named_run_is_stopped_and_goes_on_by_its_name(project, postgres):
    with proxied(placed(project), WORKS_FOR_EVER, ledger=postgres.url) as url:
        messages = [{"role": "user", "content": "Sync."}]
        assert converse(url, 2, messages, x_checkrein_run="nightly") == 2
        project.checkrein("stop", "nightly", "--ledger", postgres.url)
        assert converse(url, 2, messages, x_checkrein_run="nightly") == 0
        project.checkrein("extend", "nightly", "--ledger", postgres.url)
        assert converse(url, 2, messages, x_checkrein_run="nightly") == 2
        converse(url, 1, x_checkrein_run="nightly", authorization="Bearer other")
    ambiguous = project.checkrein("stop", "nightly", "--ledger", postgres.url, check=False)
    assert "several runs are called" in ambiguous.stderr


def test_a_name_means_this_projects_run(project):
    other = neighbour(project, "other")
    for site in (project, other):
        with proxied(placed(site), WORKS_FOR_EVER, ledger=str(project.state)) as url:
            converse(url, 1, x_checkrein_run="nightly", authorization=f"Bearer {site.root.name}")
    project.checkrein("stop", "nightly")
    assert [run["stopped"] for run in project.runs()] == [None, "person"]


def test_a_stop_cuts_a_request_in_flight(project):
    script = {"steps": [{"text": "Late.", "delay": 20}]}
    with proxied(placed(project), script, ledger=str(project.state)) as url:
        with ThreadPoolExecutor(1) as pool:
            asked = pool.submit(ask, url, [{"role": "user", "content": "Go."}], x_checkrein_run="a")
            while not project.runs():
                time.sleep(0.05)
            project.checkrein("stop", "a")
        assert "a person asked" in json.dumps(asked.result())


def test_a_stop_ends_a_command_that_makes_no_request(project):
    command = ["checkrein", "run", "--name", "idle", "--grace", "10m", "--", "sleep", "600"]
    with subprocess.Popen(command, cwd=project.root, env=project.env) as idle:
        while not project.runs():
            time.sleep(0.05)
        project.checkrein("stop", "idle")
    assert (idle.returncode, project.runs()[0]["stopped"]) == (124, "person")


def test_the_next_line_of_a_command_goes_on_with_its_run(project):
    project.write("checkrein.toml", PRICES)
    agent, ledger = project.root / "it's mine.py", project.home / "a ledger"
    shutil.copy(PLAIN[1], agent)
    with serve(Player(WORKS_FOR_EVER)) as url:
        env = ("env", f"OPENAI_BASE_URL={url}/v1")
        flags = ("--steps", "4", "--ledger", str(ledger), "--hand-back", "stop.json")
        project.run(*env, "checkrein", "run", *flags, "--", PLAIN[0], agent.name, check=False)
        line = json.loads((project.root / "stop.json").read_text())["next"].splitlines()[0]
        assert project.run(*env, "sh", "-c", line, check=False).returncode == 124
    runs = project.checkrein("runs", "--ledger", str(ledger), "--format", "json").stdout
    assert [(run["steps"], run["stopped"]) for run in json.loads(runs)["runs"]] == [(6, "steps")]
