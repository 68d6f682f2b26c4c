import { openIntake, savingsOf } from "@worthit/cases";
import { expect } from "vitest";
import { ownEvent } from "./flows.ts";
import { until } from "./site.ts";

export const ROOMY = { expensive: { day: null }, nightly: { day: null }, subject: { day: null } };
export const nthOf = ({ body }) => Number(/Ticket (\d+)/.exec(JSON.stringify(body))?.[1]);

/** Sends the next events of a site, and waits until they have ended. Returns the last one's case. */
export async function sendMore(site, count, eventOf = (id) => ownEvent(id, {}, { subject: `s-${id}` })) {
  const intake = openIntake(site.system);
  const from = site.sent ?? 0;
  site.sent = from + count;
  await Promise.all(
    Array.from({ length: count }, (_, index) => intake({ event: eventOf(`${from + index}`) })),
  );
  await until(async () =>
    expect(await site.sql`select from worthit.cases where state = 'active'`).toHaveLength(0),
  );
  return site.case(`${site.sent - 1}`);
}

export const stepOf = async (site) => (await savingsOf(site.system)).steps[0];
export const codesOf = async (site) => (await site.alerts()).map(({ code }) => code);
