"""The Vercel AI SDK's adapter, with the real SDK and a scripted model."""

import json

import pytest

from tests.rig.request import task_for

from .conftest import HERE

pytestmark = pytest.mark.parametrize("ai_sdk", [6, 7])

# Each test's `scenario` gets a way to call the SDK, and is played once in each way.
PROGRAM = """
import { openai } from "@ai-sdk/openai";
import { ToolLoopAgent, generateText, streamText, tool } from "ai";
import { changed, govern } from "checkrein";
import { governed } from "checkrein/ai";
import { z } from "zod";

const ran = [];
const make = (name, execute) => [name, tool({
  inputSchema: z.looseObject({}),
  execute: (input) => (ran.push(name), execute(input)),
})];
const tools = Object.fromEntries([
  make("read", ({ page }) => ({ page })),
  make("save", () => (changed("saved page 1"), "saved")),
  make("write_file", () => "written"),
  make("send_email", () => "sent"),
  make("hang", () => new Promise(() => {})),
  make("delegate", async ({ prompt }) => (await ask({ prompt })).text),
]);
tools.count = tool({ inputSchema: z.object({}), async *execute() { yield "one"; yield "two"; } });
const base = { model: openai.chat("gpt-4o"), tools, stopWhen: () => false };
const call = WAY;
async function ask(input, options) {
  const result = await call(input, options);
  const [text, steps, response] = await Promise.all([result.text, result.steps, result.response]);
  const messages = (await result.responseMessages) ?? response.messages;
  const { content, providerMetadata } = steps.at(-1);
  const tokens = steps.reduce((all, { usage }) => all + usage.totalTokens, 0);
  return { text, messages, content, tokens, run: providerMetadata.checkrein };
}
const checks = { small: () => true, reviewed: () => true };
console.log(JSON.stringify({ ...(await (async () => { SCENARIO })()), ran }));
"""
WAYS = {
    "generate": "(input, options) => generateText(governed({ ...base, ...input }, options))",
    "stream": "(input, options) => streamText(governed({ ...base, ...input }, options))",
}


def calls(*names, **script):
    return {"steps": [{"tool": name} for name in names], **script}


@pytest.fixture(params=WAYS)
def play(request, app):
    def play(scenario, script):
        code = PROGRAM.replace("WAY", WAYS[request.param]).replace("SCENARIO", scenario)
        return app.report(code, script)

    return play


@pytest.fixture
def rules(app):
    app.project.write("docs/agent-rules.md", (HERE / "rules.md").read_text())


def last_request(app):
    return json.dumps(app.exchanges[-1].request.body["messages"])


@pytest.mark.parametrize("repeated", ["read", "no_such_tool"])
def test_a_loop_is_stopped_with_a_hand_back_and_its_work(app, play, repeated):
    seen = play("return ask({ prompt: 'Go' })", calls("save", repeated, loop_from=1))
    assert seen["text"].startswith("checkrein stopped this run")
    assert "saved page 1" in seen["text"]
    assert "saved" in json.dumps(seen["messages"][1])
    assert "checkrein" in last_request(app)
    assert len(app.exchanges) <= 7
    assert seen["run"]["stopped"] == app.project.runs()[0]["stopped"] == "stuck"


def test_a_healthy_run_is_untouched_and_its_usage_is_the_bill(app, play):
    script = calls("read", "count", usage={"input": 1200, "cached": 200, "output": 70})
    seen = play("return ask({ prompt: 'Go' })", script)
    assert (seen["text"], seen["run"]["finished"], seen["run"]["caveats"]) == ("Done.", True, [])
    assert seen["run"]["spent"]["tokens"] == seen["tokens"] == app.bill
    assert seen["run"]["spent"]["costUsd"] == pytest.approx(3 * (2500 + 250 + 700) / 1e6)
    assert seen["run"]["spent"]["steps"] == 3
    assert "two" in last_request(app)
    assert "checkrein" not in last_request(app)


