import { expect, test } from "vitest";
import { isBuiltFrom, mentions } from "../src/privacy/mentions.ts";

test.each([
  ['{"subject":"member-17","data":{', "member-17", true],
  ["a note from member-17.", "member-17", true],
  ['["json","{\\"subject\\":\\"17\\"}"]', "17", true],
  ["{'subject': 17, 'data'", "17", true],
  ['{"subject":"\\u0218tefan Pop"', "Ștefan Pop", true],
  ['{"subject":"a.b+(c)"', "a.b+(c)", true],
  ['{"subject":"member-170"', "member-17", false],
  ['{"subject":"ex-member-17"', "member-17", false],
  ['{"subject":"ana@example.org.uk"', "ana@example.org", false],
  ['{"subject":"9","data":{"kwh":17,', "17", false],
  ['{"subject":"ana maria"', "ana", false],
])("%s is about %s: %s", (body, subject, expected) => {
  expect(mentions(body, subject)).toBe(expected);
});

test("an id is built from a name only if it has all of it, and no more", () => {
  const ids = ["member-17", "member-17/3", "m_member-17-3", "member-170/3", "m-1"];
  expect(ids.filter((id) => isBuiltFrom(id, "member-17"))).toEqual(ids.slice(0, 3));
});
