import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { startRedis } from "@worthit/services";
import { expect, onTestFinished, test } from "vitest";
import { blocksOf } from "../package/project.ts";
import { signalEvent } from "../support/flows.ts";
import { openSite, until } from "../support/site.ts";

test("the guide's dunning flow ends rightly with its workers killed and Redis flushed at every step", async () => {
  const redis = await startRedis({ announce: console.error });
  onTestFinished(() => redis.stop());
  const site = await openSite({ redisUrl: redis.url });
  await mkdir(join(site.folder, "flows"));
  for (const { file, code } of await blocksOf("guides/dunning.md"))
    if (file) await writeFile(join(site.folder, file), code);
  await writeFile(
    join(site.folder, "dunning.config.ts"),
    `import { dunning } from "./flows/dunning.js";
     export default { flows: [dunning], workerTimeout: "1s", redisPrefix: "${site.system.config.redisPrefix}" };`,
  );
  const config = ["--config", "dunning.config.ts"];
  const send = (...events) =>
    site.cli(["send", "-", ...config], { input: events.map((event) => JSON.stringify(event)).join("\n") });

  // The first write that meets the condition blocks, so that the worker is killed in the midst of it.
  await site.sql.unsafe(`
    create table trap (step text, finished boolean);
    create function trapped() returns trigger language plpgsql as $$ begin
      while exists (select from trap where step = new.name and finished = (new.result is not null)) loop perform pg_sleep(0.02); end loop;
      return new;
    end $$;
    create trigger trapped before insert on worthit.steps for each row execute function trapped()`);
  const trappedWriters = () =>
    site.sql`select pid from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'`;

  async function killAt(step, finished) {
    await site.sql`insert into trap values (${step}, ${finished})`;
    const worker = await site.spawn(["worker", "fast", ...config]);
    await until(async () => expect(await trappedWriters(), step).not.toHaveLength(0));
    await worker.signal("SIGKILL");
    await site.system.redis.flushall();
    await site.sql`delete from trap`;
  }
  async function restThenKill(states) {
    const worker = await site.spawn(["worker", "fast", ...config]);
    await until(async () => expect(await site.rests(2)).toEqual(states));
    await worker.signal("SIGKILL");
    await site.system.redis.flushall();
  }

  await send(...["paid", "unpaid"].map((id) => ({ id, type: "dunning", data: { invoice: id } })));
  await killAt("look-up", true);
  await killAt("remind", true);
  await killAt("paid", false);
  await restThenKill({ sleeping: 2 });
  await send(signalEvent("s-1", "paid", "paid", { amount: "120.00" }));
  await killAt("paid", true);
  await killAt("done", true);
  await restThenKill({ done: 1, sleeping: 1 });
  await site.skip("14d");
  await killAt("paid", true);
  await killAt("grace", false);
  await restThenKill({ done: 1, sleeping: 1 });
  await site.skip("3d");
  await killAt("write-off", false);
  await restThenKill({ done: 1, waiting: 1 });
  for (const by of ["Ana", "Bob"]) {
    await site.decide("unpaid", { by });
    await site.system.redis.flushall();
  }

  await site.spawn(["worker", "fast", ...config]);
  expect(await site.rests(2)).toEqual({ done: 2 });
  // The stream keeps a week, so of these 17 days it has only the last outcomes.
  await until(async () =>
    expect((await site.outcomes("unpaid")).map(({ type }) => type)).toEqual([
      "case.waiting",
      "case.approved",
      "case.closed",
    ]),
  );
  expect(
    await site.sql`select string_agg(type, ' ' order by seq) as types from worthit.outcomes group by case_id order by case_id`,
  ).toEqual([
    { types: "case.replied case.closed" },
    { types: "case.replied case.waiting case.approved case.closed" },
  ]);
  expect((await site.case("paid")).result).toEqual({ amount: "120.00" });
  await site.expectBalanced();
}, 240_000);
