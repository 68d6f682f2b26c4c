// What metrics and logs ask. Each query goes by an index over open work, so history does not slow it.
import type { QueueName, Sql } from "@worthit/ledger";
import { unescapeText } from "./schema/columns.ts";
import type { Destination } from "./schema/delivery.ts";

/** Only "runnable" work goes faster with more workers. It includes what is running now. */
export const STANDINGS = ["runnable", "delayed", "budget", "provider", "deferred"] as const;

export interface QueueFigures {
  queue: QueueName;
  standing: (typeof STANDINGS)[number];
  cases: number;
  /** How long the oldest has been due. */
  overdueSeconds: number;
}

export function queueFigures(sql: Sql): Promise<QueueFigures[]> {
  return sql<QueueFigures[]>`
    select queue,
           case when state = 'deferred' then 'deferred' when parked_on = 'budget' then 'budget'
                when parked_on is not null then 'provider' when wake_at > worthit.now() then 'delayed'
                else 'runnable' end as standing,
           count(*) as cases,
           greatest(0, extract(epoch from worthit.now() - min(wake_at)))::float8 as overdue_seconds
    from worthit.cases where state in ('active', 'deferred') group by 1, 2`.execute();
}

export interface InboxFigures {
  decisions: number;
  faults: number;
  oldestSeconds: number;
}

export async function inboxFigures(sql: Sql): Promise<InboxFigures> {
  const [figures] = await sql<[InboxFigures]>`
    select count(waiting_step) as decisions, count(fault) as faults,
           greatest(0, extract(epoch from worthit.now() - min(moved_at)))::float8 as oldest_seconds
    from worthit.cases where state = 'waiting'`;
  return figures;
}

export interface OutboxFigures {
  destination: "stream" | Destination;
  outcomes: number;
  lagSeconds: number;
}

/** A destination with nothing to send has no row. */
export function outboxFigures(sql: Sql): Promise<OutboxFigures[]> {
  return sql<OutboxFigures[]>`
    with unsent as (
      select 'stream' as destination, count(*) as outcomes, min(position) as position
      from worthit.outcomes where published_at is null
      union all
      select destination, count(*), min(position) from worthit.deliveries where state = 'pending' group by 1
    )
    select destination, outcomes, greatest(0, extract(epoch from worthit.now() - created_at))::float8 as lag_seconds
    from unsent join worthit.outcomes using (position)`.execute();
}

export async function countOpenHolds(sql: Sql): Promise<number> {
  const [{ count }] = await sql<[{ count: number }]>`select count(*) from worthit.holds where state = 'open'`;
  return count;
}

export async function eventIdOf(sql: Sql, caseId: number): Promise<string | undefined> {
  const [row] = await sql<{ eventId: string }[]>`select event_id from worthit.cases where id = ${caseId}`;
  return row && unescapeText(row.eventId);
}
