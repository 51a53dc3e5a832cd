/** Why a run was stopped. */
export type Reason =
  | "steps"
  | "time"
  | "tokens"
  | "cost"
  | "depth"
  | "subagents"
  | "stuck"
  | "rule"
  | "person"
  | "day"
  | "week"
  | "month"
  | "plan";

/** What a call does to the world. It is inferred when not given. */
export type Effect = "read" | "write" | "external" | "wait" | "spawn";

/** A limit given here takes the place of the project's. */
export interface Options {
  /** Tool calls, and turns that call no tool. */
  steps?: number | string;
  /** Milliseconds, or as in `checkrein.toml`: `"30m"`. */
  time?: number | string;
  /** A count, or `"2M"`. */
  tokens?: number | string;
  /** US dollars, or `"$5"`. */
  cost?: number | string;
  /** Levels of subagents. */
  depth?: number | string;
  /** Subagents started, at any level. */
  subagents?: number | string;
  /** The agent's name, which selects its share in `checkrein.toml`. */
  agent?: string;
  /** Where the agent works, and its project is found. By default the current folder. */
  folder?: string;
  /** A folder, a `postgres://` URL or `"memory"`. By default the user's own ledger. */
  ledger?: string;
  /** What its spending is put down to, such as `{ customer: "acme" }`. */
  labels?: Record<string, string | number>;
  /** Goes on with the run that has this key, if the ledger has one. */
  key?: string;
  /** `false` starts a run of its own inside another. */
  join?: boolean;
  /** The checks that rules call by name. */
  checks?: Record<string, Check>;
  /** Says whether a call that needs approval may run. Only `true` lets it. */
  approver?: (question: string, call: { tool: string; args: unknown }) => boolean | Promise<boolean>;
  /** Hears, in place of stderr, of what weakens the guard. */
  onFault?: (fault: string) => void;
}

/** Returns `true` if the rule holds; otherwise `false`, or what is wrong. It may not be async. */
export type Check = (trace: Trace) => boolean | string;

/** What a check is told. `tool`, `args` and `command` are null for a check on the run's state. */
export interface Trace {
  tool: string | null;
  args: any;
  command: string | null;
  changedFiles: string[];
  readFiles: string[];
  [fact: string]: unknown;
}

export interface Amounts {
  steps: number;
  seconds: number;
  tokens: number;
  costUsd: number;
  depth: number;
  subagents: number;
}

/** The latest items of a list, and how many earlier ones are only in the ledger. */
export interface Listed {
  items: string[];
  earlier: number;
}

/** The work of all a run's agents. */
export interface Done {
  files: Listed;
  actions: Listed;
  passed: Listed;
  /** What tools said with `changed`. */
  reported: Listed;
  lastWords: string;
}

/** Why and where a run was stopped, what was done and spent, and how to go on. */
export interface HandBack {
  run: string;
  reason: Reason;
  why: string;
  evidence: string[];
  agent: string;
  step: number;
  since: number | null;
  toldAt: number | null;
  next: string;
  budget: Amounts;
  done: Done;
  spent: Amounts;
  caveats: string[];
}

/** What a run has come to. `String(result)` is the hand-back, or a summary in the same form. */
export interface RunResult<T = unknown> {
  /** For `checkrein show`. */
  id: string;
  /** Whether the agent ended by itself, and the rules let it. */
  finished: boolean;
  stopped: Reason | null;
  /** What the agent's function returned. */
  value?: T;
  /** What it threw in a stopped run, if that was not the stop itself. */
  error?: unknown;
  /** Its final answer, as text. */
  answer: string | null;
  handBack: HandBack | null;
  done: Done;
  spent: Amounts;
  /** What weakened the guard or these figures. */
  caveats: string[];
}

/** Thrown into the agent when its run is stopped. The message is the hand-back. */
export class Stopped extends Error {
  constructor(message: string, handBack: HandBack);
  readonly handBack: HandBack;
  readonly reason: Reason;
}

