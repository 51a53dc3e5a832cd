// checkrein's plugin for opencode 1.x and 2.x, and for the hosts that are built on them. It decides nothing: it
// forwards events to `checkrein hook`, and carries out the replies.
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { link, withNote } from "../plugin/link.js";

/** The events that hold their agent up until they are answered, so that it can wait there for a person. */
const HOLDING = ["chat.params", "session.context", "tool.execute.before", "tool.execute.after"];
/** A prompt has opened, or has been answered. */
const PROMPTING = ["permission.asked", "permission.replied"];
/** Not the hand-back itself: opencode tries again after an error that holds a word such as "unavailable". */
const STOPPED = "Stopped by checkrein. `checkrein show` prints the hand-back.";
/** The agents that opencode 1.x runs beside the work itself. */
const SIDE_AGENTS = ["title", "summary", "compaction"];

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {Session} [parent]
 * @property {string} [agent]
 * @property {string} [model] The model that it asked last.
 * @property {{id?: string, words?: string, called?: boolean, aside?: boolean}} turn What is known of that request.
 * @property {string} [brief] In 1.x, the rules as of its last prompt.
 * @property {any} [request] In 1.x, the message that it is answering.
 * @property {any} [titler] In 1.x, the model that is about to write its title.
 * @property {any} [prompt] In 2.x, a prompt whose agent is not known yet.
 * @property {string} [warning] In 2.x, what a headless run has yet to print.
 * @property {any} [totals] In 2.x, its usage, as last forwarded.
 */

/**
 * What both versions share: the tree of sessions, and the way to the hook.
 * @param {object} host
 * @param {string} host.cwd
 * @param {boolean} host.attended
 * @param {(id: string) => Promise<any>} host.describe Looks a session up.
 * @param {(root: Session, warning: string) => Promise<unknown>} host.warn Tells the person.
 */
function connect({ cwd, attended, describe, warn }) {
  /** @type {Map<string, Session>} */
  const sessions = new Map();
  const { warned, send } = link();

  /**
   * @param {string} id
   * @returns {Promise<Session>}
   */
  async function find(id) {
    const known = sessions.get(id);
    if (known) return known;
    const { parentID, agent, tokens, cost } = (await describe(id).catch(() => undefined)) ?? {};
    const parent = parentID ? await find(parentID) : undefined;
    const session = sessions.get(id) ?? { id, parent, agent, turn: {}, totals: { tokens, cost } };
    sessions.set(id, session);
    return session;
  }

  /**
   * @param {Session} session
   * @param {string} event
   * @param {object} payload
   */
  async function forward(session, event, payload) {
    let root = session;
    const path = [root];
    while (root.parent) path.unshift((root = root.parent));
    const lineage = path.map(({ id, agent }) => ({ id, agent }));
    const sent = { event, payload, cwd, attended, lineage, model: session.model, turn: session.turn };
    return send(sent, HOLDING.includes(event), (warning) => warn(root, warning));
  }

  return { sessions, warned, find, forward };
}

/** @param {{refuse?: string}} reply */
function throwIfRefused({ refuse }) {
  if (refuse) throw new Error(refuse);
}

/**
 * opencode 1.x.
 * @param {{client: any, directory: string}} context
 */
