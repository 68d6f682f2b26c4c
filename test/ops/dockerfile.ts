import { execFile } from "node:child_process";
import { cp, mkdir, readFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { promisify } from "node:util";

/** What a build may have of this machine: its programs, and its way to the package registry. */
const KEPT =
  /^(HOME$|npm_config_(registry|cache|userconfig|cafile)$|NODE_EXTRA_CA_CERTS$|(https?|no)_proxy$)/i;

/**
 * Follows infra/Dockerfile without an engine. A folder stands in for each stage's root, and this machine's Node for
 * the base image's. Returns the last stage.
 */
export async function followDockerfile(checkout, folder) {
  const linesOf = async (file) =>
    (await readFile(join(checkout, "infra", file), "utf8")).split("\n").filter((line) => /^[^#]/.test(line));
  const ignored = (await linesOf("Dockerfile.dockerignore")).map(
    (pattern) => new RegExp(`^${pattern.replaceAll(".", "\\.").replace(/\*\*\/|\*/g, globPart)}$`),
  );
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => KEPT.test(name)));
  const stages = {};
  let stage = {};

  const instructions = {
    FROM(text) {
      const name = text.split(" AS ")[1] ?? "last";
      stage = { root: join(folder, name), env: { PATH: `${dirname(process.execPath)}:/usr/bin:/bin` } };
      stages[name] = stage;
    },
    async WORKDIR(path) {
      stage.cwd = join(stage.root, path);
      await mkdir(stage.cwd, { recursive: true });
    },
    ENV(text) {
      const [name, value] = text.split("=");
      stage.env[name] = name === "PATH" ? stage.root + value.replace("$PATH", stage.env.PATH) : value;
    },
    COPY(text) {
      if (text === ". .") {
        const filter = (path) => !ignored.some((pattern) => pattern.test(relative(checkout, path)));
        return cp(checkout, stage.cwd, { recursive: true, filter });
      }
      const [, from, source, target] = /^--from=(\w+) (\S+) (\S+)$/.exec(text);
      const options = { recursive: true, verbatimSymlinks: true };
      return cp(join(stages[from].root, source), join(stage.root, target), options);
    },
    RUN: (line) =>
      promisify(execFile)("sh", ["-c", line], { cwd: stage.cwd, env: { ...inherited, ...stage.env } }),
    USER: (text) => Object.assign(stage, { user: text.split(":").map(Number) }),
    EXPOSE: (text) => Object.assign(stage, { ports: text.split(" ") }),
    HEALTHCHECK: (text) => Object.assign(stage, { healthcheck: JSON.parse(text.split(" CMD ")[1]) }),
    ENTRYPOINT: (text) => Object.assign(stage, { entrypoint: JSON.parse(text) }),
    CMD: (text) => Object.assign(stage, { command: JSON.parse(text) }),
  };
  for (const line of await linesOf("Dockerfile")) {
    const [, name, text] = /^(\w+) (.*)$/.exec(line);
    await instructions[name](text);
  }
  return stage;
}

const globPart = (part) => (part === "*" ? "[^/]*" : "(.*/)?");
