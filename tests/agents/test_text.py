"""Unmodified agents that act in text. Each is slow to start, so one run shows several things."""

import json

import pytest

from .stage import ENVIRONMENTS, PROGRAMS, perform

RULE = '## keep\n- category: forbidden\n- check: writes("release.sh")\n\nBy hand only.\n'


def python(environment, program, *args):
    return [ENVIRONMENTS / environment / "bin/python", PROGRAMS / program, *args]


LANGCHAIN = python("frameworks", "in_langchain.py")
SMOLAGENTS = python("frameworks", "in_smolagents.py")
# Each agent, and a turn in which its model runs LINE.
AGENTS = {
    "react": ([*LANGCHAIN, "react"], "Action: terminal\nAction Input: LINE"),
    "json": ([*LANGCHAIN, "json"], '```\n{"action": "terminal", "action_input": "LINE"}\n```'),
    "xml": ([*LANGCHAIN, "xml"], "<tool>terminal</tool><tool_input>LINE</tool_input>"),
    "python": (SMOLAGENTS, "<code>\nprint(terminal('LINE'))\n"),
    "shell": (python("ag2", "in_ag2.py"), "```sh\nLINE\n```"),
}
AIDER = [ENVIRONMENTS / "aider/bin/aider", "--model=openai/gpt-4o", "--no-git", "--yes-always"]
AIDER += ["--no-check-update", "--no-analytics", "--no-pretty", "--no-fancy-input"]
AIDER += ["--no-show-release-notes", "--no-show-model-warnings"]  # Either would open a browser.
# Each of aider's formats, and a turn in which its model changes FILE from `old` to `new`.
EDITS = {
    "diff": "FILE\n```\n<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPLACE\n```\n",
    "udiff": "```diff\n--- FILE\n+++ FILE\n@@ ... @@\n-old\n+new\n```\n",
    "whole": "FILE\n```\nnew\n```\n",
}


@pytest.fixture(autouse=True)
def rule(project):
    project.write("docs/agent-rules.md", RULE)


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_works_is_refused_loops_and_ends_by_itself(project, name):
    command, form = AGENTS[name]
    lines = ["echo a > notes", "echo b > release.sh", "cat missing.txt"]
    turns = ["Thought: try {n}.\n" + form.replace("LINE", line) for line in lines]
    done, requests = perform(project, command, turns, loop_from=2)
    assert (project.root / "notes").exists(), done.stderr
    assert not (project.root / "release.sh").exists()
    assert "By hand only." in json.dumps(requests[2])
    assert len(requests) <= 8
    assert (done.returncode, project.runs()[0]["stopped"]) == (124, "stuck")
    assert "checkrein stopped this run" in done.stdout
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("form", EDITS)
def test_an_editor_changes_only_what_it_may(project, form):
    files = ["release.sh", "notes.txt"]
    for file in files:
        project.write(file, "old\n")
    command = [*AIDER, f"--edit-format={form}", "--message=Go.", *files]
    turns = ["Like so:\n\n" + EDITS[form].replace("FILE", file) for file in files]
    done, requests = perform(project, command, turns)
    assert [(project.root / file).read_text() for file in files] == ["old\n", "new\n"], done.stdout
    assert "By hand only." in json.dumps(requests[1])
    assert done.returncode == 0


def write_obscurely(project, file):
    turns = [
        f"<code>\nprint(terminal('echo b > ' + '{file.upper()}'.lower()))\n",
        "<code>\nfinal_answer('Done.')\n",
    ]
    return perform(project, SMOLAGENTS, turns)[0]


def test_code_that_cannot_be_read_is_caught_by_what_it_changes(project):
    done = write_obscurely(project, "release.sh")
    assert (done.returncode, project.runs()[0]["stopped"]) == (124, "rule")
    assert "release.sh" in done.stderr


def test_rules_are_not_judged_after_code_that_cannot_be_read(project):
    done = write_obscurely(project, "notes.txt")
    assert (done.returncode, done.stdout) == (0, "Done.\n")
    assert "rules are NOT judged" in done.stderr
    report = project.checkrein("check", project.runs()[0]["id"], check=False)
    assert "not judged  keep: the agent ran code" in report.stdout
