"""Finding a run: the filters of `runs`, abandoned runs, whose run `show` gives, and CI's check."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.cli.watched import ATTENDED, NEEDS_APPROVAL, Agent, cli, neighbour, worktree

LIBRARY = """import checkrein, sys
with checkrein.Run("Sync it", key="nightly"):
    print(flush=True)
    sys.stdin.read()
"""


def tasks(project, *args, **more):
    listed = cli(project, "runs", "--format", "json", *args, **more)
    return [run["task"] for run in json.loads(listed.stdout)["runs"]]


def statuses(project):
    return [run["status"] for run in project.runs()]


@contextmanager
def living(project, *command, **more):
    """A process that has printed a line and waits, until it is killed at the block's end."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=project.root, env=project.env, **pipes, **more) as process:
        try:
            assert process.stdout.readline()
            yield process
        finally:
            process.kill()


def as_host(project, chat, program):
    """A shell under the name of `program`, which sends a prompt to the hook."""
    script = 'checkrein hook claude <<<"$0" >/dev/null; echo; read'
    return living(project, program, "-c", script, json.dumps(chat.prompt()), executable="/bin/bash")


def rewrite_start(project, **fields):
    [record] = project.state.glob("sessions/*/1.jsonl")
    first, *rest = map(json.loads, record.read_text().splitlines())
    first["start"] |= fields
    record.write_text("".join(json.dumps(line) + "\n" for line in [first, *rest]))
    return first["start"]


def test_runs_are_picked_by_project_label_state_and_time(project):
    project.write("checkrein.toml", "[budget]\nsteps = 2\n")
    project.write("docs/agent-rules.md", NEEDS_APPROVAL)
    other, linked = neighbour(project, "shop"), worktree(project, "linked")
    Agent(project, "old", env={"CHECKREIN_LABELS": "team=search,ci"}).finish()
    rewrite_start(project, at=1_700_000_000_000, name="nightly")
    Agent(project, "stopped", 3, env={"CHECKREIN_LABELS": "team=billing"})
    Agent(project, "held").ask("deploy")
    Agent(project, "in a worktree", folder=linked)
    Agent(project, "elsewhere", folder=other)

    own = ["in a worktree", "held", "stopped", "old"]
    for args, wanted in [
        ("--project", own),
        ("--project project", own),
        ("--project ../linked", own),
        ("--project shop", ["elsewhere"]),
        (f"--project {other}", ["elsewhere"]),
        ("--project hop", []),
        ("--name nightly", ["old"]),
        ("--label team", ["stopped", "old"]),
        ("--label team=search --label ci", ["old"]),
        ("--label team=billing --label ci", []),
        ("--status waiting", ["held"]),
        ("--state finished,stopped", ["stopped", "old"]),
        ("--host codex", []),
        ("--since 1h --project", own[:-1]),
        ("--since 2023-11 --until 2023-11", ["old"]),
    ]:
        assert tasks(project, *args.split()) == wanted, args
    titles, *rows = project.checkrein("runs").stdout.splitlines()
    assert rows[0][titles.index("PROJECT") :].startswith("shop")
    assert rows[-1][titles.index("NAME") :].startswith("nightly")
    assert rows[-1][titles.index("LABELS") :].startswith("ci,team=search")
    assert "NAME" not in project.checkrein("runs", "--since", "1h").stdout
    assert cli(project, "runs", "--since", "soon").returncode == 2


def test_a_question_in_the_host_waits_until_the_agent_goes_on(project):
    project.write("docs/agent-rules.md", NEEDS_APPROVAL)
    agent = Agent(project, "Ship it", env=ATTENDED)
    agent.ask("deploy prod")
    assert (project.runs()[0]["waiting"], project.show()["waiting"]) == (True, True)
    assert "Waits  `deploy prod`" in project.checkrein("show").stdout
    agent.work(1)
    assert (project.runs()[0]["waiting"], project.show()["waiting"]) == (False, False)


def test_so_does_a_prompt_of_the_hosts_own(project):
    agent = Agent(project, "Tidy up", env=ATTENDED)
    agent.send(call := agent.chat.before("rm -r build"))
    agent.send(call | {"hook_event_name": "PermissionRequest"})
    assert tasks(project, "--status", "waiting") == ["Tidy up"]
    agent.send(agent.chat.after(call, ""))
    assert tasks(project, "--status", "waiting") == []


