// Runs `npm start`, `npm test` and `npm pack` on a fresh clone, so it imports nothing that has to be installed.
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { run } from "./run.js";

const TASKS = new Map([
  ["demo", ["dist/cli.js", "demo"]],
  ["test", ["node_modules/vitest/vitest.mjs", "run"]],
]);

function readJson(file) {
  return JSON.parse(readFileSync(file, "utf8"));
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

function checkNode() {
  const minimum = readJson("package.json").engines.node.replace(">=", "");
  if (process.versions.node.localeCompare(minimum, "en", { numeric: true }) < 0) {
    fail(
      `worthit needs Node ${minimum} or later, and this is Node ${process.versions.node}. Install a newer one.`,
    );
  }
}

/** Compares contents, since a checkout or a copy changes file times without changing a version. */
function isInstalled() {
  // npm writes this record last, so an interrupted install has none.
  const record = "node_modules/.package-lock.json";
  if (!existsSync(record)) return false;
  const installed = readJson(record).packages;
  return Object.entries(readJson("package-lock.json").packages)
    .filter(([path]) => path.includes("node_modules/"))
    .every(([path, wanted]) =>
      installed[path] ? installed[path].version === wanted.version : wanted.optional,
    );
}

async function step(command, args, options) {
  const exitCode = await run(command, args, options);
  if (exitCode !== 0) process.exit(exitCode);
}

async function install() {
  if (isInstalled()) return;
  console.error("Installing dependencies with npm ci");
  await step("npm", ["ci", "--include=dev", "--include=optional", "--ignore-scripts"], { quiet: true });
}

/** npm runs this before it packs, after an install here, and when another project installs this one from Git. */
async function prepare() {
  if (process.env.npm_command === "pack") await install();
  if (existsSync("node_modules/tsdown")) await step("npm", ["run", "build"], { quiet: true });
  else console.error("worthit was not built, since its development dependencies are not installed.");
}

async function main([task, ...args]) {
  process.chdir(fileURLToPath(new URL("..", import.meta.url)));
  checkNode();
  if (task !== "prepare" && !TASKS.has(task))
    fail(`Usage: node scripts/bootstrap.js ${[...TASKS.keys(), "prepare"].join("|")} [arguments]`);
  Object.assign(process.env, {
    TURBO_TELEMETRY_DISABLED: "1",
    TURBO_NO_UPDATE_NOTIFIER: "1",
    TURBO_DAEMON: "false",
    npm_config_update_notifier: "false",
  });

  if (task === "prepare") return prepare();
  await install();
  // The flag skips `postbuild`, which makes the library's types: running needs none, and they are slow.
  await step("npm", ["run", "build", "--ignore-scripts"], { quiet: true });
  await step(process.execPath, [...TASKS.get(task), ...args]);
}

main(process.argv.slice(2)).catch((error) => fail(error.message));
