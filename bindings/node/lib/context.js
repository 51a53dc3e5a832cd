// Which run the code that is running now belongs to.
const { AsyncLocalStorage } = require("node:async_hooks");

/**
 * An agent's function, a tool call or a bound function. It is open until that has ended.
 * @typedef {object} Scope
 * @property {any} run The `Run`.
 * @property {{ tool: string, changed?: string }} [call]
 * @property {boolean} isOpen
 */

/** @type {AsyncLocalStorage<Scope>} */
const context = new AsyncLocalStorage();

/** The scope that this code is in. A shared timer, socket or queue may carry that of a run long ended. */
function here() {
  const scope = context.getStore();
  return scope && (scope.isOpen || scope.run.tree.keepsItsWork()) ? scope : undefined;
}

/**
 * Does `work` in a scope, which closes when it returns or its promise settles.
 * @template T
 * @param {Scope} scope
 * @param {() => T} work
 * @returns {T}
 */
function inside(scope, work) {
  const close = () => void (scope.isOpen = false);
  let value;
  try {
    value = context.run(scope, work);
    return value instanceof Promise ? /** @type {T} */ (value.finally(close)) : value;
  } finally {
    if (!(value instanceof Promise)) close();
  }
}

module.exports = { context, here, inside };
