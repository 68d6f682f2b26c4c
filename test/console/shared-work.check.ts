import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { makeCertificates } from "../ops/managed-servers.ts";
import { flowOf, ownEvent } from "../support/flows.ts";
import { messageEvent, routeTo } from "../support/messages.ts";
import { seeded } from "../support/savings.ts";
import { until } from "../support/site.ts";
import { executablePath, launchBrowser, signIn } from "./browser.ts";
import { openConsole } from "./support.ts";

const refund = flowOf(({ id, data }, { step }) =>
  step.human("pay", {
    title: `Refund ${id}`,
    draft: "Dear member",
    proposal: { amount: "100.00", currency: "RON" },
    alike: data.alike,
    minutes: 1,
  }),
);
const button = (page, name) => page.getByRole("button", { name });
const decisionsAt = async (site) =>
  Object.fromEntries(
    (
      await site.sql`select event_id, result from worthit.steps join worthit.cases on id = case_id where kind = 'human' and result is not null`
    ).map(({ eventId, result }) => [eventId, result]),
  );

describe.skipIf(!executablePath)("an office that shares the console", () => {
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  async function siteWith(
    events,
    options = { config: { flows: [refund, "message"] }, script: routeTo("person") },
  ) {
    const site = await openConsole(options);
    await site.run(["ingest", "fast", "expensive"]);
    await site.push(...events);
    await site.rests(events.length);
    return site;
  }

  test("typing goes on in the draft when a colleague decides its item, or danger is reported, and decides nothing", async () => {
    const site = await siteWith([ownEvent("a"), ownEvent("b")]);
    const page = await signIn(browser, site, "approver", "/?id=a");
    const rival = await signIn(browser, site, "approver-2", "/?id=a");
    await page.getByText("Also open: approver-2").waitFor();
    await page.getByLabel("Draft").fill("Buna ");
    await button(rival, "Reject").click();
    await page.getByText("approver-2 already rejected this").waitFor();
    await page.keyboard.type("ziua, ");

    await site.push(messageEvent("m-1", "Iese fum din invertor"));
    await page.getByText("Danger reported: member").waitFor();
    expect(await page.title()).toContain("DANGER");
    await page.keyboard.type("am aflat");
    await page.keyboard.press("Control+Enter");
    expect(await page.getByLabel("Draft").inputValue()).toBe("Buna ziua, am aflat");

    await button(page, "Next item").click();
    await button(page, "Reject").click({ trial: true });
    await page.keyboard.press("Escape");
    await page.keyboard.type("am uitat sa dau clic, rar", { delay: 150 });
    await page.waitForTimeout(600);
    expect(Object.keys(await decisionsAt(site))).toEqual(["a"]);
  });

  test("a half-edited draft survives a reload, is not sent by a rejection, and a note goes only to colleagues", async () => {
    const site = await siteWith([messageEvent("m-1", "Indexul e greșit", { subject: "member" })]);
    const page = await signIn(browser, site, "approver", "/?id=m-1");
    await page.getByLabel("The member gets this text").fill("Jumătate de fra");
    await page.getByLabel("Only operators read this").fill("Membru dificil");
    await page.keyboard.press("Control+Enter");
    await page.reload();
    expect(await page.getByLabel("The member gets this text").inputValue()).toBe("Jumătate de fra");
    await button(page, "Add the note").click();
    await page.locator(".comments .words").getByText("Membru dificil").waitFor();

    await site.push(messageEvent("m-2", "Și încă ceva", { subject: "member" }));
    await button(page, "I have read it").click();
    await button(page, "Reject").dblclick();
    await page.getByText("the member gets at most a notice").waitFor();
    expect(await decisionsAt(site)).toEqual({});
    await button(page, "Reject with no text").click();
    await site.reaches("m-1", "done");
    expect(JSON.stringify(await site.outcomes())).not.toMatch(/Jumătate|dificil/);
  });

  test("an edited item stays out of its group, a raised amount is warned of, and the case shows what was approved", async () => {
    const site = await siteWith(["a", "b", "c"].map((id) => ownEvent(id, { alike: "refunds" })));
    const page = await signIn(browser, site, "approver", "/?id=b");
    await page.getByLabel("Amount").fill("150");
    await page.getByText("more than the 100.00 RON proposed").waitFor();
    await page.getByLabel("Draft").fill("Dear member, sorry");
    await button(page, "Decide all 3").click();
    await page.getByText("Edited: open it to decide").waitFor();
    await page.getByLabel("Refund c").uncheck();
    await page.getByRole("link", { name: "Refund a" }).click();
    await page.getByText("Search and filter").click();
    await button(page, "Reject").click({ trial: true });
    await page.getByRole("searchbox").press("Control+Enter");
    await button(page, "Decide all 3").click();
    await button(page, "Approve (1)").waitFor();
    await page.getByLabel("Refund c").check();
    await button(page, "Approve (2)").click();
    await button(page, "Approve 150.00").click();
    await site.reaches("b", "done");
    expect(
      Object.values(await decisionsAt(site))
        .map(({ proposal }) => proposal.amount)
        .sort(),
    ).toEqual(["100.00", "100.00", "150"]);
    await page.goto("/case?id=b");
    await page.locator(".big", { hasText: "150.00" }).waitFor();
    await page.locator("blockquote.ours", { hasText: "Dear member, sorry" }).waitFor();
  });

  test("a meter pair is shown by side before it is sent, can be swapped, and its errors name the page's fields", async () => {
    const site = await siteWith([], {});
    const page = await signIn(browser, site, "approver", "/controls");
    const file = (name, kwh) => ({
      name,
      mimeType: "text/csv",
      buffer: Buffer.from(
        ["start,import_kwh", ...[0, 1, 2].map((hour) => `2026-09-01T0${hour}:00:00+03:00,${kwh}`)].join("\n"),
      ),
    });
    await page.locator("[type=file]").setInputFiles([file("ours.csv", 1), file("theirs.csv", 20)]);
    await page.locator("[name=type]").selectOption("discrepancy");
    await button(page, "Read the files").click();
    expect(await page.locator(".late").innerText()).toSatisfy(
      (text) => text.includes("“Price”") && !text.includes("--"),
    );
    await page.locator("[name=price]").fill("1,30");
    await button(page, "Read the files").click();
    await page.getByText("The distributor's: ours.csv").waitFor();
    await button(page, "Swap them").click();
    await page.getByText("The distributor's: theirs.csv").waitFor();
    expect(await site.cases()).toEqual([]);
    await button(page, "Send as shown").click();
    await page.getByRole("link", { name: /^meter-/ }).click();
    await site.rests(1);
    expect((await site.inbox())[0].result.amount).toBe("74.10");
  });

  test("a double click pauses or raises once, and a raise can be taken back", async () => {
    const site = await siteWith([], {});
    const page = await signIn(browser, site, "admin", "/controls");
    async function slowDoubleClick(target) {
      await target.hover();
      for (const clickCount of [1, 2]) {
        await page.mouse.down({ clickCount });
        await page.mouse.up({ clickCount });
        await page.waitForTimeout(400);
      }
    }
    await slowDoubleClick(button(page, "Pause Jev"));
    await page.getByText("registered as a complaint").waitFor();
    await page.getByLabel("Add, in dollars").fill("2");
    await slowDoubleClick(button(page, "Raise"));
    await button(page, "Take back $2.00").click();
    await page.getByText("took back a raise").waitFor();
    expect(
      (await site.sql`select action from worthit.actions order by id`).map(({ action }) => action),
    ).toEqual(["pause_provider", "raise_budget", "take_back_raise"]);
    expect(await site.sql`select from worthit.raises`).toHaveLength(0);
  });

  test("a second label is a correction with both names, and a wrong reply is marked and followed up", async () => {
    const site = await siteWith([messageEvent("m-1")], {
      config: { labels: { earlyShare: 1 } },
      script: routeTo("template"),
    });
    const page = await signIn(browser, site, "admin", "/review?show=sample");
    await button(page, "Yes").first().click();
    await (await site.as("approver"))("labels", { id: "m-1", answers: { template: true, escalate: false } });
    await button(page, "No").last().click();
    await page.getByText("approver had labelled m-1").waitFor();

    await page.goto("/case?id=m-1");
    await button(page, "Mark the reply as wrong").click();
    await page.getByText("The reply did not hold").waitFor();
    await page.getByText("Correct the label").click();
    await page.getByRole("button", { name: "No", exact: true }).first().click();
    await button(page, "Save").click();
    await page.getByText("Labelled by approver, corrected by admin, corrected by admin.").waitFor();
    await page.getByText("Write a follow-up").click();
    await page.getByLabel("gets this text").fill("Ne cerem scuze.");
    await button(page, "Send").click();
    await page.getByText("Sent by a person").waitFor();
    expect((await site.outcomes("m-1")).at(-1).data.text).toBe("Ne cerem scuze.");

    await page.goto("/calibration");
    await button(page, "Measure").click();
    await page.getByText("These labels do not prove").first().waitFor();
  });

  test("signing in and deciding work behind a TLS proxy, with a secure cookie", async () => {
    const site = await siteWith([ownEvent("a")], { config: { flows: [refund] }, proxies: "127.0.0.1" });
    const { cert, key, remove } = await makeCertificates();
    const proxy = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (incoming, response) => {
      const headers = { ...incoming.headers, "x-forwarded-proto": "https" };
      incoming.pipe(
        request(site.url + incoming.url, { method: incoming.method, headers }, (answer) =>
          answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
        ).on("error", () => response.destroy()),
      );
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => proxy.close().closeAllConnections() ?? remove());
    const url = `https://127.0.0.1:${proxy.address().port}`;
    const page = await signIn(browser, { ...site, url }, "approver", "/", { ignoreHTTPSErrors: true });
    await button(page, "Approve").click();
    await site.reaches("a", "done");
    expect(await page.context().cookies()).toContainEqual(
      expect.objectContaining({ name: "worthit_session", secure: true, httpOnly: true }),
    );
  });

  test("two operators work 2,000 items at random, and each decision is one that its operator meant", async () => {
    const site = await siteWith(Array.from({ length: 2000 }, (_, nth) => ownEvent(`r-${nth}`)));
    const meant = new Set();
    let overtaken = 0;
    async function work(name, random) {
      const page = await signIn(browser, site, name);
      const [draft, title] = [page.getByLabel("Draft"), page.locator(".title")];
      for (let turn = 0; turn < 25; turn += 1) {
        await page.locator(".verdict .primary:enabled, .overtaken").first().waitFor();
        // The list that named this item was a moment old, and the colleague has decided it already.
        if ((await draft.count()) === 0) {
          await page.locator(".item").nth(3).click();
          continue;
        }
        const id = (await title.innerText()).replace("Refund ", "");
        const words = ["arar ", "jar ", "rar ak "][Math.floor(random() * 3)].repeat(Math.floor(random() * 3));
        const inDraft = random() < 0.7;
        if (inDraft) await draft.focus();
        // Words typed with no cursor in the draft begin with a letter that is no shortcut, or with one that decides.
        await page.keyboard.type(inDraft ? words : words.replaceAll("j", "r"), { delay: 60 });
        await page.keyboard.press("Escape");
        const [text, approved] = [await draft.inputValue(), random() < 0.6];
        meant.add(JSON.stringify([id, name, approved, approved ? text : null]));
        await page.keyboard.press(approved ? "a" : "r");
        await until(async () => {
          const asked = page.locator(".overtaken button, button:enabled:text('Reject with no text')").first();
          if ((await title.innerText()) !== `Refund ${id}`) return;
          overtaken += await page.locator(".overtaken").count();
          await asked.click({ timeout: 200 });
          expect(await title.innerText()).not.toBe(`Refund ${id}`);
        });
      }
      return page;
    }
    const [page] = await Promise.all([work("approver", seeded(1)), work("approver-2", seeded(2))]);
    const made = Object.entries(await decisionsAt(site)).map(([id, { by, approved, text }]) =>
      JSON.stringify([id, by, approved, text]),
    );
    expect(made.length).toBeGreaterThanOrEqual(20);
    expect(overtaken).toBeGreaterThan(0);
    expect(made.filter((decision) => !meant.has(decision))).toEqual([]);

    await page.goto("/?page=10");
    await page.getByText("page 10 of 10").waitFor();
    await page.goto("/?text=r-1999");
    await page.locator(".title", { hasText: "r-1999" }).waitFor();
  }, 300_000);
});
