"""What `checkrein run` has in common with timeout(1), and where its hand-back goes."""

import os
import pty
import select
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from .conftest import PLAIN


def is_alive(pid):
    stat = Path(f"/proc/{int(pid)}/stat")
    return stat.exists() and ") Z" not in stat.read_text()


def test_stdio_and_the_status_pass_through_and_an_unguarded_command_is_named(project, run):
    ran = run("sh", "-c", "cat; echo err >&2; exit 7", stdin="in\n")
    assert (ran.status, ran.stdout) == (7, "in\n")
    assert ran.stderr.startswith("err\ncheckrein: WARNING: No model request came through")
    unguarded, status = project.show()["caveats"]
    assert unguarded.startswith("No model request")
    assert ("status 7" in status, project.show()["status"]) == (True, "failed")


@pytest.mark.parametrize(("args", "status"), [("", 125), ("--ledger memory", 128 + signal.SIGXFSZ)])
def test_a_limit_on_file_size_kills_the_command_but_not_checkrein(project, args, status):
    line = f"ulimit -f 0; exec checkrein run {args} sh -c 'echo a > b'"
    done = subprocess.run(
        ["sh", "-c", line], cwd=project.root, env=project.env, capture_output=True
    )
    assert done.returncode == status, done.stderr


@pytest.mark.parametrize(
    ("args", "status", "said"),
    [
        (["no-such-program"], 127, "cannot run `no-such-program`: it is not found on the PATH (/"),
        (["python3 agent.py"], 127, "sh -c"),
        (["./checkrein.toml"], 126, "chmod +x"),
        (["--notify", "mial -s stopped me", "true"], 125, "--notify: `mial` is not found"),
        (["--notify", "echo 'stopped", "true"], 125, "cannot parse"),
        (["--notify", "if true; then cat; fi", "true"], 0, ""),
        (["--notify", "TO=me cat", "true"], 0, ""),
        (["--steps", "many", "true"], 125, "--steps"),
        (["--hand-back", "missing/stop.txt", "true"], 125, "a folder that exists"),
        (["sh", "-c", "kill -KILL $$"], 137, ""),
        (["--ledger", "memory", "true"], 0, ""),
    ],
)
def test_statuses_are_those_of_timeout(run, args, status, said):
    ran = run(*args)
    assert ran.status == status
    assert said in ran.stderr


def test_the_time_limit_ends_a_silent_command_and_every_child_however_it_hides(run):
    line = """
        (setsid sleep 250 & echo $!)
        sh -c 'trap "echo tidied >&2; exit" TERM; sleep 250 & wait' &
        trap '' TERM; sleep 250 & echo $! $$; wait
    """
    ran = run("--time", "3s", "--grace", "1s", "sh", "-c", line)
    assert ran.status == 124
    assert "tidied" in ran.stderr
    assert "it is out of time" in ran.stderr
    assert [is_alive(pid) for pid in ran.stdout.split()] == [False] * 3


def test_a_command_that_ends_takes_its_background_jobs_with_it(run):
    ran = run("sh", "-c", "sleep 250 & echo $!")
    assert ran.status == 0
    assert not is_alive(ran.stdout)


def test_a_command_that_restarts_its_agent_for_ever_spends_no_more_and_is_ended(run):
    ran = run("--steps", "3", "--grace", "1s", "sh", "-c", f"while :; do {shlex.join(PLAIN)}; done")
    assert (ran.status, ran.requests) == (124, 3)


def test_the_hand_back_goes_to_the_file_and_to_the_notifier_as_text(project, run):
    script = {"steps": [{"text": "$(touch hit) '; touch hit; '", "shell": "ls"}], "loop_from": 0}
    delivery = ["--hand-back", "stop.txt", "--notify", "cat > notified; exit 3"]
    ran = run("--steps", "1", *delivery, *PLAIN, script=script)
    text = (project.root / "stop.txt").read_text()
    assert "$(touch hit)" in text
    assert "--steps 1 && checkrein run --resume" in text
    assert text == (project.root / "notified").read_text()
    assert text in ran.stderr
    assert (ran.status, "the notifier failed" in ran.stderr) == (124, True)
    assert not (project.root / "hit").exists()


