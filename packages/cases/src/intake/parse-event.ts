import {
  canonical,
  deadlineMsOf,
  describeIssues,
  type Flow,
  fieldOf,
  fingerprintOf,
  firstQueueOf,
  isObject,
  jsonBytes,
  messageOf,
  parseData,
  roundedNumberIn,
  storedDefaults,
  TOP_URGENCY,
  withoutNulls,
} from "@worthit/flow";
import type { QueueName } from "@worthit/ledger";
import { DEFAULT_TENANT } from "@worthit/ledger";
import { z } from "zod";
import type { Config } from "../config.ts";
import type { GivenEventFile } from "../files.ts";
import { EventFiles } from "../files.ts";
import { isInScope, TenantName, type TenantScope } from "../tenants/scope.ts";

export interface NewCase {
  eventId: string;
  type: string;
  subject: string | null;
  tenant: string;
  data: unknown;
  defaults: Buffer | null;
  fingerprint: string;
  deferAsked: boolean;
  queue: QueueName;
  deadlineMs: number;
  urgency: number;
  tag: string | null;
  parentId?: number;
  sampleOf?: number;
  files?: GivenEventFile[] | undefined;
}

export const SIGNAL = "worthit.signal";
export const CANCEL = "worthit.cancel";

/** An event that opens no case, but is addressed to one. */
export interface Addressed {
  id: string;
  fingerprint: string;
  subject: string | null;
  tenant: string;
  caseId: string;
  order: { name: string; value?: unknown } | Cancellation;
}

export const MAX_EVENT_BYTES = 4 * 1024 * 1024;
/** Enough for an event with one file of the largest size, as base64. */
export const MAX_BYTES_WITH_FILES = 48 * 1024 * 1024;
const MAX_LEVELS = 64;
const MAX_NAME_CHARACTERS = 200;

const Name = z
  .union([z.string(), z.number()], {
    error: ({ input }) => (input == null ? "is missing" : "expected text or a number"),
  })
  .refine((name) => name !== "", "is empty")
  .refine(
    (name) => typeof name === "string" || Math.abs(name) <= Number.MAX_SAFE_INTEGER,
    "is too large a number to be read exactly; send it as text",
  )
  .refine(
    (name) =>
      typeof name === "number" ||
      (name.length <= 2 * MAX_NAME_CHARACTERS && [...name].length <= MAX_NAME_CHARACTERS),
    `is longer than ${MAX_NAME_CHARACTERS} characters`,
  )
  .transform(String);

/** A long tag is cut and not refused, since it only groups cases. */
export function clippedTag(tag: string): string {
  return tag.slice(0, MAX_NAME_CHARACTERS);
}

export const Cancellation = z.object({
  by: z.string().trim().min(1, "name the person who cancels").max(200),
  reason: z.string().max(2000).optional(),
});
export interface Cancellation {
  by: string;
  reason?: string;
}

const ADDRESSED_DATA = new Map<string, z.ZodType<{ caseId: string } & Addressed["order"]>>([
  [SIGNAL, z.object({ caseId: Name, name: Name, value: z.unknown().optional() })],
  [CANCEL, Cancellation.extend({ caseId: Name })],
]);

/** The ids of children and scheduled cases begin with this. It has the installation's id in it, so no platform has used it. */
export const ownIdPrefix = (installationId: string): string => `worthit-${installationId.slice(0, 8)}:`;

const EventEnvelope = z.object(
  {
    id: Name,
    type: z.string({ error: ({ input }) => (input == null ? "is missing" : "expected text") }),
    subject: z.preprocess((subject) => (subject === "" ? null : subject), Name.nullish()),
    defer: z.boolean().nullish(),
    tag: z.string().transform(clippedTag).optional().catch(undefined),
    data: z.unknown().optional(),
  },
  { error: "An event is a JSON object with id, type and data." },
);

export interface EventRefusal {
  field: string | null;
  reason: string;
}

const GivenTenant = z.preprocess(
  (tenant) => (tenant === "" ? null : tenant),
  Name.pipe(TenantName).nullish(),
);

/** Whose an event is. A sender that is limited to one tenant need not name it. */
export function tenantOf({ rules }: Config, event: unknown, scope?: TenantScope): string | EventRefusal {
  const { data: named, error } = GivenTenant.safeParse(
    rules.tenants && isObject(event) ? event.tenant : null,
  );
  if (error) return refusalOf(error.issues, ["tenant"]);
  const tenant = named ?? (rules.tenants && scope?.length === 1 ? scope[0] : null) ?? DEFAULT_TENANT;
  return isInScope(scope, tenant)
    ? tenant
    : { field: "tenant", reason: `tenant: this sender is limited to ${scope?.join(", ")}.` };
}

