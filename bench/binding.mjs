// Times a governed step from Node, with a 2 KB result, early in a run and at step 100,000.
//
//   node bindings/node/build.mjs && node bench/binding.mjs [STEPS [memory|disk]]
//
// Exits with 1 if a step takes over 25 µs with the ledger in memory. With a ledger named, it only prints the
// microseconds of a bare step and of a late guarded one, as JSON.
import { createHash } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { govern, tool } from "../bindings/node/lib/index.js";

const MOST_MICROSECONDS = 25;
const STEPS = Number(process.argv[2] ?? 100_000);
const ONLY = process.argv[3];
const BATCH = 100;

/** A word that no other number has, in letters, as stuck detection passes over digits and hashes. */
const word = (/** @type {number} */ n) =>
  [...n.toString(20)].map((digit) => "ghjklmnpqrstvwxyzoui"[parseInt(digit, 20)]).join("");

const PAGES = Array.from({ length: 64 }, (_, page) => {
  const bytes = createHash("shake256", { outputLength: 800 }).update(String(page)).digest();
  return [...bytes]
    .map((byte, at) => word(byte * 31 + at) + (at % 12 === 11 ? "\n" : " "))
    .join("")
    .slice(0, 2040);
});

/** @type {(args: { name: string, page: number }) => string} */
const read = ({ name, page }) => `${name} ${PAGES[page % PAGES.length]}`;

/** @param {Parameters<typeof read>[0]} args */
const readLater = async (args) => read(args);

/** @param {number[]} times */
const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

/**
 * Microseconds a step, over the run's second twentieth and its last.
 * @param {(args: Parameters<typeof read>[0]) => unknown} step
 * @param {{ ledger: string, folder: string }} options
 */
async function measure(step, options) {
  /** @type {number[]} */
  const batches = [];
  const result = await govern("Read on", { ...options, steps: 2 * STEPS }, async () => {
    for (let done = 0; done < STEPS; done += BATCH) {
      const calls = Array.from({ length: BATCH }, (_, at) => ({ name: word(done + at), page: done + at }));
      const began = performance.now();
      for (const args of calls) await step(args);
      batches.push(((performance.now() - began) * 1000) / BATCH);
    }
  });
  if (!result.finished) throw new Error(String(result));
  const part = Math.ceil(batches.length / 20);
  return [median(batches.slice(part, 2 * part)), median(batches.slice(-part))];
}

const folder = mkdtempSync(join(tmpdir(), "checkrein-bench-"));
process.env.CHECKREIN_HOME = folder;
try {
  const ledgers = { memory: "memory", disk: folder };
  const tools = { plain: tool(read), async: tool(readLater) };
  if (ONLY === "memory" || ONLY === "disk") {
    const [, late] = await measure(tools.plain, { ledger: ledgers[ONLY], folder });
    const [, bare] = await measure(read, { ledger: "memory", folder });
    console.log(JSON.stringify([bare, late]));
  } else {
    for (const [where, ledger] of Object.entries(ledgers)) {
      for (const [kind, step] of Object.entries(tools)) {
        const [early, late] = await measure(step, { ledger, folder });
        console.log(`${where}, ${kind} tool: ${early.toFixed(1)} µs early, ${late.toFixed(1)} µs at step ${STEPS}`);
        if (where === "memory" && Math.max(early, late) > MOST_MICROSECONDS) process.exitCode = 1;
      }
    }
  }
} finally {
  rmSync(folder, { recursive: true });
}
