import type { Account } from "./account.ts";
import type { Command } from "./supervise.ts";

export interface ServiceOptions {
  /** Where data is kept between runs. Without it, the data is thrown away at `stop()`. */
  dataDir?: string;
  /** Told before anything slow or surprising, such as an install. */
  announce: (line: string) => void;
}

export interface Server {
  url: string;
  /** Shuts the server down cleanly and keeps its data for `resume()`. */
  halt(): Promise<void>;
  /** Like `halt()`, but with SIGKILL, so that the server has no time to save anything. */
  kill(): Promise<void>;
  /** Starts a halted server again at the same URL. */
  resume(): Promise<void>;
  stop(): Promise<void>;
}

/** A server on a port of its own, as a process or as a container. */
export type Instance = Omit<Server, "url"> & { port: number };

export interface Program {
  path: string;
  env: Record<string, string>;
}

export interface Setup {
  folder: string;
  password: string;
  persistent: boolean;
}

export interface NativeSetup extends Setup {
  program: Program;
  account: Account | undefined;
  /** Runs a command to its end as the server's account. */
  run(command: Command): Promise<void>;
}

export interface ContainerRecipe {
  image: string;
  port: number;
  dataPath: string;
  command: string[];
  env: Record<string, string>;
  files: { content: string; target: string }[];
  readyCommand: string;
}

/** All that differs between Postgres and Redis. */
export interface Service {
  id: string;
  name: string;
  programNames: string[];
  minimumVersion: { major: number; minor: number };
  packages: Record<"conda" | "apt" | "brew" | "dnf" | "pacman" | "apk", string>;
  refusesRoot: boolean;
  /** Sent in this order to shut the server down cleanly. */
  stopSignals: string[];
  prepare?(setup: NativeSetup): Promise<void>;
  command(setup: NativeSetup, port: number): Promise<Command>;
  container(setup: Setup): ContainerRecipe;
  url(password: string, port: number): string;
}
