import type { Options } from "./index.js";

/**
 * Puts the settings of `generateText`, `streamText` or a `ToolLoopAgent` under the governor.
 *
 * Each call is a run. Inside `govern` it is part of that run, and inside a guarded tool it is a subagent.
 */
export function governed<Settings extends { model: unknown }>(settings: Settings, options?: Options): Settings;
