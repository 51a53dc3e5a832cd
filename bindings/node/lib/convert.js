// JavaScript's values into the text that the addon takes, and back.
const { inspect } = require("node:util");

/** JSON.stringify escapes half a surrogate pair, which is no text to Rust. */
const LONE_SURROGATE = /\\(?:ud[89a-f][0-9a-f]{2}|\\)/g;
const WHOLE = { depth: 16, maxArrayLength: null, maxStringLength: null };

/**
 * Keeps what JSON would drop, or else different results would look the same.
 * @param {string} _key
 * @param {unknown} value
 */
function spellOut(_key, value) {
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null || value.constructor === Object || Array.isArray(value)) return value;
  if (value instanceof Map || value instanceof Set) return [...value];
  if (value instanceof Error) return String(value);
  return Object.keys(value).length > 0 ? value : inspect(value, WHOLE);
}

/** @param {unknown} value */
function toJson(value) {
  const json = JSON.stringify(value, spellOut) ?? "null";
  return json.includes("\\ud") ? json.replace(LONE_SURROGATE, (found) => (found.length > 2 ? "\ufffd" : found)) : json;
}

/**
 * A result as its model would get it.
 * @param {unknown} value
 */
function toText(value) {
  if (typeof value === "string") return value;
  if (value === undefined) return "";
  if (value instanceof Error || value instanceof Buffer) return String(value);
  try {
    return toJson(value);
  } catch {
    return inspect(value, WHOLE);
  }
}

/**
 * Gives checkrein's own keys JavaScript's spelling. A call's `args` are the user's, and stay as they are.
 * @param {any} value
 * @returns {any}
 */
function camelCased(value) {
  if (value?.constructor !== Object) return value;
  const entries = Object.entries(value).map(([key, inner]) => [
    key.replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
    key === "args" ? inner : camelCased(inner),
  ]);
  return Object.fromEntries(entries);
}

/** @param {string} json */
const fromJson = (json) => camelCased(JSON.parse(json));

module.exports = { fromJson, toJson, toText };
