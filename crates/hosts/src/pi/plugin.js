// checkrein's extension for pi. It decides nothing: it forwards events to `checkrein hook pi`, and carries out the replies.
import { link, withNote } from "../plugin/link.js";

/** The events that hold the agent up until they are answered, so that it can wait there for a person. */
const HOLDING = ["context", "tool_call", "tool_result"];
/**
 * The copy of this extension that guards each session, since the user and the project may both have one.
 * @type {WeakMap<object, object>}
 */
const guards = (/** @type {any} */ (globalThis)[Symbol.for("checkrein")] ??= new WeakMap());

/** @param {any} pi */
export default function (pi) {
  const { warned, send } = link();
  /** The arguments of the calls that have not come to `tool_call`. A malformed one never does. */
  const unchecked = new Map();
  /** How many of the session's entries are accounted for. */
  let known = 0;
  let brief = "";

  /** @type {(context: any, text: string) => void} */
  const show = (context, text) => (context.hasUI ? context.ui.notify(text, "error") : console.error(text));
  /** @param {string} content */
  const message = (content) => ({ customType: "checkrein", content, display: false });
  /** @param {{note?: string}} reply */
  const tell = ({ note }) => void (note && pi.sendMessage(message(note), { deliverAs: "steer" }));

  /**
   * Sends an event, with the session's new entries that hold usage.
   * @type {(context: any, event: string, payload?: object) => ReturnType<typeof send>}
   */
  function forward(context, event, payload) {
    const session = context.sessionManager;
    /** @type {any[]} */
    const fresh = session.getEntries().slice(known);
    known += fresh.length;
    const entries = fresh.filter((entry) => (entry.message ?? entry).usage);
    const sent = {
      event,
      payload: { ...payload, entries },
      cwd: context.cwd,
      attended: context.mode === "tui",
      lineage: [{ id: session.getSessionId() }],
      model: context.model?.id,
      turn: { id: session.getLeafId() },
      started: event === "input" ? process.argv : [],
    };
    return send(sent, HOLDING.includes(event), (warning) => show(context, warning));
  }

  /** @type {(name: string, handle: (event: any, context: any) => unknown) => void} */
  const on = (name, handle) =>
    pi.on(name, (/** @type {any} */ event, /** @type {any} */ context) =>
      guards.get(context.sessionManager) === pi ? handle(event, context) : undefined,
    );

  pi.on("session_start", (/** @type {any} */ _, /** @type {any} */ { sessionManager }) => {
    guards.set(sessionManager, pi);
    known = sessionManager.getEntries().length;
  });
  on("input", async ({ text, source }, context) => {
    warned.clear();
    brief = (await forward(context, "input", { text, source, id: crypto.randomUUID() })).brief ?? brief;
  });
  on("before_agent_start", ({ systemPrompt }) => (brief ? { systemPrompt: withNote(systemPrompt, brief) } : undefined));
  on("context", async (_, context) => {
    const { stop } = await forward(context, "context");
    if (!stop || context.signal?.aborted) return;
    show(context, stop);
    context.abort();
  });
  on("tool_execution_start", ({ toolCallId, args }) => void unchecked.set(toolCallId, args));
  on("tool_call", async (event, context) => {
    unchecked.delete(event.toolCallId);
    const { refuse } = await forward(context, "tool_call", event);
    return refuse ? { block: true, reason: refuse } : undefined;
  });
  on("tool_result", async (event, context) => {
    const { content, structuredContent, parentToolCallId } = event;
    const { note } = await forward(context, "tool_result", event);
    // The result of a call that a script makes does not reach the model.
    return note && !parentToolCallId ? { content: withNote(content, note), structuredContent } : tell({ note });
  });
  on("tool_execution_end", async ({ toolCallId, toolName, result, isError }, context) => {
    const call = { toolCallId, toolName, input: unchecked.get(toolCallId), content: result?.content, isError };
    if (unchecked.delete(toolCallId)) tell(await forward(context, "tool_result", call));
  });
  on("turn_end", async ({ outcome, toolResults, entries }, context) => {
    if (outcome !== "completed" || toolResults.length > 0) return undefined;
    const { resume } = await forward(context, "turn_end");
    return resume ? { entries: [...entries, { type: "custom_message", ...message(resume) }], continue: true } : undefined;
  });
  on("session_before_compact", async ({ reason }, context) => void (await forward(context, "compact", { reason })));
  on("ui_prompt_start", ({ title, kind }, context) => context.isIdle() || forward(context, "ask", { title, kind }));
  on("ui_prompt_end", (_, context) => context.isIdle() || forward(context, "answer"));
  on("agent_settled", (_, context) => forward(context, "agent_settled"));
}
