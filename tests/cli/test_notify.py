"""`[notify]`: each notice is sent once, from a process of its own, to where a person trusts."""

import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cli.notified import (
    SECRET,
    TWO_STEPS,
    WORKS_FOR_EVER,
    Inbox,
    converse,
    notify,
    work,
)
from tests.cli.reins import own_settings, placed
from tests.cli.ruled import decide, rule
from tests.rig.payloads import Chat
from tests.rig.project import CHECKREIN
from tests.rig.proxied import proxied
from tests.rig.receiver import is_delivering, settle, until


@pytest.fixture
def inbox(project):
    inbox = Inbox(project)
    own_settings(project, notify(command=inbox.command))
    return inbox


def stored(project):
    return b"".join(file.read_bytes() for file in project.state.rglob("*") if file.is_file())


def test_a_stop_is_sent_once_with_its_hand_back_and_its_run(project, inbox):
    project.write("checkrein.toml", TWO_STEPS)
    work(project, calls=2)
    assert not inbox.read()

    work(project, calls=6, task="Mend the teapot.")

    [notice] = inbox.read("stop")
    assert notice.startswith("checkrein stopped this run at step 2: it is out of steps.\n")
    assert f"\nRun    {project.runs()[0]['id']}, claude in {project.root}\n" in notice
    assert notice.endswith("Task   Mend the teapot.\n")


def test_no_call_waits_for_the_command_and_the_stop_is_recorded_before_it(project):
    os.mkfifo(gate := project.home / "gate")
    line = f'checkrein show "$CHECKREIN_RUN_ID" --format json > seen; cat {gate}'
    own_settings(project, TWO_STEPS + notify(command=line))

    work(project)

    assert is_delivering(project), "the hook's pipes have closed, and the command still waits"
    gate.write_text("")
    settle(project)
    assert json.loads((project.home / ".config/checkrein/seen").read_text())["stopped"] == "steps"
    assert "NOT delivered" not in work(project, calls=1)


def test_of_calls_that_race_into_a_stop_one_sends_it(project, chat, inbox):
    project.write("checkrein.toml", TWO_STEPS)
    project.hook(chat.prompt())
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(project.hook, [chat.before(f"cat {n}") for n in range(12)]))
    assert len(inbox.read()) == 1


def test_a_persons_stop_is_sent_and_so_is_the_next_after_an_extension(project, chat, inbox):
    project.write("checkrein.toml", TWO_STEPS)
    project.hook(chat.before("cat a"))
    project.checkrein("stop", run := project.runs()[0]["id"])
    project.hook(chat.before("cat b"))
    assert len(inbox.read()) == 1
    project.checkrein("extend", run, "--steps", "1")
    for name in "cdefg":
        project.hook(chat.before(f"cat {name}"))
    assert sorted("out of steps" in notice for notice in inbox.read()) == [False, True]


def test_an_approval_is_sent_once_however_often_it_is_asked_for(project, chat, inbox):
    project.write("docs/agent-rules.md", rule("deploys", "approval", 'runs("deploy")'))
    for _ in range(3):
        project.hook(chat.before("deploy staging"))

    [notice] = inbox.read()
    assert notice.startswith("checkrein holds a call for approval: `deploy staging`")
    project.checkrein(*re.search(r"checkrein (approve) (\w+)", notice).groups())
    assert decide(project, chat.before("deploy staging")) == (None, "")


@pytest.mark.parametrize(
    ("limit", "used"), [("steps = 10", "8 of 10"), ("runs = 10", "8 of 10 runs")]
)
def test_four_fifths_of_a_day_is_sent_once_by_racing_sessions(project, inbox, limit, used):
    project.write("checkrein.toml", f"[budget.day]\n{limit}\n")
    with ThreadPoolExecutor(7) as pool:
        list(pool.map(lambda _: work(project, calls=1), range(7)))
        assert not inbox.read()
        list(pool.map(lambda _: work(project, calls=1), range(3)))

    [notice] = inbox.read()
    assert f"four fifths of this project's budget for today: {used}" in notice


@pytest.mark.parametrize("kind", ["approval", "stop"])
def test_a_run_that_waits_sends_its_notice_first_and_the_notice_can_end_the_wait(
    project, chat, kind
):
    inbox = Inbox(project)
    grant = (
        "$(echo \"$CHECKREIN_TEXT\" | grep -Eo 'checkrein (approve|extend) [0-9a-f-]+' | head -1)"
    )
    own_settings(project, notify(command=f"{inbox.command}; {grant}"))
    project.write("checkrein.toml", TWO_STEPS + 'wait = "2m"\n')
    project.write("docs/agent-rules.md", rule("deploys", "approval", 'runs("deploy")'))
    calls = ["deploy"] if kind == "approval" else ["cat a", "cat b", "cat c"]

    for call in calls:
        hook = ["checkrein", "hook", "claude", "--timeout", "660"]
        reply = project.run(*hook, stdin=json.dumps(chat.before(call))).stdout

    assert (json.loads(reply or "{}"), project.runs()[0]["steps"]) == ({}, len(calls))
    assert (len(inbox.read()), len(inbox.read(kind))) == (1, 1)


