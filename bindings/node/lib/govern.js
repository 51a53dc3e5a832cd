// Runs an agent's function, and sees that it ends.
/** @import * as api from "../types/index.js" */
const { isGeneratorObject } = require("node:util").types;
const { context } = require("./context.js");
const { Run } = require("./run.js");
const { Stopped } = require("./tree.js");

/** A stopped agent is left behind after this many milliseconds, or once it has been told this many times. */
const GRACE = 2000;
const MOST_TOLD = 200;

/**
 * Resolves when a stopped agent has had its chance to end by itself.
 * @param {Run} run
 */
function patience({ tree }) {
  let told = 0;
  /** @type {NodeJS.Timeout | undefined} */
  let timer;
  let giveUp = () => {};
  const spent = new Promise((resolve) => (giveUp = () => (tree.abandon(), resolve({}))));
  const onStop = () => {
    timer ??= setTimeout(() => tree.isStillStopped() && giveUp(), GRACE);
    if (++told >= MOST_TOLD) giveUp();
  };
  const onLift = () => {
    clearTimeout(timer);
    [timer, told] = [undefined, 0];
  };
  tree.onStop.add(onStop);
  tree.onLift.add(onLift);
  return { spent, end: () => (tree.onStop.delete(onStop), tree.onLift.delete(onLift), clearTimeout(timer)) };
}

/**
 * @param {Run} run
 * @param {(run: api.Run) => unknown} agent
 * @returns {Promise<{ value?: unknown, error?: unknown }>}
 */
async function play(run, agent) {
  /** @type {{ value?: unknown }} */
  const ending = {};
  const scope = { run, isOpen: true };
  run.tree.playing++;
  try {
    ending.value = await context.run(scope, agent, run);
    if (isGeneratorObject(ending.value) || ending.value instanceof ReadableStream) {
      run.caveat("The agent returned a stream, whose work goes on after the run has ended. Use `governStream`.");
    }
    run.countStreams();
    const objection = run.hasFinished ? undefined : await run.finish(ending.value);
    if (objection) run.caveat(`The agent returned before it was done. ${objection}`);
    return ending;
  } catch (error) {
    if (!run.tree.stop) throw error;
    return error instanceof Stopped ? ending : { error };
  } finally {
    scope.isOpen = false;
    run.tree.playing--;
  }
}

/**
 * @param {string} task
 * @param {api.Options | ((run: api.Run) => unknown)} options
 * @param {(run: api.Run) => unknown} [agent]
 * @returns {Promise<api.RunResult<any>>}
 */
async function govern(task, options, agent) {
  if (typeof options === "function") return govern(task, {}, options);
  if (typeof task !== "string" || typeof agent !== "function") {
    throw new TypeError(
      "`govern` takes a task, any options, and the agent: govern(task, { steps: 40 }, async (run) => {})",
    );
  }
  return conduct(Run.open(task, options), agent);
}

/**
 * Plays an agent until it ends or is left behind.
 * @param {Run} run
 * @param {(run: api.Run) => unknown} agent
 * @returns {Promise<api.RunResult<any>>}
 */
async function conduct(run, agent) {
  if (run.isTop) run.tree.open();
  const { spent, end } = patience(run);
  // The limit stops even an agent that hangs outside any guarded call.
  let release = () => {};
  run.tree.within(new Promise((resolve) => (release = () => resolve(null)))).catch(() => {});
  let ending;
  try {
    ending = await Promise.race([play(run, agent), spent]);
  } finally {
    run.hasEnded = true;
    if (run.isTop) run.tree.close();
    run.countStreams();
    release();
    end();
  }
  return Object.assign(run.result(), ending);
}

module.exports = { conduct, govern };
