"""`checkrein top`, piped and in a real terminal, on disk and in PostgreSQL."""

import json
import os
import re
import shlex
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cli.watched import ATTENDED, NEEDS_APPROVAL, Agent, cli, neighbour
from tests.rig.project import Project


class Terminal:
    """`top` in a tmux of its own."""

    def __init__(self, project, columns, env=()):
        self.project = project
        variables = [f"{name}={value}" for name, value in dict(env).items()]
        line = shlex.join(["env", *variables, "checkrein", "top"]) + '; echo "ended $?"; exec cat'
        self.tmux("new-session", "-d", "-x", str(columns), "-y", "30", line)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")

    def tmux(self, *args):
        return self.project.run("tmux", "-u", "-S", "../tmux", *args).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def shows(self, *patterns, without=None):
        """Waits for a screen that has all of these, and returns it."""
        deadline = time.monotonic() + 60
        while True:
            screen = self.tmux("capture-pane", "-p")
            is_rid = without is None or without not in screen
            if is_rid and all(re.search(pattern, screen) for pattern in patterns):
                return screen
            assert time.monotonic() < deadline, f"{patterns}, without {without}:\n{screen}"
            time.sleep(0.1)


@pytest.fixture(params=["disk", "postgres"])
def env(request):
    """The variables that choose each kind of ledger in turn."""
    if request.param == "disk":
        return {}
    return {"CHECKREIN_LEDGER": request.getfixturevalue("postgres").url}


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("crowd"))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: Agent(project, f"Job {n:03}").ask(f"ls part-{n:03}"), range(500)))
    return project


def test_a_piped_frame_has_each_live_run_as_a_tree(project, env):
    settings = "[budget]\nsteps = 10\n[budget.day]\nsteps = 100\n[agents.reviewer]\nsteps = 4\n"
    project.write("checkrein.toml", settings)
    project.write("docs/agent-rules.md", NEEDS_APPROVAL)
    Agent(project, "Over and done", env=env).finish()
    Agent(project, "Paint 柵 \x1b]0;title\x07", 1, folder=neighbour(project, "shop"), env=env)
    Agent(project, "Nearly out", 8, env=env)
    Agent(project, "Asking", env=env | ATTENDED).ask("deploy prod")
    team = Agent(project, "Mend teapot", 1, env=env)
    team.ask("git diff", **team.spawn("reviewer"))
    team.ask("ls spout", **team.spawn("explorer"))

    frame = cli(project, "top", env=env).stdout
    for pattern in [
        r"^checkrein  4 open · 1 waiting · \$\d+\.\d\d an hour",
        r"today \(project\) +█░{9} 13 of 100 steps",
        r"\$/HOUR\n\w{6} WAITING project claude +Asking",
        r"\? waits for an answer in its host: deploy prod",
        r"Mend teapot +██░░░ 3 of 10 steps +\$\d\.\d\d\n  └ main cat notes/aaa.md\n",
        r"\n    ├ reviewer git diff +█░░░░ 1 of 4 steps\n    └ explorer ls spout +1 step\n",
        r"████░ 8 of 10 steps.*\n.*\n  ! main is near a limit",
        r"shop +claude +Paint 柵 <U\+001B>",
    ]:
        assert re.search(pattern, frame), f"{pattern}\n{frame}"
    assert not re.search("Over and done|\x1b|s3cret", frame)
    only = json.loads(cli(project, "top", "--project", "shop", "--format", "json", env=env).stdout)
    assert [run["agents"][0]["last_action"] for run in only["runs"]] == ["cat notes/aaa.md"]


@pytest.mark.parametrize("columns", [20, 80, 159, 160, 200])
def test_no_line_is_wider_than_the_screen(project, columns):
    agent = Agent(project, "word " * 100, folder=neighbour(project, "long" * 20))
    agent.ask("ls " + "x" * 300, **agent.spawn("name" * 30))
    frame = cli(project, "top", env={"COLUMNS": str(columns)}).stdout
    assert max(map(len, frame.splitlines())) == columns


