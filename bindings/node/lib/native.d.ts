// What src/ exports. A `call` is the JSON of [tool, args, id, effect].

/** A verdict. To proceed is null. */
export type Verdict = { kind: "note" | "ask" | "refuse" | "stop"; words: string; handBack?: string } | null;

export interface Stream {
  push(event: string): void;
  close(): void;
}

export interface Agent {
  key(): string;
  briefing(): string | null;
  subagent(name: string): Agent;
  conversation(opening: string): Agent;
  guards(tools: string[], areAll: boolean): void;
  timeLeft(): number;
  outOfTime(): Verdict;
  turn(): Verdict;
  stream(): Stream;
  used(model: string, tokens: string, cost?: number): void;
  said(words: string, reply: string): Verdict;
  finish(answer: string): Verdict;
  caveat(caveat: string): void;
  result(): [json: string, text: string];
  call(call: string): Verdict;
  outcome(call: string, text: string, failed: boolean, changed?: string): Verdict;
  settle(call: string, approved?: boolean): Verdict;
  timedOut(call: string): Verdict;
}

export function start(
  task: string,
  options: string,
  checks: Record<string, (trace: string) => string>,
  onFault?: (fault: string) => boolean,
): Agent;

export function pretendNow(milliseconds: number): void;
