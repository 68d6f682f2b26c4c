import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { checkOpenCases, decide, erasePersonalData, findPersonalData, retryCase } from "@worthit/cases";
import { choice, z } from "@worthit/sdk";
import { resolveConfig } from "@worthit/sdk/config";
import { describe, expect, test } from "vitest";
import { flowOf, latch, ownEvent, question } from "../support/flows.ts";
import { openSite, until } from "../support/site.ts";

const ASK = { title: "Refund?", minutes: 1, proposal: { amount: "50", currency: "RON" } };
const ids = (count) => Array.from({ length: count }, (_, index) => `r-${index}`);

/** Runs the first flow until its cases rest, and returns a way to deploy another in its place. */
async function siteOn(flow, events, options = {}) {
  const site = await openSite({ ...options, config: { flows: [flow], ...options.config } });
  let workers = await site.run();
  await site.push(...events);
  await site.rests(events.length);
  return Object.assign(site, {
    check: (next) => checkOpenCases({ ...site.system, config: resolveConfig({ flows: [next] }) }),
    async deploy(next) {
      await workers.stop();
      workers = await site.run(undefined, { changes: { flows: [next] } });
    },
  });
}

describe("a deploy", () => {
  test("that edits a prompt and adds steps finishes 50 waiting cases, and pays for no call twice", async () => {
    const effects = [];
    const refund = (prompt, isNew) =>
      flowOf(async ({ id }, { step }) => {
        await step.claude("assess", question(`${prompt} ${id}`));
        if (isNew) await step.claude("summarise", question(`Summarise ${id}`));
        await step.human("approve", ASK);
        if (isNew) await step.run("log", () => void effects.push(`log ${id}`));
        await step.run("pay", () => void effects.push(`pay ${id}`));
      });
    const site = await siteOn(
      refund("Assess", false),
      ids(50).map((id) => ownEvent(id)),
    );

    const next = refund("Assess with care", true);
    expect(await site.check(next)).toMatchObject({
      ok: true,
      groups: [{ cases: 50, next: "summarise", keptAnswers: ["assess"], unreached: ["approve"] }],
    });
    await site.deploy(next);
    await Promise.all(ids(50).map((id) => site.decide(id)));
    expect(await site.rests(50)).toEqual({ done: 50 });

    expect(effects.sort()).toEqual(
      ids(50)
        .flatMap((id) => [`log ${id}`, `pay ${id}`])
        .sort(),
    );
    expect(site.calls("claude")).toHaveLength(100);
    const { steps } = await site.case("r-0");
    expect(steps.map(({ name }) => name)).toEqual(["assess", "summarise", "approve", "log", "pay"]);
    expect(steps[0].why).toContain("The question has changed since this answer, which is kept.");
    await site.expectBalanced();
  });

  test("that renames an effect fails the check, and repeats nothing if it goes out anyway", async () => {
    const keys = [];
    const mailing = (name, changes) =>
      flowOf(
        async (_, { step }) => {
          await step.run(name, ({ key }) => void keys.push(key));
          await step.human("approve", ASK);
        },
        { changes },
      );
    const site = await siteOn(mailing("mail"), [ownEvent("r-0")]);
    await writeFile(
      join(site.folder, "next.js"),
      `import { defineFlow, z } from "worthit";
       const run = async (_, { step }) => {
         await step.run("remind", () => process.exit(9));
         await step.human("approve", ${JSON.stringify(ASK)});
       };
       export default { flows: [defineFlow({ type: "own", data: z.unknown(), run })] };`,
    );
    const { code, stdout } = await site.cli(["check", "--config", "next.js"]);
    expect([code, stdout]).toEqual([1, expect.stringContaining('changes: {"renamed":{"mail":"remind"}}')]);

    await site.deploy(mailing("remind"));
    await site.decide("r-0");
    await until(async () => expect((await site.case("r-0")).fault).toMatch(/"remind" before "mail"/));
    await site.deploy(mailing("remind", { renamed: { mail: "remind" } }));
    await retryCase(site.system, "r-0");
    await site.reaches("r-0", "done");
    expect(keys).toHaveLength(1);
  });

  test("is told by the check which changes would mend it, and when none can", async () => {
    const flowWith = (...names) =>
      flowOf(async (_, { step }) => {
        for (const name of names)
          await (name.startsWith("ask") ? step.human(name, ASK) : step.run(name, () => 1));
      });
    const site = await siteOn(flowWith("a", "ask", "b", "ask again"), [ownEvent("r-0")]);
    await site.decide("r-0", { approved: false });
    await until(async () => expect((await site.inbox())[0]?.step).toBe("ask again"));

    const changesFor = async (...names) => (await site.check(flowWith(...names))).groups[0].changes;
    expect(await changesFor("a", "ask", "new", "b", "ask again")).toEqual({ added: ["new"] });
    expect(await changesFor("a", "new", "ask", "b", "ask again")).toBeNull();
    expect(await changesFor("x", "ask", "y", "ask again")).toEqual({ renamed: { a: "x", b: "y" } });
    expect(await changesFor("a", "ask")).toEqual({ removed: ["b", "ask again"] });
    expect(await site.check(flowWith("a", "b"))).toMatchObject({ ok: false, groups: [{ changes: null }] });
  });

  test("keeps an answer only while it fits", async () => {
    const asking = (options, field) =>
      flowOf(async (_, { step }) => {
        const triage = await step.triage("triage", {
          state: "Hello",
          questions: { topic: choice("What?", options) },
        });
        await step.claude("read", question("Read", { schema: z.object({ [field]: z.string() }) }));
        await step.human("approve", ASK);
        await step.note("result", { result: triage.answers.topic.probabilities });
      });
    const site = await siteOn(asking({ a: null, b: null }, "name"), [ownEvent("r-0")], {
      script: () => ({ answers: { topic: "a" } }),
    });
    const faultUnder = async (flow) => (await site.check(flow)).groups[0].fault;
    expect(await faultUnder(asking({ b: null, c: null }, "name"))).toMatch(/has lost the option "a"/);
    expect(await faultUnder(asking({ a: null, b: null }, "total"))).toMatch(
      /no longer fits.*total is missing/,
    );

    await site.deploy(asking({ a: null, b: null, c: null }, "name"));
    await site.decide("r-0");
    expect((await site.reaches("r-0", "done")).result).toMatchObject({ c: 0 });
  });

  test("asks a deferred step's new question, unless the old one is in a batch", async () => {
    const batch = latch();
    const asking = (prompt) => flowOf(({ id }, { step }) => step.claude("read", question(`${prompt} ${id}`)));
    const site = await siteOn(asking("Old"), [ownEvent("batched", {}, { defer: true })], {
      script: ({ kind }) => (kind === "batch_item" ? batch.opened : undefined),
    });
    await site.cli(["drain"]);
    await until(async () =>
      expect(await site.sql`select from worthit.batches where state = 'running'`).toHaveLength(1),
    );
    await site.sql`update worthit.providers set closed_for = 'paused' where name = 'claude'`;
    await site.push(ownEvent("deferred", {}, { defer: true }));
    await site.reaches("deferred", "deferred");

    await site.deploy(asking("New"));
    await until(async () =>
      expect(JSON.stringify(await site.sql`select call from worthit.deferrals`)).toContain("New deferred"),
    );
    await site.sql`update worthit.providers set closed_for = null`;
    batch.open();
    await site.night();
    expect(await site.rests(2)).toEqual({ done: 2 });
    expect(JSON.stringify(site.simulator.requests).match(/(Old|New) \w+/g)).toEqual([
      "Old batched",
      "New deferred",
    ]);
    expect((await site.case("deferred")).steps).toHaveLength(1);
    await site.expectBalanced();
  });
});