async function server({ client, directory }) {
  const headless = process.argv.slice(2).some((word) => ["run", "serve", "web", "acp"].includes(word));
  const attended = Boolean(process.stdout.isTTY) && !headless;
  const { sessions, warned, find, forward } = connect({
    cwd: directory,
    attended,
    describe: async (id) => (await client.session.get({ path: { id } })).data,
    async warn(_, message) {
      if (!attended) console.error(message);
      await client.tui.showToast({ body: { message, variant: "error", duration: 30_000 } });
    },
  });

  /**
   * Adds a message to a session, under the settings of the one that it is answering.
   * @param {Session} session
   * @param {{text: string, synthetic?: true, ignored?: true}} part For the model alone, or for the person alone.
   */
  function add({ id, request }, part, noReply = true) {
    const { agent, model, system, format } = request ?? {};
    const parts = [{ type: "text", ...part }];
    const body = { agent, model, variant: model?.variant, system, format, noReply, parts };
    return client.session.prompt({ path: { id }, body }).catch(() => console.error(part.text));
  }

  // opencode keeps no record of what a title cost, but the SDK that it asks with tells its listeners.
  const titles = new WeakMap();
  const listeners = (/** @type {any} */ (globalThis).AI_SDK_TELEMETRY_INTEGRATIONS ??= []);
  listeners.push({
    /** @param {any} request */
    onStart({ metadata, tools }) {
      const session = sessions.get(metadata?.sessionId);
      if (!session?.titler || Object.keys(tools ?? {}).length > 0) return;
      titles.set(metadata, session.titler);
      session.titler = undefined;
    },
    /** @param {any} step */
    async onStepFinish({ metadata, usage }) {
      const model = titles.get(metadata);
      if (model) await forward(await find(metadata.sessionId), "title", { model, usage });
    },
  });

  /** @type {Record<string, (input: any, output: any) => Promise<void>>} */
  const hooks = {
    async "chat.message"(input, output) {
      const session = await find(input.sessionID);
      session.agent = output.message.agent;
      warned.clear();
      const { warn, brief } = await forward(session, "chat.message", { input, output });
      session.brief = brief ?? session.brief;
      // A toast fades, and the conversation can cover it. This stays under the prompt, and no model gets it.
      const last = output.parts.at(-1);
      if (warn && attended && last && !last.ignored) {
        const { id, sessionID, messageID } = last;
        output.parts.push({ id: `${id}w`, sessionID, messageID, type: "text", text: warn, ignored: true });
      }
    },
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const brief = sessions.get(sessionID)?.brief;
      // Some models take one system message only.
      if (brief) system.push([system.pop(), brief].filter(Boolean).join("\n\n"));
    },
    async "chat.params"({ sessionID, agent, model, message }) {
      const session = await find(sessionID);
      if (agent === "title") return void (session.titler = { id: model.id, cost: model.cost });
      Object.assign(session, { model: model.id, request: message, turn: { aside: SIDE_AGENTS.includes(agent) } });
      const { stop } = await forward(session, "chat.params", { input: { sessionID, agent } });
      if (!stop) return;
      if (!session.parent && attended) await add(session, { text: stop, ignored: true });
      else if (!session.parent) console.error(stop);
      throw new Error(STOPPED);
    },
    async "tool.execute.before"(input, output) {
      const session = await find(input.sessionID);
      session.turn.called = true;
      throwIfRefused(await forward(session, "tool.execute.before", { input, output }));
    },
    async "tool.execute.after"(input, output) {
      const { note } = await forward(await find(input.sessionID), "tool.execute.after", { input, output });
      // The result of an MCP tool has `content` instead.
      const field = typeof output?.output === "string" ? "output" : "content";
      if (note && output) output[field] = withNote(output[field], note);
    },
    async "experimental.text.complete"(input, output) {
      const session = await find(input.sessionID);
      session.turn.words = output.text;
      await forward(session, "experimental.text.complete", { input, output });
    },
    async event({ event }) {
      const asker = PROMPTING.includes(event.type) && sessions.get(event.properties.sessionID);
      if (asker) await forward(asker, event.type, event.properties);
      const part = event.type === "message.part.updated" ? event.properties.part : undefined;
      const session = sessions.get(part?.sessionID);
      if (!session || (part.type !== "step-finish" && part.state?.status !== "error")) return;
      if (part.type === "tool") session.turn.called = true;
      const { note, resume } = await forward(session, event.type, { input: event });
      if (resume) await add(session, { text: resume, synthetic: true }, false);
      else if (note) await add(session, { text: note, synthetic: true });
    },
  };
  return hooks;
}

/**
 * opencode 2.x.
 * @param {any} context
 */
