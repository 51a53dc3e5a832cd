// What src/ exports. A `call` is the JSON of [tool, args, id, effect].

/** A verdict. To proceed is null. */
export type Told = { kind: "note" | "ask" | "refuse" | "stop"; words: string; handBack?: string } | null;

export interface Stream {
  push(event: string): void;
  close(): void;
}

export interface Agent {
  key(): string;
  briefing(): string | null;
  subagent(name: string): Agent;
  timeLeft(): number;
  outOfTime(): Told;
  turn(): Told;
  stream(): Stream;
  used(model: string, tokens: string, cost?: number): void;
  said(words: string, reply: string): Told;
  finish(answer: string): Told;
  caveat(caveat: string): void;
  result(): [json: string, text: string];
  call(call: string): Told;
  outcome(call: string, text: string, failed: boolean, changed?: string): Told;
  approve(call: string): boolean;
  reject(call: string): Told;
  defer(call: string): Told;
  timedOut(call: string): Told;
}

export function start(
  task: string,
  options: string,
  checks: Record<string, (trace: string) => string>,
  onFault?: (fault: string) => boolean,
): Agent;

export function pretendNow(milliseconds: number): void;
