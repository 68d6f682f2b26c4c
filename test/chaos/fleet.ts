import { fork } from "node:child_process";
import { once } from "node:events";

const ROLES = [
  ["ingest", "--port", "0"],
  ...["fast", "expensive", "nightly"].map((queue) => ["worker", queue, "--concurrency", "150"]),
];

/** A run is bound by CPU, so its processes are given more memory and collect garbage less often. */
const execArgv = ["--max-semi-space-size=64", "--heap-growing-percent=200"];

/** That many processes for each of the product's roles, each started again whenever it ends, as a supervisor would. */
export function startFleet({ copies, cli, cwd, env, logFd }) {
  let stopping = false;
  const crashes = [];
  const members = ROLES.flatMap((args) =>
    Array.from({ length: copies }, () => ({ args, child: null, ready: false, url: undefined })),
  );

  function start(member) {
    Object.assign(member, { ready: false, replaced: false });
    member.child = fork(cli, member.args, { cwd, env, execArgv, stdio: ["ignore", logFd, logFd, "ipc"] });
    member.child.once("message", ({ url }) => Object.assign(member, { ready: true, url }));
    member.child.once("exit", (code, signal) => {
      // One that starts during an outage is meant to give up. One that was running is not.
      if (member.ready && !member.replaced && signal !== "SIGKILL")
        crashes.push(`${member.args.join(" ")} ended with ${code ?? signal}`);
      if (!stopping) start(member);
    });
  }
  members.forEach(start);

  return {
    members,
    crashes,
    ready: () => members.filter(({ ready }) => ready),
    /** Asks the workers to stop, so that they start again on the config as it is now. */
    replaceWorkers() {
      for (const member of members.filter(({ args }) => args[0] === "worker")) {
        member.replaced = true;
        member.child.kill("SIGTERM");
      }
    },
    async stop() {
      stopping = true;
      const running = members
        .map(({ child }) => child)
        .filter((child) => child.exitCode === null && !child.signalCode);
      await Promise.all(running.map((child) => child.kill("SIGKILL") && once(child, "exit")));
    },
  };
}
