import { plain } from "@worthit/ledger";
import Big from "big.js";
import { AUDIT_TYPE } from "../lifecycle.ts";
import { nowIn } from "../postgres/database.ts";
import { unescapeText } from "../postgres/schema/columns.ts";
import type { Cascade } from "../savings/cascades.ts";
import { isSuspended } from "../savings/cascades.ts";
import { stepNameOf } from "../savings/compare.ts";
import { lossesAt, RISK } from "../savings/evidence.ts";
import type { Store } from "../store.ts";
import { isSimulated } from "../store.ts";

/** One step that a cheap model answers, or is on its way to. */
export interface StepSaving
  extends Pick<Cascade, "kind" | "flow" | "step" | "cheapModel" | "strongModel" | "agreement" | "threshold"> {
  state: "sampling" | "in_force" | "suspended" | "ended";
  /** Why the cheap model was last taken back, if it has been. */
  endedBecause: string | null;
  /** How sure the guarantee is. */
  confidence: number;
  /** Whether a model compared some of the answers. */
  judged: boolean;
  /** The samples behind the present threshold, and how many of them it would have answered otherwise than the strong model. */
  samples: number;
  losses: number;
  /** From here on, the figures include the times before it was last taken back. */
  cases: number;
  cheapAnswers: number;
  /** From the ledger. It includes `auditUsd`, which is what audits and trials cost. */
  costUsd: string;
  auditUsd: string;
  /** An estimate: the strong model's own calls, and for each cheap answer the mean of its sampled calls at the day's price. */
  strongAloneUsd: string;
  savedUsd: string;
  /** The threshold over time. Null is none. */
  history: { at: string; cases: number; threshold: number | null }[];
}

export interface Savings {
  steps: StepSaving[];
  /** Both are from the ledger. The batches of audits and trials are left out, since those calls save nothing. */
  batches: { calls: number; costUsd: string; savedUsd: string };
  caching: { calls: number; savedUsd: string };
  basis: Record<"costUsd" | "strongAloneUsd" | "batches" | "caching", "measured" | "estimated" | "simulated">;
  simulated: boolean;
}

export async function savingsOf(store: Store): Promise<Savings> {
  const { sql } = store.db;
  const [all, now, [sums]] = await Promise.all([
    sql<Cascade[]>`select * from worthit.cascades order by flow, step, id`,
    nowIn(sql),
    sql<[{ batched: number; batchUsd: string; cached: number; cacheUsd: string }]>`
      select count(*) filter (where batch) as batched, coalesce(sum(cost_usd) filter (where batch), 0) as batch_usd,
        count(cache_saved_usd) as cached, coalesce(sum(cache_saved_usd), 0) as cache_usd
      from worthit.ledger l where kind = 'call' and queue <> 'fast' and (batch or cache_saved_usd is not null)
        and (select sample_of is null from worthit.cases where id = l.case_id)`,
  ]);

  const byStep = new Map<string, Cascade[]>();
  for (const row of all)
    byStep.set(`${row.kind}/${row.flow}/${row.step}`, [
      ...(byStep.get(`${row.kind}/${row.flow}/${row.step}`) ?? []),
      row,
    ]);
  const steps: StepSaving[] = [];
  for (const rows of byStep.values()) steps.push(...(await savingOf(store, rows, now)));

  const simulated = isSimulated(store);
  const measured = simulated ? "simulated" : "measured";
  return {
    steps,
    batches: { calls: sums.batched, costUsd: plain(sums.batchUsd), savedUsd: plain(sums.batchUsd) },
    caching: { calls: sums.cached, savedUsd: plain(sums.cacheUsd) },
    basis: {
      costUsd: measured,
      strongAloneUsd: simulated ? "simulated" : "estimated",
      batches: measured,
      caching: measured,
    },
    simulated,
  };
}

/** `rows` are one step's cascades, oldest first. */
async function savingOf({ db: { sql }, config }: Store, rows: Cascade[], now: Date): Promise<StepSaving[]> {
  const [first] = rows;
  const last = rows.findLast(({ endedAt }) => !endedAt) ?? rows.at(-1);
  if (!first || !last) return [];
  const { kind, flow, step, cheapModel, strongModel, agreement, evidence } = last;

  const [cheapStep, strongStep] = kind === "classify" ? [`${step}/cheap`, `${step}/strong`] : [null, step];
  const audited = stepNameOf(`${flow}/${step}`);
  const [costs] = await sql<
    [Record<"cheap" | "strong" | "audits", string> & Record<"meanAudited" | "meanStrong", string | null>]
  >`
    select coalesce(sum(cost_usd) filter (where is_own and step = ${cheapStep}), 0) as cheap,
      coalesce(sum(cost_usd) filter (where is_own and step = ${strongStep}), 0) as strong,
      coalesce(sum(cost_usd) filter (where not is_own), 0) as audits,
      avg(day_usd) filter (where type = ${AUDIT_TYPE} and step = ${audited}) as mean_audited,
      avg(day_usd) filter (where is_own and step = ${strongStep}) as mean_strong
    from worthit.ledger l join worthit.cases c on c.id = l.case_id,
      lateral (select sample_of is null as is_own, case when kind = 'call' then cost_usd * (1 + batch::int) end as day_usd) f
    where step = any(${[cheapStep ?? strongStep, strongStep, audited, `${audited}/judge-1`, `${audited}/judge-2`]}::text[])
      and (not is_own or type = ${flow} and (${kind === "classify"} or l.at >= ${first.startedAt}))`;

  const total = (field: "cases" | "cheapAnswers" | "cheapUsd"): Big =>
    rows.reduce((sum, row) => sum.plus(row[field]), new Big(0));
  const cost = new Big(costs.cheap).plus(costs.strong).plus(costs.audits);
  const meanUsd = costs.meanAudited ?? last.applied?.strongUsd ?? costs.meanStrong ?? 0;
  const alone = new Big(costs.strong)
    .minus(total("cheapUsd"))
    .plus(total("cheapAnswers").times(meanUsd))
    .round(12);

  let before = 0;
  const history = rows.flatMap((row) => {
    const start = { at: row.startedAt.toISOString(), cases: 0, threshold: row.applied ? 0 : null };
    const end = row.endedAt ? [{ at: row.endedAt.toISOString(), cases: row.cases, threshold: null }] : [];
    const points = [start, ...row.history, ...end].map((point) => ({
      ...point,
      cases: before + point.cases,
    }));
    before += row.cases;
    return points;
  });

  const threshold = last.endedAt ? null : last.threshold;
  const endedBecause = rows.findLast(({ endedAt }) => endedAt)?.endedBecause;
  return [
    {
      kind,
      flow,
      step,
      cheapModel,
      strongModel,
      agreement,
      threshold,
      state: last.endedAt
        ? "ended"
        : threshold === null
          ? "sampling"
          : isSuspended(last, now, config)
            ? "suspended"
            : "in_force",
      endedBecause: endedBecause ? unescapeText(endedBecause) : null,
      confidence: 1 - RISK,
      judged: last.applied?.judged ?? false,
      samples: evidence.samples,
      losses: last.threshold === null ? 0 : lossesAt(evidence, last.threshold),
      cases: total("cases").toNumber(),
      cheapAnswers: total("cheapAnswers").toNumber(),
      costUsd: plain(cost),
      auditUsd: plain(costs.audits),
      strongAloneUsd: plain(alone),
      savedUsd: plain(alone.minus(cost)),
      history,
    },
  ];
}
