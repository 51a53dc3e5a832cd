import { execFile, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

// The way to the hook, which all of checkrein's plugins share.
const STATE = process.env.XDG_STATE_HOME || process.env.LOCALAPPDATA || `${process.env.HOME}/.local/state`;
/** Where `checkrein init` leaves its binary. Failing that, the PATH is tried. */
const CHECKREIN = `${process.env.CHECKREIN_HOME || `${STATE}/checkrein`}/bin/checkrein`;
/** `checkrein init` fills this in. */
const HOST = "host";

const TIMEOUT_MS = 30_000;
/** How long a binary that hung is left alone, so that the person can still work. */
const PAUSE_MS = 60_000;

/**
 * @typedef {object} Reply
 * @property {string} [refuse] Why the call does not run.
 * @property {string} [note] What to tell the model.
 * @property {string} [resume] What to tell an agent that meant to end, so that it goes on.
 * @property {string} [stop] The hand-back. The next request to the model must not go out.
 * @property {string} [warn] What to tell the person.
 * @property {string} [brief] The rules, for the system prompt, where compaction leaves them.
 * @property {number} [timeout] How many seconds the hook needs, if the run is to wait for a person.
 */

let pausedUntil = 0;

/**
 * Runs the hook and blocks until it ends, which keeps events in order and gets the last one out before the host exits.
 * @param {object} event
 * @returns {Reply}
 */
function hook(event) {
  try {
    if (Date.now() < pausedUntil) throw new Error("it timed out");
    const input = JSON.stringify(event);
    /** @param {string} command */
    const run = (command) =>
      spawnSync(command, ["hook", HOST], { input, encoding: "utf8", timeout: TIMEOUT_MS, killSignal: "SIGKILL" });
    /** @param {{error?: NodeJS.ErrnoException}} result */
    const code = (result) => result.error?.code;
    let result = run(CHECKREIN);
    if (code(result) === "ENOENT") result = run("checkrein");
    if (code(result) === "ETIMEDOUT") pausedUntil = Date.now() + PAUSE_MS;
    if (result.error) throw result.error;
    if (result.status !== 0) throw new Error(`it ended with ${result.signal ?? `status ${result.status}`}`);
    return { ...JSON.parse(result.stdout || "{}") };
  } catch (error) {
    const cause = error instanceof Error ? error.message : error;
    return {
      warn: `checkrein is NOT guarding this run: ${CHECKREIN} failed (${cause}). Install checkrein again and run \`checkrein init\`.`,
    };
  }
}

/**
 * Runs a hook that may wait for a person, and lets the host work meanwhile. If that fails, `hook` finds out why.
 * @param {object} event
 * @param {number} seconds
 * @returns {Promise<Reply>}
 */
async function patientHook(event, seconds) {
  if (Date.now() < pausedUntil) return hook(event);
  const args = ["hook", HOST, "--timeout", String(seconds)];
  try {
    const output = await new Promise((resolve, reject) => {
      const program = existsSync(CHECKREIN) ? CHECKREIN : "checkrein";
      const child = execFile(program, args, { timeout: seconds * 1000, killSignal: "SIGKILL" }, (error, stdout) =>
        error ? reject(error) : resolve(stdout),
      );
      child.stdin?.on("error", reject).end(JSON.stringify(event));
    });
    return { ...JSON.parse(output || "{}") };
  } catch {
    return hook(event);
  }
}

/**
 * One plugin's way to the hook.
 * @param {number} [seconds] If given, the hook gets this long for each event that holds, and never waits for a person.
 */
function link(seconds) {
  /** The warnings given since the last prompt. */
  const warned = new Set();
  let timeout = seconds;

  /**
   * @param {object} event
   * @param {boolean} holds Whether the event holds its agent up until it is answered, so that it can wait there.
   * @param {(warning: string) => unknown} warn Tells the person.
   */
  async function send(event, holds, warn) {
    const reply = timeout && holds ? await patientHook(event, timeout) : hook(event);
    timeout = seconds ?? reply.timeout ?? timeout;
    if (reply.warn && !warned.has(reply.warn)) {
      warned.add(reply.warn);
      try {
        await warn(reply.warn);
      } catch {
        console.error(reply.warn);
      }
    }
    return reply;
  }

  return { warned, send };
}

/**
 * @param {any} content A result's text, or its parts.
 * @param {string} text
 */
function withNote(content, text) {
  return typeof content === "string" ? `${content}\n\n${text}` : [...(content ?? []), { type: "text", text }];
}

export { link, withNote };
