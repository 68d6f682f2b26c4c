import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "@worthit/cases";
import { beginNight, nightStatus, openIntake, progressOf, savingsOf } from "@worthit/cases";
import { choice, defineFlow } from "@worthit/flow";
import { QUEUES } from "@worthit/ledger";
import { resolveConfig } from "@worthit/sdk/config";
import type { Script } from "@worthit/simulator";
import { prepareWorker } from "@worthit/worker";
import Big from "big.js";
import { z } from "zod";
import { percent } from "../print/savings.ts";
import type { Stack } from "./stack.ts";

const TOPICS = { delivery: "Where an order is", refund: "Money back", account: "Signing in", other: null };
const question = choice("What is the ticket about?", TOPICS);

const ticket = defineFlow({
  type: "ticket",
  data: z.object({ text: z.string() }),
  async run({ data }, { step }) {
    const topic = await step.classify("topic", {
      state: data.text,
      question,
      strong: "analysis",
      worth: { minutes: 2 },
    });
    await step.note("sorted", { result: { topic: topic.ok ? topic.choice : null } });
  },
});

export const savingsDemoConfig = (): Config =>
  resolveConfig({
    flows: [ticket],
    currency: "USD",
    worthIt: { pace: true },
    budgets: { expensive: { day: "50 USD" }, nightly: { day: "50 USD" } },
  });

/** The two simulated models. The cheap one is sure of most tickets, and is wrong mostly where it is not. */
export const savingsDemoScript: Script = ({ provider, body }) => {
  const nth = /Ticket (\d+)/.exec(JSON.stringify(body))?.[1];
  if (nth === undefined) return undefined;
  const [sureness = 0, luck = 0, pick = 0] = [...hash("sha256", nth, "buffer")].map((byte) => byte / 256);
  const options = Object.keys(TOPICS);
  const topicAt = (shift: number): string =>
    options[(Math.floor(pick * options.length) + shift) % options.length] ?? "other";
  if (provider !== "jev") return { json: { topic: topicAt(0) } };
  const confidence = Number((1 - 0.7 * sureness ** 4).toFixed(2));
  return { answers: { topic: { choice: topicAt(luck < 0.7 * (1 - confidence) ? 1 : 0), confidence } } };
};

const DAYS = 8;
const TICKETS_A_DAY = 250;

/** Sends some days of tickets with a night after each, and tells how each day went. */
export async function playSavingsDemo(
  { system, env }: Stack,
  signal: AbortSignal,
  tell: (line: string) => Promise<void>,
): Promise<void> {
  const workers = await Promise.all(QUEUES.map((queue) => prepareWorker(queue, system.config, env)(system)));
  const intake = openIntake(system);
  async function until(isSo: () => Promise<boolean>): Promise<void> {
    while (!(await isSo())) await sleep(50, undefined, { signal });
  }

  try {
    await tell("day  tickets  threshold  samples  by the cheap model  $ a ticket, audits included");
    let before = { cheapAnswers: 0, costUsd: "0" };
    for (let day = 1; day <= DAYS; day += 1) {
      const ids = Array.from({ length: TICKETS_A_DAY }, (_, index) => `${day * TICKETS_A_DAY + index}`);
      await Promise.all(
        ids.map((id) =>
          intake({ event: { id, type: "ticket", tag: `${day}`, data: { text: `Ticket ${id}` } } }),
        ),
      );
      await until(async () => (await progressOf(system, `${day}`)).states.done === TICKETS_A_DAY);
      await beginNight(system);
      await until(async () => (await nightStatus(system)).night === null);

      const [now] = (await savingsOf(system)).steps;
      if (!now) throw new Error("The demo's step has no cascade.");
      const each = new Big(now.costUsd).minus(before.costUsd).div(TICKETS_A_DAY);
      const cheap = percent((now.cheapAnswers - before.cheapAnswers) / TICKETS_A_DAY);
      const cells = [
        `${day}`.padEnd(3),
        `${now.cases}`.padStart(7),
        `${now.threshold ?? "none"}`.padStart(9),
        `${now.samples}`.padStart(7),
        cheap.padStart(18),
        each.toFixed(5),
      ];
      await tell(
        `${cells.join("  ")} ${"#".repeat(Math.round(each.times(now.cases).div(now.strongAloneUsd).times(30).toNumber()))}`,
      );
      before = now;
    }
  } finally {
    await Promise.all(workers.map((worker) => worker.stop()));
  }
}
