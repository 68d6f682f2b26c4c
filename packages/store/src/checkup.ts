import type { QueueName, Sql } from "@worthit/ledger";
import type { Destination } from "./schema/delivery.ts";

export interface ServerFacts {
  version: string;
  major: number;
  encoding: string;
  readOnly: boolean;
  mayCreate: boolean;
  /** Of the last hop, which behind a pooler is the pooler's. */
  encrypted: boolean;
  /** The settings that a commit needs to outlive a crash, and that are off. */
  unsafe: string[];
}

/** Needs no table of ours. */
export async function serverFacts(sql: Sql): Promise<ServerFacts> {
  const [facts] = await sql<[ServerFacts]>`
    select split_part(current_setting('server_version'), ' ', 1) as version,
           current_setting('server_version_num')::int / 10000 as major,
           current_setting('server_encoding') as encoding,
           current_setting('transaction_read_only') = 'on' as read_only,
           has_database_privilege(current_database(), 'create') as may_create,
           exists (select from pg_stat_ssl where pid = pg_backend_pid() and ssl) as encrypted,
           array(select name from pg_settings
                 where name in ('fsync', 'full_page_writes', 'synchronous_commit') and setting = 'off'
                 order by name) as unsafe`;
  return facts;
}

/** The active and deferred cases of each queue that has any. */
export async function casesByQueue(sql: Sql): Promise<Map<QueueName, number>> {
  const rows = await sql<{ queue: QueueName; count: number }[]>`
    select queue, count(*) from worthit.cases where state in ('active', 'deferred') group by queue`;
  return new Map(rows.map(({ queue, count }) => [queue, count]));
}

export interface DestinationHealth {
  name: Destination;
  /** A process with its URL has been seen in the last few minutes. */
  served: boolean;
  everDelivered: boolean;
  /** Deliveries whose last attempt failed, of the last day or since the last that arrived. */
  failures: number;
  /** The newest failure's error, if nothing has arrived since. */
  failingWith: string | null;
}

/** Of each destination for which outcomes are being queued. */
export function destinationHealth(sql: Sql): Promise<DestinationHealth[]> {
  return sql<DestinationHealth[]>`
    select name, served_at > worthit.now() - interval '3 minutes' as served,
           arrived.at is not null as ever_delivered, failed.*
    from worthit.destinations, lateral (
      select max(tried_at) as at from worthit.deliveries where destination = name and state = 'delivered'
    ) arrived, lateral (
      select count(*) filter (where is_since or tried_at > worthit.now() - interval '1 day') as failures,
             (array_agg(error order by tried_at desc) filter (where is_since))[1] as failing_with
      from worthit.deliveries, coalesce(tried_at > arrived.at, true) as is_since
      where destination = name and error is not null
    ) failed`.execute();
}
