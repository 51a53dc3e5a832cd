// What a run's agents share: one timer for the time limit, and the news of a stop.
/** @import { Agent, Verdict } from "./native.js" */
/** @import * as api from "../types/index.js" */
const { setMaxListeners } = require("node:events");
const { fromJson } = require("./convert.js");

/** Node would fire a longer timer at once. */
const LONGEST_TIMER = 2 ** 31 - 1;
/** A timer may fire this many milliseconds early. */
const EARLY = 20;
/** What `timeLeft` says past the limit, while a finishing call is owed. */
const TIME_TO_FINISH = 60_000;

/** How many runs this process has started, and how many of them `govern` has under way. */
let started = 0;
let underWay = 0;

/** @implements {api.Stopped} */
class Stopped extends Error {
  name = "Stopped";

  /**
   * @param {string} message
   * @param {api.HandBack} handBack
   */
  constructor(message, handBack) {
    super(message);
    this.handBack = handBack;
    this.reason = handBack.reason;
  }
}

class Tree {
  /** @type {Stopped | undefined} */
  stop;
  /** Called each time that an agent is told of the stop. @type {Set<() => void>} */
  onStop = new Set();
  /** Called when a person turns out to have lifted it. @type {Set<() => void>} */
  onLift = new Set();
  /** Whether `govern` has returned without its stopped agent. */
  isAbandoned = false;
  /** How many of its agents' functions have not ended. One that was left behind may never. */
  playing = 0;
  #isOpen = false;
  #number = ++started;
  #beganAlone = underWay === 0;
  #top;
  #controller = new AbortController();
  signal = this.#controller.signal;
  /** @type {Set<() => void>} */
  #waiting = new Set();
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  /** Kept between waits, or each event of a stream would ask the ledger. */
  #deadline = 0;

  /** @param {Agent} top */
  constructor(top) {
    this.#top = top;
    setMaxListeners(0, this.signal);
  }

  /**
   * The words of a verdict. A stop is thrown.
   * @param {Verdict} verdict
   */
  hear(verdict) {
    if (!verdict?.handBack) {
      this.goOn();
      return verdict?.words;
    }
    this.stop = new Stopped(verdict.words, fromJson(verdict.handBack));
    this.onStop.forEach((listener) => listener());
    throw this.stop;
  }

  /** The run has given an answer that is no stop, so any that it had is lifted. */
  goOn() {
    if (!this.stop || this.isAbandoned) return;
    this.stop = undefined;
    if (this.signal.aborted) {
      this.#controller = new AbortController();
      this.signal = this.#controller.signal;
      setMaxListeners(0, this.signal);
    }
    this.onLift.forEach((listener) => listener());
  }

  /** Asks the ledger whether the run is still stopped. */
  isStillStopped() {
    if (this.stop && !fromJson(this.#top.result()[0]).stopped) this.goOn();
    return this.stop !== undefined;
  }

  open() {
    this.#isOpen = true;
    underWay++;
  }

  close() {
    this.#isOpen = false;
    underWay--;
  }

  /**
   * Whether the timers and callbacks that were started in this run still work for it. After its end they do only in
   * a script with no other run. In a server they may be shared ones, which the first request happened to start.
   */
  keepsItsWork() {
    if (this.#isOpen || (this.isAbandoned && this.playing > 0)) return true;
    return this.#beganAlone && this.#number === started && !process.getActiveResourcesInfo().includes("TCPServerWrap");
  }

  abandon() {
    this.isAbandoned = true;
    this.#controller.abort(this.stop);
  }

  /**
   * Has `expire` called at the time limit. The timer runs only while something waits on it.
   * @param {() => void} expire
   * @returns {() => void} Ends the wait.
   */
  watch(expire) {
    this.#waiting.add(expire);
    if (!this.#timer) this.#arm();
    return () => {
      this.#waiting.delete(expire);
      if (this.#waiting.size > 0) return;
      clearTimeout(this.#timer);
      this.#timer = undefined;
    };
  }

  /**
   * Waits for `work` until the time limit, and then rejects with the stop.
   * @template T
   * @param {T} work
   * @param {() => Awaited<T>} [giveUp] Answers in its place at the limit.
   * @returns {Promise<Awaited<T>>}
   */
  within(work, giveUp) {
    return new Promise((resolve, reject) => {
      const release = this.watch(() => {
        try {
          if (!giveUp) return void this.hear(this.#top.outOfTime());
          resolve(giveUp());
        } catch (error) {
          reject(error);
        }
        release();
      });
      Promise.resolve(work).then(
        (value) => (release(), resolve(value)),
        (error) => (release(), reject(error)),
      );
    });
  }

  #arm() {
    const now = performance.now();
    if (this.#deadline <= now) this.#deadline = now + this.#top.timeLeft();
    const left = this.#deadline - now;
    const fire = left > LONGEST_TIMER ? () => this.#arm() : () => this.#expire();
    this.#timer = setTimeout(fire, Math.min(Math.ceil(left), LONGEST_TIMER));
  }

  #expire() {
    this.#timer = undefined;
    this.#deadline = 0;
    // A person may have given the run more time.
    const left = this.#top.timeLeft();
    if (left > EARLY && left !== TIME_TO_FINISH) return this.#arm();
    // Calls go first, so that the record says which of them hung.
    [...this.#waiting].reverse().forEach((expire) => expire());
    if (this.stop) this.#controller.abort(this.stop);
    if (this.#waiting.size > 0 && !this.#timer) this.#arm();
  }
}

exports.Stopped = Stopped;
exports.Tree = Tree;
