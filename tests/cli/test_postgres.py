"""Hooks on several machines with one PostgreSQL, and the commands that read it."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.cli.test_ledger import proceeds


def hook(project, variable, payload):
    done = project.run("env", variable, "checkrein", "hook", "claude", stdin=json.dumps(payload))
    return json.loads(done.stdout or "{}")


def test_hooks_share_one_budget_and_every_command_reads_it(project, chat, postgres):
    project.write("checkrein.toml", "[budget]\nsteps = 20\n")

    def call(n):
        variable = "CHECKREIN_LEDGER" if n % 2 else "CHECKREIN_HOME"
        return hook(project, f"{variable}={postgres.url}", chat.before(f"echo {n}"))

    def report(command):
        done = project.checkrein(command, "--ledger", postgres.url, "--format", "json", check=False)
        return json.loads(done.stdout)

    with ThreadPoolExecutor(4) as pool:
        assert sum(map(proceeds, pool.map(call, range(30)))) == 20
    [run] = report("runs")["runs"]
    assert (run["steps"], run["stopped"]) == (20, "steps")
    assert report("show")["hand_back"]["run"] == run["id"]
    assert [audited["id"] for audited in report("audit")["runs"]] == [run["id"]]
    assert project.runs() == []


def test_without_the_database_a_hook_counts_here_and_says_so(project, chat, postgres):
    project.write("checkrein.toml", "[budget]\nsteps = 2\n")
    postgres.stop()
    variable = f"CHECKREIN_LEDGER={postgres.url}"
    replies = [hook(project, variable, chat.before(f"echo {n}")) for n in range(3)]
    assert list(map(proceeds, replies)) == [True, True, False]
    assert "the ledger cannot be used" in replies[0]["systemMessage"]

    commands = [("runs", "--ledger"), ("show", "--ledger"), ("audit", "--ledger"), ("audit",)]
    failures = [project.checkrein(*command, postgres.url, check=False) for command in commands]
    assert {done.returncode for done in failures} == {2}
    assert "s3cret" not in str([replies, [done.stderr for done in failures], project.show()])
