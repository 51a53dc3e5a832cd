"""An unattended run waits in its hook for a person, and a host's own prompt shows as waiting."""

import json
import subprocess
import time

import pytest

from tests.cli.ruled import rule

LONG = "660"
DEPLOYS = rule("deploys", "approval", 'runs("deploy")')


class Hook:
    """A hook that is under way."""

    def __init__(self, project, payload, timeout=LONG):
        self.process = subprocess.Popen(
            ["checkrein", "hook", "claude", "--timeout", timeout],
            cwd=project.root,
            env=project.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.process.stdin.write(json.dumps(payload))
        self.process.stdin.close()

    def reply(self):
        with self.process:
            return json.loads(self.process.stdout.read() or "{}")


def waiting(project, payload):
    hook = Hook(project, payload)
    while not project.is_waiting():
        assert hook.process.poll() is None, hook.reply()
        time.sleep(0.05)
    return hook


def begin(project, chat, budget, calls=0):
    project.write("checkrein.toml", f"[budget]\n{budget}\n")
    project.write("docs/agent-rules.md", DEPLOYS)
    project.hook(chat.prompt())
    for number in range(calls):
        project.hook(chat.before(f"ls {number}"))
    return project.runs()[0]["id"]


def waits(project):
    """How many waits the record has."""
    [record] = project.state.glob("sessions/*/*.jsonl")
    return record.read_text().count('"waiting":{')


def test_an_approved_call_runs_and_counts_once_while_the_run_is_not_locked(project, chat):
    begin(project, chat, 'wait = "10m"')
    hook = waiting(project, chat.before("deploy"))

    assert project.hook({**chat.before("ls"), "agent_id": "child"}) == {}
    project.checkrein("approve", *project.requests())

    assert hook.reply() == {}
    assert (project.runs()[0]["steps"], project.is_waiting(), project.requests()) == (2, False, [])


def test_a_call_that_comes_through_two_hooks_takes_one_approval(project, chat):
    begin(project, chat, 'wait = "10m"')
    call = chat.before("deploy")
    hooks = [waiting(project, call), Hook(project, call)]

    project.checkrein("approve", *project.requests())

    assert [hook.reply() for hook in hooks] == [{}, {}]
    assert project.runs()[0]["steps"] == 1


def test_a_call_that_nobody_approves_is_held_after_one_wait(project, chat):
    begin(project, chat, 'wait = "1s"')

    replies = [Hook(project, chat.before("deploy")).reply() for _ in range(2)]

    assert all("checkrein approve" in json.dumps(reply) for reply in replies)
    assert waits(project) == 1


def test_a_wait_does_not_use_the_runs_time(project, chat):
    begin(project, chat, 'wait = "10m"')
    hook = waiting(project, chat.before("deploy"))
    before = project.runs()[0]["seconds"]

    time.sleep(1)
    project.checkrein("approve", *project.requests())

    assert hook.reply() == {}
    [record] = project.state.glob("sessions/*/*.jsonl")
    lines = map(json.loads, record.read_text().splitlines())
    events = [entry["event"] for line in lines for entry in line.get("entries", [])]
    [over] = [event["at"] for event in events if "waited" in event["what"]]
    after = (events[-1]["at"] - over) / 1000
    assert project.runs()[0]["seconds"] == pytest.approx(before + after)


def test_all_of_a_stopped_runs_calls_go_on_once_it_is_extended(project, chat):
    run = begin(project, chat, 'steps = 2\nwait = "10m"', calls=2)
    hooks = [waiting(project, chat.before("ls a")), Hook(project, chat.before("ls b"))]
    assert all("WAITING: steps" in project.checkrein(it).stdout for it in ("runs", "status"))

    project.checkrein("extend", run, "--steps", "5")

    assert [hook.reply() for hook in hooks] == [{}, {}]
    [record] = project.runs()
    assert (record["steps"], record["stopped"], record["waiting"]) == (4, None, False)
    project.hook(chat.event("Stop", last_assistant_message="Done."))
    project.hook(chat.prompt("Now this."))
    assert len(project.runs()) == 2


def test_a_stop_is_waited_on_once_and_the_next_one_again(project, chat):
    run = begin(project, chat, 'steps = 2\nwait = "1s"', calls=2)

    replies = [Hook(project, chat.before(f"ls {it}")).reply() for it in "ab"]
    assert ([reply["continue"] for reply in replies], waits(project)) == ([False, False], 1)

    project.checkrein("extend", run, "--steps", "1")
    replies = [Hook(project, chat.before(f"ls {it}")).reply() for it in "cd"]
    assert ([reply.get("continue") for reply in replies], waits(project)) == ([None, False], 2)


@pytest.mark.parametrize(
    ("command", "calls", "reason"), [("deploy", 0, "person"), ("ls", 2, "steps")]
)
def test_a_persons_stop_ends_a_wait(project, chat, command, calls, reason):
    run = begin(project, chat, 'steps = 2\nwait = "10m"', calls)
    hook = waiting(project, chat.before(command))

    project.checkrein("stop", run)

    assert hook.reply()["continue"] is False
    assert (project.runs()[0]["stopped"], waits(project)) == (reason, 1)


@pytest.mark.parametrize("timeout", ["0", "30", "31"])
def test_a_wait_never_outlasts_the_hooks_timeout(project, chat, timeout):
    begin(project, chat, 'steps = 2\nwait = "24h"', calls=2)

    reply = Hook(project, chat.before("ls"), timeout).reply()

    assert reply["continue"] is False
    assert "checkrein init --host claude" in "".join(project.show()["caveats"])


def test_nobody_waits_unless_told_to_or_for_a_person_who_is_watching(project, chat):
    begin(project, chat, "steps = 2", calls=2)
    assert Hook(project, chat.before("ls")).reply()["continue"] is False

    project.write("checkrein.toml", '[budget]\nsteps = 1\nwait = "10m"\n')
    attended = ["env", "CLAUDE_CODE_SESSION_ATTENDED=1", "checkrein", "hook", "claude"]
    project.run(*attended, stdin=json.dumps(chat.prompt()))
    replies = [Hook(project, chat.before(f"ls {it}")).reply() for it in "ab"]
    assert replies[-1]["continue"] is False
    assert "Then send a prompt" in replies[-1]["stopReason"]


def test_a_hosts_own_prompt_shows_as_waiting_until_its_agent_goes_on(project, chat):
    begin(project, chat, "")
    call = chat.before("make install")
    project.hook(call)

    assert project.hook({**call, "hook_event_name": "PermissionRequest"}) == {}
    assert project.is_waiting()
    assert "WAITING" in project.checkrein("top").stdout

    project.hook(chat.after(call, "Installed."))
    assert not project.is_waiting()


@pytest.mark.parametrize(
    ("host", "file", "event", "unit"),
    [
        ("claude", ".claude/settings.json", "PreToolUse", 1),
        ("codex", ".codex/hooks.json", "PreToolUse", 1),
        ("gemini", ".gemini/settings.json", "BeforeTool", 1000),
    ],
)
def test_init_fits_the_timeout_to_the_wait_and_doctor_knows(project, host, file, event, unit):
    path = project.root / file
    project.guard(host, "")
    plain = path.read_text()

    def doctor():
        return project.checkrein("doctor", check=False).stdout

    project.write("checkrein.toml", '[budget]\nwait = "10m"\n')
    assert "too soon for `wait`" in doctor()
    project.guard(host)
    [hook] = json.loads(path.read_text())["hooks"][event][0]["hooks"]
    assert (hook["timeout"], f"hook {host} --timeout 660" in hook["command"]) == (660 * unit, True)
    assert "stopped a trial run" in doctor()
    assert "too soon" not in doctor()

    fitted = path.read_text()
    path.write_text(fitted.replace(f'"timeout": {660 * unit}', f'"timeout": {90 * unit}'))
    assert "a call may run while it waits" in doctor()
    project.guard(host)
    assert path.read_text() == fitted

    project.guard(host, '[budget]\nwait = "off"\n')
    assert path.read_text() == plain


@pytest.mark.parametrize(("wait", "flaw"), [("10", "has no unit"), ('"2d"', "is over a day")])
def test_a_wait_that_cannot_be_is_named(project, wait, flaw):
    project.write("checkrein.toml", f"[budget]\nwait = {wait}\n")
    assert flaw in project.checkrein("doctor", check=False).stdout
