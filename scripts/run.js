import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

// One Ctrl-C arrives twice: from the terminal, and passed on by npm.
const ECHO_MS = 500;

// Ends what is left of a process group once its input closes, which happens even if we are killed.
// It prefers /proc to `kill -s 0`, which counts zombies, and a container may have no init to reap them.
const SWEEPER = `
lives() {
  if [ -e /proc/self/stat ]; then grep -qs ") [^Z] [0-9]* $1 " /proc/[0-9]*/stat; else kill -s 0 -- "-$1"; fi
}
read -r _
kill -s TERM -- "-$1" || exit 0
tenths=0
while [ $((tenths += 1)) -le 100 ]; do
  lives "$1" || exit 0
  sleep 0.1
done
kill -s KILL -- "-$1"`;

/**
 * Runs a command in a process group of its own, and resolves to its exit code once that group is empty.
 * A quiet command's output is shown only if it fails.
 */
export async function run(command, args, { quiet = false } = {}) {
  const output = quiet ? "pipe" : "inherit";
  const child = spawn(command, args, { detached: true, stdio: ["ignore", output, output] });
  await once(child, "spawn");
  const sweeper = spawn("/bin/sh", ["-c", SWEEPER, "worthit-sweeper", String(child.pid)], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const chunks = [];
  if (quiet)
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => chunks.push(chunk));

  const stopForwarding = forwardSignals(child.pid);
  child.once("exit", () => sweeper.stdin.destroy());
  const [[code, signal]] = await Promise.all([once(child, "close"), once(sweeper, "exit")]);
  const received = stopForwarding();

  // A quiet step that ends well in spite of a signal must still stop the steps after it.
  if (quiet && received) return exitCodeOf(received);
  if (quiet && code !== 0)
    await new Promise((resolve) => process.stderr.write(Buffer.concat(chunks), resolve));
  return signal ? exitCodeOf(signal) : code;
}

function exitCodeOf(signal) {
  return 128 + constants.signals[signal];
}

/** Returns a function that stops forwarding and gives the last signal received, if any. */
function forwardSignals(group) {
  let last;
  const forward = (signal) => {
    if (last && performance.now() - last.atMs < ECHO_MS) return;
    last = { signal, atMs: performance.now() };
    try {
      process.kill(-group, signal);
    } catch {
      // The group has ended by itself.
    }
  };
  for (const signal of SIGNALS) process.on(signal, forward);
  return () => {
    for (const signal of SIGNALS) process.off(signal, forward);
    return last?.signal;
  };
}
