import { openIntake } from "@worthit/cases";
import { messageEvent } from "../support/messages.ts";
import { fastWorkerRate, median, onRig, waitFor } from "./rig/rig.ts";
import { onSimulatedRig } from "./rig/simulated.ts";

const ROUNDS = 3;
const RUN = { cases: 10_000, concurrency: 250 };
const LIMITED = { default: { budgets: { day: "100 USD", month: "1000 USD" } } };

export async function benchTenants() {
  return { perSecond: await throughput(), fast: await turns("fast"), expensive: await turns("expensive") };
}

/** One fast worker's cases a second, with no tenants and with a thousand, taking turns. */
function throughput() {
  return onRig(async (rig) => {
    const stub = await rig.stub();
    const eventOf = (index) => messageEvent(`m-${index}`, undefined, { tenant: `t-${index % 1000}` });
    const rates = { none: [], thousand: [] };
    for (let round = 0; round < ROUNDS; round += 1) {
      for (const [name, config] of Object.entries({ none: {}, thousand: { tenants: LIMITED } }))
        rates[name].push(
          Math.round((await fastWorkerRate(rig, stub, { ...RUN, config, eventOf })).perSecond),
        );
    }
    return {
      none: rates.none.join(" "),
      thousand: rates.thousand.join(" "),
      ratio: +(median(rates.thousand) / median(rates.none)).toFixed(2),
    };
  });
}

/** How many calls a newcomer waits behind 10,000 cases, and how two busy tenants of weights 3 and 1 then share the calls. */
function turns(queue) {
  return onSimulatedRig({ record: true, latencyMs: 20 }, async (rig, simulator) => {
    const site = await rig.worthit(simulator.env, { tenants: { three: { weight: 3 } } });
    const eventOf = (tenant) => (index) => ({ id: `of-${tenant}-${index}`, type: queue, tenant });
    const called = () => simulator.requests.map(({ body }) => /of-([a-z]+)/.exec(JSON.stringify(body))[1]);
    const moreCalls = (count, from = simulator.requests.length) =>
      waitFor(() => simulator.requests.length >= from + count, 10);
    await site.preload(10_000, eventOf("one"));
    await site.start("worker", queue);

    const waits = [];
    for (const tenant of ["a", "b", "c", "d", "e"]) {
      await moreCalls(200);
      const before = simulator.requests.length;
      await openIntake(site.system)({ event: eventOf(tenant)(0) });
      await moreCalls(400);
      waits.push(called().indexOf(tenant) - before);
    }

    await site.preload(4000, eventOf("three"));
    const from = simulator.requests.length;
    await moreCalls(3000);
    const shared = called().slice(from, from + 3000);
    const three = shared.filter((tenant) => tenant === "three").length;
    await site.system.close();
    return { newcomerWaits: waits.join(" "), threeToOne: +(three / (shared.length - three)).toFixed(2) };
  });
}
