// Finds the native files: in this package if it was packed from source, else in the platform's own.
const { existsSync } = require("node:fs");
const { dirname, join } = require("node:path");

const PLATFORM = `${process.platform}-${process.arch}`;
const PLATFORM_PACKAGE = `@checkrein/${PLATFORM}`;
const ADDON = "checkrein.node";
const COMMAND = process.platform === "win32" ? "checkrein.exe" : "checkrein";
const CURE =
  `Install again with optional dependencies, which bring ${PLATFORM_PACKAGE}; ` +
  "if there is none, run `npm pack` in bindings/node on such a machine";

/** @param {string} file */
function locate(file) {
  const own = join(__dirname, "../native", file);
  return existsSync(own) ? own : join(dirname(require.resolve(`${PLATFORM_PACKAGE}/package.json`)), file);
}

module.exports = { ADDON, COMMAND, CURE, PLATFORM, PLATFORM_PACKAGE, locate };
