import { audit } from "@worthit/cases";
import { limitOf, toPico, toUsd } from "@worthit/ledger";
import { AGREEMENT } from "./events.ts";

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    for (const key of [keyOf(item)].flat()) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(item);
    }
  }
  return groups;
}

const OUTCOME_OF_STEP = { reply: "case.replied", human: "case.waiting" };

const totalOf = (rows) => rows.reduce((sum, { costUsd }) => sum + toPico(costUsd), 0n);

/** Holds the books against the simulator's own bill and what the platform saw. Each breach is a line of text. */
export async function breachesOf({ direct, simulator }, { events, outcomes, wins }) {
  const { sql, read } = direct.db;
  const [holds, ledger, cases, decisions, stored, effects, bookings, cascade] = await Promise.all([
    sql`select h.id, h.state, h.queue, h.day, case when sample_of is null then tenant end as tenant,
          case when h.step <> 'triage' then subject_id end as subject_id
        from worthit.holds h join worthit.cases c on c.id = h.case_id`,
    sql`select hold_id, kind, cost_usd from worthit.ledger where kind <> 'outcome'`,
    sql`select event_id, state, fault, outcome_count, parent_id from worthit.cases where sample_of is null`,
    sql`select event_id, name, result from worthit.steps join worthit.cases on id = case_id where kind = 'human' and result is not null`,
    sql`select count(*) from worthit.outcomes`,
    sql`select event_id, kind from worthit.steps join worthit.cases on id = case_id where kind in ('reply', 'human')`,
    sql`select event_id from worthit.records join worthit.cases on id = case_id where key like 'booking:%'`,
    sql`select event_id, kind, result from worthit.steps join worthit.cases on id = case_id
        where kind in ('classify', 'sample') order by finished_at, kind desc`,
  ]);
  const seen = [...outcomes.values()].map(([outcome]) => outcome);
  const books = {
    holds: new Map(holds.map((hold) => [hold.id, hold])),
    rows: groupBy(ledger, (row) => row.holdId),
  };
  return [
    ...moneyBreaches(simulator.bill().calls, books, direct.rules),
    ...workBreaches(events, cases, seen, effects),
    ...bookingBreaches(seen, bookings),
    ...waitBreaches(seen),
    ...savingBreaches(cascade),
    ...decisionBreaches(seen, decisions, wins),
    ...[...outcomes]
      .filter(([, versions]) => versions.length > 1)
      .map(([id]) => `outcomes: ${id} had two contents`),
    ...(stored[0].count === seen.length
      ? []
      : [`outcomes: ${stored[0].count} were stored and ${seen.length} seen`]),
    ...(await audit(read)).flatMap(({ code, examples }) => examples.map((line) => `audit ${code}: ${line}`)),
  ];
}

/** The day's windows that should have applied, worked out apart from those that the product took. */
function windowsFor(hold) {
  if (!hold) return [];
  const { queue, day, subjectId, tenant } = hold;
  return [
    `${queue}/${day}`,
    `total/${day}`,
    ...(tenant ? [`tenant/${day}/${tenant}`, `tenant/${day.slice(0, 7)}/${tenant}`] : []),
    ...(subjectId ? [`subject/${day}/${subjectId}`] : []),
  ];
}

function* moneyBreaches(calls, { holds, rows }, rules) {
  for (const [window, billed] of groupBy(calls, (call) => windowsFor(holds.get(call.holdId)))) {
    const limit = limitOf(window, rules);
    if (limit !== null && totalOf(billed) > limit)
      yield `limit: ${window} was billed $${toUsd(totalOf(billed))} of $${toUsd(limit)}`;
  }
  const billedByHold = groupBy(calls, (call) => call.holdId);
  for (const [holdId, billed] of billedByHold) {
    const state = holds.get(holdId)?.state;
    const booked = totalOf(rows.get(holdId) ?? []);
    const isRight =
      state === "presumed" ? booked >= totalOf(billed) : state === "settled" && booked === totalOf(billed);
    if (billed.length > 1) yield `ledger: hold ${holdId} paid for ${billed.length} calls`;
    if (!isRight)
      yield `ledger: hold ${holdId} is ${state}, booked at $${toUsd(booked)} and billed $${toUsd(totalOf(billed))}`;
  }
  for (const { id, state } of holds.values()) {
    if (state === "open") yield `holds: ${id} is still open`;
    if (state === "settled" && !billedByHold.has(id)) yield `ledger: hold ${id} was settled and never billed`;
  }
}

