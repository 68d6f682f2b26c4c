import type { Sql } from "@worthit/ledger";
import type { Destination } from "../schema/delivery.ts";

/** From now on each new outcome is queued for the destination, whichever process writes it. */
export async function serveDestination(sql: Sql, name: Destination): Promise<void> {
  await sql`
    insert into worthit.destinations (name) values (${name})
    on conflict (name) do update set served_at = excluded.served_at`;
}

/** Stops queueing for the destinations that no process has had a URL for in that long. */
export async function retireDestinations(sql: Sql, unservedMs: number): Promise<void> {
  await sql`
    with retired as (
      delete from worthit.destinations
      where served_at < worthit.now() - ${unservedMs}::bigint * interval '1 ms' returning name
    )
    update worthit.deliveries set state = 'failed', due_at = null, error = 'No process has its URL any more.'
    where state = 'pending' and destination in (select name from retired)`;
}
