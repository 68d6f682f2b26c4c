import { writeFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { ask, askEvent } from "../support/flows.ts";
import { openSite } from "../support/site.ts";

const range = (count) => Array.from({ length: count }, (_, index) => index);

test("a backfill is priced before it is sent, shows its progress, and is cancelled by its tag", async () => {
  const site = await openSite({ config: { flows: [ask, "message"] } });
  await site.run();
  await writeFile(
    `${site.folder}/ask.js`,
    `import { defineFlow, z } from "worthit";
     const run = ({ id }, { step }) => step.claude("answer", { model: "answer", prompt: "Case " + id, worth: { minutes: 6 } });
     export default { redisPrefix: "${site.system.config.redisPrefix}", flows: [defineFlow({ type: "ask", data: z.unknown(), run })] };`,
  );
  const lines = (from, to) =>
    range(to - from)
      .map((nth) => JSON.stringify(askEvent(`a-${from + nth}`)))
      .join("\n");
  const send = async (input, ...args) =>
    (await site.cli(["send", "-", "--config", "ask.js", "--tag", "march", ...args], { input })).stdout;

  const first = JSON.parse(await send(`${lines(0, 20)}\n{"id":"x"}`, "--estimate", "--json"));
  expect(first).toMatchObject({
    events: 21,
    rejected: 1,
    flows: [{ events: 20, basis: "steps", stoppedAt: [] }],
  });
  expect([Number(first.costUsd) > 0, await site.cases()]).toEqual([true, []]);

  await send(lines(0, 20));
  await site.rests(20);
  const [progress] = await site.json("progress", "march");
  expect(progress).toMatchObject({
    cases: 20,
    states: { done: 20 },
    costUsd: site.simulator.bill().totalUsd,
  });
  const second = JSON.parse(await send(lines(0, 60), "--estimate", "--json"));
  expect(second).toMatchObject({ duplicates: 20, flows: [{ events: 40, basis: "history" }] });
  expect(Number(second.costUsd)).toBeCloseTo(2 * Number(progress.costUsd), 7);

  await site.push(...range(20).map((nth) => askEvent(`n-${nth}`, {}, { tag: "march", defer: true })));
  await site.rests(40);
  expect((await site.cli(["progress", "march"])).stdout).toMatch(
    /\[#{15}\.{15}\] 20\/40\n20 done, 20 waiting for the night\n.*is expected in all/,
  );

  const cancel = (tag) => site.cli(["cancel", "--tag", tag, "--by", "ana"]);
  expect(await cancel("marhc")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('No case has the tag "marhc".'),
  });
  expect(await cancel("march")).toMatchObject({ code: 0, stdout: expect.stringContaining("20 cases") });
  expect(await cancel("march")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Cancelled 0 cases"),
  });
});
