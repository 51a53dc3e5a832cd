// Wraps an AI SDK model: each request is a turn, is metered, and after a stop is answered with the hand-back.
/** @import { Conversation } from "./conversation.js" */
const { timed } = require("../meter.js");
const { Stopped } = require("../tree.js");
const { fromUser } = require("./conversation.js");

const NO_TOKENS = { inputTokens: { total: 0 }, outputTokens: { total: 0 } };
const ENDED = { unified: "stop", raw: undefined };

/** The model that each wrapper stands for. @type {WeakMap<object, any>} */
const originals = new WeakMap();

/**
 * Adds two usages up, count by count.
 * @type {(first: any, second: any) => any}
 */
function sum(first, second) {
  if (first === undefined || second === undefined) return first ?? second;
  if (typeof first !== "object" || !first || !second) return typeof first === "number" ? first + second : second;
  return Object.fromEntries(Object.keys({ ...first, ...second }).map((key) => [key, sum(first[key], second[key])]));
}

/** One response, whole or as it streams in. */
class Reply {
  text = "";
  hasCalls = false;
  /** @type {any} */
  usage;

  /**
   * @param {Conversation} conversation
   * @param {string} model
   */
  constructor(conversation, model) {
    this.conversation = conversation;
    this.model = model;
  }

  /** @param {any} part */
  add(part) {
    if (part.type === "text" || part.type === "text-delta") this.text += part.text ?? part.delta;
    if (part.type === "tool-call" && !part.providerExecuted) this.hasCalls = true;
    if (part.type === "response-metadata") this.model = part.modelId ?? this.model;
    if (part.type === "finish") this.usage = part.usage;
  }

  /** Meters it in the shape of Anthropic's messages, which has a place for every kind of token. */
  count() {
    const { total = 0, noCache, cacheRead = 0, cacheWrite = 0 } = this.usage?.inputTokens ?? {};
    const call = { type: "tool_use", id: "", name: "", input: {} };
    this.conversation.run.meter({
      model: this.model,
      role: "assistant",
      content: [{ type: "text", text: this.text }, ...(this.hasCalls ? [call] : [])],
      usage: {
        input_tokens: Math.max(noCache ?? 0, total - cacheRead - cacheWrite),
        cache_read_input_tokens: cacheRead,
        cache_creation_input_tokens: cacheWrite,
        cache_creation: this.usage?.raw?.cache_creation,
        output_tokens: this.usage?.outputTokens?.total ?? 0,
      },
    });
  }

  /**
   * The request that sends the agent back to work, if this is its final answer and a rule objects.
   * @param {any} params
   */
  async sentBack(params) {
    const { run, isWhole } = this.conversation;
    const objection = isWhole && !this.hasCalls && (await run.finish(this.text));
    const said = { role: "assistant", content: [{ type: "text", text: this.text || "Done." }] };
    return objection ? { ...params, prompt: [...params.prompt, said, fromUser(objection)] } : undefined;
  }
}

/**
 * The hand-back as the model's last words. Where the caller asked for anything but words, the stop is thrown.
 * @param {unknown} error
 * @param {any} params
 */
function lastWords(error, { responseFormat, toolChoice }) {
  const wantsWords = responseFormat?.type !== "json" && !["required", "tool"].includes(toolChoice?.type);
  if (error instanceof Stopped && wantsWords) return error.message;
  throw error;
}

/**
 * @param {any} chosen A model, or its name.
 * @param {Conversation} conversation
 */
async function governModel(chosen, conversation) {
  const model = typeof chosen === "string" ? await named(chosen) : (originals.get(chosen) ?? chosen);
  const { run } = conversation;

  /** @type {(method: "doGenerate" | "doStream", params: any) => Promise<any>} */
  async function request(method, params) {
    const prompt = await conversation.turn(params.prompt);
    const abortSignal = AbortSignal.any([run.signal, params.abortSignal ?? run.signal]);
    return run.tree.within(model[method]({ ...params, prompt, abortSignal }));
  }

  /** @type {(ending: any) => any} */
  const closing = (ending) => ({
    ...ending,
    providerMetadata: { ...ending.providerMetadata, checkrein: { ...run.result() } },
  });

  /** @type {(params: any, usage?: any) => Promise<any>} */
  async function generate(params, usage) {
    try {
      const response = await request("doGenerate", params);
      const reply = new Reply(conversation, response.response?.modelId ?? model.modelId);
      [...response.content, { type: "finish", usage: response.usage }].forEach((part) => reply.add(part));
      reply.count();
      usage = sum(usage, response.usage);
      const again = await reply.sentBack(params);
      return again ? generate(again, usage) : closing({ ...response, usage });
    } catch (error) {
      const content = [{ type: "text", text: lastWords(error, params) }];
      return closing({ content, finishReason: ENDED, usage: usage ?? NO_TOKENS, warnings: [] });
    }
  }

  /** @type {(params: any, opening: Promise<any>, usage?: any) => AsyncGenerator<any>} */
  async function* parts(params, opening, usage) {
    try {
      const { stream } = await opening;
      const reply = new Reply(conversation, model.modelId);
      let finish;
      try {
        for await (const part of timed(stream[Symbol.asyncIterator](), run.tree)) {
          reply.add(part);
          if (part.type === "finish") finish = part;
          else yield part;
        }
      } finally {
        reply.count();
      }
      if (!finish) return;
      usage = sum(usage, finish.usage);
      const again = finish.finishReason?.unified !== "error" && (await reply.sentBack(params));
      if (again) yield* parts(again, request("doStream", again), usage);
      else yield closing({ ...finish, usage });
    } catch (error) {
      const [id, delta] = ["checkrein", lastWords(error, params)];
      yield* [
        { type: "text-start", id },
        { type: "text-delta", id, delta },
        { type: "text-end", id },
      ];
      yield closing({ type: "finish", finishReason: ENDED, usage: usage ?? NO_TOKENS });
    }
  }

  const wrapper = {
    specificationVersion: model.specificationVersion,
    provider: model.provider,
    modelId: model.modelId,
    supportedUrls: model.supportedUrls,
    doGenerate: (/** @type {any} */ params) => generate(params),
    async doStream(/** @type {any} */ params) {
      // A request that fails must reject here, where the SDK retries it.
      const opening = request("doStream", params);
      const opened = await opening.catch((error) => void lastWords(error, params));
      return { ...opened, stream: streamOf(parts(params, opening)) };
    },
  };
  originals.set(wrapper, model);
  return wrapper;
}

/** @param {AsyncGenerator<unknown>} parts */
const streamOf = (parts) =>
  new ReadableStream({
    async pull(out) {
      const { done, value } = await parts.next();
      return done ? out.close() : out.enqueue(value);
    },
    cancel: () => void parts.return(null).catch(() => {}),
  });

/**
 * Finds a model by name, as the SDK does.
 * @param {string} name
 */
async function named(name) {
  const sdk = "ai";
  return (Reflect.get(globalThis, "AI_SDK_DEFAULT_PROVIDER") ?? (await import(sdk)).gateway).languageModel(name);
}

module.exports = { governModel };
