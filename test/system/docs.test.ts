import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const read = (path) => readFileSync(path, "utf8");
const prose = (page) => read(page).replace(/^```[\s\S]*?^```/gm, "");
const pages = [
  "README.md",
  "CONTRIBUTING.md",
  ...readdirSync("docs", { recursive: true }).map((name) => join("docs", name)),
].filter((path) => path.endsWith(".md"));

function linksIn(page) {
  return [...prose(page).matchAll(/\[([^\]]+)\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(
    ([, text, path, anchor]) => ({
      page,
      text,
      anchor,
      target: path ? join(dirname(page), path) : page,
    }),
  );
}

const anchorsIn = (page) =>
  [...prose(page).matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

/** Each test's title, alone and after that of the suite above it. */
function titlesIn(source) {
  let suite = "";
  return [...source.matchAll(/(\bdescribe|\btest|\]\))\(\s*"([^"]+)"/g)].flatMap(([, opener, title]) => {
    if (opener !== "describe") return [title, `${suite} ${title}`];
    suite = title;
    return [];
  });
}

test("each link in the docs leads to a file, and to a heading if it names one", () => {
  const links = pages.flatMap(linksIn);
  expect(links.length).toBeGreaterThan(100);
  expect(
    links.filter(
      ({ target, anchor }) => !existsSync(target) || (anchor && !anchorsIn(target).includes(anchor)),
    ),
  ).toEqual([]);
});

test("each test that the promises name is in the file that they link to", () => {
  const tests = linksIn("docs/concepts/promises.md").filter(({ target }) => target.endsWith(".ts"));
  expect(tests.length).toBeGreaterThanOrEqual(17);
  expect(tests.filter(({ text, target }) => !titlesIn(read(target)).includes(text))).toEqual([]);
});

test("each of the 25 faults that users of similar systems reported still stands above a test", () => {
  const files = ["test", "packages"]
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
    .filter((path) => /\.(test|check)\.ts$/.test(path) && !path.includes("node_modules"));
  const reports = files.flatMap((path) =>
    [...read(path).matchAll(/as reported in (https:\S+)(?=(?:\s+\/\/.*)*\s+test\b)/g)].map(([, url]) => url),
  );
  expect(new Set(reports).size).toBe(25);
});
