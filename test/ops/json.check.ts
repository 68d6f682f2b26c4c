import { budgetViews, reportOf } from "@worthit/cases";
import { defineFlow, z } from "@worthit/sdk";
import { expect, test } from "vitest";
import { openSite } from "../support/site.ts";

// JSON changes type in the database, as reported in https://github.com/drizzle-team/drizzle-orm/issues/724
test("JSON keeps its type, and a large figure its digits, in the database and by each way out of it", async () => {
  const values = [{ a: 1 }, "10.5", "9007199254740993"];
  const echo = defineFlow({
    type: "echo",
    data: z.unknown(),
    async run({ data }, { step }) {
      const kept = await step.run("keep", ({ records, key }) =>
        records.put(key, data).then(() => records.get(key)),
      );
      await step.human("decision", { title: "Well?", minutes: 1, proposal: { kept } });
    },
  });
  const site = await openSite({ config: { flows: [echo] } });
  await site.run(["ingest", "fast"]);
  for (const [id, data] of values.entries()) {
    await site.push({ id, type: "echo", data });
    expect((await site.reaches(`${id}`, "waiting")).data).toEqual(data);
    expect((await site.outcomes(`${id}`))[0].data.proposal.kept).toEqual(data);
  }
  expect((await site.inbox()).map(({ data, proposal }) => [data, proposal.kept])).toEqual(
    values.map((value) => [value, value]),
  );
  const types = await site.sql`
    select json_typeof(c.data) as event, json_typeof(r.value) as record,
           json_typeof(s.result -> 'value') as journal, json_typeof(o.data -> 'proposal' -> 'kept') as outcome
    from worthit.cases c join worthit.records r on r.case_id = c.id join worthit.outcomes o on o.case_id = c.id
    join worthit.steps s on (s.case_id, s.name) = (c.id, 'keep') order by c.id`;
  expect(types.map((row) => [...new Set(Object.values(row))])).toEqual([["object"], ["string"], ["string"]]);

  const usd = "9007.199254740993";
  const { period: day } = (await budgetViews(site.system))[0];
  await site.sql`
    insert into worthit.ledger (day, kind, case_id, step, hold_id, cost_usd, usd_rate)
    select ${day}, 'call', id, 'keep', gen_random_uuid(), ${usd}, 1 from worthit.cases where event_id = '0'`;
  await site.sql`insert into worthit.windows (key, spent_usd) values (${`fast/${day}`}, ${usd})`;
  const read = [
    (await site.ledger())[0],
    (await site.cases())[0],
    await site.case("0"),
    await reportOf(site.system, day),
  ];
  expect(read.map(({ costUsd }) => costUsd)).toEqual(read.map(() => usd));
  expect((await budgetViews(site.system))[0].spentUsd).toBe(usd);
});
