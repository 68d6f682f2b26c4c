import type { QueueName, Sql } from "@worthit/ledger";
import type { installation, Mode } from "./schema/system.ts";

export type Installation = typeof installation.$inferSelect;

export async function readInstallation(sql: Sql): Promise<Installation> {
  const [row] = await sql<[Installation]>`select * from worthit.installation`;
  return row;
}

export async function lockInstallation(sql: Sql): Promise<Installation> {
  const [row] = await sql<[Installation]>`select * from worthit.installation for no key update`;
  return row;
}

export async function saveRedisMark(sql: Sql, mark: Date): Promise<void> {
  await sql`update worthit.installation set redis_mark = ${mark}`;
}

/** Marks an unmarked database, and returns the mark that it has now. */
export async function markMode(sql: Sql, mode: Mode): Promise<Mode> {
  const [row] = await sql<[{ mode: Mode }]>`
    update worthit.installation set mode = coalesce(mode, ${mode}) returning mode`;
  return row.mode;
}

export async function heartbeat(
  sql: Sql,
  worker: { id: string; queue: QueueName },
  forMs: number,
): Promise<void> {
  await sql`
    insert into worthit.workers (id, queue, alive_until)
    values (${worker.id}, ${worker.queue}, worthit.now() + ${forMs}::bigint * interval '1 ms')
    on conflict (id) do update set alive_until = excluded.alive_until`;
}

export async function removeWorker(sql: Sql, id: string): Promise<void> {
  await sql`delete from worthit.workers where id = ${id} or alive_until < worthit.now()`;
}

export async function liveWorkers(sql: Sql): Promise<Record<QueueName, number>> {
  const rows = await sql<{ queue: QueueName; count: number }[]>`
    select queue, count(*) from worthit.workers where alive_until >= worthit.now() group by queue`;
  const countOn = (queue: QueueName): number => rows.find((row) => row.queue === queue)?.count ?? 0;
  return { fast: countOn("fast"), expensive: countOn("expensive"), nightly: countOn("nightly") };
}
