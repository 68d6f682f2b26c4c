import { definePipeline, defineSpecialist, defineTool } from "@worthit/flow";
import { demoBookings } from "@worthit/reservo";
import { defineFlow, z } from "@worthit/sdk";
import { describe, expect, test } from "vitest";
import { bookingEvent, CALLS, expectOneBooking, storedBookings } from "../support/bookings.ts";
import { openSite, sumOf } from "../support/site.ts";

const ROLES = ["ingest", "expensive", "nightly"];

const callsOf = async (site, id) =>
  (await site.ledger()).filter(({ caseId, kind }) => caseId === id && kind !== "outcome");

describe("a booking", () => {
  test("is quoted, cleared and confirmed in seven calls, and its case shows each stage", async () => {
    const site = await openSite({ config: { flows: ["booking"] } });
    await site.run(ROLES);
    const results = [];
    for (const event of demoBookings()) {
      await site.push(event);
      results.push((await expectOneBooking(site, event.id)).result);
      expect((await callsOf(site, event.id)).map(({ step }) => step)).toEqual(CALLS);
    }
    const cleared = {
      cancellation_policy: expect.stringContaining("50%"),
      cleared_to_book: true,
      confirmed: true,
    };
    expect(results).toMatchObject([
      { ...cleared, member: "Ana", price_cents: 6000, booking_id: 1 },
      { ...cleared, member: "Sofía", price_cents: 25600, booking_id: 2 },
    ]);
    await site.expectBalanced();

    const { stdout } = await site.cli(["case", "booking-ana"]);
    const quoteUsd = sumOf((await callsOf(site, "booking-ana")).slice(0, 2));
    const quote = stdout.split("\n\n").find((section) => section.includes("Stage quote"));
    expect(quote).toContain(`2 model calls, $${quoteUsd}`);
    expect(quote).toMatch(
      /task +Find the price.*tool call +get_quote.*result +\{ "price_cents": 6000 \}.*final text/s,
    );
    expect(quote).toMatch(/payload +room: "Focus".*price_cents: 6000\n/);
    expect(stdout.match(/(?<=Stage )\w+/g)).toEqual(["quote", "validate_policy", "confirm", "reply"]);
  });

  /** The simulator bills this call so much that the day's budget has no room for the next. */
  async function spentAt(call, budgets = {}) {
    const site = await openSite({
      config: { flows: ["booking"], budgets: { expensive: { day: "0.07 USD" }, ...budgets } },
    });
    let calls = 0;
    site.simulator.script(() => ({
      usage: { inputTokens: 1, outputTokens: calls++ === CALLS.indexOf(call) ? 4096 : 1 },
    }));
    await site.run(ROLES);
    await site.push(bookingEvent("b-1"));
    return site;
  }

  test.each([
    ["booking/validate_policy/turn-1", 0],
    ["booking/confirm/turn-1", 1],
  ])(
    "waits when the money runs out after %s, and goes on at night from the next turn",
    async (call, booked) => {
      const site = await spentAt(call);
      const byDay = CALLS.indexOf(call) + 1;
      const waiting = await site.reaches("b-1", "deferred");
      expect(waiting).toMatchObject({ waitingFor: "budget", reply: null });
      expect(waiting.steps.at(-1)).toMatchObject({ name: CALLS[byDay], finishedAt: null });
      expect(await storedBookings(site)).toHaveLength(booked);

      await site.night();
      const done = await expectOneBooking(site, "b-1");
      expect((await callsOf(site, "b-1")).map(({ step, queue }) => [step, queue])).toEqual(
        CALLS.map((step, index) => [step, index < byDay ? "expensive" : "nightly"]),
      );
      expect(done.steps.filter(({ detail }) => detail?.weighing)).toMatchObject([{ name: "booking" }]);
      await site.expectBalanced();
    },
  );

  test("is reported by the template when it was made and no money is left to word the reply", async () => {
    const site = await spentAt("booking/confirm/turn-1", { nightly: { day: "0 USD" } });
    await site.rests(1);
    await site.night();
    const { reply } = await expectOneBooking(site, "b-1");
    expect(reply).toMatch(/^Thank you for booking, b-1\. Cancelling is free/);
    expect((await callsOf(site, "b-1")).map(({ step }) => step)).toEqual(CALLS.slice(0, 5));
    await site.expectBalanced();
  });
});

describe("a tool that needs approval", () => {
  const Refund = z.object({ amount: z.string() });

  async function askedToRefund() {
    const paid = [];
    const tool = defineTool({
      name: "pay_back",
      description: "Refunds an amount.",
      input: Refund,
      output: Refund,
      effect: {
        report: ({ amount }) => `We have refunded ${amount} RON.`,
        approval: ({ amount }) => ({ title: "A refund", minutes: 1, amount, currency: "RON" }),
        withAmount: (_, amount) => ({ amount }),
      },
      run(input) {
        paid.push(input.amount);
        return input;
      },
    });
    const specialist = defineSpecialist({ name: "clerk", expertise: "You handle refunds.", tools: [tool] });
    const pipeline = definePipeline({ name: "refund", input: Refund, worth: { minutes: 8 } })
      .stage({
        name: "pay",
        specialist,
        tool,
        task: () => "Refund.",
        input: (all) => all,
        extract: (all) => all,
      })
      .reply({ template: () => "We are sorry." });
    const run = ({ data }, { step }) => pipeline.run(step, data);
    const site = await openSite({
      config: { flows: [defineFlow({ type: "refund", data: Refund, queue: "expensive", run })] },
    });
    await site.run(ROLES);
    await site.push({ id: "r-1", type: "refund", data: { amount: "12.50" } });
    await site.reaches("r-1", "waiting");
    expect(await site.inbox()).toMatchObject([{ proposal: { tool: "pay_back", amount: "12.50" } }]);
    expect(paid).toEqual([]);
    return { site, paid };
  }

  test("runs once a person approves, with the amount that they gave", async () => {
    const { site, paid } = await askedToRefund();
    await site.decide("r-1", { amount: "10.00" });
    const { reply } = await site.reaches("r-1", "done");
    expect(paid).toEqual(["10.00"]);
    expect(reply).toContain("We have refunded 10.00 RON.");
    expect(site.calls("claude")).toHaveLength(3);
    await site.expectBalanced();
  });

  test("never runs after a rejection", async () => {
    const { site, paid } = await askedToRefund();
    await site.decide("r-1", { approved: false });
    expect(await site.reaches("r-1", "done")).toMatchObject({
      reply: null,
      findings: [{ code: "approval_rejected" }],
    });
    expect(paid).toEqual([]);
    await site.expectBalanced();
  });
});
