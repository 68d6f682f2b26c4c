import type { FileRef } from "@worthit/flow";
import { CASE_STATES, ROUTES, STEP_KINDS } from "@worthit/flow";
import { caseRowId, id, instant, now, QUEUES, worthit } from "@worthit/ledger";
import type { ProviderName } from "@worthit/providers";
import { sql } from "drizzle-orm";
import {
  boolean,
  check,
  doublePrecision,
  index,
  integer,
  numeric,
  primaryKey,
  text,
  uniqueIndex,
  uuid,
} from "drizzle-orm/pg-core";
import { anyText, bytes, document, tenant } from "./columns.ts";

/** Budgets know a subject by this number, so that the ledger holds no name. */
export const subjects = worthit.table(
  "subjects",
  {
    id: id().primaryKey().generatedAlwaysAsIdentity(),
    name: anyText(),
    tenant: tenant(),
  },
  (row) => [uniqueIndex("subjects_of_tenant").on(row.name, row.tenant)],
);

/** Each distinct set of thresholds and settings that a case has started with. */
export const policies = worthit.table("policies", {
  id: text().primaryKey(),
  policy: document<unknown>().notNull(),
});

export const cases = worthit.table(
  "cases",
  {
    id: id().primaryKey().generatedAlwaysAsIdentity(),
    eventId: anyText().notNull().unique(),
    type: text().notNull(),
    tenant: tenant(),
    subjectId: id(),
    data: document<unknown>().notNull(),
    dataBytes: integer().notNull().default(0),
    /** What the defaults in the flow's schema gave when the event was accepted. */
    defaults: bytes(),
    files: document<FileRef[]>(),
    /** A hash of the parsed type, subject and data, which tells a resent event from a reused id. */
    fingerprint: text().notNull(),
    deferAsked: boolean().notNull(),
    /** Names a run of many events, such as a backfill. */
    tag: anyText(),
    /** The case whose `step.each` opened this one. */
    parentId: id(),
    /** For an audit or a trial: the case whose step it asks again. Erasing that case erases this one. */
    sampleOf: id(),
    firstQueue: text({ enum: QUEUES }).notNull(),
    policyId: text(),
    receivedAt: instant().notNull().default(now),
    deadlineAt: instant().notNull(),
    urgency: doublePrecision().notNull(),

    state: text({ enum: CASE_STATES }).notNull().default("active"),
    queue: text({ enum: QUEUES }),
    jobId: uuid(),
    /** When the job is due. */
    wakeAt: instant(),
    /** When the sweep steps in: at the deadline, or at the end of a step's `maxWait`. */
    expiresAt: instant(),
    /** When a sleeping case wakes at the latest, or when a waiting one's approval times out. */
    dueAt: instant(),
    /** What wakes a sleeping case before that: a signal of this name, or the end of its last child. */
    awaitedSignal: anyText(),
    awaitsChildren: boolean().notNull().default(false),
    /** Set while a run counts against its flow's `concurrency`, to the name of that limit. */
    permit: text(),
    /** Raised by each claim and each move. A write that names an older one is refused. */
    epoch: integer().notNull().default(0),
    /** The worker that is running the case. While that worker lives, nothing else starts the case again. */
    workerId: uuid(),
    /** Runs in a row in which the flow's body threw. A task's failures are counted with its step. */
    attempts: integer().notNull().default(0),
    /** How often a worker has died while this case ran alone, after an earlier crash. */
    crashes: integer().notNull().default(0),
    movedAt: instant().notNull().default(now),
    /** What the case waits for. An active case has either this or a job. */
    parkedOn: text().$type<"budget" | "flow" | "tenant" | ProviderName>(),
    /**
     * The budget window, provider, flow or queue in whose line the case waits, and the amount that it needs. It keeps both
     * when it is woken.
     */
    lineWindow: text(),
    lineUsd: numeric(),
    /** With tenants, its place in that line among the cases of its urgency. */
    turn: doublePrecision(),
    /** Set once later cases of its subject may join it: those that have no other topics than these. */
    joinTopics: text().array(),
    /** The cases that have joined it, whose texts its inbox item shows. */
    joined: document<{ id: string; text: string }[]>(),
    /** A waiting case has either the human step that waits, or a fault. */
    waitingStep: text(),
    fault: anyText(),
    /** The same for all faults that one flow has at one place, so that they share an alert. */
    faultCause: text(),

    route: text({ enum: ROUTES }),
    /** Set if the case was ended without its flow: cancelled, or closed by a person after a fault. */
    cutShort: text({ enum: ["cancelled", "closed"] }),
    review: boolean().notNull().default(false),
    /**
     * The words with which a person closed a case that had a fault. A flow's replies are in its journal, and only a
     * case of format 1 has a copy here.
     */
    reply: anyText(),
    outcomeCount: integer().notNull().default(0),
    /** An erased case keeps only its type, times and route, so that its ledger rows still have a case. */
    erasedAt: instant(),
  },
  (row) => [
    index("cases_by_arrival").on(row.receivedAt),
    index("cases_of_subject").on(row.subjectId, row.id),
    index("cases_open").on(row.state, row.parkedOn, row.id).where(sql`state <> 'done'`),
    index("cases_urgent")
      .on(row.urgency.desc().nullsFirst(), row.id)
      .where(sql`state = 'active' and parked_on is null and urgency > 0`),
    index("cases_faulty").on(row.faultCause).where(sql`fault is not null`),
    index("cases_deferred").on(row.wakeAt).where(sql`state = 'deferred'`),
    index("cases_closed").on(row.movedAt).where(sql`state = 'done' and erased_at is null`),
    index("cases_flagged").on(row.id).where(sql`review`),
    index("cases_expiring").on(row.expiresAt).where(sql`expires_at is not null`),
    index("cases_due").on(row.dueAt).where(sql`due_at is not null`),
    index("cases_of_parent").on(row.parentId, row.state).where(sql`parent_id is not null`),
    index("cases_of_sample").on(row.sampleOf).where(sql`sample_of is not null`),
    index("cases_of_tag").on(row.tag, row.id).where(sql`tag is not null`),
    index("cases_permitted").on(row.permit).where(sql`permit is not null`),
    index("cases_in_line")
      .on(row.lineWindow, row.urgency.desc().nullsFirst(), row.turn, row.id)
      .where(sql`line_window is not null`),
    index("cases_last_turn")
      .on(row.lineWindow, row.urgency, row.tenant, row.turn)
      .where(sql`line_window is not null and turn is not null`),
    index("cases_of_job").on(row.jobId).where(sql`turn is not null and job_id is not null`),
    index("cases_of_tenant").on(row.tenant, row.id).where(sql`tenant <> 'default'`),
    check(
      "cases_state",
      sql`case state
        when 'active' then queue is not null and num_nonnulls(job_id, parked_on) = 1
        when 'deferred' then queue = 'nightly' and job_id is not null
        when 'waiting' then job_id is null and num_nonnulls(waiting_step, fault) = 1
        when 'sleeping' then job_id is null and (due_at is not null or awaited_signal is not null or awaits_children)
        when 'done' then job_id is null and route is not null
        else false end`,
    ),
    check("cases_job_is_due", sql`(job_id is null) = (wake_at is null)`),
  ],
);

