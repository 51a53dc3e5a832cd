// Runs in a server, for several customers at once. test_api.py runs this with each version of the AI SDK.
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { openai } from "@ai-sdk/openai";
import { streamText, tool as sdkTool } from "ai";
import { changed, currentRun, govern, governStream, tool } from "checkrein";
import { governed } from "checkrein/ai";
import { z } from "zod";

const quiet = { ledger: "memory", onFault() {} };
const save = tool(({ what }) => (changed(what), { what }), { name: "save" });
const saved = (result) => result.done.reported.items;
const stray = async () => save({ what: "stray" });
const hang = () => new Promise(() => {});

async function* saving(who) {
  for (let step = 0; ; step++) {
    await save({ what: `${who} ${step}` });
    yield `${step} `;
    await sleep(2);
  }
}

/** Serves `handle` for the length of a test, and returns a way to ask it. */
async function serve(t, handle) {
  const server = createServer((request, response) => handle(request.url.slice(1), response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => (server.close(), server.closeAllConnections()));
  return (who) => fetch(`http://127.0.0.1:${server.address().port}/${who}`);
}

/** A queue whose timer is started by its first job, and so carries that job's context. */
function lazyQueue(t) {
  const jobs = [];
  let timer;
  t.after(() => clearInterval(timer));
  return (job) => {
    timer ??= setInterval(() => jobs.shift()?.(), 1);
    return new Promise((resolve) => jobs.push(() => resolve((async () => job())())));
  };
}

for (const [kind, readable] of Object.entries({ node: Readable.from, web: (items) => ReadableStream.from(items) })) {
  test(`each customer's ${kind} stream has a budget of its own, and a client may leave`, async (t) => {
    const results = {};
    const get = await serve(t, (who, response) => {
      const stream = governStream(who, { ...quiet, steps: who === "leaver" ? 1e6 : 3 }, () => saving(who));
      results[who] = stream.result;
      pipeline(readable(stream), response).catch(() => {});
    });
    const leaver = (await get("leaver")).body.getReader();
    await leaver.read();
    for (const text of await Promise.all(["ann", "bob"].map(async (who) => (await get(who)).text()))) {
      assert.match(text, /^0 1 (2 )?$/);
    }
    await leaver.cancel();
    const [ann, left] = await Promise.all([results.ann, results.leaver]);
    assert.deepEqual([ann.stopped, saved(ann)], ["steps", ["ann 0", "ann 1", "ann 2"]]);
    assert.deepEqual([left.finished, left.stopped], [false, null]);
  });
}

test("a generator keeps its run whoever reads it, and lends it to nobody", async () => {
  let closedIn;
  const stream = governStream("ann", quiet, async function* (run) {
    try {
      yield* saving("ann");
    } finally {
      closedIn = currentRun() === run;
    }
  });
  await stream.next();
  await assert.rejects(stray, /outside any run/);
  const bob = await govern("bob", quiet, async () => {
    const items = await Promise.all([stream.next(), stream.next()]);
    assert.deepEqual([items[0].value, items[1].value], ["1 ", "2 "]);
    await stream.return();
    await save({ what: "bob" });
  });
  assert.deepEqual([saved(await stream.result), saved(bob), closedIn], [["ann 0", "ann 1", "ann 2"], ["bob"], true]);
});

test("a generator's value is its result, and its error is its reader's", async () => {
  const answer = async function* (text) {
    yield "reading";
    return JSON.parse(text);
  };
  const good = governStream("ann", quiet, () => answer("1"));
  assert.deepEqual(await Readable.from(good).toArray(), ["reading"]);
  assert.deepEqual([(await good.result).finished, (await good.result).value], [true, 1]);
  await assert.rejects(Readable.from(governStream("bob", quiet, () => answer("{"))).toArray(), SyntaxError);
});

test("the time limit ends a stream that hangs, and one that nobody reads", async () => {
  const options = { ...quiet, time: 200 };
  const unread = governStream("ann", options, () => saving("ann"));
  const hung = governStream("bob", options, async function* () {
    yield await hang();
  });
  assert.equal((await hung.next()).done, true);
  assert.deepEqual([(await unread.result).stopped, (await hung.result).stopped], ["time", "time"]);
});

test("govern says that a stream which it returns is not governed", async () => {
  assert.match((await govern("ann", quiet, () => saving("ann"))).caveats[0], /governStream/);
});

for (const steps of [2, 99]) {
  test(`a queue that a run of ${steps} steps started does not serve the next customer on it`, async (t) => {
    const enqueue = lazyQueue(t);
    let ann;
    const handlers = {
      ann: () =>
        govern("ann", { ...quiet, steps }, async (run) => {
          ann = run;
          for (const what of ["ann 0", "ann 1", "ann 2"]) await enqueue(() => save({ what }));
        }),
      stray: () => enqueue(stray).catch((error) => error.message),
      bob: () => enqueue(() => govern("bob", quiet, () => save({ what: "bob" }))).then(saved),
      cy: () => govern("cy", quiet, (run) => enqueue(run.bind(() => save({ what: "cy" })))).then(saved),
    };
    const get = await serve(t, async (who, response) => response.end(JSON.stringify(await handlers[who]())));
    await get("ann");
    assert.match(await (await get("stray")).json(), /outlived its run.*run\.bind/);
    assert.deepEqual([await (await get("bob")).json(), await (await get("cy")).json()], [["bob"], ["cy"]]);
    assert.deepEqual(saved(ann.result()), ["ann 0", "ann 1", "ann 2"].slice(0, steps));
  });
}

test("a listener that is bound, or opens a run apart, is not charged to the run that emits", async () => {
  const bus = new EventEmitter();
  const apart = new Promise((resolve) => bus.on("news", () => resolve(govern("cy", { ...quiet, join: false }, stray))));
  const bob = govern("bob", quiet, async (run) => {
    const onNews = run.bind(() => save({ what: "bob" }));
    await new Promise((resolve) => bus.on("news", () => resolve(onNews())));
  });
  const ann = await govern("ann", quiet, () => bus.emit("news"));
  assert.deepEqual([ann, await bob, await apart].map(saved), [[], ["bob"], ["stray"]]);
});

test("streamText stays in the run that called it, though that returns at once", async (t) => {
  const runs = {};
  const get = await serve(t, (who, response) =>
    govern(who, { ...quiet, steps: Number(who) }, (run) => {
      runs[who] = run;
      let page = 0;
      const read = sdkTool({ inputSchema: z.looseObject({}), execute: () => changed(`${who} ${page++}`) ?? {} });
      const settings = { model: openai.chat("gpt-4o"), tools: { read }, stopWhen: () => false, prompt: who };
      streamText(governed(settings)).pipeTextStreamToResponse(response);
    }),
  );
  for (const text of await Promise.all(["3", "4"].map(async (who) => (await get(who)).text()))) {
    assert.match(text, /checkrein stopped this run/);
  }
  for (const [who, run] of Object.entries(runs)) {
    const result = run.result();
    assert.deepEqual([result.stopped, result.spent.steps], ["steps", Number(who)]);
    assert.deepEqual(new Set(saved(result).map((item) => item[0])), new Set([who]));
  }
});
