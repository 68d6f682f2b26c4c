import { constants } from "node:os";

/** One Ctrl-C arrives twice under npm or npx: from the terminal, and passed on. */
const ECHO_MS = 1000;

/** Aborts on SIGINT, SIGTERM or SIGHUP, or when the parent that forked us has gone. A second signal exits at once. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAt: number | undefined;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(name, () => {
      firstAt ??= performance.now();
      if (performance.now() - firstAt > ECHO_MS) process.exit(128 + constants.signals[name]);
      controller.abort(new Error("Interrupted."));
    });
  }
  const orphaned = (): void => controller.abort(new Error("The parent process has gone."));
  if (process.send && !process.connected) orphaned();
  else if (process.send) process.on("disconnect", orphaned);
  return controller.signal;
}

export const aborted = (signal: AbortSignal): Promise<void> =>
  new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener("abort", () => resolve())));
