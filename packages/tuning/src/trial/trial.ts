import type { AppliedModel, CaseRow, Store, System, Tx } from "@worthit/cases";
import {
  appliedModels,
  endCascade,
  excludeErasure,
  isSimulated,
  lockCascades,
  logAction,
  lotShare,
  noEvidence,
  openCases,
  progressOf,
  RISK,
  recheckCase,
  startCascade,
  stepNameOf,
  TRIAL_TYPE,
  VERDICT_STEP,
  type Verdict,
} from "@worthit/cases";
import type { ChatRequest } from "@worthit/flow";
import type { PicoUsd, WindowKey } from "@worthit/ledger";
import { plain, readWindows, toPico, toUsd } from "@worthit/ledger";
import { isVersionOf } from "@worthit/providers";
import Big from "big.js";
import { lowerBound } from "../statistics/binomial.ts";
import type { TrialPlan } from "./plan.ts";
import { judgingCost, nightCost } from "./plan.ts";

export interface CandidateResult {
  model: string;
  /** The version that answered. */
  version: string | null;
  samples: number;
  agreed: number;
  /** These count as disagreements. */
  unanswered: number;
  /** How many of the pairs a model compared. With any, the agreement is model-judged. */
  judged: number;
  agreement: number;
  /** The agreement's lower confidence bound. */
  bound: number;
  /** Its cost as a share of the step's own model's, both at the day's price. Null if it answered nothing. */
  costRatio: number | null;
  /** An estimate for the last 30 days' calls, net of the audits that go on once it is applied. */
  monthSavingUsd: string;
  /** Its bound reaches the target, and it saves money. */
  offered: boolean;
  differing: { caseId: string; asked: string; was: string; candidate: string }[];
}

export interface TrialResult
  extends Pick<TrialPlan, "flow" | "step" | "strongModel" | "judge" | "monthlyCalls"> {
  target: number;
  /** That all the bounds hold together. */
  confidence: number;
  spentUsd: string;
  budgetUsd: string;
  /** How many of its calls still wait, for a batch or for money. */
  open: number;
  candidates: CandidateResult[];
  /** The cheapest candidate that is offered. */
  offer: string | null;
  simulated: boolean;
}

const windowOf = (id: number): WindowKey => `trial/${id}`;

const CASES_PER_WRITE = 100;

/** Opens the trial's cases, which the night then takes. Returns its id. Safe to repeat. */
export async function startTrial(system: System, plan: TrialPlan): Promise<number> {
  const { db } = system;
  const { key, sample, models, judge, flow, step, budget } = plan;
  const [{ id }] =
    plan.id === undefined
      ? await db.sql<[{ id: number }]>`
      insert into worthit.trials (key, sample) values (${key}, ${JSON.stringify(sample.map(({ caseRowId }) => caseRowId))}::text::json) returning id`
      : [{ id: plan.id }];
  await db.sql`
    insert into worthit.raises (key, raised_usd) values (${windowOf(id)}, ${toUsd(budget)}::numeric)
    on conflict (key) do update set raised_usd = excluded.raised_usd`;

  const cases = sample.flatMap(
    ({ caseRowId, request: { model: _, ...request }, answer: { text, toolCalls } }) =>
      models.map((model, nth) => {
        const data = {
          of: `${flow}/${step}`,
          request: { ...request, system: plan.system ?? request.system },
          model,
          other: { text, toolCalls },
          judge,
        };
        return recheckCase(system, data, {
          name: `${windowOf(id)}/${caseRowId}/${nth}`,
          sampleOf: caseRowId,
          tag: windowOf(id),
        });
      }),
  );
  while (cases.length > 0) {
    const page = cases.splice(0, CASES_PER_WRITE);
    await db.transaction(async (tx) => {
      await excludeErasure(tx.sql);
      const kept = await tx.sql<{ id: number }[]>`
        select id from worthit.cases where id = any(${page.map(({ sampleOf }) => sampleOf ?? 0)}::bigint[]) and erased_at is null`;
      await openCases(
        tx,
        page.filter(({ sampleOf }) => kept.some((row) => row.id === sampleOf)),
      );
    });
  }
  return id;
}

interface Asked extends Pick<CaseRow, "eventId" | "sampleOf" | "state"> {
  note: { result: Verdict } | null;
  dayUsd: string | null;
}

