import { DEFAULT_TENANT } from "@worthit/ledger";
import { type Declined, declined } from "../decisions/declined.ts";
import { lockForErasure } from "../intake/erased-events.ts";
import { OWN_TYPES } from "../lifecycle.ts";
import { inPages, PAGE } from "../postgres/pages.ts";
import type { Store } from "../store.ts";
import { liveWorkers } from "../workers.ts";

/**
 * Gives a tenant all that the default tenant has, which is all from before the config had `tenants`. Returns how many
 * cases it moved. It is safe to repeat, from wherever it stopped.
 */
export async function adoptHistory(
  { db }: Store,
  tenant: string,
): Promise<{ ok: true; cases: number } | Declined> {
  if (tenant === DEFAULT_TENANT) return declined("invalid", `The history is "${DEFAULT_TENANT}"'s already.`);
  if (Object.values(await liveWorkers(db.sql)).some((count) => count > 0))
    return declined(
      "conflict",
      "Stop the workers first, since a running case would lose sight of its records.",
    );

  const isMoved = await db.transaction(async ({ sql }) => {
    await lockForErasure(sql);
    const clashes = await sql`
      select from worthit.subjects own join worthit.subjects old using (name)
      where own.tenant = ${tenant} and old.tenant = ${DEFAULT_TENANT}
      union all
      select from worthit.records old join worthit.records own
        on (own.flow, own.space, own.key) = (old.flow || '/' || ${tenant}, old.space, old.key)
      where strpos(old.flow, '/') = 0 limit 1`;
    if (clashes.length > 0) return false;
    await sql`update worthit.records set flow = flow || '/' || ${tenant} where strpos(flow, '/') = 0`;
    for (const table of ["subjects", "signals", "file_uses", "rejections"])
      await sql`update worthit.${sql(table)} set tenant = ${tenant} where tenant = ${DEFAULT_TENANT}`;
    return true;
  });
  if (!isMoved)
    return declined(
      "conflict",
      `"${tenant}" has subjects or records of its own, under names that the history has too. Nothing was moved.`,
    );

  let cases = 0;
  const pages = inPages(
    (afterId) => db.sql<{ id: number }[]>`
    with moved as (
      update worthit.cases set tenant = ${tenant} where id = any(array(
        select id from worthit.cases where id > ${afterId} and tenant = ${DEFAULT_TENANT} and type <> all(${OWN_TYPES}::text[])
        order by id limit ${PAGE}))
      returning id
    ), announced as (
      update worthit.outcomes set tenant = ${tenant} where case_id = any(array(select id from moved))
    )
    select id from moved order by id`,
  );
  for await (const page of pages) cases += page.length;
  return { ok: true, cases };
}
