"""`[budget.plan]` in the real hosts, whose scripted model says how much of the plan is used."""

import json
import time

import pytest

from tests.rig.payloads import Chat

PLAN = '[budget.plan]\nfive_hour = "80%"\n'
SUBSCRIBER = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy-token"}


def headers(percent):
    """What either provider sends to a subscriber."""
    resets = str(int(time.time()) + 3600)
    return {
        "x-codex-primary-used-percent": str(percent),
        "x-codex-primary-window-minutes": "300",
        "x-codex-primary-reset-at": resets,
        "anthropic-ratelimit-unified-status": "allowed",
        "anthropic-ratelimit-unified-5h-utilization": str(percent / 100),
        "anthropic-ratelimit-unified-5h-reset": resets,
    }


def rising():
    shares = [10, 70, 72, 85, 86, 87, 88, 89]
    return {"steps": [{"shell": f"echo {it}", "headers": headers(it)} for it in shares]}


@pytest.mark.parametrize(("host", "way"), [("codex", "hooks"), ("codex", "run"), ("claude", "run")])
def test_a_headless_host_is_told_and_then_stopped(project, host, way):
    project.write("checkrein.toml", PLAN)
    if way == "hooks":
        project.guard(host)
    under = ["checkrein", "run", "--"] if way == "run" else []

    result = project.drive(host, rising(), under=under, env=SUBSCRIBER)

    assert "70% of the subscription's five-hour window is used" in result.sent
    [run] = project.runs()
    assert (run["stopped"], run["steps"], project.show()["caveats"]) == ("plan", 4, [])
    assert "unattended runs stop at 80%" in result.shown


def test_claude_codes_status_line_speaks_for_its_unattended_runs(project):
    project.guard("claude", PLAN)
    line = {"statusLine": {"type": "command", "command": "checkrein status"}}
    project.write(".claude/settings.local.json", json.dumps(line))
    script = {"steps": [{"shell": "echo one"}], "headers": headers(85)}

    result = project.drive("claude", script, tui=True, typed=["Go on."], env=SUBSCRIBER)
    assert {run["stopped"] for run in project.runs()} == {None}

    hook = ["env", f"HOME={result.out / 'home'}", "checkrein", "hook", "claude"]
    project.run(*hook, stdin=json.dumps(Chat(project.root, project.home).prompt()))
    assert project.runs()[0]["stopped"] == "plan"