def test_a_command_is_abandoned_when_its_supervisor_is_killed(project):
    with living(project, "checkrein", "run", "--", "sh", "-c", "echo; exec cat") as supervisor:
        assert statuses(project) == ["open"]
        supervisor.kill()
        os.waitid(os.P_PID, supervisor.pid, os.WEXITED | os.WNOWAIT)
        assert statuses(project) == ["abandoned"], "though nobody has reaped it"
    assert project.checkrein("show").stdout.startswith("This run was abandoned")


@pytest.mark.parametrize(("parent", "status"), [("claude", "abandoned"), ("wrapper", "open")])
def test_only_the_hosts_own_process_stands_for_a_hooked_run(project, chat, parent, status):
    with as_host(project, chat, parent):
        assert statuses(project) == ["open"]
    assert statuses(project) == [status]


def test_a_library_run_is_open_again_in_the_process_that_takes_it_over(project):
    for _ in range(2):
        with living(project, sys.executable, "-c", LIBRARY):
            assert (statuses(project), project.show("nightly")["status"]) == (["open"], "open")
        assert statuses(project) == ["abandoned"]


def test_an_extended_run_is_not_abandoned_while_it_waits_to_go_on(project, chat):
    with as_host(project, chat, "claude"):
        project.checkrein("stop", run := project.runs()[0]["id"])
    project.checkrein("extend", run)
    assert statuses(project) == ["open"]
    with as_host(project, chat, "claude"):
        assert statuses(project) == ["open"]
    assert statuses(project) == ["abandoned"]


def test_a_process_id_counts_only_with_its_start_its_machine_and_its_namespace(project, chat):
    with as_host(project, chat, "claude"):
        process = rewrite_start(project)["process"]
        rewrite_start(project, process=process | {"began": process["began"] - 1})
        assert statuses(project) == ["abandoned"], "its id has been used again"
    machine, boot, namespace = process["machine"].split("/")
    for elsewhere in [f"{machine}/{boot}/other", f"other/other/{namespace}", f"/other/{namespace}"]:
        rewrite_start(project, process=process | {"machine": elsewhere})
        assert statuses(project) == ["open"], elsewhere
    rewrite_start(project, process=process | {"machine": f"{machine}/earlier/{namespace}"})
    assert statuses(project) == ["abandoned" if machine else "open"], "the machine was restarted"


def test_show_reaches_another_project_only_by_an_id(project):
    other, linked = neighbour(project, "shop"), worktree(project, "linked")
    Agent(project, "Mend teapot")
    own = rewrite_start(project, name="nightly")["id"]
    for args, words in [([], "no runs in"), (["nightly"], f"give its id: {own}")]:
        done = cli(project, "show", *args, folder=other)
        assert (done.returncode, done.stdout, words in done.stderr) == (2, "", True)
    assert "teapot" in cli(project, "show", own[:5], folder=other).stdout

    Agent(project, "Paint fence", folder=other)
    for folder in (project.root, project.root / ".git", linked):
        assert "teapot" in cli(project, "show", folder=folder).stdout
        assert "teapot" in cli(project, "show", "nightly", folder=folder).stdout


def test_the_check_for_ci_passes_only_a_run_that_was_guarded_and_left_nothing_undone(project):
    project.write("checkrein.toml", "[budget]\nsteps = 3\n")
    project.write("docs/agent-rules.md", NEEDS_APPROVAL)

    def check(*args):
        done = cli(project, "runs", "--check", *args)
        return done.returncode, done.stderr

    def job(name):
        return {"CHECKREIN_LABELS": f"job={name}"}

    Agent(project, "Another project's", 1, folder=neighbour(project, "shop")).finish()
    assert check()[0] == 1
    Agent(project, "Good", 1, env=job("good")).finish()
    assert check() == (0, "All is well with 1 run.\n")

    Agent(project, "Long", 4, env=job("long"))
    held = Agent(project, "Held", env=job("held"))
    held.ask("deploy")
    held.finish()
    cli(project, "run", "--", "true", env=job("unseen"))
    cli(project, "run", "--", "false", env=job("broken"))
    for name, words in [
        ("long", "was stopped (steps)"),
        ("held", "waiting for approval"),
        ("unseen", "never guarded"),
        ("broken", "failed"),
        ("unhooked", "never guarded"),
    ]:
        status, said = check("--label", f"job={name}")
        assert (status, words in said) == (1, True), said
    assert (check("--label", "job=good")[0], check()[0]) == (0, 1)
