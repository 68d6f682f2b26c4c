import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beginNight, nightStatus, savingsOf } from "@worthit/cases";
import { costOf, PRICE_TABLE, toUsd } from "@worthit/ledger";
import { parse } from "csv-parse/sync";
import { seeded } from "../support/savings.ts";
import { median, waitFor } from "./rig/rig.ts";
import { onSimulatedRig } from "./rig/simulated.ts";

const [CASES, A_NIGHT_AFTER, SEEDS] = [10_000, 500, [1, 2, 3, 4, 5]];
const STRONG = "claude-opus-5";

/** In the first set the strong answers and their cost are recorded. In the second the gold label stands in, on as many tokens as Jev read. */
const SETS = {
  "commit-triage-jev-vs-opus.csv": (row) => ({
    strong: row.llm_pred,
    inputTokens: Math.round(row.llm_cost_usd / 5e-6) - 5 * 20,
  }),
  "banking77.csv": (row) => ({ strong: row.gold, inputTokens: Number(row.input_tokens) }),
};

/** Recorded Jev answers, resampled, through the whole system. The simulator gives each case its recorded answers and tokens. */
export async function benchSavings() {
  const folder = process.env.WORTHIT_TEST_DATA;
  if (!folder) return "Skipped: set WORTHIT_TEST_DATA to the public test data's folder.";
  const figures = {};
  for (const [file, strongOf] of Object.entries(SETS)) {
    const rows = parse(readFileSync(join(folder, "jev", file)), { columns: true }).map((row) => ({
      cheap: row.pred,
      confidence: Number(row.confidence),
      cheapTokens: Number(row.input_tokens),
      outputTokens: 20,
      ...strongOf(row),
    }));
    const runs = [];
    for (const seed of SEEDS) runs.push(await replay(rows, seeded(seed)));
    figures[file] = Object.fromEntries(
      Object.keys(runs[0]).map((name) => [
        name,
        `${median(runs.map((run) => run[name]))} (${runs.map((run) => run[name]).join(" ")})`,
      ]),
    );
  }
  return figures;
}

function replay(rows, random) {
  const cases = Array.from({ length: CASES }, () => rows[Math.floor(random() * rows.length)]);
  const options = [...new Set(rows.flatMap(({ cheap, strong }) => [cheap, strong]))];
  return onSimulatedRig({ batchMs: 1 }, async (rig, simulator) => {
    simulator.script(({ provider, kind, body }) => {
      if (kind !== "call" && kind !== "batch_item") return undefined;
      const { cheap, confidence, cheapTokens, strong, inputTokens, outputTokens } =
        cases[/Case (\d+)/.exec(JSON.stringify(body.state ?? body.messages))[1]];
      return provider === "jev"
        ? { answers: { topic: { choice: cheap, confidence } }, usage: { inputTokens: cheapTokens } }
        : { json: { topic: strong }, usage: { inputTokens, outputTokens } };
    });
    const site = await rig.worthit(simulator.env, { models: { analysis: STRONG } });
    await Promise.all(["fast", "expensive", "nightly"].map((queue) => site.start("worker", queue)));
    for (let from = 0; from < CASES; from += A_NIGHT_AFTER) {
      await site.preload(A_NIGHT_AFTER, (index) => ({
        id: `${from + index}`,
        type: "sort",
        data: { options },
      }));
      await waitFor(async () => (await site.count("active")) === 0, 50);
      await beginNight(site.system);
      await waitFor(async () => (await nightStatus(site.system)).night === null, 50);
    }

    const answers = await site.system.db.sql`
      select event_id, result from worthit.steps join worthit.cases on id = case_id where name = 'sorted'`;
    const [{ costUsd, strongAloneUsd, threshold }] = (await savingsOf(site.system)).steps;
    await site.system.close();
    if (costUsd !== simulator.bill().totalUsd)
      throw new Error("The step's cost is not the simulator's bill.");
    const alone = (model) =>
      Number(toUsd(cases.reduce((sum, usage) => sum + costOf(PRICE_TABLE[model], usage), 0n)));
    const rounded = (figure) => +figure.toFixed(3);
    return {
      agreement:
        answers.filter(({ eventId, result }) => result.result.choice === cases[eventId].strong).length /
        CASES,
      costShare: rounded(costUsd / alone(STRONG)),
      estimatedShare: rounded(costUsd / strongAloneUsd),
      threshold,
      usd: rounded(Number(costUsd)),
      strongAloneUsd: rounded(alone(STRONG)),
      haikuAloneUsd: rounded(alone("claude-haiku-5-5")),
    };
  });
}
