import { readFileSync } from "node:fs";
import { addOperator, issue } from "@worthit/console";
import { expect, test } from "vitest";
import { placesWith } from "../support/dumps.ts";
import { attached, png } from "../support/files.ts";
import { ask, askEvent, flowOf, ownEvent } from "../support/flows.ts";
import { messageEvent, routeTo } from "../support/messages.ts";
import { until } from "../support/site.ts";
import { openConsole, seen } from "./support.ts";

const { paths } = JSON.parse(
  readFileSync(new URL("../../docs/reference/openapi.json", import.meta.url), "utf8"),
);

const own = flowOf(
  async ({ data }, { step }) => {
    if (data.fault) await step.sleep("bad", "never");
    await step.reply("first", { text: "Noted.", review: true });
    await step.alert("look", { code: "danger", message: "Look." });
    await step.human("pay", { title: "Pay?", minutes: 1 });
  },
  { files: true },
);

/** Two tenants with the same kinds of case. Everything of the second has "theirs" in it. */
async function openShared() {
  const site = await openConsole({
    config: {
      flows: [own, ask, "message"],
      tenants: { default: { budgets: { day: "0.01 USD" } } },
      labels: { earlyShare: 1 },
    },
    script: routeTo("template"),
  });
  const roles = await site.run();
  for (const tenant of ["mine", "theirs"]) {
    const rest = { tenant, subject: `${tenant}-member`, tag: `${tenant}-tag` };
    await site.push(
      ownEvent(`${tenant}-waits`, {}, { ...rest, files: [attached(png(2, 2, tenant))] }),
      ownEvent(`${tenant}-fault`, { fault: true }, { ...rest, tag: "both" }),
      askEvent(`${tenant}-dear`, { maxTokens: 50_000 }, rest),
      messageEvent(`${tenant}-message`, undefined, { ...rest, subject: `${tenant}-other-member` }),
    );
  }
  await site.rests(8);
  await until(async () =>
    expect((await site.alerts()).filter(({ code }) => code === "fault")).toHaveLength(1),
  );
  await roles.stop();
  return site;
}

