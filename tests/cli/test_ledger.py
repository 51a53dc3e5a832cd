"""Real hook processes on one ledger: racing, killed, out of space, and handling secrets."""

import json
import os
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor


def proceeds(reply):
    return "permissionDecision" not in reply.get("hookSpecificOutput", {})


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
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    lines = project.run("unshare", *as_root, "--mount", "bash", "-c", script).stdout.splitlines()
    replies = [json.loads(line or "{}") for line in lines]
    assert [proceeds(reply) for reply in replies] == [True] * 40 + [False] * 5
    assert any("No space left" in reply.get("systemMessage", "") for reply in replies)
    [run] = json.loads((project.root / "runs").read_text())["runs"]
    assert (run["steps"], run["stopped"]) == (40, "steps")


def test_no_secret_reaches_the_disk(project, chat):
    secret = "Zq9x" * 9
    project.hook(chat.prompt(f"Deploy with sk-ant-{secret}"))
    for command in [f"API_TOKEN={secret} ./deploy ghp_{secret}", f"touch ghp_{secret}"] * 6:
        before = chat.before(command)
        project.hook(before)
        project.hook(chat.after(before, f"postgres://app:{secret[:8]}@db/app"))
    assert project.show()["stopped"] == "stuck"
    stored = b"".join(file.read_bytes() for file in project.state.rglob("*") if file.is_file())
    assert b"./deploy" in stored
    assert b"Zq9x" not in stored
