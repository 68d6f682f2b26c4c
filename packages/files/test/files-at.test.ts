import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { filesAt } from "../src/files-at.ts";
import { collect } from "./support.ts";

function folderWith(...names) {
  const root = mkdtempSync(join(tmpdir(), "worthit-files-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const name of names) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), name);
  }
  return root;
}

test("reads a folder in order, each file once, without litter or loops", async () => {
  const root = folderWith("b.csv", "a/z.csv", ".DS_Store", ".git/x", "Thumbs.db", "~$b.xlsx", "__MACOSX/a");
  symlinkSync(root, join(root, "a/loop"));
  const found = await collect(filesAt([root, join(root, "b.csv")]));
  expect(found.map(({ name, bytes }) => [relative(root, name), String(bytes)])).toEqual([
    ["a/z.csv", "a/z.csv"],
    ["b.csv", "b.csv"],
  ]);
});

test("refuses a missing path and an empty folder, and reads a hidden file that is named", async () => {
  const root = folderWith(".events");
  expect(await collect(filesAt([join(root, "gone"), root, join(root, ".events")]))).toMatchObject([
    { kind: "refused", reason: "There is no such file or folder." },
    { kind: "refused", reason: "The folder holds no files." },
    { name: join(root, ".events") },
  ]);
});

test("reads standard input for a dash", () => {
  const module = new URL("../src/files-at.ts", import.meta.url).href;
  const script = `import { filesAt } from "${module}"; for await (const f of filesAt(["-"])) console.log(f.name + ": " + f.bytes);`;
  const output = execFileSync(process.execPath, ["--import=tsx", "--input-type=module", "-e", script], {
    input: "hello",
  });
  expect(String(output)).toBe("standard input: hello\n");
});
