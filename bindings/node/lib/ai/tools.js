// Puts an AI SDK tool's calls through the run, and its questions of approval through the SDK.
/** @import { Conversation } from "./conversation.js" */
const { describe } = require("../run.js");
const { partsOf } = require("./conversation.js");

/**
 * Whether the last message has a person's approval of this call.
 * @param {any[]} messages
 * @param {string} id
 */
function isApproved(messages, id) {
  const requests = partsOf(messages, "tool-approval-request").filter(({ toolCallId }) => toolCallId === id);
  const answers = partsOf(messages.slice(-1), "tool-approval-response");
  return answers.some(
    (answer) => answer.approved && requests.some(({ approvalId }) => approvalId === answer.approvalId),
  );
}

/**
 * The last of the outputs that a tool yields.
 * @param {AsyncIterable<unknown>} outputs
 * @param {(output: unknown) => void} [show]
 */
async function drain(outputs, show) {
  let last;
  for await (last of outputs) show?.(last);
  return last;
}

/**
 * @param {string} name
 * @param {any} tool
 * @param {() => Conversation} joined
 */
function guardTool(name, tool, joined) {
  /** @type {(input: unknown, options: any) => Promise<boolean>} */
  async function needsApproval(input, options) {
    const { run, approver } = joined();
    const { json } = describe(name, input, { id: options.toolCallId });
    if (!approver && run.agent.call(json)?.kind === "ask") return true;
    return typeof tool.needsApproval === "function" ? tool.needsApproval(input, options) : Boolean(tool.needsApproval);
  }

  /** @type {(input: unknown, options: any, show?: (output: unknown) => void) => Promise<unknown>} */
  async function execute(input, options, show) {
    const { run, approver, guarded, notes } = joined();
    const { toolCallId: id, messages, abortSignal } = options;
    const work = (/** @type {AbortSignal} */ signal) => {
      const output = tool.execute(input, { ...options, abortSignal: AbortSignal.any([signal, abortSignal ?? signal]) });
      return output?.[Symbol.asyncIterator] ? drain(output, show) : output;
    };
    guarded.add(id);
    const deciding = approver ?? (isApproved(messages, id) ? () => true : undefined);
    const { kind, value, note } = await run.attempt(describe(name, input, { id }), work, deciding);
    if (note) notes.set(id, note);
    if (kind === "returned") return value;
    throw kind === "refused" ? new Error(value) : value;
  }

  /** @type {(input: unknown, options: any) => ReadableStream} */
  const stream = (input, options) =>
    new ReadableStream({
      async start(outputs) {
        await execute(input, options, (output) => outputs.enqueue(output));
        outputs.close();
      },
    });

  if (!tool.execute) return tool;
  const yields = tool.execute.constructor.name === "AsyncGeneratorFunction";
  return { ...tool, needsApproval, execute: yields ? stream : execute };
}

module.exports = { guardTool };
