import type { QueueName, Sql } from "@worthit/ledger";
import type { Stoppable } from "./loop.ts";
import { startLoop } from "./loop.ts";
import type { Store } from "./store.ts";

/** Shows that a process is alive. Once it falls silent, the sweep books its open holds in full. */
export async function startHeartbeat(
  { db: { sql }, config: { workerTimeoutMs }, log }: Store,
  { id, queue, flows = null }: { id: string; queue: QueueName; flows?: string[] | null },
): Promise<Stoppable> {
  async function beat(): Promise<void> {
    await sql`
      insert into worthit.workers (id, queue, flows, alive_until)
      values (${id}, ${queue}, ${flows}::text[], worthit.now() + ${workerTimeoutMs}::bigint * interval '1 ms')
      on conflict (id) do update set alive_until = excluded.alive_until`;
  }
  await beat();
  const loop = startLoop("The heartbeat", workerTimeoutMs / 4, log, beat);
  return {
    async stop() {
      await loop.stop();
      await sql`delete from worthit.workers where id = ${id} or alive_until < worthit.now()`;
    },
  };
}

export async function liveWorkers(sql: Sql): Promise<Record<QueueName, number>> {
  const rows = await sql<{ queue: QueueName; count: number }[]>`
    select queue, count(*) from worthit.workers where alive_until >= worthit.now() group by queue`;
  const countOn = (queue: QueueName): number => rows.find((row) => row.queue === queue)?.count ?? 0;
  return { fast: countOn("fast"), expensive: countOn("expensive"), nightly: countOn("nightly") };
}
