import json

import pytest

from .conftest import AI_SDKS, HERE

WORK = {"steps": [{"tool": "read", "args": {"page": page}} for page in "ab"]}
USAGE = {"input": 1200, "cached": 200, "cache_write": 100, "output": 70}
CHAT = "model: 'gpt-4o', messages, tools: [{type: 'function', function: {name: 'read'}}]"
RESPONSES = "model: 'gpt-4o', input: messages, tools: [{type: 'function', name: 'read'}]"
MESSAGES = "model: 'claude-haiku-4-5', max_tokens: 99, messages, tools: [{name: 'read'}]"
STREAM = "stream: true, stream_options: {include_usage: true}"
REQUESTS = [
    f"openai.chat.completions.create({{{CHAT}}})",
    f"openai.chat.completions.create({{{CHAT}, {STREAM}}})",
    f"openai.chat.completions.stream({{{CHAT}, {STREAM}}})",
    f"openai.responses.create({{{RESPONSES}}})",
    f"openai.responses.create({{{RESPONSES}, stream: true}})",
    f"anthropic.messages.create({{{MESSAGES}}})",
    f"anthropic.messages.create({{{MESSAGES}, stream: true}})",
    f"anthropic.messages.stream({{{MESSAGES}}})",
]


def test_the_api(app):
    app.project.write("docs/agent-rules.md", (HERE / "rules.md").read_text())
    app.run((HERE / "api.mjs").read_text())


@pytest.mark.parametrize("ai_sdk", AI_SDKS)
def test_in_a_server(app):
    app.run((HERE / "server.mjs").read_text(), {**WORK, "loop_from": 0})


def test_a_scripts_stop_holds_for_what_outlives_its_agent(app):
    code = """
        import { govern } from "checkrein";
        import { setTimeout as sleep } from "node:timers/promises";
        let later;
        await govern("Read", { steps: 2 }, async (run) => {
          later = sleep(20).then(() => govern("Read on", (run) => run.guard("read", {}, Date)));
          for (let page = 0; ; page++) await run.guard("read", { page }, () => page);
        });
        console.log(JSON.stringify((await later).stopped));
    """
    assert app.report(code) == "steps"


def test_official_sdks_are_metered_as_they_are(app):
    code = f"""
        import Anthropic from "@anthropic-ai/sdk";
        import OpenAI from "openai";
        import {{ govern }} from "checkrein";
        const [openai, anthropic] = [new OpenAI(), new Anthropic()];
        const messages = [{{ role: "user", content: "Read" }}];
        const results = [];
        for (const request of [{", ".join(f"() => {request}" for request in REQUESTS)}]) {{
          results.push(await govern("Read", async (run) => {{
            const response = await run.model(request);
            if (response.done) await response.done();
            else if (response[Symbol.asyncIterator]) for await (const _ of response);
          }}));
        }}
        console.log(JSON.stringify(results));
    """
    results = app.report(code, {**WORK, "loop_from": 0, "usage": USAGE})
    bills = [exchange.reply.usage.total for exchange in app.exchanges]
    assert [result["spent"]["tokens"] for result in results] == bills
    assert all(result["spent"]["costUsd"] > 0 and not result["caveats"] for result in results)
    assert len(app.project.runs()) == len(REQUESTS)


def test_the_ledger_may_be_in_postgresql(app, postgres):
    code = f"""
        import {{ govern }} from "checkrein";
        const options = {{ ledger: "{postgres.url}", key: "job" }};
        const {{ spent }} = await govern("Read", options, (run) => run.guard("read", {{}}, Date));
        console.log(spent.steps);
    """
    assert [app.report(code), app.report(code)] == [2, 4]


def verdicts_of_both(app, runs):
    """Where the package and `checkrein audit` first speak to each run, and where they stop it."""
    app.project.write("runs.jsonl", runs)
    audit = app.project.checkrein("audit", "runs.jsonl", "--format", "json", check=False)
    audited = json.loads(audit.stdout)
    expected = {run["id"]: [run["noted_at"], run["stuck_at"]] for run in audited["runs"]}
    return app.report((HERE / "replay.mjs").read_text()), expected


def test_verdicts_equal_the_audits(app):
    def repeating(name, pause, **step):
        steps = [{**step, "at": pause * count} for count in range(1, 13)]
        return json.dumps({"id": name, "steps": steps})

    status = {"tool": "get_status", "args": {"job": "deploy"}, "result": "in progress"}
    runs = [
        repeating("hasty", 1, **status),
        repeating("patient", 60, **status),
        repeating("failing", 2, tool="bash", args={"command": "make"}, result="no", error=True),
        repeating("talking", 2, tool="", text="I will look now.", result="Go on."),
    ]
    found, expected = verdicts_of_both(app, "\n".join(runs))
    assert found == expected
    assert found["hasty"] != found["patient"]


REINS = """
    import { execFileSync } from "node:child_process";
    import { setTimeout as sleep } from "node:timers/promises";
    import { govern } from "checkrein";
    const person = (run, command, ...more) =>
      execFileSync("checkrein", [command, run.result().id, ...more]);
    const read = (run, page) => run.guard("read", { page }, () => `all about ${page}`);
"""


def test_a_persons_stop_arrives_at_the_next_event_and_an_extension_lifts_it(app):
    code = """
        const result = await govern("Read", async (run) => {
          await read(run, "ants");
          person(run, "stop");
          const stop = await read(run, "bees").catch((error) => error.reason);
          person(run, "extend");
          await sleep(2500); // A stopped agent would be left behind by now.
          return [stop, await read(run, "bees"), run.signal.aborted];
        });
        console.log(JSON.stringify([result.finished, result.value]));
    """
    assert app.report(REINS + code) == [True, ["person", "all about bees", False]]


def test_a_call_under_way_gets_the_time_that_a_person_adds(app):
    code = """
        const result = await govern("Read", { time: "3s" }, (run) =>
          run.guard("read", {}, () => {
            person(run, "extend", "--time", "1h");
            return sleep(3500, "all of it");
          }),
        );
        console.log(JSON.stringify([result.finished, result.value]));
    """
    assert app.report(REINS + code) == [True, "all of it"]