async function setup(context) {
  const { sessions, warned, find, forward } = connect({
    cwd: context.location.directory,
    // The plugin runs in a server, which does not say who is watching.
    attended: false,
    describe: (sessionID) => context.session.get({ sessionID }),
    async warn(root, text) {
      root.warning = text;
      await context.session.synthetic({ sessionID: root.id, text, description: text, resume: false });
    },
  });

  /**
   * The scripts that are running, and whether each has made a call.
   * @type {Map<string, boolean>}
   */
  const scripts = new Map();

  /**
   * The calls that a script makes all come under its id, so each gets one of its own.
   * @param {{id: string, tool: string, input: unknown}} call
   */
  function identified(call) {
    if (call.tool === "execute" || !scripts.has(call.id)) return { ...call, madeCalls: scripts.get(call.id) };
    const hash = createHash("sha256").update(JSON.stringify([call.tool, call.input]));
    return { ...call, id: `${call.id}/${hash.digest("base64url")}` };
  }

  /**
   * @param {Session} session
   * @param {{note?: string, resume?: string}} reply
   */
  async function tell({ id }, { note, resume }) {
    const text = resume ?? note;
    if (text) await context.session.synthetic({ sessionID: id, text, resume: Boolean(resume) });
  }

  /**
   * Gives the event with the last response's usage, which trails the hooks, a moment to arrive.
   * @param {Session} session
   */
  async function awaitUsage(session) {
    const now = await context.session.get({ sessionID: session.id }).catch(() => undefined);
    for (let tries = 0; tries < 20 && session.totals.tokens?.output < now?.tokens?.output; tries++) await sleep(5);
  }

  /** @type {(domain: string, name: string, handle: (session: Session, input: any) => Promise<void>) => unknown} */
  const on = (domain, name, handle) =>
    context[domain].hook(name, async (/** @type {any} */ input) => handle(await find(input.sessionID), input));

  await on("session", "prompt", async (session, { sessionID, messageID, prompt }) => {
    session.prompt = { sessionID, messageID, prompt: { text: prompt.text } };
    warned.clear();
  });
  await on("session", "context", async (session, { sessionID, agent, model, system }) => {
    const { prompt } = session;
    Object.assign(session, { agent, model: model.id, prompt: undefined, turn: {} });
    if (prompt) await forward(session, "session.prompt", prompt);
    await awaitUsage(session);
    const { stop, brief } = await forward(session, "session.context", { sessionID });
    if (stop) throw new Error(session.parent ? STOPPED : stop);
    if (brief) system.push({ type: "text", text: brief });
  });
  await on("tool", "execute.before", async (session, input) => {
    if (input.tool === "execute") scripts.set(input.id, false);
    else if (scripts.has(input.id)) scripts.set(input.id, true);
    throwIfRefused(await forward(session, "tool.execute.before", identified(input)));
  });
  await on("tool", "execute.after", async (session, input) => {
    const error = input.error && { message: input.error.message };
    const reply = await forward(session, "tool.execute.after", { ...identified(input), error });
    const reachesModel = input.result?.content?.length && !scripts.get(input.id);
    if (reply.note && reachesModel) input.result.content = withNote(input.result.content, reply.note);
    else await tell(session, reply);
    // The first part of a command's result is all that `opencode run` prints for a plugin.
    if (session.warning && reachesModel && input.tool === "shell") {
      const [first, ...rest] = input.result.content;
      input.result.content = [{ ...first, text: withNote(first.text, session.warning) }, ...rest];
      session.warning = undefined;
    }
  });
  await on("session", "experimental.idle", async (session, input) => {
    await tell(session, await forward(session, "session.experimental.idle", input));
  });

  /** @param {any} event */
  async function onEvent(event) {
    const { type, data } = event;
    const session = sessions.get(data?.sessionID);
    if (!session) return;
    if (PROMPTING.includes(type)) await forward(session, type, data);
    if (type === "session.step.started") session.turn.id = data.assistantMessageID;
    if (type === "session.text.ended") session.turn.words = data.text;
    if (["session.text.ended", "session.tool.failed", "session.compaction.started"].includes(type)) {
      await tell(session, await forward(session, `event:${type}`, { ...event, madeCalls: scripts.get(data.id) }));
    }
    if (type === "session.tool.success" || type === "session.tool.failed") scripts.delete(data.id);
    // Totals, unlike steps, include titles and compaction. Those that come before the run begins wait for the next.
    if (type === "session.usage.updated" && !session.prompt) {
      const before = session.totals;
      session.totals = data;
      await forward(session, `event:${type}`, { ...event, before });
    }
  }
  void (async () => {
    for await (const event of context.event.subscribe()) await onEvent(event).catch(console.error);
  })().catch(console.error);
}

export default { id: "checkrein", server, setup };
