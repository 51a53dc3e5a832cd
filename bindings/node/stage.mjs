// Lays out a package of a release, for `npm pack`.
//
//   node stage.mjs FOLDER                 this platform's package, from native/
//   node stage.mjs FOLDER PLATFORM...     the main package, which depends on those, such as linux-x64
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PLATFORM, PLATFORM_PACKAGE } from "./lib/locate.js";

const [folder, ...platforms] = process.argv.slice(2);
const here = (/** @type {string} */ path) => new URL(path, import.meta.url);
const source = JSON.parse(readFileSync(here("package.json"), "utf8"));
// npm takes a package from a workflow only if it names that workflow's repository.
const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: name } = process.env;
const repository = server && name && { type: "git", url: `git+${server}/${name}.git` };

function platformPackage() {
  cpSync(here("native"), folder, { recursive: true });
  return {
    name: PLATFORM_PACKAGE,
    version: source.version,
    description: `checkrein's command and addon for ${PLATFORM}. Install the package checkrein instead.`,
    license: source.license,
    os: [process.platform],
    cpu: [process.arch],
    libc: process.platform === "linux" ? ["glibc"] : undefined,
    preferUnplugged: true,
  };
}

function mainPackage() {
  for (const path of ["lib", "types", "README.md"]) cpSync(here(path), join(folder, path), { recursive: true });
  for (const file of ["LICENSE-APACHE", "LICENSE-MIT"]) cpSync(here(`../../${file}`), join(folder, file));
  const needed = platforms.map((platform) => [PLATFORM_PACKAGE.replace(PLATFORM, platform), source.version]);
  return {
    ...source,
    bin: { checkrein: "lib/launch.js" },
    files: undefined,
    scripts: undefined,
    optionalDependencies: Object.fromEntries(needed),
  };
}

const manifest = platforms.length ? mainPackage() : platformPackage();
writeFileSync(join(folder, "package.json"), `${JSON.stringify({ ...manifest, repository }, null, 2)}\n`);
