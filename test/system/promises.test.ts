import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const page = new URL("../../docs/promises.md", import.meta.url);
const links = [...readFileSync(page, "utf8").matchAll(/\[([^\]]+)\]\((\.\.\/[^)]+)\)/g)];

/** Each test's title, alone and after that of the suite above it. */
function titlesIn(source) {
  let suite = "";
  return [...source.matchAll(/(\bdescribe|\btest|\]\))\(\s*"([^"]+)"/g)].flatMap(([, opener, title]) => {
    if (opener !== "describe") return [title, `${suite} ${title}`];
    suite = title;
    return [];
  });
}

test("each test that docs/promises.md names is in the file that it links to", () => {
  expect(links.length).toBeGreaterThan(25 + 9);
  const missing = links.filter(
    ([, title, path]) => !titlesIn(readFileSync(new URL(path, page), "utf8")).includes(title),
  );
  expect(missing.map(([link]) => link)).toEqual([]);
});
