import type { Config, PaidDetail, StepRow, Store } from "@worthit/cases";
import { hasProse, questionOfRequest, readChatRequest, unescapeText } from "@worthit/cases";
import type { Answer, ChatRequest } from "@worthit/flow";
import { ConfigError, fingerprintOf, parseJson, resultsOf } from "@worthit/flow";
import type { PicoUsd, Sql, Usage } from "@worthit/ledger";
import { toPico, toUsd } from "@worthit/ledger";
import { chatCall, costOn, findModel, modelOf, requireModel } from "@worthit/providers";

/** What `worthit try` is asked to try. */
export interface TrialOptions {
  flow: string;
  step: string;
  /** Roles or models. With none, the edited prompt is tried on the step's own model. */
  models: string[];
  /** A system prompt in place of the step's. */
  system?: string | undefined;
  /** Defaults to the step's own model. */
  judge?: string | undefined;
  /** The most cases to sample. */
  size: number;
  budget: PicoUsd;
}

/** A sampled case's step: what it sent, what it got, and what that cost at the day's price. */
export interface SampledStep {
  caseRowId: number;
  eventId: string;
  request: ChatRequest;
  answer: Answer;
  usage: Usage;
  cost: PicoUsd;
}

export interface TrialPlan extends TrialOptions {
  key: string;
  /** Set if this goes on with an earlier run. */
  id: number | undefined;
  strongModel: string;
  judge: string;
  question: string;
  hasFixedSystem: boolean;
  sample: SampledStep[];
  /** What asking and judging the whole sample should cost. */
  expected: PicoUsd;
  /** How often the step has been answered in the last 30 days. */
  monthlyCalls: number;
}

/** The sample is drawn from this many of the step's latest answers. */
const POPULATION = 20_000;

/** The same command goes on with a run that is at most this old. */
const RESUMED_FOR = "7 days";

/** The sample is cut to fit this share of the budget, since its cost is only expected. */
const BUDGET_SHARE = 0.8;

type Answered = Pick<StepRow, "caseRowId" | "name" | "fingerprint" | "kind" | "result" | "detail"> &
  Usage & {
    eventId: string;
    costUsd: string;
  };

/** The cases whose step has been paid for, newest first. */
async function paidCases(
  sql: Sql,
  { flow, step }: TrialOptions,
): Promise<{ caseRowId: number; isRecent: boolean }[]> {
  return sql<{ caseRowId: number; isRecent: boolean }[]>`
    select case_id, max(at) > worthit.now() - interval '30 days' as is_recent
    from worthit.ledger l join worthit.cases c on c.id = case_id
    where kind = 'call' and l.queue <> 'fast' and step = ${step} and type = ${flow} and erased_at is null
    group by case_id order by case_id desc`;
}

/** Undefined unless the step's own model answered it, and its request was kept. */
async function sampledStep(sql: Sql, caseRowId: number, step: string): Promise<SampledStep | undefined> {
  const [row] = await sql<Answered[]>`
    select s.case_id, name, s.fingerprint, s.kind, result, detail, event_id, cost_usd * (1 + batch::int) as cost_usd,
      input_tokens + cache_write_tokens + cache_read_tokens as input_tokens, output_tokens
    from worthit.steps s join worthit.cases c on c.id = s.case_id
      join worthit.ledger l on (l.case_id, l.step) = (s.case_id, s.name) and l.kind = 'call'
    where (s.case_id, name) = (${caseRowId}, ${step}) and position is not null and not question_changed order by l.id desc limit 1`;
  const [answer] = resultsOf(row ? [row] : [], "claude");
  const { appliedId }: PaidDetail = row?.detail ?? {};
  const request = row && answer?.ok && !appliedId && (await readChatRequest(sql, row));
  if (!request) return undefined;
  const { eventId, inputTokens, outputTokens, costUsd } = row;
  return {
    caseRowId,
    eventId: unescapeText(eventId),
    request,
    answer,
    usage: { inputTokens, outputTokens },
    cost: toPico(costUsd),
  };
}

async function* sampledSteps(sql: Sql, caseRowIds: number[], step: string): AsyncIterable<SampledStep> {
  for (const caseRowId of caseRowIds) {
    const sampled = await sampledStep(sql, caseRowId, step);
    if (sampled) yield sampled;
  }
}

