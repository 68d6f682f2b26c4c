import { fork } from "node:child_process";
import { z } from "zod";

export interface Child {
  /** Resolves with its URL, if it has one. */
  ready: Promise<string | undefined>;
  /** Rejects if it ends before it is asked to. */
  alive: Promise<void>;
  stop(): Promise<void>;
}

const Ready = z.object({ ready: z.literal(true), url: z.string().optional() });

/** Runs a worthit command in a process of its own, which ends when this one does, however that happens. */
export function startChild(args: string[], env: NodeJS.ProcessEnv): Child {
  // In its own process group, so that Ctrl-C reaches only us and the parts stop in order.
  const child = fork(process.argv[1] ?? "", args, { env, detached: true, stdio: ["ignore", 2, 2, "ipc"] });
  let stopping = false;
  const exited = new Promise<void>((resolve) => child.once("exit", () => resolve()));
  const alive = exited.then(() => {
    if (!stopping)
      throw new Error(`"worthit ${args.join(" ")}" ended with ${child.exitCode ?? child.signalCode}.`);
  });
  const announced = new Promise<string | undefined>((resolve) => {
    child.on("message", (message) => resolve(Ready.parse(message).url));
  });
  return {
    alive,
    ready: Promise.race([announced, alive.then(() => undefined)]),
    stop() {
      stopping = true;
      if (child.connected) child.disconnect();
      return exited;
    },
  };
}
