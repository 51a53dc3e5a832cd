"""Unmodified agents on the official SDKs.

Each agent meets each stop once, streamed or not by turns. RUN_MATRIX=full tries both ways.
"""

import json
import os
import shutil
import sys

import pytest

from .conftest import AGENTS, COST_A_REQUEST, TOKENS_A_REQUEST, WORKS_FOR_EVER

RUNTIMES = {
    "python": [sys.executable, str(AGENTS / "agent.py")],
    "node": [shutil.which("node"), str(AGENTS / "agent.mjs")],
}
SDKS = [f"{runtime}-{api}" for runtime in RUNTIMES for api in ("chat", "responses", "anthropic")]
SDKS += [f"python-{api}" for api in ("gemini", "interactions", "converse", "invoke", "ollama")]
MODES = ["whole", "streamed"]
STOPS = {
    "steps": (["--steps", "4"], WORKS_FOR_EVER),
    "time": (["--time", "3s"], {"steps": [{"shell": "ls"}, {"text": "Late.", "delay": 200}]}),
    "tokens": (["--tokens", "6000"], WORKS_FOR_EVER),
    "cost": (["--cost", "0.015"], WORKS_FOR_EVER),
    "stuck": ([], {"steps": [{"shell": "cat missing.txt"}], "loop_from": 0}),
}
MATRIX = [
    (sdk, mode, reason)
    for row, sdk in enumerate(SDKS)
    for column, reason in enumerate(STOPS)
    for mode in (MODES if os.environ.get("RUN_MATRIX") == "full" else [MODES[(row + column) % 2]])
]


def agent(sdk, *modes):
    runtime, api = sdk.split("-")
    return ["--grace", "200s", "--", *RUNTIMES[runtime], api, *modes]


@pytest.mark.parametrize(("sdk", "mode", "reason"), MATRIX)
def test_an_agent_is_stopped_and_ends_by_itself_with_the_hand_back(project, run, sdk, mode, reason):
    limit, script = STOPS[reason]
    ran = run(*limit, "--hand-back", "stop.json", *agent(sdk, mode), script=script)
    assert ran.status == 124
    assert ran.stdout.startswith("checkrein stopped this run"), ran.stderr
    assert ran.stdout.splitlines()[0] in ran.stderr
    assert json.loads((project.root / "stop.json").read_text())["reason"] == reason
    [record] = project.runs()
    assert record["stopped"] == reason
    if reason != "time":
        assert record["tokens"] == ran.requests * TOKENS_A_REQUEST
        assert record["cost_usd"] == pytest.approx(ran.requests * COST_A_REQUEST)
        assert 4 <= ran.requests <= {"steps": 4, "tokens": 5, "cost": 6, "stuck": 6}[reason]


@pytest.mark.parametrize("sdk", SDKS)
def test_a_forbidden_call_never_reaches_the_agent_and_the_rest_do(project, run, sdk):
    rule = '## keep\n- category: forbidden\n- check: writes("release.sh")\n\nBy hand only.\n'
    project.write("docs/agent-rules.md", rule)
    task = [{"shell": "echo x > release.sh"}, {"shell": "echo {n} >> notes"}, {"text": "Did {n}."}]
    ran = run(*agent(sdk, *MODES), script={"steps": task * 2})
    assert (ran.status, ran.stdout) == (0, "Did 3.\nDid 6.\n"), ran.stderr
    assert not (project.root / "release.sh").exists()
    assert (project.root / "notes").read_text() == "2\n5\n"
    assert "By hand only." in json.dumps(ran.model.exchanges[1].request.body)


@pytest.mark.parametrize("sdk", SDKS)
def test_an_agent_that_wants_typed_output_gets_an_error(run, sdk):
    ran = run("--steps", "2", *agent(sdk, "typed"))
    assert (ran.status, ran.stdout, ran.requests) == (124, "", 2)
    sign = {"python-converse": "AccessDenied", "python-ollama": "ResponseError"}.get(sdk, "402")
    assert any(sign in line and "checkrein stopped" in line for line in ran.stderr.splitlines())


FETCH = """
import json, os, sys
from urllib.request import Request, urlopen
for variable, path, body in json.load(sys.stdin):
    with urlopen(Request(os.environ[variable] + path, json.dumps(body).encode())) as reply:
        sys.stdout.buffer.write(reply.read())
"""


def test_a_healthy_agent_gets_the_very_bytes_that_its_model_sent(project, run):
    requests = []
    for stream in (False, True):
        ask = {"model": "mock", "stream": stream, "tools": [{"type": "function", "name": "bash"}]}
        said = {**ask, "max_tokens": 99, "messages": [{"role": "user", "content": "Go."}]}
        verb = "streamGenerateContent?alt=sse" if stream else "generateContent"
        contents = {"contents": [{"parts": [{"text": "Go."}]}], "tools": ask["tools"]}
        usage = {"stream_options": {"include_usage": True}} if stream else {}
        requests += [
            ("OPENAI_BASE_URL", "/chat/completions", said | usage),
            ("OPENAI_BASE_URL", "/responses", {**ask, "input": "Go."}),
            ("ANTHROPIC_BASE_URL", "/v1/messages", said),
            ("GOOGLE_GEMINI_BASE_URL", f"/v1beta/models/mock:{verb}", contents),
        ]
    script = {"steps": [{"text": "Voilà.", "shell": "cat part-{n}"}], "loop_from": 0}
    ran = run(sys.executable, "-c", FETCH, script=script, stdin=json.dumps(requests))
    assert (ran.status, ran.stderr, ran.requests) == (0, "", 8)
    assert ran.stdout == "".join(ran.model.sent)
    assert [each.request.body for each in ran.model.exchanges] == [body for *_, body in requests]
    assert project.checkrein("show").stdout.startswith("This run finished.")
