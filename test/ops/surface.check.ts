import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { surfaceInSchemas } from "../surface/from-schemas.ts";
import { surfaceInSource } from "../surface/from-source.ts";
import { RELEASES } from "../upgrade/releases.ts";

const FILE = new URL("../surface/surface.txt", import.meta.url);

test("every public name is recorded, and every recorded one is still there (UPDATE_SURFACE=1 records new ones)", () => {
  const today = new Set([...surfaceInSource(), ...surfaceInSchemas()]);
  const recorded = readFileSync(FILE, "utf8").split("\n").filter(Boolean);
  if (process.env.UPDATE_SURFACE)
    writeFileSync(FILE, `${[...new Set([...recorded, ...today])].sort().join("\n")}\n`);
  else
    expect(
      [...today].filter((name) => !recorded.includes(name)),
      "These are not recorded yet",
    ).toEqual([]);

  const removed = recorded.filter((name) => !today.has(name));
  expect(removed, "Users rely on these. Keep each beside whatever replaces it").toEqual([]);
}, 300_000);

test.for(RELEASES)("surface.txt has every line of format version $format", ({ commit }, { skip }) => {
  const { status, stdout } = spawnSync("git", ["show", `${commit}:test/surface/surface.txt`], {
    encoding: "utf8",
  });
  skip(status !== 0, "This copy has no history, so the released lines cannot be read.");
  const recorded = new Set(readFileSync(FILE, "utf8").split("\n"));
  expect(stdout.split("\n").filter((line) => !recorded.has(line))).toEqual([]);
});
