import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { IANAZone } from "luxon";

export const CONFIG_FILE = "worthit.config.ts";

export const FILES = {
  [CONFIG_FILE]: "budgets, models and flows",
  "flows/support.ts": "a support flow: template, Claude or a person",
  "flows/support.examples.ts": "what the simulator learns from",
  "flows/support.test.ts": "the flow's test, which needs no servers",
  "events.jsonl": "three sample events",
  ".env.example": "the keys for live models",
  ".gitignore": "keeps keys and local data out of Git",
  "tsconfig.json": "for the type check and the test",
};

/** Templates lie beside the built command. Their names have no leading dot, since npm would not pack a .gitignore. */
const templateOf = (file: string): URL =>
  new URL(`templates/${file.replace(/^\./, "")}.tmpl`, import.meta.url);

/** Writes a file from its template. False if there is one already, which is left as it is. */
export async function create(file: string): Promise<boolean> {
  const template = await readFile(templateOf(file), "utf8");
  await mkdir(dirname(file), { recursive: true });
  try {
    await writeFile(file, template.replace("{{timeZone}}", JSON.stringify(machineZone())), { flag: "wx" });
    return true;
  } catch (error) {
    if (error instanceof Error && "code" in error && error.code === "EEXIST") return false;
    throw error;
  }
}

/** A machine with an empty or unknown TZ has a zone that the config would refuse. */
function machineZone(): string {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  return timeZone && IANAZone.isValidZone(timeZone) ? timeZone : "UTC";
}
