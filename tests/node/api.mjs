// The package's own API. test_api.py runs this in a project that has rules.md for its rules.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Stopped, changed, currentRun, govern, tool } from "checkrein";

const checks = { small: ({ args }) => !(args?.amount_usd > 100) || "too large", reviewed: () => true };
const go = (options, agent) => govern("a task", { ledger: "memory", checks, ...options }, agent);
const read = tool(function read({ page }) {
  return `${"abcdefghijklmnopqrstuvwxyz"[page % 26]} is on page ${page}`;
});
const hang = () => new Promise(() => {});

async function readOn() {
  for (let page = 0; ; page++) await read({ page });
}

test("require and import give one package", () => {
  assert.equal(createRequire(import.meta.url)("checkrein").govern, govern);
});

test("a note leaves a tool's object as it is, and waits for the next turn", async () => {
  const status = tool(() => ({ status: "running" }), { name: "get_status" });
  const result = await go({}, async (run) => {
    const notes = [];
    for (let poll = 0; poll < 9; poll++) {
      assert.deepEqual(await status({}), { status: "running" });
      notes.push(await run.turn());
    }
    return notes.filter(Boolean);
  });
  assert.match(result.value[0], /get_status/);
  assert.ok(result.value.length < 4);
});

test("the items of a batch may each make the same call", async () => {
  const triage = () => read({ page: 1 });
  const result = await go({}, async (run) => {
    for (const ticket of ["login", "invoice", "export", "search", "upload", "delete"]) {
      assert.equal(await run.conversation(ticket).bind(triage)(), "b is on page 1");
    }
  });
  assert.equal(result.stopped, null);
});

test("a healthy run is untouched", async () => {
  const rows = [{ id: 1n, tags: new Set(["\ud83d"]) }];
  const result = await go({}, () => tool(async () => rows, { name: "query" })({ text: "\\ud83d \ud83d" }));
  assert.equal(result.value, rows);
  assert.deepEqual([result.finished, result.stopped, result.handBack, result.spent.steps], [true, null, null, 2]);
  assert.equal(currentRun(), undefined);
});

test("a loop is told, then stopped with a typed error, and its work is handed back", async () => {
  const outputs = [];
  const save = tool(async () => changed("page 2 of 17"), { name: "save" });
  let thrown;
  const result = await go({}, async () => {
    await save();
    try {
      for (;;) outputs.push(await read({ page: 1 }));
    } catch (error) {
      throw (thrown = error);
    }
  });
  assert.ok(thrown instanceof Stopped);
  assert.deepEqual([thrown.reason, result.stopped, result.finished], ["stuck", "stuck", false]);
  assert.match(outputs.at(-1), /^b is on page 1\n\ncheckrein/);
  assert.deepEqual(result.handBack.done.reported.items, ["page 2 of 17"]);
  assert.match(String(result), /^checkrein stopped this run.*page 2 of 17/s);
});

test("results that JSON would flatten still differ", async () => {
  const words = "ant bee cat dog eel fox gnu hen".split(" ");
  const next = tool(() => new Map([["word", words.pop()]]), { name: "read_next" });
  const result = await go({}, async () => {
    while (words.length > 0) assert.ok((await next()) instanceof Map);
  });
  assert.ok(result.finished);
});

test("a throw is a failed outcome, and keeps its type", async () => {
  const [failure, seen] = [new RangeError("no such row"), []];
  const fetchRow = tool(() => Promise.reject(failure), { name: "fetch_row" });
  const result = await go({}, async () => {
    for (;;) await fetchRow().catch((error) => (error === failure ? seen.push(error.message) : Promise.reject(error)));
  });
  assert.equal(seen[0], "no such row");
  assert.match(seen.at(-1), /^no such row\n\ncheckrein/);
  assert.match(result.handBack.why, /failed/);
});

for (const [kind, pause] of Object.entries({ spins: () => {}, sleeps: () => sleep(50) })) {
  test(`a loop that swallows errors and ${kind} still ends`, async () => {
    const result = await go({ steps: 3 }, async () => {
      for (;;) await readOn().catch(pause);
    });
    assert.deepEqual([result.stopped, result.spent.steps], ["steps", 3]);
  });
}

