// Has tsc prove that the source is what types/ says it is.
import * as ai from "./lib/ai/index.js";
import * as main from "./lib/index.js";

/** @type {[typeof import("./types/index.js"), typeof import("./types/ai.js")]} */
export const entries = [main, ai];
