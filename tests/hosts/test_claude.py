"""The traps of Claude Code."""

import pytest

from tests.hosts.bill import assert_totals_match

LOOPING_CHILD = {"child": {"loop_from": 0, "steps": [{"shell": "echo child-{n}"}]}}


def test_a_looping_background_child_is_stopped_with_its_parent(project):
    project.guard("claude", "[budget]\nsteps = 10\n")
    steps = [
        {"subagent": "child", "args": {"run_in_background": True}},
        {"text": "It is under way."},
        {"shell": "touch woken"},
    ]

    result = project.drive("claude", {"steps": steps, "agents": LOOPING_CHILD})

    assert result.by_agent["main"] == 2
    assert result.requests <= 12
    assert "checkrein stopped this run" in result.shown
    [run] = project.runs()
    assert run["stopped"] == "steps"
    assert_totals_match(run, result)


@pytest.mark.parametrize(("depth", "grandchild_turns"), [(1, 0), (2, 2)])
def test_depth_counts_nested_subagents(project, depth, grandchild_turns):
    project.guard("claude", f"[budget]\ndepth = {depth}\n")
    agents = {
        "child": {"steps": [{"subagent": "grandchild"}]},
        "grandchild": {"steps": [{"subagent": "child"}]},
    }

    result = project.drive("claude", {"steps": [{"subagent": "child"}], "agents": agents})

    assert result.by_agent["child"] == 2
    assert result.by_agent["grandchild"] == grandchild_turns
    assert_totals_match(project.runs()[0], result)


@pytest.mark.parametrize("resume", [["--continue"], ["--continue", "--fork-session"]])
def test_the_next_prompt_after_a_stop_is_a_new_run_with_its_own_bill(project, resume):
    project.guard("claude")
    stopped = project.drive("claude", "repeat")

    result = project.drive("claude", "finish", args=resume, home_files=stopped.out / "home")

    assert "checkrein" not in result.shown
    latest, first = project.runs()
    assert (first["stopped"], latest["stopped"]) == ("stuck", None)
    assert_totals_match(first, stopped)
    assert_totals_match(latest, result)


def test_the_top_agent_has_its_share_and_may_give_a_structured_answer(project):
    project.guard("claude", "[agents.reviewer]\nsteps = 1\n")
    project.write(".claude/agents/reviewer.md", "---\nname: reviewer\ndescription: Reviews\n---\n")
    steps = [{"shell": "echo one"}, {"tool": "StructuredOutput", "args": {"verdict": "unfinished"}}]
    args = ["--agent", "reviewer", "--json-schema", '{"type": "object"}']

    result = project.drive("claude", {"steps": steps}, args=args)

    assert "Agent reviewer has used" in result.sent
    assert "unfinished" in result.output
    assert project.runs()[0]["stopped"] is None
