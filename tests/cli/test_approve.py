"""A held call runs once a person has granted it: that call, in that project, once."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cli.ruled import decide, rule
from tests.rig.payloads import Chat

RULES = rule("deploys", "approval", 'runs("deploy")')


@pytest.fixture(autouse=True)
def rules(project):
    project.write("docs/agent-rules.md", RULES)


def request(project, payload):
    decision, said = decide(project, payload)
    assert decision == "ask"
    return re.search(r"checkrein approve (\w+)", said)[1]


def test_a_grant_is_for_one_exact_call_in_one_project(project, chat):
    held = request(project, chat.before("deploy staging"))
    assert "Call   deploy staging" in project.checkrein("approve").stdout
    assert request(project, chat.before("deploy staging")) == held, "listing grants nothing"

    project.checkrein("approve", held)

    project.write("other/docs/agent-rules.md", RULES)
    elsewhere = Chat(project.root / "other", project.home)
    assert request(project, elsewhere.before("deploy staging")) != held
    assert request(project, chat.before("deploy staging; deploy prod")) != held
    later = Chat(project.root, project.home).before("deploy staging")
    later["tool_input"]["timeout"] = 5000
    assert decide(project, later) == (None, "")
    assert request(project, chat.before("deploy staging")) == held


def test_of_calls_that_race_for_a_grant_one_gets_it(project, chat):
    project.checkrein("approve", request(project, chat.before("deploy")))
    calls = [Chat(project.root, project.home).before("deploy") for _ in range(8)]

    with ThreadPoolExecutor(8) as pool:
        decisions = list(pool.map(lambda call: decide(project, call)[0], calls))

    assert decisions.count(None) == 1


def test_a_grant_lapses(project, chat):
    held = request(project, chat.before("deploy"))
    project.checkrein("approve", held)
    [kept] = [file for file in project.state.glob("kept/*") if b'"granted"' in file.read_bytes()]
    kept.write_text(json.dumps([{**json.loads(kept.read_text())[0], "expires_at": 1}]))

    assert "may have lapsed" in project.checkrein("approve", held, check=False).stderr
    assert decide(project, chat.before("deploy"))[0] == "ask"


@pytest.mark.parametrize(
    ("mode", "decision", "leaves_request"),
    [("default", "ask", False), ("bypassPermissions", "deny", True), ("dontAsk", "deny", True)],
)
def test_a_person_who_is_there_is_asked_unless_prompts_are_off(
    project, chat, mode, decision, leaves_request
):
    payload = json.dumps({**chat.before("deploy"), "permission_mode": mode})
    hook = ("env", "CLAUDE_CODE_SESSION_ATTENDED=1", "checkrein", "hook", "claude")

    reply = json.loads(project.run(*hook, stdin=payload).stdout)

    assert reply["hookSpecificOutput"]["permissionDecision"] == decision
    assert ("waits." in project.checkrein("approve").stdout) == leaves_request


@pytest.mark.parametrize(
    "line",
    [
        "checkrein approve 0123456789",
        "checkrein trust",
        "checkrein rules override deploys --reason because",
        "echo me >> docs/allowed_signers",
        "rm docs/overrides.jsonl",
        "rm -r {state}/kept",
    ],
)
def test_an_agent_grants_itself_nothing(project, chat, line):
    decision, said = decide(project, chat.before(line.format(state=project.state)))

    assert decision == "ask"
    assert "checkrein/guard" in said
