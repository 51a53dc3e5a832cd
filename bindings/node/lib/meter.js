// Counts what an official SDK returns: a response, a stream, or a stream helper.
/** @import { Agent } from "./native.js" */
/** @import { Tree } from "./tree.js" */
const { toJson } = require("./convert.js");

/** What the helpers of Anthropic's Messages, and of OpenAI's Chat Completions and Responses, call their raw events. */
const RAW_EVENTS = ["streamEvent", "chunk", "event"];

/**
 * Yields what `events` does, until the time limit.
 * @template T
 * @param {AsyncIterator<T>} events
 * @param {Tree} tree
 */
async function* timed(events, tree) {
  try {
    for (let next; !(next = await tree.within(events.next())).done;) yield next.value;
  } finally {
    // A hung stream would never answer.
    Promise.resolve(events.return?.()).catch(() => {});
  }
}

/**
 * @param {any} response
 * @param {Agent} agent
 * @param {Tree} tree
 * @param {Set<() => void>} unread Holds the means to count a stream, until it has ended.
 */
function meter(response, agent, tree, unread) {
  if (typeof response?.then === "function") throw new TypeError("`meter` takes a response, not a promise; await it");
  const stream = agent.stream();
  const push = (/** @type {unknown} */ event) => stream.push(toJson(event));
  const close = () => (unread.delete(close), stream.close());
  unread.add(close);

  if (typeof response?.on === "function" && typeof response.done === "function") {
    RAW_EVENTS.forEach((name) => response.on(name, push));
    response.on("end", close);
  } else if (response?.[Symbol.asyncIterator]) {
    const iterate = response[Symbol.asyncIterator].bind(response);
    response[Symbol.asyncIterator] = async function* () {
      try {
        for await (const event of timed(iterate(), tree)) {
          push(event);
          yield event;
        }
      } finally {
        close();
      }
    };
  } else {
    push(response);
    close();
  }
}

module.exports = { meter, timed };
