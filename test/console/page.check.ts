import { demoDiscrepancies, demoInvoices } from "@worthit/energy";
import { defineFlow } from "@worthit/flow";
import { thresholdsInForce } from "@worthit/tuning";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { bookingEvent } from "../support/bookings.ts";
import { attached, pdf, png } from "../support/files.ts";
import { flowOf, ownEvent, question } from "../support/flows.ts";
import { messageEvent, routeTo } from "../support/messages.ts";
import { until } from "../support/site.ts";
import { executablePath, launchBrowser, signIn, violations } from "./browser.ts";
import { calibrate, openConsole } from "./support.ts";

const MARKUP = '<img src=x onerror="document.title=1"> <b>Indexul</b> e greșit';

if (!executablePath)
  process.stderr.write(
    "Skipping the console's browser tests: install Chromium, or set WORTHIT_TEST_BROWSER.\n",
  );

describe.skipIf(!executablePath)("the console in Chromium", () => {
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  async function siteWith(events, options) {
    const site = await openConsole(options);
    await site.run(["ingest", "fast", "expensive"]);
    await site.push(...events);
    await site.rests(events.length);
    return site;
  }

  test("draws a photo and a PDF beside the decision, and serves no file as a page", async () => {
    const page = { name: "a.html", mediaType: "text/html", base64: btoa("<script>alert(1)</script>") };
    const flow = flowOf((_, { step }) => step.human("pay", { title: "Pay it?", minutes: 1 }), {
      files: true,
    });
    const files = [attached(png(300, 200)), attached(pdf(2, "Total 12.50")), page];
    const site = await siteWith([ownEvent("c", {}, { files })], { config: { flows: [flow] } });
    const tab = await signIn(browser, site, "approver", "/?id=c");
    await until(async () =>
      expect(await tab.getByAltText("photo.png").evaluate((image) => image.naturalWidth)).toBe(300),
    );
    const hasInk = (canvas) =>
      canvas
        .getContext("2d")
        .getImageData(0, 0, canvas.width, canvas.height)
        .data.some((value, at, all) => value < 99 && all[at | 3] === 255);
    await until(async () => expect(await tab.locator("canvas").first().evaluate(hasInk)).toBe(true));
    expect(await violations(tab)).toEqual([]);

    const path = `/api/file?caseId=c&id=${(await site.case("c")).files[2].id}`;
    const { authorization } = await site.as("viewer");
    expect(
      Object.fromEntries((await site.request(path, { headers: { authorization } })).headers),
    ).toMatchObject({
      "content-type": "application/octet-stream",
      "content-disposition": expect.stringMatching(/^attachment/),
      "content-security-policy": expect.stringContaining("sandbox"),
    });
  });

  test("fills a form for a second approver, shows what was asked, and cancels a tag from its progress bar", async () => {
    const form = z.object({
      account: z.enum(["energy", "repairs"]),
      share: z.number(),
      checked: z.boolean(),
    });
    const flow = flowOf(async (_, { step }) => {
      await step.claude("read", question("Read this invoice"));
      await step.human("book", { title: "Book it?", minutes: 1, form, approvers: 2 });
      await step.waitFor("paid", { timeout: "14d" });
    });
    const site = await siteWith([ownEvent("c", {}, { tag: "march" })], { config: { flows: [flow] } });
    const first = await signIn(browser, site, "approver", "/?id=c");
    await first.getByLabel("account").selectOption("repairs");
    await first.getByLabel("share").fill("0.5");
    await first.getByRole("button", { name: "Approve", exact: true }).click();
    await first.getByText("1 more must follow").waitFor();

    const second = await signIn(browser, site, "approver-2", "/?id=c");
    await second.getByText("So far: approver.").waitFor();
    expect(await violations(second)).toEqual([]);
    await second.getByRole("button", { name: "Approve", exact: true }).click();
    await site.reaches("c", "sleeping");
    expect((await site.outcomes("c")).at(-1).data.values).toEqual({
      account: "repairs",
      share: 0.5,
      checked: false,
    });

    await second.goto("/case?id=c");
    await second.getByText("What was sent").click();
    await second.getByText("Read this invoice").waitFor();
    await second.getByText("Signal: paid").waitFor();
    await second.getByRole("link", { name: "march" }).click();
    await second.getByText("0 / 1").waitFor();
    await second.getByText("Cancel all that are open").click();
    await second.getByRole("button", { name: "Cancel for good" }).click();
    await second.getByText("1 / 1").waitFor();
  });

  test("approves with an edit by keyboard, opens the next item, and loses a race gracefully", async () => {
    const events = [messageEvent("m-1", MARKUP), messageEvent("m-2", "Al doilea mesaj")];
    const site = await siteWith(events, { script: routeTo("person") });
    const page = await signIn(browser, site, "approver", "/?id=m-1");
    await page.getByText(MARKUP, { exact: true }).waitFor();
    expect(await page.locator("main img, main blockquote b").count()).toBe(0);

    await page.getByRole("button", { name: "Approve", exact: true }).click({ trial: true });
    await page.keyboard.press("e");
    await page.keyboard.press("ControlOrMeta+a");
    await page.keyboard.type("Am corectat.");
    await page.keyboard.press("Control+Enter");
    await page.getByText("Al doilea mesaj", { exact: true }).waitFor();
    await site.reaches("m-1", "done");
    expect((await site.outcomes("m-1")).slice(-2)).toMatchObject([
      { type: "case.approved", data: { by: "approver", edited: true } },
      { type: "case.replied", data: { text: "Am corectat.", automatic: false } },
    ]);
    const booked = (await site.ledger({ eventId: "m-1" })).find(({ measured }) => measured);
    expect(booked.operatorMinutes).toSatisfy((minutes) => minutes > 0 && minutes < 2);

    // The first operator's list stops hearing of changes, so that their click is what finds out.
    const rival = await signIn(browser, site, "approver-2", "/?id=m-2");
    await page.route("**/api/inbox?*", () => {});
    await rival.getByRole("button", { name: "Reject" }).click();
    await rival.getByText("Nothing is waiting").waitFor();
    await page.getByRole("button", { name: "Approve", exact: true }).click();
    await page.getByText("approver-2 already rejected this").waitFor();
    expect((await site.outcomes("m-2")).map(({ type }) => type)).not.toContain("case.approved");

    await site.push(messageEvent("m-3", "Al treilea mesaj"));
    await rival.getByText("Al treilea mesaj", { exact: true }).waitFor();
    await rival.getByRole("link", { name: "Bull Board" }).click();
    await rival.getByText("expensive").first().waitFor();
  });

  test("labels by keyboard, applies and undoes thresholds, retries a fault and shows a pipeline's trace", async () => {
    const billing = { up: false };
    const refund = defineFlow({
      type: "refund",
      data: z.object({}),
      run: (_event, { step }) =>
        step.run("look-up", () => {
          if (!billing.up) throw new Error("Billing is down");
        }),
    });
    const site = await openConsole({
      config: { flows: ["message", "booking", refund], labels: { earlyShare: 1 } },
    });
    await site.run(["ingest", "fast", "expensive"]);
    await site.push(
      { id: "r-1", type: "refund", data: {} },
      messageEvent("m-1", "Bună ziua"),
      bookingEvent("b-1"),
    );
    await calibrate(site);
    await site.reaches("b-1", "done");

    const page = await signIn(browser, site, "admin", "/review?show=sample");
    await page.getByRole("button", { name: "Yes" }).first().click({ trial: true });
    for (const key of ["y", "Escape", "n", "y"]) await page.keyboard.press(key);
    await page.getByText("No case is waiting for a label.").waitFor();
    expect(await site.sql`select answers from worthit.labels`).toEqual([
      { answers: { template: false, escalate: true } },
    ]);

    const template = async () => (await thresholdsInForce(site.system)).template;
    await page.getByRole("link", { name: "Calibration" }).click();
    await page.getByRole("button", { name: "Apply to new cases" }).click();
    await until(async () => expect(await template()).toBe(0.97));
    await page.getByRole("button", { name: "Undo version 1" }).click();
    await until(async () => expect(await template()).toBe(0.85));

    await page.goto("/case?id=b-1");
    await page.locator(".turns", { hasText: "get_quote" }).getByText("6000").waitFor();

    await site.reaches("r-1", "waiting");
    await page.goto("/?id=r-1");
    await page.getByText("Billing is down").waitFor();
    billing.up = true;
    await page.getByRole("button", { name: "Retry" }).click();
    await site.reaches("r-1", "done");
  });

  test("decides a group in Romanian, and says when the server does not answer", async () => {
    const estimated = demoDiscrepancies()[2];
    const other = { ...estimated, id: "d-4", data: { ...estimated.data, meter: "2" } };
    const site = await siteWith([estimated, other, demoInvoices(new Date())[4]]);
    const page = await signIn(browser, site, "admin");
    await page.goto("/");
    await page.getByTitle("Română").click();
    await page.getByRole("button", { name: "Decide toate (2)" }).click();
    await page.getByRole("button", { name: "Aprobă (2)" }).click();
    await until(async () => expect((await site.inbox()).map(({ id }) => id)).toEqual(["invoice-5"]));

    await page.route("**/api/cases*", (route) => route.abort());
    await page.getByRole("link", { name: "Cazuri" }).click();
    await page.getByText("Serverul consolei nu răspunde.").waitFor();
  });
});