describe("what was asked", () => {
  const SHARED = "Answer kindly. ".repeat(30);
  const flow = flowOf(async ({ subject }, { step }) => {
    await step.claude("shared", question(`Question of ${subject}`, { system: SHARED }));
    await step.claude("own", question("Go on", { system: `The file of ${subject}. `.repeat(20) }));
  });
  const events = ["ana", "ana", "bob", "eva"].map((subject, index) =>
    ownEvent(`r-${index}`, {}, { subject }),
  );
  const storedText = async ({ sql }) =>
    JSON.stringify([await sql`select * from worthit.steps`, await sql`select * from worthit.prompt_parts`]);

  test("is shown and exported, is stored once where it is shared, and goes with its subject", async () => {
    const site = await siteOn(flow, events);
    expect((await site.cli(["case", "r-0", "--prompts"])).stdout).toMatch(
      /system: Answer kindly.*user: Question of ana.*Got back:\n +\S/s,
    );
    expect((await site.cli(["export", "ana"])).stdout).toContain("The file of ana");
    expect((await storedText(site)).split(SHARED)).toHaveLength(2);

    await erasePersonalData(site.system, await findPersonalData(site.system, "ana"));
    expect(await storedText(site)).not.toContain("of ana");
    const [{ steps }] = await site.json("case", "r-2", "--prompts");
    expect(steps.map(({ request }) => request.system.slice(0, 15))).toEqual([
      "Answer kindly. ",
      "The file of bob",
    ]);
  });

  test("is not kept with keepPrompts off", async () => {
    const site = await siteOn(flow, events, { config: { keepPrompts: false } });
    expect(await storedText(site)).not.toMatch(/kindly|of ana/);
  });

  test("is deleted by retention", async () => {
    const site = await siteOn(flow, events, { config: { retention: "1d" } });
    await site.outcomes();
    await site.skip("2d");
    await site.deploy(flow);
    await until(async () => expect(await storedText(site)).toBe("[[],[]]"));
  });
});