for (const [kind, agent] of Object.entries({
  call: (run) => run.guard("fetch", {}, hang),
  model: (run) => run.model(hang),
  stream: async (run) =>
    (await run.model(() => ({ [Symbol.asyncIterator]: () => ({ next: hang }) })))[Symbol.asyncIterator]().next(),
  approver: (run) => run.guard("send_email", {}, assert.fail),
  agent: hang,
})) {
  test(`a hung ${kind} does not outlast the time limit`, async () => {
    let signal;
    const result = await go({ time: 300, approver: hang }, (run) => ((signal = run.signal), agent(run)));
    assert.equal(result.stopped, "time");
    assert.ok(signal.reason instanceof Stopped);
  });
}

test("a limit longer than Node's timers does not fire at once", async () => {
  assert.ok((await go({ time: "60d" }, (run) => run.guard("fetch", {}, () => sleep(30)))).finished);
});

test("subagents spend their parent's budget, and runs side by side do not", async () => {
  const delegate = tool(async function delegate() {
    await sleep(1);
    return govern("a part", { steps: 99 }, readOn);
  });
  const results = await Promise.all([5, 8].map((steps) => go({ steps, onFault() {} }, () => delegate())));
  assert.deepEqual(
    results.map(({ spent }) => [spent.steps, spent.depth]),
    [
      [5, 1],
      [8, 1],
    ],
  );
  assert.equal(results[0].handBack.agent, "delegate");
  assert.match(results[0].caveats[0], /no effect inside another run: steps/);
});

test("a run that a finished one left queued is its own", async () => {
  let later;
  const first = await go({}, () => void (later = sleep(20).then(() => go({}, () => "done"))));
  assert.notEqual((await later).id, first.id);
});

test("a forbidden call does not run, however its arguments come", async () => {
  await go({}, async (run) => {
    const write = tool(assert.fail, { name: "write_file", params: ["path", "content"] });
    assert.match(await write("release.sh", ""), /no-release/);
    assert.match(await run.guard("write_file", '{"path": "release.sh"}', assert.fail), /no-release/);
    assert.match(await run.guard("pay", { amount_usd: 101 }, assert.fail), /too large/);
    assert.equal(await run.guard("pay", { amount_usd: 5 }, () => "paid"), "paid");
  });
});

test("a check that throws is reported", async () => {
  const faults = [];
  const small = () => assert.fail("no rates");
  await go({ checks: { ...checks, small }, onFault: (fault) => faults.push(fault) }, () => read({ page: 1 }));
  assert.match(faults.join(), /NOT enforced.*no rates/);
});

test("only a person's yes lets a held call run, and it counts once", async () => {
  const send = (run) => run.guard("send_email", { to: "ann" }, () => "sent");
  const approved = await go({ approver: async (_, { args }) => args.to === "ann" }, send);
  assert.deepEqual([approved.value, approved.spent.steps], ["sent", 2]);
  assert.match((await go({ approver: () => "no" }, send)).value, /declined/);
  assert.match((await go({ onFault() {} }, send)).value, /checkrein approve/);
});

test("an agent that a rule sends back has not finished", async () => {
  const options = { checks: { ...checks, reviewed: () => "nobody has looked" }, onFault() {} };
  const result = await go(options, (run) => run.guard("write_file", { path: "a.txt" }, () => "written"));
  assert.deepEqual([result.finished, result.stopped], [false, null]);
  assert.match(result.caveats[0], /nobody has looked/);
});

test("a key goes on with a run, and any usage can be counted", async () => {
  const spend = (run) => run.used({ model: "gpt-4o", input: 5, cacheRead: 2, output: 3, costUsd: 0.25 });
  await go({ ledger: "ledger", key: "job" }, spend);
  const { spent } = await go({ ledger: "ledger", key: "job" }, spend);
  assert.deepEqual([spent.tokens, spent.costUsd], [20, 0.5]);
});

test("mistakes are named, and the agent's own errors pass through", async () => {
  await assert.rejects(go({ step: 3 }, assert.fail), /no option `step`/);
  await assert.rejects(go({ cost: NaN }, assert.fail), /the limit `cost`/);
  await assert.rejects(go({ checks: { ...checks, small: async () => true } }, assert.fail), /not async/);
  await assert.rejects(
    go({}, () => read("a.txt")),
    /params/,
  );
  await assert.rejects(
    go({}, (run) => run.guard("a", {}, assert.fail, { effect: "loud" })),
    /loud/,
  );
  await assert.rejects(
    go({}, () => JSON.parse("{")),
    SyntaxError,
  );
  assert.throws(() => read({ page: 1 }), /outside any run/);
});
