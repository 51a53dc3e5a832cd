// The adapter for the Vercel AI SDK, versions 6 and 7. Their types differ, so its values are `any` here.
/** @import { Options } from "../../types/index.js" */
const { Run } = require("../run.js");
const { Conversation } = require("./conversation.js");
const { governModel } = require("./model.js");
const { guardTool } = require("./tools.js");

/**
 * The last thing that the person said.
 * @param {any} settings
 * @returns {string}
 */
function taskOf({ prompt, messages = prompt }) {
  if (!Array.isArray(messages)) return messages ?? "";
  const { content = "" } = messages.findLast((message) => message.role === "user") ?? {};
  return Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : content;
}

/**
 * @param {any} settings
 * @param {Options} options
 * @param {ReturnType<typeof Run.enclosing>} madeIn `streamText` returns at once, so that run may have ended by now.
 */
function join(settings, options, madeIn) {
  const around = Run.enclosing(options) ?? madeIn;
  if (!around || around.call || options.agent) {
    return new Conversation(Run.open(taskOf(settings), options, around), true);
  }
  around.run.passOver(options, "Give them to `govern`.");
  return new Conversation(around.run.conversation(taskOf(settings)), false, options.approver);
}

/**
 * The settings for one call. The run starts when they are first used.
 * @param {any} settings
 * @param {Options} options
 */
function forOneCall(settings, options) {
  /** @type {Conversation | undefined} */
  let joined;
  let calls = 0;
  const madeIn = Run.enclosing(options);
  const conversation = () => (joined ??= join(settings, options, madeIn));
  const tools = Object.entries(settings.tools ?? {}).map(([name, tool]) => [name, guardTool(name, tool, conversation)]);
  return {
    ...settings,
    ...(settings.tools && { tools: Object.fromEntries(tools) }),
    // Here the SDK has resolved the model's name, and the user may choose another model.
    async prepareStep(/** @type {any} */ step) {
      if (step.stepNumber === 0 && ++calls > 1) {
        throw new Error("these settings belong to the run of an earlier call; call `governed` anew for each");
      }
      const own = await (settings.prepareStep ?? settings.experimental_prepareStep)?.(step);
      return { ...own, model: await governModel(own?.model ?? step.model, conversation()) };
    },
  };
}

/** @type {typeof import("../../types/ai.js").governed} */
function governed(settings, options = {}) {
  const { tools, prepareStep, prepareCall } = /** @type {any} */ (settings);
  return {
    ...forOneCall(settings, options),
    // A ToolLoopAgent keeps its settings, and each of its calls is a run.
    async prepareCall(/** @type {any} */ prepared) {
      const call = { ...prepared, tools, prepareStep };
      return forOneCall((await prepareCall?.(call)) ?? call, options);
    },
  };
}

module.exports = { governed };
