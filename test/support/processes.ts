import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

/** Runs the built command. It sees only the given variables, so no key or address of the machine's can reach it. */
export function launch(args, { cwd, env, input = "", ipc = false }) {
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd,
    env: { PATH: process.env.PATH, HOME: process.env.HOME, ...env },
    stdio: ["pipe", "pipe", "pipe", ...(ipc ? ["ipc"] : [])],
  });
  child.stdin.end(input);
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  const ended = once(child, "close").then(([code]) => ({ code, ...output }));
  return { child, output, ended };
}

/** Starts a long-running role, and resolves once it says that it is ready. */
export async function launchRole(args, options) {
  const role = launch(args, { ...options, ipc: true });
  const died = role.ended.then(({ code, stderr }) => {
    throw new Error(`worthit ${args.join(" ")} ended with ${code}: ${stderr}`);
  });
  const [{ url }] = await Promise.race([once(role.child, "message"), died]);
  return {
    ...role,
    url,
    signal(name) {
      role.child.kill(name);
      return role.ended;
    },
  };
}

export const jsonLines = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
