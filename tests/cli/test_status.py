"""`checkrein status`, and its place in a host's settings."""

import json
import os
import pty
import subprocess

import pytest

from tests.cli.watched import ATTENDED, NEEDS_APPROVAL, Agent, cli, neighbour, worktree

SETTINGS = ".claude/settings.json"


def status(project, agent=None, *args, **more):
    payload = {"session_id": agent.chat.id, "cwd": str(agent.chat.cwd)} if agent else None
    done = cli(project, "status", *args, stdin=json.dumps(payload) if payload else "", **more)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_line_is_about_the_payloads_session_or_else_this_projects_latest(project):
    project.write("checkrein.toml", '[budget]\nsteps = 20\ncost = "$5"\n')
    other, linked = neighbour(project, "shop"), worktree(project, "linked")
    assert status(project) == "checkrein: no run yet\n"
    first, _ = Agent(project, "One", 7), Agent(project, "Two", 2)
    assert "no run yet" in status(project, folder=other)
    Agent(project, "Three", 3, folder=other)

    cost = project.runs()[-1]["cost_usd"]
    assert status(project, first).startswith(
        f"checkrein: 7 of 20 steps, ${cost:.2f} of $5 · today $"
    )
    assert "2 of 20 steps" in status(project)
    assert "2 of 20 steps" in status(project, folder=linked)
    assert "3 of 500 steps" in status(project, folder=other)
    report = json.loads(status(project, first, "--format", "json"))
    assert (report["run"]["steps"], report["run"]["budget"]["steps"]) == (7, 20)
    first.chat.id = "a session with no prompt yet"
    assert "no run yet" in status(project, first)


def test_it_tells_of_a_question_a_near_limit_a_stop_and_the_days_budget(project):
    project.write("checkrein.toml", "[budget]\nsteps = 5\n[budget.day]\nsteps = 50\n")
    project.write("docs/agent-rules.md", NEEDS_APPROVAL)
    agent = Agent(project, "Ship it", env=ATTENDED)
    agent.ask("deploy")
    assert status(project, agent).startswith("checkrein: WAITING · 1 of 5 steps")
    agent.work(3)
    assert status(project, agent).endswith("is near a limit · today (project) 4 of 50 steps\n")
    agent.work(2)
    assert "STOPPED: steps · 5 of 5 steps" in status(project, agent)
    project.checkrein("extend", project.runs()[0]["id"], "--steps", "10")
    assert status(project, agent).startswith("checkrein: 5 of 15 steps")


@pytest.mark.parametrize("ends", [os.pipe, lambda: pty.openpty()[::-1]])
@pytest.mark.parametrize("sent", [b"", b'{"session_id": ', b"\xff not json\n"])
def test_it_waits_for_no_terminal_and_no_open_pipe(project, ends, sent):
    Agent(project, "One", 1)
    theirs, ours = ends()
    os.write(ours, sent)
    options = {"cwd": project.root, "env": project.env, "stdin": theirs, "timeout": 60}
    assert b"1 of 500 steps" in subprocess.check_output(["checkrein", "status"], **options)
    os.close(theirs)
    os.close(ours)


def test_it_needs_no_snapshot(project):
    agent = Agent(project, "One", 2)
    next(project.state.glob("sessions/*/state")).write_bytes(b"torn")
    assert "2 of 500 steps" in status(project, agent)


def test_it_reads_a_database_and_says_when_it_cannot(project, postgres):
    env = {"CHECKREIN_LEDGER": postgres.url}
    agent = Agent(project, "One", 2, env=env)
    assert "2 of 500 steps" in status(project, agent, env=env)
    assert "2 of 500 steps" in status(project, env=env)
    postgres.stop()
    assert status(project, env=env).startswith("checkrein: the ledger cannot be used")


@pytest.mark.parametrize("before", [None, '{\n  "model": "opus"\n}\n'])
def test_init_offers_the_status_line_and_uninstall_takes_it_out(project, before):
    file = project.root / SETTINGS
    if before:
        project.write(SETTINGS, before)
    offer = project.checkrein("init", "--host", "claude").stdout
    assert "`checkrein init --host claude --status-line`" in offer
    assert "statusLine" not in file.read_text()

    project.checkrein("init", "--host", "claude", "--status-line")
    text = file.read_text()
    line = json.loads(text)["statusLine"]["command"]
    assert project.run("sh", "-c", line).stdout == "checkrein: no run yet\n"
    assert "status line" not in project.checkrein("init", "--host", "claude").stdout
    assert file.read_text() == text
    project.checkrein("uninstall")
    assert (file.read_text() if file.exists() else None) == before


@pytest.mark.parametrize("taken", [SETTINGS, ".claude/settings.local.json", f"../home/{SETTINGS}"])
def test_a_status_line_of_the_persons_own_is_left_alone(project, taken):
    own = '{"statusLine": {"type": "command", "command": "checkrein status | tr a-z A-Z"}}\n'
    project.write(taken, own)
    assert "status line" not in project.checkrein("init", "--host", "claude").stdout
    assert "left as it is" in project.checkrein("init", "--host", "claude", "--status-line").stdout
    assert (project.root / SETTINGS).read_text().count("statusLine") == (taken == SETTINGS)
    project.checkrein("uninstall")
    assert (project.root / taken).read_text() == own