def test_a_loop_of_stopped_runs_does_not_flood(project, inbox):
    project.write("checkrein.toml", TWO_STEPS)
    for _ in range(200):
        work(project)
        if any(inbox.folder.glob("flood.*")):
            break
    assert "sends no more" in inbox.read("flood")[0]
    assert len(inbox.read("stop")) < len(project.runs())


def test_runs_that_a_full_day_turns_away_are_one_notice(project, inbox):
    project.write("checkrein.toml", "[budget.day]\nruns = 1\n")
    for _ in range(4):
        project.hook(Chat(project.root, project.home).prompt())
    assert len(inbox.read("stop")) == 1


@pytest.mark.parametrize("poster", ["checkrein", "curl"])
def test_a_webhook_gets_inert_text_with_no_secret(project, receiver, poster):
    if poster == "curl":  # Under another name it posts as a library does.
        (project.bin / "checkrein").unlink()
        (project.bin / "checkrein").symlink_to(shutil.copy(CHECKREIN, project.bin / "program"))
    url, token = f"{receiver.url}/{SECRET}", "ghp_" + "Zq9x" * 9
    own_settings(project, TWO_STEPS + notify(webhook=url))

    work(project, task=f'<!channel> @here <http://a|b> & é "q" \\n \x1b[2J {token}')
    settle(project)

    [post] = receiver.posts
    assert (post.path, post.headers["content-type"]) == (f"/{SECRET}", "application/json")
    assert post.headers["user-agent"].startswith(poster)
    assert post.body["mrkdwn"] is False
    task = (
        '&lt;!channel&gt; @\u200bhere &lt;http://a|b&gt; &amp; é "q" \\n &lt;U+001B&gt;[2J [secret '
    )
    assert f"Task   {task}" in post.body["text"]
    assert SECRET.encode() not in stored(project)

    receiver.status = 404
    failed = project.checkrein("notify", check=False)
    assert (failed.returncode, "404" in failed.stderr, SECRET in failed.stderr) == (1, True, False)


def test_a_shell_obeys_nothing_in_a_notice(project):
    out = project.home / "out"
    own_settings(
        project, TWO_STEPS + notify(command=f'echo "$CHECKREIN_SUMMARY" > {out}; cat >> {out}')
    )
    task = f'\'; touch {project.home}/a; "$(touch {project.home}/b)" `touch {project.home}/c` %s'
    work(project, task=task)
    settle(project)
    assert out.read_text().startswith("project: checkrein stopped this run at step 2")
    assert "'; touch " in out.read_text()
    assert not list(project.home.glob("[abc]"))


def test_an_agent_that_reads_the_webhook_does_not_put_it_in_the_ledger(project, chat, receiver):
    own_settings(project, settings := notify(webhook=f"{receiver.url}/{SECRET}"))
    project.hook(call := chat.before("cat ~/.config/checkrein/checkrein.toml"))
    project.hook(chat.after(call, settings))
    assert b"webhook" in stored(project)
    assert SECRET.encode() not in stored(project)


def test_a_webhook_may_be_in_a_variable(project, receiver):
    own_settings(project, notify(webhook="$HOOK"))
    assert "$HOOK must be set" in project.checkrein("notify", check=False).stderr
    project.run("env", f"HOOK={receiver.url}/a", "checkrein", "notify")
    assert [post.path for post in receiver.posts] == ["/a"]


@pytest.mark.parametrize(
    "line", ['webhok = "https://a.example/{}"', 'webhook = "htps://a.example/{}"']
)
def test_a_mistake_is_named_without_the_address(project, line):
    own_settings(project, f"[notify]\n{line.format(SECRET)}\n")
    said = work(project, calls=1) + project.checkrein("doctor", check=False).stdout
    assert ("checkrein.toml:2:" in said, SECRET in said) == (True, False)


def test_a_broken_file_still_sends(project, receiver):
    inbox = Inbox(project)
    settings = TWO_STEPS + notify(command=inbox.command, webhook=f"{receiver.url}/{SECRET}")
    own_settings(project, settings)
    work(project, calls=1)
    own_settings(project, settings + "[oops\n")
    work(project)
    assert (len(inbox.read()), len(receiver.posts)) == (1, 1)


@pytest.mark.parametrize(
    ("key", "why"),
    [("exit 3", "status 3"), ("sleep 600", "more than 15 seconds"), ("webhook", "answered 500")],
)
def test_a_failure_is_told_once_at_a_later_call_and_by_doctor(project, receiver, key, why):
    receiver.status = 500
    keys = {"webhook": f"{receiver.url}/{SECRET}"} if key == "webhook" else {"command": key}
    own_settings(project, TWO_STEPS + notify(**keys))
    work(project, calls=3)
    settle(project)

    said = work(project, calls=2)

    assert (said.count("a notice was NOT delivered"), why in said) == (1, True)
    assert why in project.checkrein("doctor", check=False).stdout
    assert SECRET.encode() not in stored(project)


