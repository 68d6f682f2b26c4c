import type { Flow } from "@worthit/flow";
import { messageOf, throughJson } from "@worthit/flow";
import { DEFAULT_TENANT } from "@worthit/ledger";
import { CronExpressionParser } from "cron-parser";
import { DateTime } from "luxon";
import { excludeErasure } from "./intake/erased-events.ts";
import { openCases } from "./intake/open-cases.ts";
import type { EventRefusal, NewCase } from "./intake/parse-event.ts";
import { newCaseOf, ownIdPrefix } from "./intake/parse-event.ts";
import { alertOf, emit } from "./outbox.ts";
import type { Store } from "./store.ts";

/** A local time that the clocks repeat counts once, except in a schedule that runs every hour. */
function nextTime(cron: string, timeZone: string, after: Date): Date {
  const times = CronExpressionParser.parse(cron, { tz: timeZone, currentDate: after });
  for (;;) {
    const next = times.next().toDate();
    const readings = DateTime.fromJSDate(next, { zone: timeZone }).getPossibleOffsets();
    if (times.fields.hour.values.length === 24 || readings.every((reading) => reading.toJSDate() >= next))
      return next;
  }
}

/** The latest time that `cron` names after `since` and up to `now`, if there is one. */
export function latestDue(cron: string, timeZone: string, since: Date, now: Date): Date | null {
  if (nextTime(cron, timeZone, since) > now) return null;
  // It looks back over ever longer spans, so that a long downtime does not walk through every missed time.
  for (let spanMs = 1000; ; spanMs *= 8) {
    const from = new Date(Math.max(since.getTime(), now.getTime() - spanMs));
    let latest: Date | null = null;
    for (let next = nextTime(cron, timeZone, from); next <= now; next = nextTime(cron, timeZone, next))
      latest = next;
    if (latest || from <= since) return latest;
  }
}

function scheduledCase(flow: Flow, dueAt: Date, prefix: string): NewCase | EventRefusal {
  const given = flow.schedule?.data ?? {};
  const { data } = throughJson({ data: typeof given === "function" ? given(dueAt) : given });
  const eventId = `${prefix}${flow.type}@${dueAt.toISOString().replace(".000", "")}`;
  return newCaseOf(flow, {
    eventId,
    data,
    subject: null,
    tenant: DEFAULT_TENANT,
    deferAsked: false,
    tag: null,
  });
}

/** What is wrong with a flow's schedule, if anything. */
export function scheduleProblem(flow: Flow, timeZone: string): string | undefined {
  if (!flow.schedule) return undefined;
  const { cron } = flow.schedule;
  // The parser would fill in missing fields, and would draw the time for an "H" anew in each process.
  if (!/^(@\w+|\S+(\s+\S+){4,5})$/.test(cron.trim()) || /\bH\b/.test(cron))
    return 'needs a cron expression of five fields, such as "0 8 * * 1-5"';
  try {
    const opened = scheduledCase(flow, nextTime(cron, timeZone, new Date()), "");
    return "reason" in opened ? `has data that the flow does not accept: ${opened.reason}` : undefined;
  } catch (error) {
    return `cannot be used: ${messageOf(error)}`;
  }
}

/** Opens a case for the latest time at which the flow's schedule has come due. Any number of processes may do so at once. */
export async function serveSchedule({ db, rules, installation }: Store, flow: Flow): Promise<void> {
  const cron = flow.schedule?.cron ?? "";
  const schedule = `${flow.type} ${cron} ${rules.timeZone}`;
  const [row] = await db.sql<{ servedUntil: Date; now: Date }[]>`
    with added as (
      insert into worthit.schedules values (${schedule}, worthit.now()) on conflict do nothing
    )
    select served_until, worthit.now() from worthit.schedules where schedule = ${schedule}`;
  const dueAt = row && latestDue(cron, rules.timeZone, row.servedUntil, row.now);
  if (!dueAt) return;

  const opened = scheduledCase(flow, dueAt, ownIdPrefix(installation.id));
  await db.transaction(async (tx) => {
    await excludeErasure(tx.sql);
    const { count } = await tx.sql`
      update worthit.schedules set served_until = ${dueAt} where schedule = ${schedule} and served_until < ${dueAt}`;
    if (count === 0) return;
    if (!("reason" in opened)) return void (await openCases(tx, [opened]));
    const message = `The ${flow.type} flow did not accept its schedule's data for ${dueAt.toISOString()}. ${opened.reason}`;
    await emit(tx, [alertOf("schedule_rejected", message)]);
  });
}
