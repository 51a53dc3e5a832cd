"""`[budget.plan]` through the hooks, from Codex's log and from Claude Code's status line."""

import json
import time

import pytest

from tests.rig.payloads import Chat

PLAN = '[budget.plan]\nfive_hour = "80%"\nweek = "90%"\n'


@pytest.fixture
def project(project):
    project.write("checkrein.toml", PLAN)
    return project


def begin(project, host="claude", *env):
    """Begin a session. Return it, and a function that takes a step and returns the replies."""
    chat = Chat(project.root, project.home)

    def send(payload):
        command = ["env", *env, "checkrein", "hook", host]
        return project.run(*command, stdin=json.dumps(payload)).stdout

    def step():
        before = chat.before(f"cat {time.monotonic_ns()}")
        return send(before) + send(chat.after(before, before["tool_use_id"]))

    send(chat.prompt())
    return chat, step


def shows(project, chat, five_hour, resets_in=3600):
    """Claude Code draws its status line."""
    windows = {
        "five_hour": {"used_percentage": five_hour, "resets_at": int(time.time()) + resets_in},
        "seven_day": {"used_percentage": 12.5, "resets_at": int(time.time()) + 86400},
    }
    payload = {"session_id": chat.id, "cwd": str(project.root), "rate_limits": windows}
    project.run("checkrein", "status", stdin=json.dumps(payload))


def logs(chat, used, minutes=300, resets_in=3600, limit_id="codex"):
    """Codex logs a response's figures."""
    resets_at = int(time.time()) + resets_in
    window = {"used_percent": used, "window_minutes": minutes, "resets_at": resets_at}
    limits = {"limit_id": limit_id, "primary": window, "secondary": None}
    count = {"type": "token_count", "info": None, "rate_limits": limits}
    with chat.transcript.open("a") as log:
        print(json.dumps({"type": "event_msg", "payload": count}), file=log)


def latest(project):
    run = project.runs()[0]
    return run["stopped"], run["steps"]


def test_codex_is_told_then_stopped_and_so_is_its_next_run(project):
    chat, step = begin(project, "codex")
    logs(chat, 70)
    assert "70% of the subscription's five-hour window" in step()
    logs(chat, 81)
    assert "81%" in step()
    assert latest(project) == ("plan", 1)

    begin(project, "codex")
    assert latest(project) == ("plan", 0)
    begin(project, "claude")[1]()
    assert latest(project) == (None, 1)


@pytest.mark.parametrize(
    ("figures", "stopped"),
    [
        ({"used": 85, "minutes": 10080}, None),
        ({"used": 90, "minutes": 10080}, "plan"),
        ({"used": 99, "minutes": 43200}, None),
        ({"used": 99, "resets_in": -5}, None),
        ({"used": 99, "limit_id": "one_model"}, None),
        ({"used": "many"}, None),
    ],
)
def test_only_a_live_window_of_the_right_length_counts(project, figures, stopped):
    chat, step = begin(project, "codex")
    logs(chat, **figures)
    step()
    assert latest(project)[0] == stopped


def test_one_sessions_status_line_stops_another_but_no_attended_one(project):
    watched, watched_step = begin(project, "claude", "CLAUDE_CODE_SESSION_ATTENDED=1")
    _, step = begin(project)
    shows(project, watched, 50)
    assert step() == ""
    shows(project, watched, 85)
    step()

    assert latest(project) == ("plan", 1)
    assert watched_step() == ""


def test_an_idle_sessions_old_figure_does_not_hide_a_newer_one(project):
    idle, busy = (Chat(project.root, project.home) for _ in range(2))
    for chat, used in [(idle, 10), (busy, 85), (idle, 10)]:
        shows(project, chat, used)
    begin(project)
    assert latest(project) == ("plan", 0)

    shows(project, busy, 17)  # As after a move to a larger plan.
    begin(project)[1]()
    assert latest(project) == (None, 1)


def test_the_run_goes_on_when_the_window_resets(project):
    chat, step = begin(project)
    shows(project, chat, 85, resets_in=4)
    step()
    assert latest(project) == ("plan", 0)
    time.sleep(4)
    step()
    assert latest(project) == (None, 1)


def test_an_extension_goes_past_the_plan_by_so_much(project):
    chat, step = begin(project)
    shows(project, chat, 85)
    step()
    project.checkrein("extend", project.runs()[0]["id"], "--steps", "3")
    for _ in range(5):
        step()
    assert latest(project) == ("plan", 3)


@pytest.mark.parametrize(("users", "projects"), [("50%", "99%"), ("99%", "50%")])
def test_the_lower_of_the_users_limit_and_the_projects_binds(project, users, projects):
    own = project.home / ".config/checkrein/checkrein.toml"
    own.parent.mkdir(parents=True)
    own.write_text(PLAN.replace("80%", users))
    project.write("checkrein.toml", PLAN.replace("80%", projects))
    chat, step = begin(project)
    shows(project, chat, 60)
    assert "stop at 50%" in step()


def test_a_host_that_reports_nothing_is_a_caveat_until_it_does(project):
    chat, step = begin(project, "codex")
    step()
    assert sum("[budget.plan] is not enforced" in it for it in project.show()["caveats"]) == 2
    logs(chat, 5)
    step()
    [caveat] = project.show()["caveats"]
    assert "`week`" in caveat


@pytest.mark.parametrize(
    ("value", "said"),
    [("0.8", "fraction"), ('"120%"', "too large"), ('"0%"', "every run"), ('"most"', "percentage")],
)
def test_a_bad_share_is_an_error_with_its_place_and_cure(project, value, said):
    project.write("checkrein.toml", f"[budget.plan]\nweek = {value}\n")
    error = project.checkrein("spend", check=False).stderr
    assert all(part in error for part in ("checkrein.toml:2:8", said, '"80%"')), error
