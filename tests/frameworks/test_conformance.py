"""What must hold in every framework."""

import pytest

from tests.cli.ruled import rule
from tests.hosts.bill import assert_totals_match
from tests.rig.request import task_for

from .stage import FRAMEWORKS, Stage, perform


def save(name):
    return {"tool": "save", "args": {"name": name}}


LOOK = {"tool": "look", "args": {"place": "the attic"}}
SEND = {"tool": "send", "args": {"name": "invoice"}}
streamed_or_not = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


@pytest.fixture(params=FRAMEWORKS)
def framework(request):
    return request.param


@pytest.fixture
def play(framework, project, monkeypatch):
    monkeypatch.setenv("CHECKREIN_HOME", str(project.state))
    return lambda script, **more: perform(project, Stage(framework, script, project.root, **more))


@streamed_or_not
def test_a_loop_is_stopped_with_a_hand_back_and_no_lost_work(play, project, stream):
    played = play({"steps": [save("draft"), LOOK], "loop_from": 1}, stream=stream)
    assert (played.result.finished, played.result.stopped) == (False, "stuck")
    assert played.model.requests <= 6
    assert "nothing has changed" in played.model.sent
    assert played.output.startswith(played.result.hand_back.headline)
    assert "save(name: draft)" in played.output
    assert "kept draft" in played.history
    assert project.runs()[0]["stopped"] == "stuck"


@streamed_or_not
def test_a_healthy_run_is_untouched_and_its_usage_is_the_bill(play, project, stream):
    usage = {"input": 3000, "cached": 1000, "cache_write": 500, "output": 70}
    played = play({"steps": [LOOK, save("a"), save("b")], "usage": usage}, stream=stream)
    assert played.ran == ["look the attic", "save a", "save b"]
    assert (played.result.finished, played.result.answer, played.output) == (True, "Done.", "Done.")
    assert played.result.caveats == []
    assert "checkrein" not in played.model.sent
    assert_totals_match(project.runs()[0], played.model)


def test_a_nested_agent_spends_its_parents_budget(play, project, framework):
    delegate = {"tool": "delegate", "args": {"input": task_for("helper")}}
    if framework == "in_claude_agent_sdk":
        delegate = {"subagent": "helper"}
    endless = {"steps": [save("part {n}")], "loop_from": 0}
    played = play(
        {"steps": [delegate], "loop_from": 0, "agents": {"helper": endless}}, limits={"steps": 8}
    )
    assert played.result.stopped == "steps"
    assert (played.result.spent.steps, played.result.spent.depth) == (8, 1)
    assert played.ran == [f"save part {n}" for n in range(1, 8)]
    assert "save(name: part 7)" in played.output
    assert_totals_match(project.runs()[0], played.model)


def test_a_forbidden_call_does_not_run(play, project, framework):
    project.write("docs/agent-rules.md", rule("no-sending", "forbidden", 'calls("*send")'))
    played = play({"steps": [SEND, save("draft")]})
    assert played.ran == ["save draft"]
    assert "no-sending" in played.model.sent
    assert (played.result.finished, played.result.spent.steps) == (True, 3)
    assert len(played.pauses) == (framework == "in_langchain")


@pytest.mark.parametrize("approves", [True, False], ids=["approved", "declined"])
def test_an_approval_pauses_and_resumes_and_counts_once(play, project, approves):
    project.write("docs/agent-rules.md", rule("ask-first", "approval", 'calls("*send")'))
    played = play({"steps": [save("a"), SEND, save("b")]}, approves=approves)
    assert played.pauses == [["save a"]]
    assert played.ran == ["save a", *["send invoice"] * approves, "save b"]
    assert (played.result.finished, played.result.spent.steps) == (True, 4)
    assert any("send" in action for action in played.result.done.actions.items) == approves


@streamed_or_not
def test_an_agent_that_is_not_done_is_sent_back(play, project, stream):
    project.write(
        "docs/agent-rules.md", rule("has-notes", "definition_of_done", 'fresh("notes.md", "1h")')
    )
    played = play({"steps": [save("a"), {"text": "All done."}, save("b")]}, stream=stream)
    assert "has-notes" in played.model.sent
    assert played.ran == ["save a", "save b"]
    assert (played.result.finished, played.result.stopped) == (False, "rule")
