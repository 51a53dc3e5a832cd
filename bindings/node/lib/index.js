// The package's entry. Start at govern.js. It is CommonJS, so that `import` and `require` share one context.
/** @import * as api from "../types/index.js" */
const { context, here } = require("./context.js");
const { govern } = require("./govern.js");
const { governStream } = require("./stream.js");
const { Stopped } = require("./tree.js");

const CURE = "call it inside `govern` or `governStream`, or wrap the callback in `run.bind`";

/** @type {typeof api.tool} */
function tool(fn, { name = fn.name, effect, params } = {}) {
  if (!name) throw new TypeError('this function has no name; give one: tool(fn, { name: "search" })');
  // A framework may hold the result to a schema.
  const options = { effect, keepsType: true };

  /** @param {unknown[]} values */
  const named = (values) => {
    if (params) return Object.fromEntries(values.map((value, at) => [params[at] ?? at, value]));
    if (values[0] === undefined || (typeof values[0] === "object" && !Array.isArray(values[0]))) return values[0];
    throw new TypeError(
      `rules go by arguments' names, so give \`${name}\` one object, or tool(fn, { params: ["path"] })`,
    );
  };

  /**
   * @this {unknown}
   * @param {Parameters<typeof fn>} values
   */
  function guarded(...values) {
    const run = here()?.run;
    if (!run) {
      const where = context.getStore() ? "by code that has outlived its run" : "outside any run";
      throw new Error(`the tool \`${name}\` was called ${where}; ${CURE}`);
    }
    return run.guard(name, named(values), () => fn.apply(this, values), options);
  }
  return Object.defineProperty(guarded, "name", { value: name });
}

/** @type {typeof api.changed} */
function changed(change) {
  const call = here()?.call;
  if (call) call.changed = String(change);
}

/** @type {typeof api.currentRun} */
const currentRun = () => here()?.run;

module.exports = { Stopped, changed, currentRun, govern, governStream, tool };
