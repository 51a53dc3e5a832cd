// Loads the addon.
try {
  module.exports = require(require.resolve("../native/checkrein.node"));
} catch (cause) {
  const cure = "Install a package built for it: run `npm pack` in bindings/node on such a machine";
  throw new Error(`checkrein's addon does not load on ${process.platform} ${process.arch}. ${cure}.`, { cause });
}
