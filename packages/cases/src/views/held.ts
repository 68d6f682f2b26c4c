import { wasAutomatic } from "../savings/wrong-replies.ts";
import type { Store } from "../store.ts";
import type { TenantScope } from "../tenants/scope.ts";
import { inScope } from "../tenants/scope.ts";
import type { Days } from "./days.ts";
import { momentsOf } from "./days.ts";

/** How the automatic replies to the cases that arrived on some days have held. */
export interface Held {
  replies: number;
  /** Those of them that were marked wrong, or after which the subject came back. */
  givenBack: number;
  /** Of those that were drawn by lot and labelled. Only these give a fair share. Null while there are none. */
  lot: { replies: number; held: number; share: number; low: number; high: number } | null;
}

export async function heldOf({ db: { sql }, rules }: Store, days: Days, scope: TenantScope): Promise<Held> {
  const { from, to } = momentsOf(days, rules.timeZone);
  const [{ replies, givenBack, drawn, held }] = await sql<
    [Record<"replies" | "givenBack" | "drawn" | "held", number>]
  >`
    select count(*) as replies, count(w.case_id) as given_back, count(l.case_id) as drawn, count(l.case_id) filter (where w.case_id is null) as held
    from worthit.cases c left join worthit.wrong_replies w on w.case_id = c.id left join worthit.labels l on l.case_id = c.id and l.sampled
    where ${wasAutomatic(sql)} and ${inScope(sql, scope)}
      and received_at >= coalesce(${from ?? null}::timestamptz, '-infinity') and received_at < coalesce(${to ?? null}::timestamptz, 'infinity')`;
  return {
    replies,
    givenBack,
    lot: drawn > 0 ? { replies: drawn, held, share: held / drawn, ...wilsonInterval(held, drawn) } : null,
  };
}

/** The 95% Wilson interval of a share. */
function wilsonInterval(count: number, of: number): { low: number; high: number } {
  const z = 1.96;
  const spread = z * Math.sqrt((count * (of - count)) / of + z ** 2 / 4);
  const bound = (sign: number): number =>
    Number(((count + z ** 2 / 2 + sign * spread) / (of + z ** 2)).toFixed(4));
  return { low: Math.abs(bound(-1)), high: bound(1) };
}
