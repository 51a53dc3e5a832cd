// Builds the addon and the checkrein command into native/. CHECKREIN_PROFILE names a Cargo profile other than release.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { ADDON, COMMAND } from "./lib/locate.js";

const native = new URL("native/", import.meta.url);
const profile = process.env.CHECKREIN_PROFILE || "release";
const build = `build --locked --profile ${profile} -p checkrein-node -p checkrein-cli`.split(" ");
const report = execFileSync("cargo", [...build, "--message-format=json-render-diagnostics"], {
  cwd: new URL(".", import.meta.url),
  encoding: "utf8",
  maxBuffer: Infinity,
  stdio: ["ignore", "pipe", "inherit"],
});
const built = report
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

rmSync(native, { recursive: true, force: true });
mkdirSync(native);
for (const [name, source] of Object.entries({
  [COMMAND]: built.find((it) => it.executable).executable,
  [ADDON]: built.find((it) => it.filenames && it.target.name === "checkrein_node").filenames[0],
  "LICENSE-APACHE": new URL("../../LICENSE-APACHE", import.meta.url),
  "LICENSE-MIT": new URL("../../LICENSE-MIT", import.meta.url),
})) {
  copyFileSync(source, new URL(name, native));
}