export interface CallOptions {
  /** The id that the model gave the call. With one, a call that arrives twice counts once. */
  id?: string;
  effect?: Effect;
}

export interface ToolOptions {
  /** By default the function's own. */
  name?: string;
  effect?: Effect;
  /** The names of its parameters, if it does not take one object. */
  params?: string[];
}

/** The tokens of one response, none counted twice; and its cost, if the provider says. */
export interface Usage {
  model: string;
  input?: number;
  cacheRead?: number;
  cacheWrite?: number;
  output?: number;
  costUsd?: number;
}

/** One agent's handle on a run. Every method that returns a promise rejects with `Stopped` once the run is stopped. */
export interface Run {
  /** What `Options.key` takes to go on with this run. */
  readonly key: string;
  /** Aborted at the time limit, and when a stopped agent is left behind. */
  readonly signal: AbortSignal;
  /** Makes a callback work for this agent, whoever calls it and whenever. */
  bind<F extends (...args: any[]) => any>(fn: F): F;
  /** Takes a turn: asks first, holds `request` to the time limit, and meters its response or stream. */
  model<T>(request: (turn: { signal: AbortSignal; note?: string }) => T): Promise<Awaited<T>>;
  /** Runs `tool` if the call may run. A refusal, or a result with a note, comes back as text for the model. */
  guard<T>(
    name: string,
    args: unknown,
    tool: (signal: AbortSignal) => T,
    options?: CallOptions,
  ): Promise<Awaited<T> | string>;
  /** This agent in the conversation that began with `opening`, such as one item of a batch. */
  conversation(opening: string): Run;
  /** Asks before a model request that you make yourself. A string is a note to add to it. */
  turn(): Promise<string | undefined>;
  /** Counts a response of OpenAI, Anthropic or Gemini and returns it. A stream is counted as it is read. */
  meter<T>(response: T): T;
  /** Counts a response of any other shape. */
  used(usage: Usage): void;
  /** Counts a turn with no call that `meter` did not see. A string is a note for the model. */
  said(words: string, reply?: string): Promise<string | undefined>;
  /** Gives the final answer. A string sends the agent back to work: give it to the model, and go on. */
  finish(answer?: unknown): Promise<string | undefined>;
  /** The project's rules in brief, for the agent's instructions. */
  briefing(): string | undefined;
  /** Records something that weakens the guard or its figures. */
  caveat(caveat: string): void;
  /** In milliseconds. */
  timeLeft(): number;
  /** What the run has come to so far. */
  result(): RunResult;
}

/** Runs `agent` under the governor. Inside another run, it is a subagent that spends that run's budget. */
export function govern<T>(task: string, options: Options, agent: (run: Run) => T): Promise<RunResult<Awaited<T>>>;
export function govern<T>(task: string, agent: (run: Run) => T): Promise<RunResult<Awaited<T>>>;

/** What a governed generator yields. It ends when the agent does, or at a stop. */
export interface RunStream<Item, T = unknown> extends AsyncIterableIterator<Item> {
  /** Settles when the run has ended. If the reader left early, it is neither finished nor stopped. */
  readonly result: Promise<RunResult<T>>;
}

/** As `govern`, for an agent that is a generator. Each of its steps is in the run, whoever reads it. */
export function governStream<Item, T>(
  task: string,
  options: Options,
  agent: (run: Run) => AsyncIterator<Item, T>,
): RunStream<Item, T>;
export function governStream<Item, T>(task: string, agent: (run: Run) => AsyncIterator<Item, T>): RunStream<Item, T>;

/** Wraps a function so that each call is guarded by the run that it is made in. */
export function tool<A extends unknown[], T>(
  fn: (...args: A) => T,
  options?: ToolOptions,
): (...args: A) => Promise<Awaited<T> | string>;

/** Says what the tool that is running has changed, such as `page 2 of 17`. */
export function changed(change: string): void;

/** The agent that this code is running for, if any. */
export function currentRun(): Run | undefined;
