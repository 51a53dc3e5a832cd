// Plays the steps on stdin through the hook runner of Cursor's SDK, and prints what each gave the model.
// Cursor's agent runs on its maker's servers, so only what the tools themselves return is scripted.
import { readFileSync } from "node:fs";
import { registerHooks } from "node:module";
import { pathToFileURL } from "node:url";

// The SDK does not export its runner. These short names are those of the pinned version.
const TOOLS = { Shell: "WW", Read: "LW", Write: "KW", ComputerUse: "wW", Grep: "EW" };
const RUNNER = "function cH(e={})";

registerHooks({
  load(url, context, next) {
    const loaded = next(url, context);
    const source = String(loaded.source);
    if (url.endsWith("/esm/index.js")) return { ...loaded, source: `${source}\nexport { X as webpack };` };
    if (!url.endsWith("/esm/931.js")) return loaded;
    return { ...loaded, source: source.replace(RUNNER, `globalThis.inside = (name) => eval(name);${RUNNER}`) };
  },
});
const { webpack } = await import(pathToFileURL(`${process.argv[2]}/dist/esm/index.js`).href);
await Promise.all([webpack.e(596), webpack.e(931)]);
webpack("./src/agent/local-executor.ts");
/** @type {(name: string) => any} */
const inside = Reflect.get(globalThis, "inside");

const { steps, onStdin } = JSON.parse(readFileSync(0, "utf8"));
const options = { includeEnterpriseHooks: false, useCommandHookStdinTransport: onStdin };
const runtime = await inside("aH")({ projectRoot: process.cwd(), workspaceRoots: [process.cwd()] }, options);
const { hookExecutor } = runtime.createSessionRuntime();
const common = { conversation_id: "chat", generation_id: "turn", model: "gpt-4.1" };

/** @param {{tool: keyof typeof TOOLS, args: object, value: object}} step */
async function call({ tool, args, value }) {
  let ran = false;
  const execute = async () => ((ran = true), { result: { case: "success", value } });
  const hooked = new (inside(TOOLS[tool]))({ execute }, hookExecutor, () => common);
  /** @type {{content: string}[]} */
  const notes = [];
  const { result } = await hooked.execute(inside("b.q6")(), args, { hookContextCollector: notes });
  return { ran, told: [result.value.reason ?? result.value.error ?? "", ...notes.map((it) => it.content)].join("") };
}

const answers = [];
for (const step of steps) {
  answers.push(await (step.tool ? call(step) : hookExecutor.executeHookForStep(step.event, { ...common, ...step })));
}
console.log(JSON.stringify(answers));
