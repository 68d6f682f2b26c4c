import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { flowOf } from "../support/flows.ts";
import { openSite, sumOf, until } from "../support/site.ts";
import { codesOf, nthOf, ROOMY, sendMore, stepOf } from "../support/tickets.ts";

describe("worthit try", () => {
  const [STRONG, GOOD, POOR] = ["claude-opus-5-5", "claude-sonnet-5", "claude-haiku-5-5"];
  const grader = (rest) =>
    flowOf(({ id }, { step }) =>
      step.ask("grade", {
        model: "analysis",
        system: "Grade it.",
        prompt: `Ticket ${id}`,
        maxTokens: 200,
        worth: { minutes: 5 },
        ...rest,
      }),
    );
  const typed = grader({ schema: z.object({ grade: z.enum(["pass", "fail"]) }) });
  const failingOneIn = (rates) => (call) => ({
    json: { grade: nthOf(call) % rates[call.body.model] === 1 ? "fail" : "pass" },
  });

  async function withHistory(flow, count, script) {
    const site = await openSite({
      config: { flows: [{ ...flow, queue: "expensive" }], budgets: ROOMY },
      script: (call) => ({ usage: { outputTokens: 20 }, ...script(call) }),
    });
    await site.run();
    await sendMore(site, count);
    return site;
  }
  const modelOf = (view) => view.steps[0].calls[0].model;

  test("offers a model that agrees 98% of the time, refuses one at 90%, and applies with no restart until audits object", async () => {
    const site = await withHistory(typed, 300, failingOneIn({ [GOOD]: 50, [POOR]: 10 }));
    const command = ["try", "own/grade", "--model", GOOD, POOR];
    const [result] = await site.json(...command);
    expect(result).toMatchObject({
      offer: GOOD,
      candidates: [
        { agreed: 294, samples: 300, offered: true, judged: 0, differing: { length: 6 } },
        { agreed: 270, offered: false },
      ],
    });
    expect(result.candidates[0].costRatio).toBeCloseTo(0.5, 0);
    const trial = (await site.ledger()).filter(({ type }) => type === "(trial)");
    expect([sumOf(trial), trial.every(({ batch }) => batch)]).toEqual([result.spentUsd, true]);

    const { stdout, stderr } = await site.cli([...command, "--apply"]);
    expect(stderr).toContain("That should cost $");
    expect(stdout).toMatch(/294\/300.*offered\n.*refused.*"pass"} +{"grade":"fail"/s);
    expect(site.calls("claude")).toHaveLength(900);
    expect(modelOf(await sendMore(site, 20))).toBe(GOOD);
    await site.night();
    expect(await stepOf(site)).toMatchObject({
      kind: "applied",
      state: "in_force",
      cheapAnswers: 20,
      samples: 320,
    });

    site.simulator.script(failingOneIn({ [GOOD]: 2 }));
    await sendMore(site, 30);
    await site.night();
    await until(async () => expect(await codesOf(site)).toEqual(["saving_taken_back"]));
    expect(modelOf(await sendMore(site, 1))).toBe(STRONG);
    await site.expectBalanced();
  });

  test("judges prose in both orders, tries an edited prompt, and can be undone", async () => {
    const script = (call) => {
      const { system, messages, output_config: config } = call.body ?? {};
      if (!messages) return {};
      if (!config?.format)
        return {
          text: `The ticket is fine, and nothing more needs doing (${JSON.stringify(system).length}).`,
        };
      // This judge favours one position in one case.
      const { first } = JSON.parse(messages[0].content);
      return { json: { verdict: nthOf(call) === 7 && first.answer.includes("(11)") ? "different" : "same" } };
    };
    const site = await withHistory(grader(), 30, script);
    await writeFile(join(site.folder, "short.txt"), "\ufeffGrade.\r\n");
    const [result] = await site.json(
      "try",
      "own/grade",
      "--model",
      POOR,
      "--system",
      "short.txt",
      "--target",
      "0.8",
      "--apply",
    );
    expect(result).toMatchObject({
      applied: POOR,
      candidates: [{ agreed: 29, judged: 30, differing: [{ caseId: "7" }] }],
    });

    await sendMore(site, 1);
    expect(site.simulator.requests.at(-1).body).toMatchObject({ model: POOR, system: "Grade." });
    await site.night();
    expect(await stepOf(site)).toMatchObject({ samples: 31, losses: 1, judged: true });
    expect(await site.json("try", "--undo")).toMatchObject([{ undone: POOR }]);
    expect(modelOf(await sendMore(site, 1))).toBe(STRONG);
  });

  test("stays in its budget when answers cost more than expected, and goes on where it stopped", async () => {
    const site = await withHistory(typed, 40, (call) => ({
      ...failingOneIn({})(call),
      usage: { inputTokens: 10, outputTokens: call.body.model === STRONG ? 5 : 200 },
    }));
    const command = ["try", "own/grade", "--model", GOOD, "--json"];
    const cut = await site.cli([...command, "--budget", "0.01"]);
    expect(cut).toMatchObject({ code: 1, stderr: expect.stringContaining("the trial's --budget") });
    expect(Number(JSON.parse(cut.stdout).spentUsd)).toSatisfy((usd) => usd > 0 && usd <= 0.01);
    expect(JSON.parse((await site.cli(command)).stdout)).toMatchObject({
      open: 0,
      offer: null,
      candidates: [{ agreed: 40 }],
    });
    expect(site.calls("claude")).toHaveLength(80);
    expect(await site.cli(["try", "own/grade", "--model", "gpt"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('"gpt" is not'),
    });
    await site.expectBalanced();
  });
});
