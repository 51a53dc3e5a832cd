// Loads the addon.
const { ADDON, CURE, PLATFORM, locate } = require("./locate.js");

try {
  module.exports = require(locate(ADDON));
} catch (cause) {
  throw new Error(`checkrein's addon does not load on ${PLATFORM}. ${CURE}.`, { cause });
}
