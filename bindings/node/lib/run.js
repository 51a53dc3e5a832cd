// One agent's handle on a run.
/** @import { Agent, Verdict } from "./native.js" */
/** @import * as api from "../types/index.js" */
const { context, here, inside } = require("./context.js");
const { fromJson, toJson, toText } = require("./convert.js");
const { meter } = require("./meter.js");
const { given, start } = require("./start.js");
const { Tree } = require("./tree.js");

/**
 * @typedef {object} Call
 * @property {string} tool
 * @property {unknown} args
 * @property {string} json What the addon takes.
 * @property {string} [changed]
 */

/** @typedef {{ kind: "returned" | "threw" | "refused", value: any, note?: string }} Ending */

/**
 * @param {string} tool
 * @param {unknown} args
 * @param {api.CallOptions} [options]
 * @returns {Call}
 */
function describe(tool, args, options) {
  // OpenAI gives arguments as JSON text, in which a rule would find no path or command.
  if (typeof args === "string") {
    try {
      args = JSON.parse(args);
    } catch {
      // It is free text.
    }
  }
  return { tool, args, json: toJson([tool, args ?? {}, options?.id, options?.effect]), changed: undefined };
}

/** Each error's own message, as one error may be thrown many times. @type {WeakMap<Error, string>} */
const messages = new WeakMap();

/**
 * The same error where it can be, for the sake of its type.
 * @param {unknown} error
 * @param {string} note
 */
function withNote(error, note) {
  if (error instanceof Error) {
    messages.set(error, messages.get(error) ?? error.message);
    const value = `${messages.get(error)}\n\n${note}`;
    if (Reflect.defineProperty(error, "message", { value, configurable: true, writable: true })) return error;
  }
  return new Error(`${toText(error)}\n\n${note}`, { cause: error });
}

/** @param {unknown} error */
const errorText = (error) =>
  error instanceof Error ? `${error.name}: ${messages.get(error) ?? error.message}` : error;

const OUTLIVED =
  "Work that outlived this stopped run began a run of its own. Wrap it in `run.bind` so that the stop holds, " +
  "or give it `join: false` if it is somebody else's.";
const LEFT_BEHIND =
  "The agent was left behind, so calls from what it started never settle. " +
  "A queue that serves other runs too needs `run.bind`, or `join: false`, for each job.";

/** @implements {api.Run} */
class Run {
  hasFinished = false;
  hasEnded = false;
  /** @type {Set<() => void>} */
  #unread = new Set();
  /** A note that waits for the next turn. @type {string | undefined} */
  #note;

  /**
   * @param {Agent} agent
   * @param {Tree} tree
   * @param {api.Options["approver"]} approver
   * @param {boolean} isTop
   */
  constructor(agent, tree, approver, isTop) {
    this.agent = agent;
    this.tree = tree;
    this.approver = approver;
    this.isTop = isTop;
  }

  /**
   * The scope of the run that a new agent is part of.
   * @param {api.Options} options
   * @returns {{ run: Run, call?: { tool: string } } | undefined}
   */
  static enclosing({ join = true }) {
    const around = join ? here() : undefined;
    return around && (around.isOpen || !around.run.hasEnded || around.run.tree.stop) ? around : undefined;
  }

  /**
   * A new run, or a new subagent of the one that this code is in.
   * @param {string} task
   * @param {api.Options} options
   */
  static open(task, options, parent = Run.enclosing(options)) {
    if (!parent) {
      const left = context.getStore()?.run;
      if (left?.tree.stop && options.join !== false) left.caveat(OUTLIVED);
      const agent = start(task, options);
      return new Run(agent, new Tree(agent), options.approver, true);
    }
    const { agent, tree, approver } = parent.run;
    const name = options.agent ?? parent.call?.tool ?? "subagent";
    parent.run.passOver(options, `Give ${name} a share under [agents.${name}] in checkrein.toml.`);
    return new Run(agent.subagent(name), tree, options.approver ?? approver, false);
  }

  /**
   * Tells of the options that only a new run can take.
   * @param {api.Options} options
   * @param {string} cure
   */
  passOver(options, cure) {
    const names = given(options).flatMap(([name]) => (["agent", "approver", "join"].includes(name) ? [] : name));
    if (names.length > 0) this.caveat(`These options have no effect inside another run: ${names.join(", ")}. ${cure}`);
  }

  /**
   * The same agent in the conversation that has this `opening`, which stuck detection sees by itself.
   * @param {string} opening
   */
  conversation(opening) {
    const run = new Run(this.agent.conversation(opening), this.tree, this.approver, this.isTop);
    run.#unread = this.#unread;
    return Object.defineProperty(run, "hasEnded", { get: () => this.hasEnded });
  }

  get key() {
    return this.agent.key();
  }

  get signal() {
    return this.tree.signal;
  }

  /**
   * @template {(...args: any[]) => any} F
   * @param {F} fn
   * @returns {F}
   */
  bind(fn) {
    const run = this;
    /** @type {(this: unknown, ...args: unknown[]) => unknown} */
    function bound(...args) {
      return inside({ run, isOpen: true }, () => fn.apply(this, args));
    }
    return /** @type {F} */ (bound);
  }

  /**
   * @template T
   * @param {(turn: { signal: AbortSignal, note?: string }) => T} request
   * @returns {Promise<Awaited<T>>}
   */
  async model(request) {
    const note = await this.turn();
    // SDKs leave a listener on each signal that they are given.
    const signal = AbortSignal.any([this.signal]);
    const pending = /** @type {any} */ (request({ signal, note }));
    return this.meter(typeof pending?.then === "function" ? await this.tree.within(pending) : pending);
  }