test.each(["an operator", "a token"])(
  "%s that is limited to one tenant reaches no other, by any route",
  async (limited) => {
    const site = await openShared();
    const admin = await site.as("admin");
    await addOperator(site.system, {
      name: "limited",
      role: "admin",
      tenants: limited === "a token" ? undefined : ["mine"],
    });
    const call = site.withToken(
      await issue(site.system, "token", "limited", limited === "a token" ? ["mine"] : undefined),
    );

    const { body: theirs } = await admin("case?id=theirs-waits");
    const upload = (event, tenant) => {
      const form = new FormData();
      form.set("files", new Blob([JSON.stringify(event)]), "event.json");
      if (tenant) form.set("tenant", tenant);
      return form;
    };
    const narrowed = [
      ["", 200],
      ["?tenant=theirs", 403],
    ];
    const closed = (body) => [[body ?? "", 403]];
    /** For each route, the queries or bodies that aim at the other tenant, and the status that each must get. */
    const attempts = {
      "get /session": [["", 200]],
      "get /openapi.json": [["", 200]],
      "get /inbox": narrowed,
      "get /cases": [...narrowed, ["?text=member", 200], ["?tag=both", 200], ["?review=unread", 200]],
      "get /case": [
        ["?id=theirs-waits", 404],
        ["?id=mine-waits", 200],
      ],
      "get /file": [
        [`?caseId=theirs-waits&id=${theirs.files[0].id}`, 404],
        [`?caseId=mine-waits&id=${theirs.files[0].id}`, 404],
      ],
      "get /progress": narrowed,
      "get /overview": narrowed,
      "get /ledger.csv": narrowed,
      "get /bill": narrowed,
      "get /bill.csv": narrowed,
      "get /tenants": narrowed,
      "get /labels": narrowed,
      "get /watch": [["", 200]],
      "get /summary": narrowed,
      "get /tables": narrowed,
      "get /table.csv": [
        ["?name=complaints", 200],
        ["?name=complaints&tenant=theirs", 403],
      ],
      "post /inbox/presence": [[{ id: "theirs-waits" }, 404]],
      "post /cases/comment": [[{ id: "theirs-waits", text: "Mine now." }, 404]],
      "post /cases/follow-up": [[{ id: "theirs-message", text: "Mine now." }, 404]],
      "post /budgets/take-back": closed({ budget: "fast" }),
      "post /calibration/run": closed({ target: 0.9 }),
      "get /actions": closed(),
      "get /savings": closed(),
      "post /cases/wrong": [[{ id: "theirs-message" }, 404]],
      "get /deliveries": closed(),
      "get /calibration": closed(),
      "get /calibration/report": closed(),
      "post /inbox/decide": [[{ ...seen(theirs), approved: true }, 404]],
      "post /inbox/decide-together": [[{ items: [seen(theirs)], approved: true }, 200]],
      "post /inbox/take": [[{ id: "theirs-waits" }, 404]],
      "post /inbox/retry": [[{ id: "theirs-fault" }, 404]],
      "post /inbox/close": [[{ id: "theirs-fault" }, 404]],
      "post /reviews": [[{ id: "theirs-waits" }, 404]],
      "post /labels": [[{ id: "theirs-message", answers: {} }, 404]],
      "post /signals": [
        [{ caseId: "theirs-waits", name: "go" }, 404],
        [{ caseId: "new", name: "go", tenant: "theirs" }, 400],
      ],
      "post /cases/cancel": [
        [{ id: "theirs-waits" }, 404],
        [{ tag: "theirs-tag" }, 200],
        [{ tag: "both", tenant: "theirs" }, 403],
      ],
      "post /uploads": [
        [upload(ownEvent("u-1"), "theirs"), 403],
        [upload(ownEvent("u-2", {}, { tenant: "other" })), 200],
      ],
      "post /tenants/set": closed({ tenant: "mine", day: null }),
      "post /budgets/raise": closed({ budget: "fast", usd: "1" }),
      "post /providers/pause": closed({ provider: "jev", paused: true }),
      "post /night/start": closed({}),
      "post /deliveries/retry": closed({}),
      "post /calibration/apply": closed({ id: 1 }),
      "post /calibration/undo": closed({ version: 1 }),
    };
    const routes = Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => `${method} ${path.replace("/api", "")}`),
    );
    expect(Object.keys(attempts).sort()).toEqual(routes.sort());

    const before = await site.cases();
    for (const [route, tries] of Object.entries(attempts)) {
      const path = route.split(" /")[1];
      for (const [given, status] of tries) {
        const answer = await (typeof given === "string" ? call(path + given) : call(path, given));
        expect(answer.status, `${route} ${JSON.stringify(given)}`).toBe(status);
        if (status === 200 && route.startsWith("get"))
          expect(JSON.stringify(answer.body), route).not.toContain("theirs");
      }
    }
    expect(await site.cases()).toEqual(before);
    expect(await placesWith(site, /^(signals|comments|labels|reviews|taken_cases|tenants) /)).toEqual([]);

    const counts = async (as) => {
      const [inbox, overview, progress, labels] = await Promise.all(
        ["inbox", "overview", "progress?tag=both", "labels"].map(async (path) => (await as(path)).body),
      );
      return [
        inbox.total,
        overview.report.cases,
        overview.report.calls,
        overview.night.waiting[0].cases,
        progress[0].cases,
        labels.cases.length,
      ];
    };
    expect(await counts(call)).toEqual([2, 4, 1, 1, 1, 1]);
    expect(await counts(admin)).toEqual([4, 8, 2, 2, 2, 2]);

    for (const { method, url } of site.routes.filter(({ url }) => url.startsWith("/queues")))
      expect(
        (
          await site.request(url.replace(/:\w+|\*/g, "fast"), {
            method,
            headers: { authorization: call.authorization },
          })
        ).status,
        url,
      ).toBe(403);
    expect(
      await call("inbox/decide", { ...seen((await call("case?id=mine-waits")).body), approved: true }),
    ).toMatchObject({ status: 200 });
  },
);

test("an admin sets a tenant's budget, and a token cannot reach further than its operator", async () => {
  const site = await openConsole({ config: { tenants: {} } });
  const admin = await site.as("admin");
  expect(await admin("tenants/set", { tenant: "a", month: "5" })).toMatchObject({
    status: 400,
    body: { message: expect.stringContaining("month") },
  });
  expect(await admin("tenants/set", { tenant: "a", month: "46 RON", weight: 2, paused: true })).toMatchObject(
    { status: 200 },
  );
  expect((await admin("tenants?tenant=a")).body).toMatchObject([
    { tenant: "a", weight: 2, paused: true, month: { limitUsd: "10" } },
  ]);

  await addOperator(site.system, { name: "limited", role: "admin", tenants: ["a"] });
  await expect(issue(site.system, "token", "limited", ["b"])).rejects.toThrow("no access");
});
