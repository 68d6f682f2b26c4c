#!/usr/bin/env node
import { ConfigError, messageOf } from "@worthit/flow";
import { CommanderError } from "commander";
import { loadDotEnv } from "./context.ts";
import { complain } from "./print/output.ts";
import { createProgram } from "./program.ts";

async function main(): Promise<number> {
  try {
    loadDotEnv();
    await createProgram().parseAsync();
    return Number(process.exitCode ?? 0);
  } catch (error) {
    // Commander has printed its own message.
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    for (const line of `worthit: ${messageOf(error)}`.split("\n")) complain(line);
    return error instanceof ConfigError ? 2 : 1;
  }
}

// A reader such as `head` may leave early, which is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

const exitCode = await main();
// A flow's own code may hold a connection or a timer open, so the end is explicit.
process.stdout.write("", () => process.exit(exitCode));