/** Works out what a trial would ask and cost. It spends and stores nothing. */
export async function planTrial({ db: { sql }, config }: Store, options: TrialOptions): Promise<TrialPlan> {
  const { flow, step, system, size, budget } = options;
  const paid = await paidCases(sql, options);
  const population = paid.slice(0, POPULATION).map(({ caseRowId }) => caseRowId);

  const latest: ChatRequest[] = [];
  for await (const { request } of sampledSteps(sql, population, step)) if (latest.push(request) === 20) break;
  const [present] = latest;
  if (!present)
    throw new ConfigError(
      `No case has a kept answer to ${flow}/${step}. "worthit report" lists the paid steps, and "keepPrompts" must be on.`,
    );

  // One edit gives two system prompts among the latest. More than that means that the flow builds one for each case.
  const hasFixedSystem = new Set(latest.map((request) => request.system)).size <= 2;
  if (system !== undefined && !hasFixedSystem)
    throw new ConfigError(
      "--system: this step's system prompt differs from case to case, so no one text can replace it.",
    );
  const strongModel = present.model;
  const question = questionOfRequest(present, hasFixedSystem);

  const models = [
    ...new Set(
      options.models.length > 0
        ? options.models.map((name) => chatModel(config, "--model", name, present))
        : [strongModel],
    ),
  ];
  const judge = chatModel(config, "--judge", options.judge ?? strongModel);
  const key = fingerprintOf([flow, step, question, strongModel, models, system, judge, size]);
  const [earlier] = await sql<{ id: number; sample: number[] }[]>`
    select id, sample from worthit.trials where key = ${key} and started_at > worthit.now() - ${RESUMED_FOR}::text::interval order by id desc limit 1`;

  const shuffled = population
    .map((id) => ({ id, lot: Math.random() }))
    .sort((a, b) => a.lot - b.lot)
    .map(({ id }) => id);
  const sample: SampledStep[] = [];
  let expected = 0n;
  for await (const sampled of sampledSteps(sql, earlier?.sample ?? shuffled, step)) {
    if (
      sampled.request.model !== strongModel ||
      questionOfRequest(sampled.request, hasFixedSystem) !== question
    )
      continue;
    const cost = expectedCost(config, sampled, models, judge);
    if (!earlier && (sample.length === size || Number(expected + cost) > BUDGET_SHARE * Number(budget)))
      break;
    sample.push(sampled);
    expected += cost;
  }
  if (sample.length === 0) throw new ConfigError(`--budget: $${toUsd(budget)} does not cover one case.`);

  const monthlyCalls = paid.filter(({ isRecent }) => isRecent).length;
  return {
    ...options,
    models,
    key,
    id: earlier?.id,
    strongModel,
    judge,
    question,
    hasFixedSystem,
    sample,
    expected,
    monthlyCalls,
  };
}

/** The model of that name or role, if it can take the request. */
function chatModel(config: Config, flag: string, name: string, request?: ChatRequest): string {
  const model = modelOf(config, name) ?? name;
  if (findModel(config, model)?.provider.kind !== "chat")
    throw new ConfigError(
      `${flag}: "${model}" is not a chat model with a price. Check its spelling, or add it under "prices".`,
    );
  const objection = request && chatCall(config, { ...request, model }, {}).objection();
  if (objection) throw new ConfigError(`${flag}: ${objection}`);
  return model;
}

const JUDGE_TOKENS = { input: 400, output: 50 };

/** What the judge's two calls cost for one pair, or nothing if the answer has no prose in it. */
export function judgingCost(config: Config, { request, answer, usage }: SampledStep, judge: string): PicoUsd {
  if (request.outputSchema && !hasProse(parseJson(answer.text))) return 0n;
  const inputTokens = usage.inputTokens + 2 * usage.outputTokens + JUDGE_TOKENS.input;
  return 2n * nightCost(config, judge, { inputTokens, outputTokens: JUDGE_TOKENS.output });
}

export function nightCost(config: Config, model: string, usage: Usage): PicoUsd {
  return costOn(requireModel(config, model), usage, true);
}

const expectedCost = (config: Config, sampled: SampledStep, models: string[], judge: string): PicoUsd =>
  models.reduce(
    (sum, model) => sum + nightCost(config, model, sampled.usage) + judgingCost(config, sampled, judge),
    0n,
  );
