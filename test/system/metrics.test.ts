import { expect, test } from "vitest";
import { messageEvent } from "../support/messages.ts";
import { sumOf } from "../support/site.ts";
import { openBusySite, samplesIn } from "../support/watch.ts";

test("metrics tell every kind of waiting apart, follow the books, and name no case or member", async () => {
  const { site, scrape } = await openBusySite();
  const { redis, keys, config } = site.system;
  await site.outcomes();
  const day = (await site.ledger()).filter(({ queue }) => queue === "expensive");
  const [{ amountUsd }] = await site.sql`select amount_usd from worthit.holds where state = 'open'`;

  // What has waited ten minutes: two runnable cases, the inbox's item, an outcome and an unread event.
  await site.sql`
    update worthit.cases set wake_at = wake_at - interval '10 min', moved_at = moved_at - interval '10 min'
    where event_id in ('m-1', 'm-2', 'waiting')`;
  await site.sql`
    update worthit.outcomes set published_at = null, created_at = created_at - interval '10 min' where position = 1`;
  await redis.del(keys.events);
  await redis.xadd(keys.events, `${Date.now() - 600_000}-0`, "event", JSON.stringify(messageEvent("unread")));

  // The ledger is the table that grows for ever. A scrape that read it would wait here, and give up.
  const text = await site.sql.begin(async (sql) => {
    await sql`lock table worthit.ledger`;
    return scrape();
  });
  const samples = samplesIn(text);
  expect(samples).toMatchObject({
    'worthit_queue_cases{queue="fast",status="runnable"}': 2,
    'worthit_queue_cases{queue="fast",status="delayed"}': 1,
    'worthit_queue_cases{queue="expensive",status="runnable"}': 1,
    'worthit_queue_cases{queue="expensive",status="budget"}': 1,
    'worthit_queue_cases{queue="expensive",status="provider"}': 1,
    'worthit_queue_cases{queue="nightly",status="runnable"}': 0,
    'worthit_queue_cases{queue="nightly",status="deferred"}': 2,
    'worthit_workers{queue="fast"}': 0,
    'worthit_workers{queue="expensive"}': 1,
    'worthit_budget_limit_usd{budget="expensive",span="day"}': 0.5,
    'worthit_budget_spent_usd{budget="expensive",span="day"}': Number(sumOf(day)),
    'worthit_budget_held_usd{budget="expensive",span="day"}': Number(amountUsd),
    worthit_open_holds: 1,
    'worthit_provider_closed{provider="claude",reason="paused"}': 1,
    'worthit_provider_closed{provider="jev",reason="paused"}': 0,
    'worthit_provider_calls_total{provider="claude",model="claude-haiku-5-5",result="answered"}': 1,
    'worthit_provider_calls_total{provider="claude",model="claude-haiku-5-5",result="refused"}': 1,
    'worthit_provider_call_duration_seconds_count{provider="claude",model="claude-haiku-5-5"}': 2,
    'worthit_cases_finished_total{flow="ask",route="model"}': 1,
    'worthit_runs_total{queue="expensive",to="person"}': 1,
    'worthit_inbox_cases{kind="decision"}': 1,
    'worthit_outbox_outcomes{destination="stream"}': 1,
    'worthit_outbox_lag_seconds{destination="webhook"}': 0,
    worthit_night_steps: 1,
    worthit_night_overdue_seconds: 0,
    worthit_simulated: 1,
  });
  for (const age of [
    'worthit_queue_age_seconds{queue="fast"}',
    "worthit_inbox_age_seconds",
    'worthit_outbox_lag_seconds{destination="stream"}',
    "worthit_events_lag_seconds",
  ])
    expect(Math.round(samples[age] / 600), age).toBe(1);
  expect(samples.worthit_night_finished_timestamp_seconds).toBeGreaterThan(0);
  expect(text).not.toMatch(/member-|m-1|too-dear/);

  // Any process takes the figures that another has left in Redis.
  const [shared] = await redis.keys(`${config.redisPrefix}:metrics:*`);
  await redis.set(shared, "worthit_open_holds 7\n", "KEEPTTL");
  expect(await redis.pttl(shared)).toBeGreaterThan(0);
  expect(samplesIn(await scrape()).worthit_open_holds).toBe(7);
});
