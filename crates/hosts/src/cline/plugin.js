// checkrein's plugin for Cline. It decides nothing: it forwards events to the hook, and carries out the replies.
import { writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import { link } from "../plugin/link.js";

/** Cline gives a hook 3 seconds, and then goes on as if it had passed. So none is made to wait that long. */
const PATIENCE_MS = 2_500;
const LATE = "checkrein has not judged this call yet. Make the same call again.";

const { warned, send } = link(30);
/** @typedef {Awaited<ReturnType<typeof send>>} Answer */

/** @type {any} */
let context;
/** The events go out one at a time, in order, however late their replies are. */
let queue = Promise.resolve(/** @type {Answer} */ ({}));
/** @type {string | undefined} */
let handBack;
/**
 * Each subagent's line of descent, and whether the agent has to end with a call.
 * @type {Map<string, {lineage: object[], submits?: boolean}>}
 */
const agents = new Map();
/**
 * The calls whose verdict came too late, by their turn and what they ask for. It holds for the next turn.
 * @type {Map<string, {toolCallId: string, verdict: Promise<Answer>}>}
 */
const late = new Map();
/** The id under which each running call was judged. */
const running = new Map();

/** What the person has yet to be shown on a terminal. */
const unshown = /** @type {string[]} */ ([]);

/**
 * A plugin's `console` is not shown, and the UI draws over stderr. It does keep a hook's error, so `afterRun` throws one.
 * @param {string} text
 */
const show = (text) => (isatty(1) ? unshown.push(text) : writeSync(2, `${text}\n`));
/** @param {Promise<Answer>} reply */
const inTime = (reply) => Promise.race([reply, sleep(PATIENCE_MS, undefined, { ref: false })]);

/** @param {any} snapshot */
function agentOf({ agentId, parentAgentId, agentRole }) {
  const root = [{ id: context.session?.sessionId ?? agentId }];
  const above = agents.get(parentAgentId)?.lineage ?? root;
  const agent = agents.get(agentId) ?? { lineage: parentAgentId ? [...above, { id: agentId, agent: agentRole }] : root };
  agents.set(agentId, agent);
  return agent;
}

/** @type {(snapshot: any, event: string, payload?: object, id?: string) => Promise<Answer>} */
function forward(snapshot, event, payload, id) {
  const { lineage, submits } = agentOf(snapshot);
  const sent = { event, payload: { ...payload, submits }, cwd: context.cwd, attended: isatty(1), lineage, turn: { id } };
  return (queue = queue.then(async () => {
    const reply = await send(sent, true, show);
    handBack = reply.stop ?? handBack;
    return reply;
  }));
}

/** @type {Record<string, (event: any) => Promise<object | undefined | void>>} */
const hooks = {
  async beforeRun({ snapshot }) {
    warned.clear();
    const reply = await inTime(forward(snapshot, "beforeRun", { message: snapshot.messages.at(-1) }));
    return { appendContext: reply?.brief };
  },
  async beforeModel({ snapshot, request }) {
    agentOf(snapshot).submits = request.tools.some((/** @type {any} */ tool) => tool.name === "submit_and_exit");
    const reply = await inTime(forward(snapshot, "beforeModel"));
    return reply?.stop ? { stop: true, reason: "Stopped by checkrein." } : undefined;
  },
  async afterModel({ snapshot, assistantMessage: message, finishReason }) {
    const reply = await inTime(forward(snapshot, "afterModel", { message, finishReason }, message.id));
    const prompt = reply?.resume ?? reply?.note;
    if (!prompt || reply?.stop || snapshot.parentAgentId) return;
    context.emitEvent("steer_message", { prompt });
    // Outside its UI, Cline ends without reading that.
    if (reply?.resume) show(prompt);
  },
  async beforeTool({ snapshot, toolCall }) {
    const asked = JSON.stringify([snapshot.agentId, toolCall.toolName, toolCall.input]);
    const earlier = late.get(snapshot.iteration - 1 + asked);
    late.delete(snapshot.iteration - 1 + asked);
    const { toolCallId } = earlier ?? toolCall;
    const verdict = earlier?.verdict ?? forward(snapshot, "beforeTool", toolCall, toolCallId);
    const reply = await inTime(verdict);
    if (!reply) late.set(snapshot.iteration + asked, { toolCallId, verdict });
    const reason = reply ? (reply.refuse ?? reply.resume) : LATE;
    if (!reason) running.set(toolCall.toolCallId, toolCallId);
    return reason ? { skip: true, reason } : undefined;
  },
  async afterTool({ snapshot, toolCall, result }) {
    const toolCallId = running.get(toolCall.toolCallId);
    if (!running.delete(toolCall.toolCallId)) return undefined;
    return { appendContext: (await inTime(forward(snapshot, "afterTool", { ...toolCall, toolCallId, result })))?.note };
  },
  async afterRun({ snapshot }) {
    if (snapshot.parentAgentId) return;
    await inTime(queue);
    if (handBack) show(handBack);
    handBack = undefined;
    late.clear();
    if (unshown.length > 0) throw new Error(unshown.splice(0).join("\n"));
  },
};

export default {
  name: "checkrein",
  manifest: { capabilities: ["hooks"] },
  setup: (/** @type {unknown} */ _, /** @type {any} */ given) => void (context = given),
  hooks,
};
