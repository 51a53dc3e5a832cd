#!/usr/bin/env node
// The released package's command: starts the platform's binary, and ends as that does.
const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { isatty } = require("node:tty");
const { COMMAND, CURE, PLATFORM, locate } = require("./locate.js");

/** @type {NodeJS.Signals[]} */
const SIGNALS = process.platform === "win32" ? ["SIGINT"] : ["SIGINT", "SIGQUIT", "SIGHUP", "SIGTERM", "SIGUSR1", "SIGUSR2"];
// A terminal sends these to the binary too, and a second Ctrl-C means more than a first.
const TYPED = [0, 1, 2].some(isatty) ? ["SIGINT", "SIGQUIT"] : [];

/** @param {unknown} error */
function fail(error) {
  console.error(`error: checkrein does not start on ${PLATFORM}. ${CURE}.\n${String(error).split("\n")[0]}`);
  // A host takes a hook's 2 for a refusal, and would refuse every call.
  process.exit(127);
}

try {
  // Node calls these only once this script has ended, so none is lost while the binary starts.
  for (const signal of SIGNALS) process.on(signal, () => TYPED.includes(signal) || binary.kill(signal));
  const binary = spawn(locate(COMMAND), process.argv.slice(2), { stdio: "inherit" });
  binary.on("error", fail);
  binary.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
} catch (error) {
  fail(error);
}
