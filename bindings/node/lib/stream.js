// Governs an agent that is a generator. Node would run each of its steps in the context of whoever reads it.
/** @import * as api from "../types/index.js" */
const { conduct } = require("./govern.js");
const { Run } = require("./run.js");

/** Ends the run as neither finished nor stopped. */
class ReaderLeft extends Error {}

/**
 * A promise, and the means to settle it.
 * @template T
 */
function deferred() {
  /** @type {(value: T | Promise<T>) => void} */
  let resolve = () => {};
  /** @type {Promise<T>} */
  const promise = new Promise((settle) => (resolve = settle));
  return { promise, resolve };
}

/** @type {typeof api.governStream} */
function governStream(/** @type {string} */ task, /** @type {any} */ options, /** @type {any} */ agent = undefined) {
  if (typeof options === "function") return governStream(task, {}, options);
  if (typeof task !== "string" || typeof agent !== "function") {
    throw new TypeError(
      "`governStream` takes a task, any options, and the agent: governStream(task, async function* (run) {})",
    );
  }
  const run = Run.open(task, options);
  /** Whether the reader wants another item. @type {ReturnType<typeof deferred<boolean>>} */
  let wanted = deferred();
  /** @type {ReturnType<typeof deferred<IteratorResult<any>>>} */
  let item = deferred();
  let hasLeft = false;

  // The generator is read here, inside the run, one item for each that the reader asks for.
  async function relay() {
    const items = agent(run);
    try {
      while (!hasLeft && (await run.tree.within(wanted.promise))) {
        wanted = deferred();
        const next = await items.next();
        if (next.done) return next.value;
        item.resolve(next);
      }
      throw new ReaderLeft();
    } finally {
      await items.return?.();
    }
  }

  const result = conduct(run, relay).then(
    (ending) => (ending.error instanceof ReaderLeft ? run.result() : ending),
    (error) => (error instanceof ReaderLeft ? run.result() : Promise.reject(error)),
  );
  let hasEnded = false;
  /** @type {Promise<IteratorResult<any>>} */
  const end = result.finally(() => (hasEnded = true)).then(() => ({ done: true, value: undefined }));
  // Any error goes to the reader, who need not look at `result`.
  const wake = () => item.resolve(end);
  end.then(wake, () => (wake(), item.promise.catch(() => {})));

  async function pull() {
    if (hasEnded || hasLeft) return end;
    item = deferred();
    wanted.resolve(true);
    return item.promise;
  }

  /** @type {Promise<unknown>} */
  let turn = Promise.resolve();
  return {
    result,
    next() {
      const next = turn.then(pull, pull);
      turn = next;
      return next;
    },
    return() {
      hasLeft = true;
      wanted.resolve(false);
      return end;
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

module.exports = { governStream };
