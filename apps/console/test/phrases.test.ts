import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { discrepancy, invoice, message } from "../../../packages/energy/src/index.ts";
import { formatsFor } from "../web/formats.ts";
import { enginePhrases } from "../web/words/engine-ro.ts";

const romanian = { ...message.romanian, ...discrepancy.romanian, ...invoice.romanian };
const { say } = formatsFor("ro", "Europe/Bucharest", romanian);

test.each([
  [
    "Deferred. Not worth it now: worth 1.50 RON, costs 0.92, needs 3×.",
    "Amânat. Nu merită acum: valorează 1,50 RON, costă 0,92, prag 3×.",
  ],
  ["ana already approved it, at 2026-10-05T09:00:00.000Z.", "ana l-a aprobat deja, pe 05.10.2026, 12:00."],
  [
    'The danger list matched "done".\nA sentence of my own.',
    "Lista de pericole a găsit „done”.\nA sentence of my own.",
  ],
  ['a.csv: line 3: "-1" is negative.', 'a.csv: linia 3: "-1" este negativ.'],
  ['There is no case "$& {}".', 'Nu există cazul "$& {}".'],
])("%j is said in Romanian", (english, expected) => expect(say(english)).toBe(expected));

test("each sentence that has a translation still stands in the source", () => {
  const source = ["packages", "apps"]
    .flatMap((root) => readdirSync(root).map((name) => `${root}/${name}/src`))
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`))
    .filter((path) => path.endsWith(".ts") && !path.endsWith("romanian.ts"))
    .map((path) => readFileSync(path, "utf8"))
    .join("");
  // Short pieces are names, or are put together from parts.
  const pieces = Object.keys({ ...enginePhrases, ...romanian })
    .flatMap((phrase) => phrase.split(/\{\}|[,:;] /))
    .map((piece) => piece.trim())
    .filter((piece) => piece.split(" ").length > 4);
  expect(pieces.length).toBeGreaterThan(200);
  expect(pieces.filter((piece) => !source.includes(piece))).toEqual([]);
});
