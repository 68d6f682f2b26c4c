import type { ChatRequest } from "@worthit/flow";
import { constantFingerprintOf, textFingerprintOf } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import { excludeErasure } from "./intake/erased-events.ts";
import type { StepRow } from "./journal.ts";

/** The fields of a request that many cases may have in common. */
const SHARED_FIELDS = ["system", "outputSchema", "tools", "questions"];

/** A request as the journal has it. `parts` gives the hash of each field that is stored apart. */
interface StoredRequest {
  parts?: Record<string, string>;
  [field: string]: unknown;
}

export interface PromptPart {
  hash: string;
  part: unknown;
}

/** A shorter system prompt is hardly longer than its hash and its row. */
const MIN_PART_CHARS = 200;

export function splitRequest(request: object): { stored: StoredRequest; parts: PromptPart[] } {
  const stored: StoredRequest = { ...request, parts: {} };
  const parts: PromptPart[] = [];
  for (const field of SHARED_FIELDS) {
    const part = stored[field];
    if (!part || (typeof part === "string" && part.length < MIN_PART_CHARS)) continue;
    const hash = typeof part === "object" ? constantFingerprintOf(part) : textFingerprintOf(String(part));
    Object.assign(stored, { [field]: undefined, parts: { ...stored.parts, [field]: hash } });
    parts.push({ hash, part });
  }
  return { stored, parts };
}

export interface PartUse extends PromptPart {
  caseRowId: number;
}

/** Stores the parts for cases that have not been erased. Returns for each whether it belongs to no one person. Safe to repeat. */
export async function keepParts(sql: Sql, uses: PartUse[]): Promise<boolean[]> {
  await excludeErasure(sql);
  const shared = new Set<string>();
  for (const { hash, part, caseRowId } of uses.toSorted((a, b) => (a.hash < b.hash ? -1 : 1))) {
    if (shared.has(hash)) continue;
    const [row] = await sql<{ caseRowId: number | null }[]>`
      insert into worthit.prompt_parts as p (hash, part, case_id)
      select ${hash}, ${JSON.stringify(part)}::text::json, id from worthit.cases where id = ${caseRowId} and erased_at is null
      on conflict (hash) do update
      set used_at = excluded.used_at, case_id = (
        select own.id from worthit.cases own, worthit.cases last
        where own.id = excluded.case_id and last.id = p.case_id and (own.id = last.id or own.subject_id = last.subject_id))
      returning case_id`;
    if (row?.caseRowId === null) shared.add(hash);
  }
  return uses.map(({ hash }) => shared.has(hash));
}

/** What each paid step of a case sent, by `requestKey`. A part that retention has deleted is null. */
export async function readRequests(sql: Sql, caseRowId: number): Promise<Map<string, object>> {
  const rows = await sql<(Pick<StepRow, "name" | "fingerprint"> & { request: StoredRequest })[]>`
    select name, fingerprint, request from worthit.steps where case_id = ${caseRowId} and request is not null`;
  const hashes = rows.flatMap(({ request }) => Object.values(request.parts ?? {}));
  const found = await sql<
    PromptPart[]
  >`select hash, part from worthit.prompt_parts where hash = any(${hashes}::text[])`;
  const partOf = (hash: string): unknown => found.find((row) => row.hash === hash)?.part ?? null;
  return new Map(
    rows.map(({ request: { parts = {}, ...own }, ...step }) => [
      requestKey(step),
      { ...Object.fromEntries(Object.entries(parts).map(([field, hash]) => [field, partOf(hash)])), ...own },
    ]),
  );
}

export const requestKey = ({ name, fingerprint }: Pick<StepRow, "name" | "fingerprint">): string =>
  `${fingerprint}/${name}`;

/** What an `ask` step sent, if it was kept whole. */
export async function readChatRequest(
  sql: Sql,
  step: Pick<StepRow, "caseRowId" | "name" | "fingerprint">,
): Promise<ChatRequest | undefined> {
  const request = (await readRequests(sql, step.caseRowId)).get(requestKey(step));
  // The worker stored an `ask` step's request as it made it.
  return request && !Object.values(request).includes(null) ? (request as ChatRequest) : undefined;
}
