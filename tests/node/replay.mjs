// Puts the runs of a file in the plain format through the package, and prints where each was told and stopped.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { govern } from "checkrein";

const { pretendNow } = createRequire(import.meta.url)("./node_modules/checkrein/lib/native.js");
const START = Date.UTC(2026, 0);
const NO_LIMITS = { steps: 1e6, time: "1000h", ledger: "memory" };

const verdicts = {};
for (const line of readFileSync("runs.jsonl", "utf8").trim().split("\n")) {
  const { id, steps } = JSON.parse(line);
  let notedAt = null;
  pretendNow(START);
  const result = await govern(id, NO_LIMITS, async (run) => {
    for (const [index, { tool, args, result, text, error, at = 0 }] of steps.entries()) {
      const end = () => pretendNow(START + Math.trunc(at * 1000));
      const work = () => (end(), error ? Promise.reject(result) : result);
      const seen = tool ? await run.guard(tool, args, work).catch(shown) : (end(), await run.said(text, result));
      if (tool ? seen.includes("\ncheckrein") : seen) notedAt ??= index + 1;
    }
  });
  verdicts[id] = [notedAt, result.handBack?.step ?? null];
}
console.log(JSON.stringify(verdicts));

function shown(error) {
  if (error?.handBack) throw error;
  return error?.message ?? error;
}