export async function trialResult(
  store: Store,
  plan: TrialPlan,
  id: number,
  target: number,
): Promise<TrialResult> {
  const {
    db: { sql },
    config,
    rules,
  } = store;
  const { flow, step, strongModel, judge, monthlyCalls, models, sample } = plan;
  const [asked, windows] = await Promise.all([
    sql<Asked[]>`
      select event_id, sample_of, state, (select result from worthit.steps where case_id = c.id and name = ${VERDICT_STEP}) as note,
        (select sum(cost_usd * (1 + batch::int)) from worthit.ledger
         where case_id = c.id and kind = 'call' and step = ${stepNameOf(`${flow}/${step}`)}) as day_usd
      from worthit.cases c where tag = ${windowOf(id)} and type = ${TRIAL_TYPE}`,
    readWindows(sql, [windowOf(id)], rules),
  ]);

  const candidates = models.map((model, nth): CandidateResult => {
    const own = new Map(
      asked.filter(({ eventId }) => eventId.endsWith(`/${nth}`)).map((row) => [row.sampleOf, row]),
    );
    const pairs = sample.map((sampled) => {
      const row = own.get(sampled.caseRowId);
      return { sampled, verdict: row?.note?.result, cost: row?.dayUsd ? toPico(row.dayUsd) : null };
    });
    const count = (isSo: (verdict: Verdict | undefined) => unknown): number =>
      pairs.filter(({ verdict }) => isSo(verdict)).length;
    const agreed = count((verdict) => verdict?.agrees);
    // The risk is split among the candidates, so that picking the best of them does not add to it.
    const bound = lowerBound(
      { trials: pairs.length, errors: pairs.length - agreed },
      1 - RISK / models.length,
    );

    const billed = pairs.filter(({ cost }) => cost !== null);
    const mean = (costOf: (pair: (typeof pairs)[number]) => PicoUsd): PicoUsd =>
      billed.reduce((sum, pair) => sum + costOf(pair), 0n) / BigInt(billed.length || 1);
    const [before, after] = [mean(({ sampled }) => sampled.cost), mean(({ cost }) => cost ?? 0n)];
    const audit = mean(
      ({ sampled, verdict }) =>
        nightCost(config, strongModel, sampled.usage) +
        (verdict?.judged ? judgingCost(config, sampled, judge) : 0n),
    );
    const savingPerCall = new Big(toUsd(before - after)).minus(
      new Big(toUsd(audit)).times(lotShare(Number.POSITIVE_INFINITY)),
    );

    const versions = pairs.flatMap(({ verdict }) => (verdict?.agrees && verdict.model) || []);

    return {
      model,
      // A server of one's own may answer under another name than it was asked by.
      version: versions.findLast((version) => isVersionOf(version, model)) ?? versions.at(-1) ?? null,
      samples: pairs.length,
      agreed,
      unanswered: count((verdict) => typeof verdict?.agrees !== "boolean"),
      judged: count((verdict) => verdict?.judged),
      agreement: agreed / pairs.length,
      bound,
      costRatio: before > 0n ? Number(after) / Number(before) : null,
      monthSavingUsd: plain(savingPerCall.times(monthlyCalls).round(8)),
      offered: bound >= target && savingPerCall.gt(0),
      differing: pairs.flatMap(({ sampled: { eventId, request, answer }, verdict }) =>
        verdict?.agrees === false
          ? {
              caseId: eventId,
              asked: lastWords(request),
              was: answer.text || JSON.stringify(answer.toolCalls),
              candidate: verdict.text,
            }
          : [],
      ),
    };
  });

  const [offer] = candidates
    .filter(({ offered }) => offered)
    .sort((a, b) => (a.costRatio ?? 1) - (b.costRatio ?? 1));
  return {
    flow,
    step,
    strongModel,
    judge,
    monthlyCalls,
    target,
    candidates,
    confidence: 1 - RISK,
    spentUsd: toUsd(windows.get(windowOf(id))?.spent ?? 0n),
    budgetUsd: toUsd(plan.budget),
    open: asked.filter(({ state }) => state !== "done").length,
    offer: offer?.model ?? null,
    simulated: isSimulated(store),
  };
}

function lastWords({ messages }: ChatRequest): string {
  const content = messages.at(-1)?.content ?? "";
  return typeof content === "string"
    ? content
    : content.map((block) => block.text ?? `[${block.type}]`).join(" ");
}

/** How many of a trial's cases have ended, and how many there are. */
export async function trialProgress(store: Store, id: number): Promise<{ done: number; total: number }> {
  const { states, cases } = await progressOf(store, windowOf(id));
  return { done: states.done, total: cases };
}

/** Puts the offered model in the step's place, for every worker at once, instead of any that was applied before. */
export async function applyTrial(
  { db }: Store,
  plan: TrialPlan,
  result: TrialResult,
  by: string,
): Promise<void> {
  const { flow, step, question, strongModel, judge, hasFixedSystem, system, sample } = plan;
  const offered = result.candidates.find(({ model }) => model === result.offer);
  if (!offered) throw new Error("No candidate is offered, so there is nothing to apply.");
  const { model, version, samples, agreed, judged } = offered;

  const strongUsd = toUsd(sample.reduce((sum, { cost }) => sum + cost, 0n) / BigInt(sample.length));
  const edit = system === undefined ? undefined : { system, was: sample[0]?.request.system };
  const applied = {
    by,
    judge,
    version: version ?? model,
    hasFixedSystem,
    edit,
    strongUsd,
    judged: judged > 0,
  };
  const none = noEvidence();
  const evidence = { ...none, samples, disagreements: none.disagreements.with(-1, samples - agreed) };
  await db.transaction(async (tx) => {
    await endApplied(tx, plan, `${by} applied ${model}.`);
    await startCascade(tx.sql, {
      flow,
      step,
      question,
      cheapModel: model,
      strongModel,
      agreement: result.target,
      applied,
      evidence,
    });
    await logAction(tx.sql, by, "apply_model", { step: `${flow}/${step}`, model });
  });
}

/** Ends the step's applied model, or with no step the one that was applied last. */
async function endApplied(
  tx: Tx,
  of: { flow: string; step: string } | undefined,
  why: string,
): Promise<AppliedModel | undefined> {
  await lockCascades(tx.sql);
  const applied = (await appliedModels(tx.sql)).findLast(
    ({ flow, step }) => !of || (flow === of.flow && step === of.step),
  );
  if (applied) await endCascade(tx, applied, why);
  return applied;
}

export function undoApplied(
  { db }: Store,
  of: { flow: string; step: string } | undefined,
  by: string,
): Promise<AppliedModel | undefined> {
  return db.transaction(async (tx) => {
    const applied = await endApplied(tx, of, `${by} undid it.`);
    if (applied)
      await logAction(tx.sql, by, "undo_model", {
        step: `${applied.flow}/${applied.step}`,
        model: applied.cheapModel,
      });
    return applied;
  });
}