function* workBreaches(events, cases, seen, effects) {
  const journalled = groupBy(effects, ({ eventId, kind }) => `${eventId} ${kind}`);
  const byEvent = groupBy(cases, (row) => row.eventId);
  const ofCase = groupBy(seen, ({ data }) => (data.seq ? data.caseId : []));
  const children = cases.flatMap(({ parentId, eventId }) => (parentId ? { id: eventId } : []));
  const opened = cases.length - children.length;
  if (opened !== events.length) yield `work: ${events.length} events opened ${opened} cases`;
  for (const own of groupBy(cases, ({ parentId }) => parentId ?? []).values())
    if (own.length !== 3) yield `work: ${own[0].eventId} is one of ${own.length} children, for 3 items`;
  for (const { id } of [...events, ...children]) {
    const [row] = byEvent.get(id) ?? [];
    const own = ofCase.get(id) ?? [];
    if (row?.state !== "done" && row?.state !== "waiting") yield `work: ${id} is ${row?.state ?? "missing"}`;
    if (row?.fault) yield `work: ${id} has the fault: ${row.fault}`;
    for (const [kind, type] of Object.entries(OUTCOME_OF_STEP)) {
      const steps = journalled.get(`${id} ${kind}`)?.length ?? 0;
      const ids = own.filter((outcome) => outcome.type === type).length;
      if (ids !== steps) yield `effects: ${id} has ${ids} ids of ${type} for ${steps} ${kind} steps`;
    }
    if (own.filter(({ data }) => data.final).length !== Number(row?.state === "done"))
      yield `effects: ${id} is ${row?.state}, with the wrong number of final outcomes`;
  }
}

function* waitBreaches(seen) {
  for (const { caseId, result } of seen.map(({ data }) => data)) {
    if (!result?.errands) continue;
    if (result.errands.join() !== "1,2,3") yield `waits: ${caseId} got ${result.errands} from its children`;
    if (result.paid.ok && result.paid.value !== caseId)
      yield `waits: ${caseId} took the signal of ${result.paid.value}`;
  }
}

/** With fewer samples than this, even if all of them agree, no test at 5% can show the agreement that is asked for. */
const FEWEST_SAMPLES = Math.log(0.05) / Math.log(AGREEMENT);

function* savingBreaches(steps) {
  let samples = 0;
  for (const { eventId, kind, result } of steps) {
    if (kind === "sample") samples += 1;
    if (result.by !== "cheap") continue;
    if (samples < FEWEST_SAMPLES) yield `savings: ${eventId} took the cheap answer after ${samples} samples`;
    if (result.threshold === null || result.confidence < result.threshold - 1e-9)
      yield `savings: ${eventId} took a cheap answer of ${result.confidence}, under the threshold ${result.threshold}`;
  }
}

/** A room is booked by a tool, which a crash may run twice. */
function* bookingBreaches(seen, bookings) {
  const byEvent = groupBy(bookings, (row) => row.eventId);
  for (const [id, own] of byEvent) if (own.length > 1) yield `bookings: ${id} made ${own.length}`;
  for (const { caseId, result } of seen.map(({ data }) => data))
    if (result?.confirmed && !byEvent.has(caseId))
      yield `bookings: ${caseId} confirmed one that is not stored`;
}

function* decisionBreaches(seen, decisions, wins) {
  const decided = new Map(decisions.map(({ eventId, name, result }) => [`${eventId} ${name}`, result]));
  const verdicts = seen.filter(({ type }) => type === "case.approved" || type === "case.rejected");
  for (const [key, own] of groupBy(verdicts, ({ data }) => `${data.caseId} ${data.step}`)) {
    const [{ type, data }] = own;
    const isPersons =
      (data.timedOut ? !wins.get(key) && type === "case.rejected" : wins.has(key)) &&
      decided.get(key)?.by === data.by &&
      decided.get(key).approved === (type === "case.approved");
    if (own.length > 1 || !isPersons)
      yield `approvals: ${key} has a verdict that is not one person's decision`;
  }
  for (const [key, won] of wins) if (won > 1) yield `approvals: ${won} decisions on ${key} won`;
}