export function parseEvent(
  config: Config,
  event: unknown,
  bytes: number,
  scope?: TenantScope,
): NewCase | Addressed | EventRefusal {
  const { flows } = config;
  const tenant = tenantOf(config, event, scope);
  if (typeof tenant !== "string") return tenant;
  const hasFiles = isObject(event) && event.files != null && flows.get(String(event.type))?.files === true;
  const ownBytes = hasFiles && bytes > MAX_EVENT_BYTES ? jsonBytes({ ...event, files: undefined }) : bytes;
  if (ownBytes > MAX_EVENT_BYTES) return tooLarge(ownBytes);
  const files = hasFiles ? EventFiles.safeParse(withoutNulls(event.files)) : undefined;
  if (files?.error) return refusalOf(files.error.issues, ["files"]);
  const envelope = EventEnvelope.safeParse(event);
  if (envelope.error) return refusalOf(envelope.error.issues);
  const { id, type, subject = null, defer, tag, data } = envelope.data;

  const flow = flows.get(type);
  if (flow)
    return newCaseOf(flow, {
      eventId: id,
      subject,
      tenant,
      data,
      deferAsked: defer === true,
      tag: tag || null,
      files: files?.data,
    });

  const addressed = ADDRESSED_DATA.get(type)?.safeParse(type === CANCEL ? withoutNulls(data) : data);
  if (addressed?.error) return refusalOf(addressed.error.issues, ["data"]);
  if (!addressed) {
    const known = [...flows.keys()].join(", ");
    return {
      field: "type",
      reason: `type: no flow handles ${JSON.stringify(type.slice(0, 100))}. There are: ${known}.`,
    };
  }
  const { caseId, ...order } = addressed.data;
  const rounded = roundedNumberIn({ data: z.unknown() }, data, new Map());
  return (
    rounded ?? {
      id,
      subject,
      tenant,
      caseId,
      order,
      fingerprint: fingerprintOf(canonical([type, addressed.data])),
    }
  );
}

/** Checks an event's data against its flow. */
export function newCaseOf(
  flow: Flow,
  event: Pick<
    NewCase,
    "eventId" | "subject" | "tenant" | "data" | "deferAsked" | "tag" | "parentId" | "files"
  >,
): NewCase | EventRefusal {
  const { type } = flow;
  try {
    const parsed = parseData(flow, event.data);
    if (parsed.error) return refusalOf(parsed.error.issues, ["data"]);
    const rounded = roundedNumberIn(flow, event.data, parsed.defaults);
    if (rounded) return rounded;
    return {
      ...event,
      type,
      defaults: storedDefaults(parsed.defaults),
      fingerprint: fingerprintOf(
        canonical([type, event.subject, parsed.data, ...(event.files ?? []).map(({ id }) => id)]),
      ),
      queue: firstQueueOf(flow),
      deadlineMs: deadlineMsOf(flow),
      urgency: Math.min(Math.max(flow.urgency?.(parsed.data) || 0, 0), TOP_URGENCY),
    };
  } catch (error) {
    return { field: "data", reason: `data: the ${type} flow threw while reading it: ${messageOf(error)}` };
  }
}

export const tooLarge = (bytes: number): EventRefusal => ({
  field: null,
  reason: `The event is ${bytes} bytes, and the limit is 4 MiB (${MAX_EVENT_BYTES}), or 48 MiB with its files.`,
});

/** Checks the nesting without recursion, so that the recursive code after it cannot run out of stack. */
export function tooDeep(event: unknown): EventRefusal | null {
  const isNested = (value: unknown): value is object => typeof value === "object" && value !== null;
  for (const [field, value] of isNested(event) ? Object.entries(event) : []) {
    let level: object[] = [value].filter(isNested);
    for (let depth = 2; level.length > 0; depth += 1) {
      if (depth > MAX_LEVELS)
        return { field, reason: `${field}: nested more than ${MAX_LEVELS} levels deep.` };
      level = level.flatMap((parent) => Object.values(parent).filter(isNested));
    }
  }
  return null;
}

/** Reads as much of the id and subject as it can from an event that may be malformed. */
export function namesIn(event: unknown): { eventId: string | null; subject: string | null } {
  const Loose = z.object({ id: Name.nullable().catch(null), subject: Name.nullable().catch(null) });
  const { id = null, subject = null } = Loose.safeParse(event).data ?? {};
  return { eventId: id, subject };
}

function refusalOf(issues: readonly z.core.$ZodIssue[], under: string[] = []): EventRefusal {
  return {
    field: fieldOf([...under, ...(issues[0]?.path ?? [])]) || null,
    reason: describeIssues(issues, under),
  };
}
