import { reportOf, today } from "@worthit/cases";
import { costOf, PRICE_TABLE, toUsd } from "@worthit/ledger";
import { DEMOS } from "@worthit/sdk/demo";
import { message } from "@worthit/sdk/energy";
import { waitFor } from "./rig/rig.ts";
import { onSimulatedRig } from "./rig/simulated.ts";

const MESSAGES = 1000;
const ALONE = ["claude-haiku-5-5", "claude-sonnet-5", "claude-opus-5-5"];

/** The demo day's messages, over and over, beside one call each to a single model. Tokens and mix are simulated. */
export function benchCost() {
  return onSimulatedRig({ examples: message.examples }, async (rig, simulator) => {
    const day = DEMOS.day(new Date())
      .waves.flat()
      .filter(({ type }) => type === "message");
    const site = await rig.worthit(simulator.env);
    await site.preload(MESSAGES, (index) => ({
      ...day[index % day.length],
      id: `m-${index}`,
      subject: `s-${index}`,
      defer: false,
    }));
    await Promise.all([
      site.start("worker", "fast"),
      site.start("worker", "expensive", "--concurrency", "100"),
    ]);
    await waitFor(async () => (await site.count("active")) === 0);

    const { costUsd, routes } = await reportOf(site.system, await today(site.system));
    const [usage] = await site.system.db.sql`
      select avg(input_tokens)::int as input_tokens, avg(output_tokens)::int as output_tokens
      from worthit.ledger where step = 'answer' and kind = 'call'`;
    await site.system.close();
    const alone = ALONE.map((model) => [model, toUsd(BigInt(MESSAGES) * costOf(PRICE_TABLE[model], usage))]);
    return {
      routes,
      tokensAMessageAlone: { ...usage },
      usd: { worthit: costUsd, ...Object.fromEntries(alone) },
    };
  });
}