@pytest.mark.parametrize("name", ["stop.txt", "stop.json"])
def test_a_run_with_no_stop_can_read_the_last_hand_back_and_then_removes_it(project, run, name):
    assert run("--steps", "1", "--hand-back", name, *PLAIN).status == 124
    assert "--steps 1 && checkrein run --resume" in run("--hand-back", name, "cat", name).stdout
    assert not (project.root / name).exists()
    project.write(name, '{"mine": true}')
    run("--hand-back", name, "true")
    assert (project.root / name).exists()


def test_the_proxy_serves_nobody_who_lacks_its_secret(run):
    guess = 'OPENAI_BASE_URL="$(echo "$OPENAI_BASE_URL" | cut -d/ -f1-3,5-)"'
    ran = run("sh", "-c", f"{guess} {shlex.join(PLAIN)}")
    assert ran.requests == 0
    assert "404" in ran.stderr


def test_no_proxy_is_extended(run):
    ran = run("sh", "-c", "echo $NO_PROXY $no_proxy", env={"no_proxy": "intranet"})
    assert ran.stdout == "intranet,127.0.0.1 intranet,127.0.0.1\n"


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
def test_a_signal_is_passed_on(project, sent):
    waits = f"import signal as s; s.pthread_sigmask(s.SIG_BLOCK, [{sent}]); print(flush=True)"
    command = ["checkrein", "run", sys.executable, "-c", f"{waits}; exit(+s.sigwait([{sent}]))"]
    with subprocess.Popen(
        command,
        cwd=project.root,
        env=project.env,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(sent, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        process.send_signal(sent)
        assert process.wait(100) == sent


def test_a_signal_that_was_ignored_stays_ignored(project):
    done = project.run("nohup", "checkrein", "run", "sh", "-c", "kill -HUP $$; echo lives")
    assert done.stdout == "lives\n"


# Python misses a signal that comes just before a blocking read, so this never blocks for long.
INTERACTIVE = """
import os, pathlib, select, signal
signal.signal(signal.SIGCONT, lambda *_: os.write(1, b"resumed\\n"))
pathlib.Path("pid").write_text(str(os.getpid()))
print("ready", flush=True)
while True:
    if select.select([0], [], [], 0.05)[0]:
        word = input()
        if word == "suspend":
            os.kill(os.getpid(), signal.SIGTSTP)
        print("heard", word, flush=True)
"""


def test_the_terminal_and_its_keys_work_as_without_checkrein(project):
    project.write("interactive.py", INTERACTIVE)
    master, slave = pty.openpty()
    shell = ["setsid", "--ctty", "env", "--default-signal", "bash", "--norc", "-i"]
    ends = dict.fromkeys(["stdin", "stdout", "stderr"], slave)

    def types(keys, until):
        os.write(master, keys.encode())
        shown = ""
        while until not in shown:
            assert select.select([master], [], [], 100)[0], shown
            shown += os.read(master, 4096).decode()

    with subprocess.Popen(shell, cwd=project.root, env=project.env, **ends):
        try:
            types(f"checkrein run {sys.executable} interactive.py\n", "ready")
            types("one\n", "heard one")
            status = Path("/proc", (project.root / "pid").read_text(), "status")
            for suspend in ("\x1a", "suspend\n"):
                types(suspend, "Stopped")
                # The shell waits only for checkrein, and the command must not read its keys.
                while "(stopped)" not in status.read_text():
                    time.sleep(0.01)
                types("fg\n", "resumed")
                types("two\n", "heard two")
            types("\x03", "WARNING")
            types("echo status $?\n", "status 130")
        finally:
            os.close(slave)
            os.close(master)