def test_keys_stop_extend_approve_and_open_a_run(project, env):
    project.write("checkrein.toml", "[budget]\nsteps = 10\n")
    project.write("docs/agent-rules.md", NEEDS_APPROVAL)
    with Terminal(project, 80, env) as top:
        top.shows("No run is live")
        agent = Agent(project, "Mend teapot", 2, env=env)
        top.shows("open .*Mend teapot.* 2 of 10 steps")
        top.press("s", "n", "s")
        top.shows(r"Stop \w{6} \(Mend teapot\)\? y/n", "1 open")
        bystander = Agent(project, "Paint fence", env=env)
        top.shows("Paint fence(?s:.*)Mend teapot")
        top.press("y")
        top.shows("STOPPED .*Mend teapot", "A person stopped it")
        assert agent.ask("ls")["continue"] is False
        assert bystander.ask("ls") == {}

        top.press("e", "lots", "Enter")
        top.shows("Nothing was added")
        top.press("e", "15", "Enter")
        top.shows("open .*Mend teapot.* 2 of 25 steps")
        top.press("e", "$5", "Enter", "Enter")
        top.shows("step 2: cat notes/bbbb.md", "Task   Mend teapot")
        top.press("q")
        assert "of $55" in cli(project, "top", env=env | {"COLUMNS": "200"}).stdout

        command = f"deploy {'--flag ' * 20}production"
        agent.ask(command)
        top.shows("WAITING .*Mend teapot", "waits for approval")
        top.press("a")
        top.shows("production", "Let this call run once")
        top.press("y")
        top.shows("Granted", without="WAITING")
        assert agent.ask(command) == {}

        agent.finish()
        top.shows("1 open", without="teapot")
        agent.send(agent.chat.prompt("Now the kettle"))
        top.shows("2 open", "Now the kettle")
        top.press("q")
        top.shows("ended 0", without="kettle")


def test_an_agent_with_a_terminal_may_only_look(project):
    Agent(project, "Mend teapot").ask("ls")
    with Terminal(project, 80, {"CLAUDECODE": "1"}) as top:
        top.shows("teapot")
        top.press("e")
        top.shows("Only a person")


@pytest.mark.parametrize("columns", [80, 200])
def test_five_hundred_live_runs_scroll_and_can_be_searched(crowd, columns):
    assert len(re.findall(r"Job \d+", cli(crowd, "top").stdout)) == 500
    with Terminal(crowd, columns) as top:
        screen = top.shows("500 open", r"Job 49\d.* 1 of 500 steps", "q quit +1 of 500\n")
        assert ("of 100M tokens" in screen) == (columns == 200)
        assert max(map(len, screen.splitlines())) == columns
        top.press("G")
        top.shows("ls part-00", "q quit +500 of 500\n")
        top.press("Up", "Up")
        top.shows("498 of 500\n")
        top.press("/", "job 123", "Enter")
        top.shows("ls part-123", " 1 of 1\n")
        top.tmux("resize-window", "-x", "9", "-y", "2")
        top.shows("^checkrein\n")
        top.tmux("resize-window", "-x", "100", "-y", "20")
        top.shows("ls part-123")
        top.press("C-c")
        top.shows("ended 0")


def test_old_sessions_are_not_read_until_they_are_used_again(project):
    agent = Agent(project, "Last week's")
    for file in project.state.glob("sessions/*/*"):
        os.utime(file, (0, time.time() - 7 * 86400))
    with Terminal(project, 80) as top:
        top.shows("No run is live")
        agent.ask("ls")
        top.shows("Last week's")


def test_it_outlasts_a_restart_of_the_database(project, postgres):
    env = {"CHECKREIN_LEDGER": postgres.url}
    agent = Agent(project, "Mend teapot", env=env)
    with Terminal(project, 200, env) as top:
        top.shows("teapot")
        postgres.stop()
        top.shows("Out of date", "teapot")
        postgres.start()
        agent.ask("ls spout")
        top.shows("ls spout", without="Out of date")