  /**
   * @template T
   * @param {string} name
   * @param {unknown} args
   * @param {(signal: AbortSignal) => T} tool
   * @param {api.CallOptions & { keepsType?: boolean }} [options] With `keepsType`, a note joins only a text.
   * @returns {Promise<Awaited<T> | string>}
   */
  async guard(name, args, tool, options) {
    const attempt = this.attempt(describe(name, args, options), tool, this.approver);
    const { kind, value, note } = attempt instanceof Promise ? await attempt : attempt;
    if (kind === "threw") throw note ? withNote(value, note) : value;
    if (note && (typeof value === "string" || !options?.keepsType)) return `${toText(value)}\n\n${note}`;
    this.#note = note ?? this.#note;
    return value;
  }

  /**
   * Asks about a call, runs it if it may run, and reports its outcome. It makes no promise that it does not need.
   * @param {Call} call
   * @param {(signal: AbortSignal) => unknown} tool
   * @param {api.Options["approver"]} approver
   * @returns {Ending | Promise<Ending>}
   */
  attempt(call, tool, approver) {
    const { agent, tree } = this;
    if (tree.isAbandoned) return this.#hold();
    const act = (/** @type {Verdict} */ verdict) => (verdict ? this.#refused(verdict) : this.#execute(call, tool));
    const verdict = agent.call(call.json);
    if (verdict?.kind !== "ask") return act(verdict);
    if (!approver) return act(agent.settle(call.json));
    const decided = tree.within(approver(verdict.words, { tool: call.tool, args: call.args }));
    return decided.then((mayRun) => (tree.isAbandoned ? this.#hold() : act(agent.settle(call.json, mayRun === true))));
  }

  /**
   * @param {Call} call
   * @param {(signal: AbortSignal) => unknown} tool
   * @returns {Ending | Promise<Ending>}
   */
  #execute(call, tool) {
    const scope = { run: this, call, isOpen: true };
    this.tree.goOn();
    /** @type {(kind: "returned" | "threw", value: unknown) => Ending} */
    const end = (kind, value) => {
      scope.isOpen = false;
      return this.report(call, kind, value);
    };
    let value;
    try {
      value = /** @type {any} */ (context.run(scope, tool, this.signal));
    } catch (error) {
      return end("threw", error);
    }
    if (typeof value?.then !== "function") return end("returned", value);
    let isLate = false;
    const giveUp = () => {
      isLate = true;
      scope.isOpen = false;
      return this.#refused(this.agent.timedOut(call.json));
    };
    return this.tree.within(value, giveUp).then(
      (result) => (isLate ? result : end("returned", result)),
      (error) => (isLate ? Promise.reject(error) : end("threw", error)),
    );
  }

  /**
   * @param {Call} call
   * @param {"returned" | "threw"} kind
   * @param {unknown} value
   * @returns {Ending}
   */
  report(call, kind, value) {
    const failed = kind === "threw";
    const verdict = this.agent.outcome(call.json, toText(failed ? errorText(value) : value), failed, call.changed);
    return { kind, value, note: this.tree.hear(verdict) };
  }

  /**
   * @param {Verdict} verdict
   * @returns {Ending}
   */
  #refused(verdict) {
    return { kind: "refused", value: this.tree.hear(verdict) };
  }

  /**
   * Holds an agent that was left behind, without keeping the process alive.
   * @returns {Promise<never>}
   */
  #hold() {
    this.caveat(LEFT_BEHIND);
    return new Promise(() => {});
  }

  async turn() {
    if (this.tree.isAbandoned) return this.#hold();
    const notes = [this.#note, this.tree.hear(this.agent.turn())].filter(Boolean);
    this.#note = undefined;
    return notes.join("\n") || undefined;
  }

  /** @param {string} words */
  async said(words, reply = "") {
    return this.tree.isAbandoned ? this.#hold() : this.tree.hear(this.agent.said(words, reply));
  }

  /** @param {unknown} [answer] */
  async finish(answer) {
    if (this.tree.isAbandoned) return this.#hold();
    const objection = this.tree.hear(this.agent.finish(toText(answer)));
    this.hasFinished = objection === undefined;
    return objection;
  }

  /**
   * @template T
   * @param {T} response
   */
  meter(response) {
    meter(response, this.agent, this.tree, this.#unread);
    return response;
  }

  /** @param {api.Usage} usage */
  used({ model, input, cacheRead, cacheWrite, output, costUsd }) {
    this.agent.used(model, toJson({ input, cache_read: cacheRead, cache_write: cacheWrite, output }), costUsd);
  }

  briefing() {
    return this.agent.briefing() ?? undefined;
  }

  /** @param {string} caveat */
  caveat(caveat) {
    this.agent.caveat(caveat);
  }

  timeLeft() {
    return this.agent.timeLeft();
  }

  /** Counts what has come of the streams that were left unread. */
  countStreams() {
    this.#unread.forEach((close) => close());
  }

  /** @returns {api.RunResult<any>} */
  result() {
    const [json, text] = this.agent.result();
    const result = fromJson(json);
    if (!this.isTop) result.finished = this.hasFinished && !result.stopped;
    return Object.defineProperty(result, "toString", { value: () => text });
  }
}

exports.Run = Run;
exports.describe = describe;
