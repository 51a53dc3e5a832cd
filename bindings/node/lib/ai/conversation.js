// What one call of the SDK shares between its model and its tools.
/** @import { Run } from "../run.js" */
const { describe } = require("../run.js");

/** @param {string} text */
const fromUser = (text) => ({ role: "user", content: [{ type: "text", text }] });

/**
 * The parts of one type in some messages.
 * @param {any[]} messages
 * @param {string} type
 * @returns {any[]}
 */
const partsOf = (messages, type) =>
  messages.flatMap(({ content }) => (Array.isArray(content) ? content.filter((part) => part.type === type) : []));

class Conversation {
  /** The ids of the calls that came to a guarded tool. @type {Set<string>} */
  guarded = new Set();
  /** Notes for the model by call id, kept apart so that a tool's output keeps its type. @type {Map<string, string>} */
  notes = new Map();

  /**
   * @param {Run} run
   * @param {boolean} isWhole Whether the agent ends when this call does.
   * @param {Run["approver"]} [approver]
   */
  constructor(run, isWhole, approver) {
    this.run = run;
    this.isWhole = isWhole;
    this.approver = approver ?? run.approver;
  }

  /**
   * Takes a turn. Returns `prompt` with the notes in it.
   * @param {any[]} prompt
   */
  async turn(prompt) {
    this.#reportUnguarded(prompt);
    this.run.agent.guards(["*"], false);
    const note = await this.run.turn();
    const noted = prompt.flatMap((message) => {
      const notes = partsOf([message], "tool-result").flatMap(({ toolCallId }) => this.notes.get(toolCallId) ?? []);
      return notes.length > 0 ? [message, fromUser(notes.join("\n"))] : [message];
    });
    return note ? [...noted, fromUser(note)] : noted;
  }

  /**
   * A call that was invalid, declined or answered by the client is a step too.
   * @param {any[]} prompt
   */
  #reportUnguarded(prompt) {
    const last = prompt.slice(-1).filter(({ role }) => role === "tool");
    for (const { toolCallId: id, toolName, output } of partsOf(last, "tool-result")) {
      if (this.guarded.has(id)) continue;
      const input = partsOf(prompt, "tool-call").findLast((call) => call.toolCallId === id)?.input;
      const kind = /^error|denied$/.test(output.type) ? "threw" : "returned";
      const { note } = this.run.report(describe(toolName, input, { id }), kind, output.value ?? output);
      if (note) this.notes.set(id, note);
    }
  }
}

exports.Conversation = Conversation;
exports.fromUser = fromUser;
exports.partsOf = partsOf;