def test_a_projects_notifiers_wait_for_trust_and_leave_the_users_alone(project, inbox, receiver):
    theirs = Inbox(project, "theirs")
    settings = TWO_STEPS + notify(command="sh tell.sh", webhook=f"{receiver.url}/{SECRET}")
    project.write("checkrein.toml", settings)
    project.write("tell.sh", theirs.command)

    def counts():
        return len(inbox.read()), len(theirs.read()), len(receiver.posts)

    assert "checkrein trust" in work(project)
    assert "not trusted" in project.show()["caveats"][0]
    assert "not trusted" in project.checkrein("doctor", check=False).stdout
    assert project.checkrein("notify", check=False).returncode == 1
    assert counts() == (2, 0, 0)

    trusted = project.checkrein("trust").stdout
    assert ("`sh tell.sh`" in trusted, SECRET in trusted) == (True, False)
    assert "checkrein trust" not in work(project)
    assert counts() == (3, 1, 1)

    project.write("tell.sh", f"{theirs.command}\n# changed")
    work(project)
    assert counts() == (4, 1, 2)
    project.write("checkrein.toml", settings.replace(SECRET, "elsewhere"))
    work(project)
    assert counts() == (5, 1, 2)
    project.checkrein("trust")
    project.checkrein("trust", "--revoke")
    work(project)
    assert counts() == (6, 1, 2)


def test_the_same_notifier_in_two_files_is_sent_to_once(project, inbox):
    project.write("checkrein.toml", TWO_STEPS + notify(command=inbox.command))
    assert "checkrein trust" not in work(project)
    assert len(inbox.read()) == 1


def test_a_linked_work_tree_shares_the_trust(project):
    inbox = Inbox(project)
    project.write("checkrein.toml", TWO_STEPS + notify(command=inbox.command))
    project.run("git", "add", "-A")
    project.run("git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "-qm", "Settings")
    project.run("git", "worktree", "add", "-q", str(tree := project.home / "tree"))
    project.checkrein("trust")
    work(project, cwd=tree)
    assert len(inbox.read()) == 1


def test_an_agent_that_a_notice_starts_sends_none(project, chat):
    inbox = Inbox(project)
    calls = [json.dumps(chat.before(f"cat {n}")) for n in range(4)]
    agent = "".join(f"; echo '{call}' | checkrein hook claude" for call in calls)
    own_settings(project, TWO_STEPS + notify(command=inbox.command + agent))
    work(project)
    assert len(inbox.read()) == 1
    assert [run["stopped"] for run in project.runs()] == ["steps", "steps"]


def test_replays_and_trials_send_nothing(project, inbox):
    project.guard("claude", TWO_STEPS)
    project.write("docs/agent-rules.md", rule("deploys", "approval", 'runs("deploy")'))
    work(project)
    assert "stopped a trial run" in project.checkrein("doctor", check=False).stdout
    for command in (["audit", str(project.state)], ["cases"], ["rules", "test"], ["check"]):
        project.checkrein(*command, check=False)
    assert len(inbox.read()) == 1


@pytest.mark.parametrize("stopper", ["run", "hook"])
def test_run_spares_a_notice_and_sees_it_off(project, chat, stopper):
    inbox = Inbox(project)
    own_settings(project, notify(command=f"sleep 2; {inbox.command}; exit 3"))
    calls = [json.dumps(chat.before(f"cat {n}")) for n in range(4 if stopper == "hook" else 0)]
    line = "".join(f"echo '{call}' | checkrein hook claude; " for call in calls) + "sleep 600"
    limit = ["--steps", "2"] if stopper == "hook" else ["--time", "1s"]

    ran = project.checkrein("run", *limit, "--grace", "0", "--", "sh", "-c", line, check=False)

    assert (ran.returncode, is_delivering(project), len(inbox.read())) == (124, False, 1)
    assert "a notice was NOT delivered" in ran.stderr


def test_a_proxys_own_file_needs_no_trust_and_a_failure_is_in_its_log(project, receiver):
    inbox, log = Inbox(project), []
    project.write("checkrein.toml", TWO_STEPS + notify(command=inbox.command, webhook=receiver.url))
    receiver.status = 403
    with proxied(placed(project), WORKS_FOR_EVER, ledger=project.state, log=log) as url:
        converse(url, 6, x_checkrein_run="nightly")
        until(lambda: receiver.posts)

    [notice] = inbox.read()
    assert (", nightly" in notice, len(receiver.posts)) == (True, 1)
    assert "answered 403" in "".join(log)


def test_a_keys_daily_ceiling_is_sent_when_it_runs_low_and_when_it_first_refuses(project):
    inbox, log = Inbox(project), []
    prices = "[prices.mock]\ninput = 0\noutput = 1000\n[proxy]\ndaily_cost = 1\n"
    project.write("checkrein.toml", prices + notify(command=inbox.command))
    with proxied(placed(project), WORKS_FOR_EVER, ledger=project.state, log=log) as url:
        converse(url, 30, x_checkrein_run="nightly")

    [key] = re.findall(r"refused (key=\w+) reason=daily_cost", "".join(log))
    low, spent = sorted(inbox.read("budget"))
    assert f"four fifths of the `daily_cost` of `{key}`: $0.80 of $1." in low
    assert f"refuses requests of `{key}`" in spent
