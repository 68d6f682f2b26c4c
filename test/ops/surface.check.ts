import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { surfaceInSchemas } from "../surface/from-schemas.ts";
import { surfaceInSource } from "../surface/from-source.ts";

const FILE = new URL("../surface/surface.txt", import.meta.url);

test("every public name that was ever recorded is still there (UPDATE_SURFACE=1 records new ones)", () => {
  const today = new Set([...surfaceInSource(), ...surfaceInSchemas()]);
  const recorded = readFileSync(FILE, "utf8").split("\n").filter(Boolean);
  if (process.env.UPDATE_SURFACE)
    writeFileSync(FILE, `${[...new Set([...recorded, ...today])].sort().join("\n")}\n`);
  else expect(recorded).not.toEqual([]);

  const removed = recorded.filter((name) => !today.has(name));
  expect(removed, "Users rely on these. Keep each beside whatever replaces it").toEqual([]);
}, 300_000);