describe("no deploy", () => {
  const rest = (step) => step.sleep("rest", "1d");

  test("gets an amount approved twice, whatever its changes say", async () => {
    const site = await siteOn(
      flowOf(async (_, { step }) => step.human("approve", ASK).then(() => rest(step))),
      [ownEvent("c")],
    );
    await site.decide("c");
    await site.reaches("c", "sleeping");
    const next = (changes) =>
      flowOf((_, { step }) => step.human("refund", { ...ASK, proposal: { ...ASK.proposal, why: "late" } }), {
        changes,
      });
    expect((await site.check(next())).groups).toMatchObject([{ changes: null }]);
    expect((await site.check(next({ added: ["refund"] }))).groups[0].fault).toContain(
      "already approved 50 RON",
    );
  });

  test("starts an effect in place of a step that a person rejected", async () => {
    const site = await siteOn(
      flowOf(async (_, { step }) => step.human("ok", ASK).then(() => rest(step))),
      [ownEvent("c")],
    );
    await site.decide("c", { approved: false });
    await site.reaches("c", "sleeping");
    const next = (changes) => flowOf((_, { step }) => step.run("pay", () => {}), { changes });
    expect((await site.check(next({ removed: ["ok"] }))).groups).toMatchObject([{ changes: null }]);
    expect((await site.check(next({ removed: ["ok"], added: ["pay"] }))).groups[0].fault).toContain(
      'rejected step "ok"',
    );
  });

  test("renames a task that has only begun without being asked", async () => {
    const [begun, mail] = [latch(), latch()];
    const site = await openSite({
      config: {
        flows: [
          flowOf((_, { step }) =>
            step.run("mail", () => Promise.resolve(begun.open()).then(() => mail.opened)),
          ),
        ],
      },
    });
    await site.run();
    await site.push(ownEvent("c"));
    await begun.opened;
    const config = resolveConfig({ flows: [flowOf((_, { step }) => step.run("remind", () => {}))] });
    const { groups } = await checkOpenCases({ ...site.system, config });
    mail.open();
    expect(groups).toMatchObject([{ changes: { renamed: { mail: "remind" } } }]);
  });

  test("lets values past a form's own checks, or past its new fields", async () => {
    const asking = (form, isLater) =>
      flowOf(async (_, { step }) => {
        if (isLater) await step.claude("read", question("Read it"));
        await step.note("result", { result: (await step.human("book", { ...ASK, form })).values });
      });
    const lei = z
      .number()
      .refine((amount) => amount <= 100)
      .transform((amount) => amount * 100);
    const site = await siteOn(asking(z.object({ lei })), [ownEvent("c")]);
    const next = asking(z.object({ lei, account: z.string() }), true);
    await site.deploy(next);
    const system = { ...site.system, config: resolveConfig({ flows: [next] }) };
    const approve = (values) => decide(system, "c", { approved: true, by: "operator", values });

    expect(await approve({ lei: 5000 })).toMatchObject({ code: "conflict" });
    await site.reaches("c", "waiting");
    expect(await approve({ lei: 5000, account: "a" })).toMatchObject({ code: "invalid" });
    expect((await site.inbox())[0].form.required).toEqual(["lei", "account"]);
    await approve({ lei: 5, account: "a" });
    expect((await site.reaches("c", "done")).result).toEqual({ lei: 500, account: "a" });
  });
});
