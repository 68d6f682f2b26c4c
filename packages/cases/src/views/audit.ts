import { type SQL, sql } from "drizzle-orm";
import type { PostgresJsDatabase } from "drizzle-orm/postgres-js";
import { MAX_UNKNOWN_ATTEMPTS } from "../spending/hold.ts";

export interface AuditCheck {
  code: string;
  /** The statement that the ledger must bear out. */
  claim: string;
  faults: number;
  /** The first few breaches, in words. */
  examples: string[];
}

/** Each query gives one line of text for each breach. An erased case has no journal or outcomes left to check. */
const CHECKS: { code: string; claim: string; breaches: SQL }[] = [
  {
    code: "within_limits",
    claim: "No budget window has spent or held more than its limit.",
    breaches: sql`
      select format('%s: $%s of $%s', key, trim_scale(spent_usd + held_usd + batch_held_usd), trim_scale(limit_usd))
      from worthit.windows where spent_usd + held_usd + batch_held_usd > limit_usd`,
  },
  {
    code: "within_holds",
    claim: "No call was billed above its hold.",
    breaches: sql`
      select format('hold %s (%s): held $%s, billed $%s', h.id, h.model, trim_scale(amount_usd), trim_scale(sum(cost_usd)))
      from worthit.holds h join worthit.ledger l on l.hold_id = h.id
      group by h.id having sum(cost_usd) > amount_usd`,
  },
  {
    code: "windows_match_ledger",
    claim: "Each window's spend is the sum of its ledger rows, and what it holds the sum of its open holds.",
    breaches: sql`
      with billed as (select hold_id as id, sum(cost_usd) as usd from worthit.ledger group by 1),
      books as (
        select key, coalesce(sum(billed.usd), 0) as spent,
               coalesce(sum(amount_usd) filter (where state = 'open'), 0) as held
        from worthit.holds left join billed using (id), unnest(windows) as key group by key
      )
      select format('%s: the window has $%s spent and $%s held, the books $%s and $%s', key,
                    trim_scale(spent_usd), trim_scale(held_usd + batch_held_usd), trim_scale(spent), trim_scale(held))
      from worthit.windows full join books using (key)
      where (coalesce(spent_usd, 0), coalesce(held_usd + batch_held_usd, 0)) <> (coalesce(spent, 0), coalesce(held, 0))`,
  },
  {
    code: "calls_recorded_once",
    claim: "Each call that may have been billed has exactly one ledger row, and each row has its hold.",
    breaches: sql`
      select format('hold %s is %s and has %s ledger row', coalesce(h.id, l.hold_id), coalesce(h.state, 'missing'),
                    case when l.id is null then 'no' else 'a' end)
      from worthit.holds h
      full join (select * from worthit.ledger where kind in ('call', 'presumed')) l on l.hold_id = h.id
      where h.id is null or case h.state
        when 'open' then l.id is not null when 'released' then l.kind = 'call' else l.id is null end`,
  },
  {
    code: "holds_closed",
    claim: "No hold has stayed open past its call or its batch.",
    breaches: sql`
      select format('hold %s, open since %s', h.id, taken_at)
      from worthit.holds h left join worthit.batches b on b.id = h.batch_id
      where h.state = 'open' and (expires_at < worthit.now() - interval '1 minute' or b.ended_at is not null)`,
  },
  {
    code: "no_repeated_work",
    claim: "No step was paid for again after it had its answer.",
    breaches: sql`
      select format('case %s, step %s', c.event_id, h.step)
      from worthit.holds h join worthit.cases c on c.id = h.case_id,
      lateral (
        select count(*) as questions, case when bool_and(result is not null) then max(finished_at) end as answered_at
        from worthit.steps s where (s.case_id, s.name) = (h.case_id, h.step)
      ) s
      where c.erased_at is null
      group by c.id, h.step, questions, answered_at
      having max(taken_at) > answered_at
          or count(*) filter (where h.state = 'presumed' and not orphaned) > ${MAX_UNKNOWN_ATTEMPTS} * greatest(questions, 1)`,
  },
  {
    code: "no_lost_work",
    claim: "Each case is done, with a person, or on its way within its deadline.",
    breaches: sql`
      select format('case %s has been %s since %s', event_id, state, moved_at)
      from worthit.cases c
      where state in ('active', 'deferred') and parked_on is distinct from 'tenant' and (greatest(deadline_at, moved_at, case when state = 'active' then wake_at end) < worthit.now() - interval '10 minutes'
             or (state = 'deferred') <> exists (select from worthit.deferrals where case_id = c.id))`,
  },
  {
    code: "sleepers_wake",
    claim:
      "No case sleeps or waits past its time, its signal or its children, and no child outlives its parent.",
    breaches: sql`
      select format('case %s has been %s since %s', event_id, state, moved_at)
      from worthit.cases c
      where state <> 'done' and (
        greatest(due_at, moved_at) < worthit.now() - interval '10 minutes' and due_at is not null
        or exists (select from worthit.signals s where (s.addressee, s.name, s.tenant) = (c.event_id, c.awaited_signal, c.tenant))
        or awaits_children and not exists (select from worthit.cases where parent_id = c.id and state <> 'done')
        or exists (select from worthit.cases p where p.id = c.parent_id and cut_short = 'cancelled'))`,
  },
  {
    code: "outcomes_whole",
    claim: "Each case has all its outcomes, and each was published.",
    breaches: sql`
      select format('case %s has %s of %s outcomes, %s of them overdue', event_id, count(o.id), outcome_count,
                    count(*) filter (where published_at is null and created_at < worthit.now() - interval '10 minutes'))
      from worthit.cases c left join worthit.outcomes o on o.case_id = c.id group by c.id
      having erased_at is null and (count(o.id) <> outcome_count or (state = 'done' and outcome_count = 0 and sample_of is null))
          or bool_or(published_at is null and created_at < worthit.now() - interval '10 minutes')`,
  },
  {
    code: "approvals_decided",
    claim: "Each approval or rejection is a person's decision, or a time-out, in the case's journal.",
    breaches: sql`
      select format('case %s has %s verdicts for %s decisions', event_id, coalesce(verdicts, 0), coalesce(decisions, 0))
      from (select case_id, count(*) as verdicts from worthit.outcomes
            where type in ('case.approved', 'case.rejected') group by 1) announced
      full join (select case_id, count(*) as decisions from worthit.steps
                 where kind = 'human' and result is not null group by 1) decided using (case_id)
      join worthit.cases c on c.id = case_id
      where verdicts is distinct from decisions`,
  },
];

/** Checks the ledger against the promises, on one snapshot, so that it can run beside the workers. */
export function audit(db: PostgresJsDatabase): Promise<AuditCheck[]> {
  return db.transaction(
    async (tx) => {
      const checks: AuditCheck[] = [];
      for (const { code, claim, breaches } of CHECKS) {
        const rows = await tx.execute<{ line: string; faults: string }>(
          sql`select line, count(*) over () as faults from (${breaches}) as breach(line) limit 5`,
        );
        checks.push({
          code,
          claim,
          faults: Number(rows[0]?.faults ?? 0),
          examples: rows.map(({ line }) => line),
        });
      }
      return checks;
    },
    { isolationLevel: "repeatable read", accessMode: "read only" },
  );
}