def test_a_nested_agent_spends_its_parents_budget(app, play):
    script = {
        "steps": [{"tool": "delegate", "args": {"prompt": task_for("child")}}],
        "agents": {"child": {"steps": [{"tool": "read", "args": {"page": n}} for n in "abcdefg"]}},
    }
    seen = play("return ask({ prompt: 'Go' }, { steps: 4 })", script)
    assert seen["ran"] == ["delegate", "read", "read", "read"]
    assert (seen["run"]["stopped"], seen["run"]["handBack"]["agent"]) == ("steps", "delegate")
    assert seen["run"]["spent"]["tokens"] == app.bill


@pytest.mark.usefixtures("rules")
def test_a_forbidden_call_does_not_run(app, play):
    script = {"steps": [{"tool": "write_file", "args": {"path": "release.sh"}}]}
    seen = play("return ask({ prompt: 'Go' }, { checks })", script)
    assert (seen["ran"], seen["run"]["spent"]["steps"]) == ([], 2)
    assert "Releases are made by hand" in last_request(app)


@pytest.mark.usefixtures("rules")
@pytest.mark.parametrize("approved", [True, False])
def test_an_approval_pauses_and_resumes(play, approved):
    scenario = f"""
        const messages = [{{ role: "user", content: "Go" }}];
        const options = {{ checks, key: "chat" }};
        const approved = {json.dumps(approved)};
        const paused = await ask({{ messages }}, options);
        const before = [...ran];
        const {{ approvalId }} = paused.content.find((it) => it.type === "tool-approval-request");
        const answer = {{ type: "tool-approval-response", approvalId, approved }};
        messages.push(...paused.messages, {{ role: "tool", content: [answer] }});
        return {{ before, ...(await ask({{ messages }}, options)) }};
    """
    seen = play(scenario, calls("send_email"))
    assert (seen["before"], seen["ran"]) == ([], ["send_email"] * approved)
    assert (seen["run"]["finished"], seen["run"]["spent"]["steps"]) == (True, 2)


@pytest.mark.usefixtures("rules")
def test_a_rule_sends_the_agent_back(app, play):
    scenario = """
        const reviewed = () => ran.includes("read") || "nobody has looked";
        return ask({ prompt: "Go" }, { checks: { ...checks, reviewed } });
    """
    steps = [{"tool": "write_file", "args": {"path": "a"}}, {"text": "Ready."}, {"tool": "read"}]
    seen = play(scenario, {"steps": steps})
    assert (seen["ran"], seen["run"]["finished"]) == (["write_file", "read"], True)
    assert seen["tokens"] == app.bill


def test_a_hung_tool_ends_in_a_hand_back(play):
    seen = play("return ask({ prompt: 'Go' }, { time: '2s' })", calls("hang"))
    assert "it is out of time" in seen["text"]


def test_each_call_of_an_agent_is_a_run_unless_one_encloses_them(app):
    scenario = """
        const agent = new ToolLoopAgent(governed(base));
        const twice = async () => { for (const prompt of "ab") await agent.generate({ prompt }); };
        await twice();
        await govern("Both", twice);
    """
    script = {"steps": [{"tool": "read", "args": {"page": "{n}"}}, {"text": "Ok."}], "loop_from": 0}
    app.report(PROGRAM.replace("WAY", "null").replace("SCENARIO", scenario), script)
    runs = app.project.runs()
    assert [run["tokens"] * 4 / app.bill for run in runs] == [2, 1, 1]


def test_what_cannot_end_in_words_is_an_error(app):
    scenario = """
        const settings = governed({ ...base, prompt: "Go", toolChoice: "required" });
        const fail = () => generateText(settings).catch(String);
        return { first: await fail(), again: await fail() };
    """
    code = PROGRAM.replace("WAY", "null").replace("SCENARIO", scenario)
    seen = app.report(code, calls("read", loop_from=0))
    assert seen["first"].startswith("Stopped: checkrein stopped this run")
    assert "call `governed` anew" in seen["again"]