/** The journal. A step has a row without a result while it waits for a queue, the night or a person. */
export const steps = worthit.table(
  "steps",
  {
    caseRowId: caseRowId().notNull(),
    name: text().notNull(),
    /** A hash of the step's kind and of what it asks. */
    fingerprint: text().notNull(),
    kind: text({ enum: STEP_KINDS }).notNull(),
    /** Null after a restart, until the flow reaches the step again. */
    position: integer(),
    startedAt: instant().notNull(),
    finishedAt: instant(),
    /** Attempts that ended without a result. */
    failures: integer().notNull().default(0),
    /** Why it went as it did: the weighing, what it waited for, or what a person was shown. */
    detail: document<object>(),
    result: document<object>(),
    /** The flow now asks something else, and goes on with this answer. */
    questionChanged: boolean().notNull().default(false),
    /** What a paid step sent, without the parts that are in `prompt_parts`. */
    request: document<object>(),
  },
  (step) => [
    primaryKey({ columns: [step.caseRowId, step.name, step.fingerprint] }),
    check("steps_finished", sql`(result is null) = (finished_at is null)`),
  ],
);

/** A long part of a request, such as a system prompt or a schema, stored once however many steps send it. */
export const promptParts = worthit.table(
  "prompt_parts",
  {
    hash: text().primaryKey(),
    part: document<unknown>().notNull(),
    /** The last case to send it, whose erasure deletes it. Null once cases about different people have sent it. */
    caseRowId: caseRowId(),
    usedAt: instant().notNull().default(now),
  },
  (row) => [index("prompt_parts_of_case").on(row.caseRowId)],
);

/** Signals that wait for their step, and the ids of the signals and cancels that have been used. */
export const signals = worthit.table(
  "signals",
  {
    id: id().primaryKey().generatedAlwaysAsIdentity(),
    eventId: anyText().notNull().unique(),
    fingerprint: text().notNull(),
    /** The event id of the case that it is for, which may not exist yet. */
    addressee: anyText().notNull(),
    tenant: tenant(),
    subject: anyText(),
    /** Both are null for a cancel, and once a step has taken the signal. */
    name: anyText(),
    data: document<{ value?: unknown }>(),
    receivedAt: instant().notNull().default(now),
  },
  (row) => [
    index("signals_to_case").on(row.addressee, row.name, row.id),
    index("signals_by_arrival").on(row.receivedAt),
  ],
);

/** The time up to which each schedule has been served. A changed schedule is a new row, and so has missed nothing. */
export const schedules = worthit.table("schedules", {
  schedule: text().primaryKey(),
  servedUntil: instant().notNull(),
});

export const records = worthit.table(
  "records",
  {
    /** The flow's type, and for any tenant but the default a slash and its name. */
    flow: text().notNull(),
    space: text({ enum: ["value", "counter", "number"] }).notNull(),
    key: anyText().notNull(),
    value: document<unknown>().notNull(),
    /** The step that wrote it, so that its retry recognises its own claim. */
    caseRowId: caseRowId().notNull(),
    step: text().notNull(),
  },
  (record) => [
    primaryKey({ columns: [record.flow, record.space, record.key] }),
    index("records_of_case").on(record.caseRowId).where(sql`space = 'value'`),
    index("records_of_numbers").on(record.caseRowId).where(sql`space = 'number'`),
  ],
);
