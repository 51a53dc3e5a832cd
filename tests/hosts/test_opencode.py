"""What is particular to opencode, in both of its versions."""

import json
import sys

import pytest

from tests.hosts.bill import assert_totals_match

pytestmark = pytest.mark.parametrize("host", ["opencode", "opencode2"])

PLUGIN = ".opencode/plugins/checkrein.js"
WRAP_UP = '[agents.reviewer]\nwrap_up_after = 15\nfinish_with = ["post_review"]\n'
LOOK = {"shell": "echo {n} >> looked.txt"}
POST = {
    "opencode": {"tool": "post_review", "args": {"body": "Incomplete."}},
    # 2.x offers an MCP tool only inside a script.
    "opencode2": {
        "tool": "execute",
        "args": {"code": 'return await tools.forge.post_review({body: "Incomplete."})'},
    },
}
# An MCP server whose one tool appends to review.txt.
FORGE = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    result = {}
    if message["method"] == "initialize":
        result = {"protocolVersion": message["params"]["protocolVersion"],
                  "capabilities": {"tools": {}}, "serverInfo": {"name": "forge", "version": "1"}}
    elif message["method"] == "tools/list":
        schema = {"type": "object", "properties": {"body": {"type": "string"}}}
        result = {"tools": [{"name": "post_review", "inputSchema": schema}]}
    elif message["method"] == "tools/call":
        with open(sys.argv[1], "a") as review:
            review.write(message["params"]["arguments"]["body"])
        result = {"content": [{"type": "text", "text": "Posted."}]}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
"""


def review(project, host, steps, role="primary", config=WRAP_UP, **settings):
    """Have an agent named reviewer take these steps."""
    command = [sys.executable, "-c", FORGE, str(project.root / "review.txt")]
    settings |= {
        "agent": {"reviewer": {"mode": role, "description": "Reviews a change."}},
        "mcp": {"forge": {"type": "local", "command": command}},
    }
    project.write("opencode.json", json.dumps(settings))
    project.guard(host, config)
    if role == "primary":
        return project.drive(host, {"steps": steps}, args=["--agent", "reviewer"])
    delegate = {"subagent": "child", "args": {"subagent_type": "reviewer", "agent": "reviewer"}}
    return project.drive(host, {"steps": [delegate], "agents": {"child": {"steps": steps}}})


@pytest.mark.parametrize("role", ["primary", "subagent"])
def test_after_15_steps_a_reviewer_can_only_post(project, host, role):
    result = review(project, host, [*[LOOK] * 18, POST[host]], role)

    assert (project.root / "looked.txt").read_text().count("\n") == 15
    assert (project.root / "review.txt").read_text() == "Incomplete."
    assert "Only `post_review` will run now" in result.sent
    assert result.exit_code == 0
    [run] = project.runs()
    assert run["stopped"] is None
    assert_totals_match(run, result)


@pytest.mark.parametrize("role", ["primary", "subagent"])
def test_a_reviewer_that_ends_without_posting_is_sent_back(project, host, role):
    steps = [LOOK, LOOK, {"text": "Enough."}, POST[host]]

    result = review(project, host, steps, role, WRAP_UP.replace("15", "1"), snapshot=False)

    assert "you have not finished" in result.sent
    assert (project.root / "review.txt").read_text() == "Incomplete."
    [run] = project.runs()
    assert run["stopped"] is None


def test_a_reviewer_that_never_posts_is_no_success(project, host):
    result = review(project, host, [LOOK, LOOK], config=WRAP_UP.replace("15", "1"))

    assert result.exit_code == 1
    assert "checkrein stopped this run" in result.shown


def test_a_call_that_keeps_failing_is_noted_and_stopped_once_under_two_plugins(project, host):
    project.guard(host)
    copy = project.home / ".config/opencode/plugins/checkrein.js"
    copy.parent.mkdir(parents=True)
    copy.write_text((project.root / PLUGIN).read_text())
    script = {"loop_from": 0, "steps": [{"text": "It is unavailable.", "read": "missing.txt"}]}

    result = project.drive(host, script)

    assert "checkrein: " in result.sent
    assert result.exit_code == 1
    assert result.shown.count("checkrein stopped this run") == 1
    assert "It is unavailable." in result.shown.split("checkrein stopped this run")[1]
    [run] = project.runs()
    assert (run["stopped"], run["steps"]) == ("stuck", result.requests)
    assert f"{result.bill.total:,} of " in result.shown
    assert_totals_match(run, result)


def test_compaction_resets_nothing(project, host):
    project.guard(host, '[budget]\nsteps = 3\ncost = "$100"\n')

    result = project.drive(host, "compact")

    assert len(result.exchanges) >= result.requests + 2, "a title and a summary"
    [run], [record] = project.runs(), project.state.glob("sessions/*/*.jsonl")
    assert (run["stopped"], record.read_text().count('"compacting"')) == ("steps", 1)
    assert_totals_match(run, result)


def test_broken_settings_are_shown_and_the_defaults_hold(project, host):
    project.guard(host)
    project.write("checkrein.toml", "[budget]\nstepz = 3\n")

    result = project.drive(host, "repeat")

    assert "stepz" in result.shown
    assert project.runs()[0]["stopped"] == "stuck"


def test_a_missing_binary_is_said_aloud_and_locks_nobody_out(project, host):
    project.guard(host)
    plugin = (project.root / PLUGIN).read_text().splitlines()
    gone = f"const CHECKREIN = {json.dumps(str(project.bin / 'gone'))};"
    lines = [gone if line.startswith("const CHECKREIN") else line for line in plugin]
    project.write(PLUGIN, "\n".join(lines))

    result = project.drive(host, {"steps": [LOOK]}, path=[])

    assert "checkrein is NOT guarding this run" in result.shown
    assert result.exit_code == 0
    assert (project.root / "looked.txt").exists()
