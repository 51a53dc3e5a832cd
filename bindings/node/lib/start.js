// Starts a run from its options.
/** @import { Check, Options } from "../types/index.js" */
const { fromJson, toJson } = require("./convert.js");
const native = require("./native.js");

const LIMITS = ["steps", "time", "tokens", "cost", "depth", "subagents"];
const NAMES = [...LIMITS, "agent", "labels", "folder", "ledger", "key", "join", "checks", "approver", "onFault"];

/**
 * The options that have a value. A misspelt limit must not pass for none.
 * @param {Options} options
 */
function given(options) {
  const unknown = Object.keys(options).find((name) => !NAMES.includes(name));
  if (unknown) throw new TypeError(`checkrein has no option \`${unknown}\`; use ${NAMES.join(", ")}`);
  return Object.entries(options).filter(([, value]) => value !== undefined);
}

/** @param {Check} check */
const judge = (check) => (/** @type {string} */ trace) => {
  const holds = check(fromJson(trace));
  if (holds === true) return toJson("passed");
  if (holds === false || typeof holds === "string") return toJson({ failed: holds || "" });
  throw new TypeError(`it returned ${holds}; return true, false or what is wrong`);
};

/**
 * @param {string} task
 * @param {Options} options
 */
function start(task, options) {
  const { agent, folder, ledger, key, onFault } = options;
  const limits = given(options)
    .filter(([name]) => LIMITS.includes(name))
    .map(([name, amount]) => [name, name === "time" && typeof amount === "number" ? `${amount}ms` : String(amount)]);
  const checks = Object.entries(options.checks ?? {}).map(([name, check]) => {
    if (typeof check === "function" && check.constructor.name !== "AsyncFunction") return [name, judge(check)];
    throw new TypeError(`the check \`${name}\` must be a function that is not async`);
  });
  const labels = Object.fromEntries(Object.entries(options.labels ?? {}).map(([name, value]) => [name, String(value)]));
  const plain = toJson({ limits: Object.fromEntries(limits), agent, labels, folder, ledger, key });
  const run = native.start(task, plain, Object.fromEntries(checks), onFault && ((fault) => (onFault(fault), true)));
  // With no approver and no checks, the proxy of `checkrein run` can judge a tool until it proves to be guarded.
  run.guards([], !options.approver && checks.length === 0);
  return run;
}

module.exports = { given, start };
