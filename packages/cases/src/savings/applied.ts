import type { ChatRequest } from "@worthit/flow";
import { canonical, fingerprintOf, resultsOf } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import { plain } from "@worthit/ledger";
import { findModel } from "@worthit/providers";
import Big from "big.js";
import type { Config } from "../config.ts";
import { excludeErasure } from "../intake/erased-events.ts";
import type { StepRow } from "../journal.ts";
import type { Tx } from "../postgres/database.ts";
import type { Applied } from "../postgres/schema/savings.ts";
import { readChatRequest } from "../prompts.ts";
import type { Store } from "../store.ts";
import type { Cascade, Drawn } from "./cascades.ts";
import { addSamples, countSamples, lockCascades, takeBack } from "./cascades.ts";
import { auditCase } from "./compare.ts";
import { lotShare } from "./evidence.ts";

// A model that `worthit try --apply` has put in a step's place. Its answers may come by batch, long after the step asked, so its
// samples are drawn afterwards, from the ledger.

export type AppliedModel = Cascade & { applied: Applied };

export function appliedModels(sql: Sql): Promise<AppliedModel[]> {
  return sql<
    AppliedModel[]
  >`select * from worthit.cascades where ended_at is null and kind = 'applied' order by id`.execute();
}

/** A fingerprint of what a step asks of every case. */
export const questionOfRequest = (
  { system, outputSchema, tools }: Omit<ChatRequest, "model">,
  hasFixedSystem: boolean,
): string => fingerprintOf(canonical([hasFixedSystem ? system : null, outputSchema, tools]));

/** Why the trial no longer speaks for this request, if it does not. */
export function changeSinceTrial(
  { question, cheapModel, strongModel, applied }: AppliedModel,
  request: ChatRequest,
  config: Config,
): string | undefined {
  if (!findModel(config, cheapModel)) return "It has no price in the config any more.";
  if (!config.keepPrompts) return 'It cannot be audited, since "keepPrompts" is off.';
  if (request.model !== strongModel) return `The step's own model is now ${request.model}.`;
  return questionOfRequest(request, applied.hasFixedSystem) === question
    ? undefined
    : "The step's prompt or schema has changed.";
}

export const withApplied = ({ cheapModel, applied }: AppliedModel, request: ChatRequest): ChatRequest => ({
  ...request,
  model: cheapModel,
  system: applied.edit?.system ?? request.system,
});

interface AppliedCall extends Pick<StepRow, "caseRowId" | "name" | "fingerprint" | "detail" | "result"> {
  id: number;
  model: string;
  costUsd: string;
}

const CALLS_PER_DRAW = 200;

/** Draws samples from an applied model's latest answers. Returns whether there are more. */
async function drawSamples(tx: Tx, store: Store, id: number): Promise<boolean> {
  const { sql } = tx;
  await excludeErasure(sql);
  await lockCascades(sql);
  const cascade = (await appliedModels(sql)).find((row) => row.id === id);
  if (!cascade) return false;
  const { flow, step, strongModel, applied } = cascade;

  const calls = await sql<AppliedCall[]>`
    select l.id, l.case_id, l.model, l.cost_usd, name, s.fingerprint, detail, result
    from worthit.ledger l join worthit.cases c on c.id = l.case_id
      left join worthit.steps s on (s.case_id, s.name) = (l.case_id, l.step) and position is not null
    where l.kind = 'call' and l.queue <> 'fast' and l.step = ${step} and l.id > ${cascade.drawnUntil} and type = ${flow}
    order by l.id limit ${CALLS_PER_DRAW}`;
  if (calls.length === 0) return false;

  const own = calls.filter(({ detail }) => detail && "appliedId" in detail && detail.appliedId === id);
  const version = applied.version;
  const otherVersion = own.find(({ model }) => model !== version)?.model;
  if (otherVersion) {
    await takeBack(tx, cascade, `Its version is now ${otherVersion}.`);
    return false;
  }

  const drawn: Drawn[] = [];
  for (const [index, call] of own.entries()) {
    const sample = { cascadeId: id, nth: cascade.cases + index + 1 };
    if (Math.random() >= lotShare(sample.nth)) continue;
    const { caseRowId } = call;
    const [answer] = resultsOf([{ kind: "claude", result: call.result }], "claude");
    const request = await readChatRequest(sql, call);
    if (!answer?.ok || !request) {
      drawn.push({ ...sample, confidence: 1, caseRowId, agrees: false });
      continue;
    }
    const { model: _, ...asked } = { ...request, system: applied.edit ? applied.edit.was : request.system };
    const other = { text: answer.text, toolCalls: answer.toolCalls };
    const audit = auditCase(store, caseRowId, {
      of: `${flow}/${step}`,
      request: asked,
      model: strongModel,
      other,
      judge: applied.judge,
      sample,
    });
    drawn.push({ ...sample, confidence: 1, caseRowId, audit });
  }
  await addSamples(tx, drawn);
  const costUsd = plain(own.reduce((sum, call) => sum.plus(call.costUsd), new Big(0)));
  await sql`
    update worthit.cascades set drawn_until = ${calls.at(-1)?.id ?? 0}, cases = cases + ${own.length},
      cheap_answers = cheap_answers + ${own.length}, cheap_usd = cheap_usd + ${costUsd}::numeric
    where id = ${id}`;
  return calls.length === CALLS_PER_DRAW;
}

/** Draws the applied models' samples, and counts those of any cascade whose answer will never come. Returns whether there is more. */
export async function watchCascades(store: Store): Promise<boolean> {
  const { db, config } = store;
  const live = await db.sql<Pick<Cascade, "id" | "kind" | "waitingSince">[]>`
    select id, kind, waiting_since from worthit.cascades where ended_at is null and (kind = 'applied' or waiting_since is not null)`;
  let more = false;
  for (const { id, kind, waitingSince } of live) {
    if (kind === "applied") more = (await db.transaction((tx) => drawSamples(tx, store, id))) || more;
    if (waitingSince)
      await db.transaction((tx) => lockCascades(tx.sql).then(() => countSamples(tx, id, config)));
  }
  return more;
}
