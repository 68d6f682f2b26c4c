import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import postgres from "postgres";
import { onTestFinished } from "vitest";

export const quiet = { announce: () => {} };

export function scratchFolder(mode = 0o755) {
  const folder = mkdtempSync(join(tmpdir(), "worthit services "));
  chmodSync(folder, mode);
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function writeScript(path, body) {
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
}

export async function stoppedAfterTest(starting) {
  const server = await starting;
  onTestFinished(() => server.stop());
  return server;
}

export async function query(url, text) {
  const sql = postgres(url, { max: 1 });
  try {
    return [...(await sql.unsafe(text))];
  } finally {
    await sql.end();
  }
}

export async function command(url, name, ...args) {
  const redis = new Redis(url, { retryStrategy: () => null, enableReadyCheck: false }).on("error", () => {});
  try {
    return await redis.call(name, ...args);
  } finally {
    redis.disconnect();
  }
}

export function listens(url) {
  const { hostname, port } = new URL(url);
  return new Promise((resolve) => {
    const socket = connect(Number(port), hostname, () => {
      socket.destroy();
      resolve(true);
    }).on("error", () => resolve(false));
  });
}
