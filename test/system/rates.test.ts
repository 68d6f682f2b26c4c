import { resolveConfig } from "@worthit/sdk/config";
import { expect, test } from "vitest";
import { rateFrom } from "../../packages/energy/src/national-bank.ts";
import { messageEvent, routeTo } from "../support/messages.ts";
import { openReceiver } from "../support/receiver.ts";
import { openSite, until } from "../support/site.ts";

const HOME_PAGE = "<!DOCTYPE html><html><body><p>USD 4.9<br></body></html>";

function feedOf(rates, { namespace = "https://www.bnr.ro/xsd", attributes = "" } = {}) {
  const cubes = Object.entries(rates).map(
    ([day, lei]) =>
      `<Cube date="${day}"><Rate currency="EUR">5.2</Rate><Rate currency="USD" ${attributes}>${lei}</Rate></Cube>`,
  );
  return `<?xml version="1.0"?><DataSet xmlns="${namespace}"><Body>${cubes.join("")}</Body></DataSet>`;
}

async function siteWith(body) {
  const bank = await openReceiver(() => ({ body }));
  const config = { usdRate: "bnr", bnr: { url: bank.url } };
  const site = await openSite({ config, script: routeTo("template") });
  await site.setClock("2030-03-04T13:00:00Z");
  return { bank, site };
}

/** Sends messages until one is booked at the rate, since a process takes a moment to learn it. */
const booksAt = (site, usdRate) =>
  until(async () => {
    const id = crypto.randomUUID();
    await site.push(messageEvent(id));
    await site.reaches(id, "done");
    expect(await site.ledger({ eventId: id })).toMatchObject([{ usdRate }, { usdRate }]);
  });

test("one process fetches each day, all book at its rate, and a bad feed leaves the last good one", async () => {
  const { bank, site } = await siteWith(feedOf({ "2030-03-04": "4.8000" }));
  await Promise.all([site.run(["ingest", "fast"]), site.run([])]);
  await booksAt(site, "4.8");
  expect(bank.requests).toHaveLength(1);

  bank.answer = () => ({ body: feedOf({ "2030-03-05": "4.9000" }) });
  await site.setClock("2030-03-05T13:00:00Z");
  await booksAt(site, "4.9");
  expect(bank.requests).toHaveLength(2);
  expect(await site.alerts()).toEqual([]);

  bank.answer = () => ({ body: feedOf({ "2030-03-12": "9.4000" }) });
  await site.setClock("2030-03-12T13:00:00Z");
  const stale = { code: "rate_stale", message: expect.stringMatching(/4\.9 RON.*2030-03-05.*not plausible/) };
  await until(async () => expect(await site.alerts()).toMatchObject([stale]));
  await booksAt(site, "4.9");
  expect((await site.ledger()).map(({ usdRate }) => usdRate)).toContain("4.8");

  await site.push(messageEvent("fire", "Iese fum din invertor și miroase a ars!"));
  await site.reaches("fire", "waiting");
  await site.json("approve", "fire", "--by", "operator");
  expect(await site.ledger({ eventId: "fire" })).toMatchObject([{ usdRate: "4.9" }]);
});

test("before any rate is known, work goes on at 4.6, with an alert", async () => {
  const { site } = await siteWith(HOME_PAGE);
  await site.run(["ingest", "fast"]);
  const unknown = { code: "rate_stale", message: expect.stringContaining("No exchange rate is known yet") };
  await until(async () => expect(await site.alerts()).toMatchObject([unknown]));
  await booksAt(site, "4.6");
});

test.each([
  ["the old namespace", feedOf({ "2030-03-04": "4.7" }, { namespace: "http://www.bnr.ro/xsd" }), "4.7"],
  ["a multiplier", feedOf({ "2030-03-04": "470" }, { attributes: 'multiplier="100"' }), "4.7"],
  ["a day to come", feedOf({ "2030-03-05": "4.8", "2030-03-01": "4.7", "2030-02-28": "4.6" }), "4.7"],
  ["a page", HOME_PAGE, undefined],
  ["half a file", feedOf({ "2030-03-04": "4.7" }).slice(0, -10), undefined],
  ["a dash", feedOf({ "2030-03-04": "-" }), undefined],
  ["a leap", feedOf({ "2030-03-04": "5.5" }), undefined],
])("a feed with %s", (_, xml, usdRate) => {
  expect(rateFrom(xml, "2030-03-04", { day: "2030-03-01", usdRate: "4.6" }).rate?.usdRate).toBe(usdRate);
});

test("the bank's rate is for RON only", () => {
  expect(() => resolveConfig({ usdRate: "bnr", currency: "EUR" })).toThrow('usdRate: "bnr" gives RON');
  expect(() => resolveConfig({ usdRate: 0 })).toThrow("usdRate: cannot be zero");
});
