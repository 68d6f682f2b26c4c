import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { extname, resolve } from "node:path";
import type { Config } from "@worthit/cases";
import { decodeText, jsonFaultInWords } from "@worthit/files";
import { ConfigError, messageOf } from "@worthit/flow";
import type { Environment } from "@worthit/providers";
import { type ParseError, parse } from "jsonc-parser";
import { resolveConfig } from "./resolve.ts";

const USUAL_NAMES = ["ts", "mts", "js", "mjs", "json"].map((extension) => `worthit.config.${extension}`);

/** The file that was named, or else the one in this folder, if there is one. */
export function findConfig(named: string | undefined): string | undefined {
  if (named && !existsSync(named)) throw new ConfigError(`The config file ${named} does not exist.`);
  const found = named ? [named] : USUAL_NAMES.filter((name) => existsSync(name));
  if (found.length > 1)
    throw new ConfigError(`This folder has ${found.join(" and ")}. Keep one, or pass --config.`);
  return found[0];
}

export async function loadConfig(file: string | undefined, env: Environment = {}): Promise<Config> {
  if (!file) return resolveConfig({}, undefined, env);
  let input: unknown;
  try {
    const text = decodeText(await readFile(file));
    input = /^\.jsonc?$/i.test(extname(file)) ? parseJson(text) : await evaluate(text, resolve(file));
  } catch (error) {
    throw new ConfigError(`${file}: ${messageOf(error)}`, { cause: error });
  }
  return resolveConfig(input, file, env);
}

/** Comments and trailing commas are allowed. */
function parseJson(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return value;
  const lines = text.slice(0, first.offset).split("\n");
  const where = `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
  throw new Error(`not valid JSON at ${where}: ${jsonFaultInWords(first.error)}`);
}

async function evaluate(source: string, filename: string): Promise<unknown> {
  const [{ createJiti }, worthit, energy] = await Promise.all([
    import("jiti"),
    import("../index.ts"),
    import("../energy.ts"),
  ]);
  // A config's "worthit" is always the running one, installed beside it or not.
  const jiti = createJiti(filename, {
    fsCache: false,
    virtualModules: { worthit, "worthit/energy": energy },
  });
  const module = await jiti.evalModule(source, { filename, async: true, forceTranspile: true });
  const exported =
    typeof module === "object" && module !== null && "default" in module ? module.default : undefined;
  if (exported === undefined)
    throw new Error("it needs a default export, such as export default defineConfig({ … })");
  return exported;
}
