"""Real hook processes on one ledger: racing, killed, out of space, and damaged."""

import json
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from tests.cli.ruled import rule
from tests.stored.site import OWN_MOUNTS


def proceeds(reply):
    return "permissionDecision" not in reply.get("hookSpecificOutput", {})


def in_own_mounts(project, script):
    """The replies that a script prints, a line each."""
    lines = project.run(*OWN_MOUNTS, "bash", "-c", script).stdout.splitlines()
    return [json.loads(line or "{}") for line in lines]


def test_64_racing_hooks_let_exactly_the_limit_through(project, chat):
    project.write("checkrein.toml", "[budget]\nsteps = 1000\n")
    with ThreadPoolExecutor(64) as pool:
        replies = list(pool.map(project.hook, (chat.before(f"echo {n}") for n in range(1280))))
    assert sum(map(proceeds, replies)) == 1000
    assert [(run["steps"], run["stopped"]) for run in project.runs()] == [(1000, "steps")]


def test_hooks_killed_at_random_moments_leave_a_whole_ledger(project, chat):
    project.write("checkrein.toml", "[budget]\nsteps = 10000\n")
    started = time.monotonic()
    project.hook(chat.prompt())
    life = time.monotonic() - started

    def answered_before_the_kill(n):
        hook = subprocess.Popen(
            [project.bin / "checkrein", "hook", "claude"],
            env=project.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
        )
        with hook:
            hook.stdin.write(json.dumps(chat.before(f"echo {n}")).encode())
            hook.stdin.close()
            time.sleep(random.Random(n).random() ** 3 * 4 * life)
            hook.kill()
        return hook.returncode == 0

    with ThreadPoolExecutor(4) as pool:
        answered = sum(pool.map(answered_before_the_kill, range(600)))
    assert project.hook(chat.before("echo last")) == {}
    shown = project.checkrein("show", "--format", "json")
    run = json.loads(shown.stdout)
    assert (shown.stderr, run["caveats"]) == ("", [])
    assert answered < run["steps"] <= 601
    assert [fold["from"] for fold in run["trace"]] == list(range(1, run["steps"] + 1))


def test_on_a_full_disk_the_limit_holds_and_the_person_is_told(project, chat):
    project.write("checkrein.toml", "[budget]\nsteps = 40\n")
    project.state.mkdir()
    project.write("calls", "".join(json.dumps(chat.before(f"echo {n}")) + "\n" for n in range(45)))
    script = """
        mount -t tmpfs -o size=64k full "$CHECKREIN_HOME"; mount -t tmpfs spare /dev/shm
        n=0; while read -r call; do
            [ $((n += 1)) = 4 ] && cat /dev/zero > "$CHECKREIN_HOME/filler"
            echo "$(printf %s "$call" | checkrein hook claude)"
        done < calls
        checkrein runs --format json > runs
    """
    replies = in_own_mounts(project, script)
    assert [proceeds(reply) for reply in replies] == [True] * 40 + [False] * 5
    assert any("No space left" in reply.get("systemMessage", "") for reply in replies)
    [run] = json.loads((project.root / "runs").read_text())["runs"]
    assert (run["steps"], run["stopped"]) == (40, "steps")


def test_a_limit_on_file_size_kills_no_hook(project, chat):
    project.write("checkrein.toml", "[budget]\nsteps = 12\n")
    project.write("calls", "".join(json.dumps(chat.before(f"echo {n}")) + "\n" for n in range(14)))
    script = """
        mount -t tmpfs spare /dev/shm; ulimit -f 4
        while read -r call; do echo "$(printf %s "$call" | checkrein hook claude)"; done < calls
    """
    replies = in_own_mounts(project, script)
    assert [proceeds(reply) for reply in replies] == [True] * 12 + [False] * 2
    assert any("File too large" in reply.get("systemMessage", "") for reply in replies)


def test_a_host_that_leaves_stdin_open_is_answered(project, chat):
    project.write("docs/agent-rules.md", rule("no", "forbidden", 'runs("deploy")'))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["checkrein", "hook", "claude"], env=project.env, **pipes) as hook:
        hook.stdin.write(json.dumps(chat.before("deploy")).encode())
        hook.stdin.flush()
        assert not proceeds(json.load(hook.stdout))


def test_damage_that_is_found_after_a_call_is_told_at_the_next(project, chat):
    project.hook(call := chat.before("ls"))
    for file in project.state.glob("sessions/*/*"):
        file.write_text("garbage\n")
    project.hook(chat.after(call, ""))
    assert "counts from zero" in project.hook(chat.before("pwd"))["systemMessage"]
    assert project.hook(chat.before("id")) == {}


def test_a_damaged_copy_of_the_rules_is_not_believed(project, chat):
    project.write("docs/agent-rules.md", rule("no", "forbidden", 'runs("deploy")'))
    project.hook(chat.prompt())
    for file in project.state.glob("kept/*"):
        file.write_bytes(file.read_bytes().replace(b"deploy", b"deplox"))
    assert not proceeds(project.hook(chat.before("deploy")))
