import {
  type Cell,
  type Column,
  defaultsFrom,
  type Flow,
  inLanguage,
  type ListedCase,
  messageOf,
  notesOf,
  type OfficeLanguage,
  parseData,
  resultsOf,
} from "@worthit/flow";
import { DateTime } from "luxon";
import { type Config, languageOf } from "../config.ts";
import { askOf, shownOf } from "../decisions/ask.ts";
import { readJournals, type StepRow } from "../journal.ts";
import type { CaseRow } from "../lifecycle.ts";
import { caseFrom } from "../lifecycle.ts";
import { nowIn } from "../postgres/database.ts";
import { takePage } from "../postgres/group-commit.ts";
import { inPages, PAGE } from "../postgres/pages.ts";
import type { Store } from "../store.ts";
import type { TenantScope } from "../tenants/scope.ts";
import { inScope } from "../tenants/scope.ts";
import type { CsvLayout } from "./csv.ts";
import { type Days, momentsOf } from "./days.ts";

export interface TableColumn {
  key: string;
  label: string;
  kind: NonNullable<Column["kind"]>;
}

/** A list that flows declare. Several flows may add rows to one. */
export interface OfficeTable {
  name: string;
  title: string;
  columns: TableColumn[];
}

/** A number is a decimal with a point, and a date is a local day. */
export type TableRow = Record<string, string | boolean | null>;

const CASE = { caseId: { label: { en: "Case", ro: "Caz" } } };
const TENANT = { tenant: { label: { en: "Tenant", ro: "Client" } } };

export function tablesOf(config: Config, language = languageOf(config)): OfficeTable[] {
  const declared = [...config.flows.values()].flatMap(({ columns = {} }) => Object.entries(columns));
  return [...new Set(declared.map(([name]) => name))].map((name) => {
    const parts = declared.flatMap(([own, table]) => (own === name ? table : []));
    const headings: Record<string, string | Column> = Object.assign(
      {},
      ...parts.map(({ headings }) => headings),
      CASE,
      config.rules.tenants && TENANT,
    );
    const columns = Object.entries(headings).map(([key, heading]) => {
      const { label, kind = "text" }: Column = typeof heading === "string" ? { label: heading } : heading;
      return { key, label: inLanguage(label, language), kind };
    });
    return { name, title: inLanguage(parts[0]?.title ?? name, language), columns };
  });
}

const AT_ONCE = { cases: 200, bytes: 16 * 1024 * 1024 };

type Listed = Pick<
  CaseRow,
  "id" | "eventId" | "type" | "tenant" | "subject" | "state" | "receivedAt" | "dataBytes"
>;

/** The rows of some days, in the order in which their cases arrived. */
export async function* tableRows(
  { db: { sql }, config, rules }: Store,
  { name, columns }: OfficeTable,
  {
    days,
    scope,
    language = languageOf(config),
  }: { days: Days; scope: TenantScope; language?: OfficeLanguage },
): AsyncIterable<TableRow> {
  const types = [...config.flows.values()].flatMap(({ type, columns }) => (columns?.[name] ? type : []));
  const { from, to } = momentsOf(days, rules.timeZone);
  const now = await nowIn(sql);
  const datedBy = (type: string): string | undefined => config.flows.get(type)?.columns?.[name]?.datedBy;
  const pages = inPages(
    (afterId) => sql<Listed[]>`
      select id, event_id, type, tenant, state, received_at, data_bytes,
        (select name from worthit.subjects where id = c.subject_id) as subject
      from worthit.cases c
      where type = any(${types}::text[]) and id > ${afterId} and erased_at is null and ${inScope(sql, scope)}
        and (case when type <> all(${types.filter(datedBy)}::text[]) then received_at when state = 'done' then moved_at else 'infinity' end)
          >= coalesce(${from ?? null}::timestamptz, '-infinity')
        and received_at < coalesce(${to ?? null}::timestamptz, 'infinity')
      order by id limit ${PAGE}`,
  );
  for await (const all of pages) {
    for (const left = all.map(caseFrom); left.length > 0; ) {
      const page = takePage(left, AT_ONCE.cases, AT_ONCE.bytes, ({ dataBytes }) => dataBytes);
      const ids = page.map(({ id }) => id);
      const [journals, data] = await Promise.all([
        readJournals(sql, ids),
        sql<
          Pick<CaseRow, "id" | "data" | "defaults">[]
        >`select id, data, defaults from worthit.cases where id = any(${ids}::bigint[])`,
      ]);
      for (const row of page) {
        const journal = journals.filter(({ caseRowId }) => caseRowId === row.id);
        const raw = data.find(({ id }) => id === row.id);
        const cells = cellsOf(config.flows.get(row.type), name, row, { raw, journal, now });
        if (!cells) continue;
        const key = datedBy(row.type);
        const day = key && String(plainCell(cells[key], "date", language, rules.timeZone));
        if (day && (day < (days.from ?? day) || day > (days.to ?? day))) continue;
        const own: Record<string, Cell> = { ...cells, caseId: row.eventId, tenant: row.tenant };
        yield Object.fromEntries(
          columns.map(({ key, kind }) => [key, plainCell(own[key], kind, language, rules.timeZone)]),
        );
      }
    }
  }
}

/** A row that cannot be made stops the list, since a list with a silent gap would be worked from as if it were whole. */
function cellsOf(
  flow: Flow | undefined,
  name: string,
  { eventId, subject, state, receivedAt }: Listed,
  {
    raw,
    journal,
    now,
  }: { raw: Pick<CaseRow, "data" | "defaults"> | undefined; journal: StepRow[]; now: Date },
): Record<string, Cell> | undefined {
  if (!flow) return undefined;
  const waiting = state === "waiting" && journal.findLast(({ kind, result }) => kind === "human" && !result);
  const listed: ListedCase = {
    id: eventId,
    subject,
    state,
    receivedAt: receivedAt.toISOString(),
    get data() {
      const { data, error } = parseData(flow, raw?.data, defaultsFrom(raw?.defaults ?? null));
      if (error) throw error;
      return data;
    },
    ...notesOf(journal),
    proposed: (waiting && shownOf(askOf(waiting)).proposal) || null,
    decisions: journal.flatMap((step) =>
      resultsOf([step], "human").map((one) => ({ ...one, step: step.name })),
    ),
    replies: journal.flatMap((step) =>
      resultsOf([step], "reply").map((one) => ({
        ...one,
        step: step.name,
        at: step.startedAt.toISOString(),
      })),
    ),
    now,
  };
  try {
    return flow.columns?.[name]?.row(listed);
  } catch (cause) {
    throw new Error(
      `The ${flow.type} flow could not make its row of "${name}" for case ${JSON.stringify(eventId)}: ${messageOf(cause)}`,
      { cause },
    );
  }
}

function plainCell(
  cell: Cell,
  kind: TableColumn["kind"],
  language: OfficeLanguage,
  zone: string,
): TableRow[string] {
  if (cell === null || cell === undefined || typeof cell === "boolean") return cell ?? null;
  const text = typeof cell === "number" ? String(cell) : inLanguage(cell, language);
  return (kind === "date" && DateTime.fromISO(text, { zone }).toISODate()) || text;
}

const FLAGS = { en: ["no", "yes"], ro: ["nu", "da"] };
const DECIMAL = /^-?\d+(\.\d+)?$/;

/** An office that keeps its books in lei has Romanian spreadsheets, whatever language it reads. */
const isForRomania = (config: Config, language: OfficeLanguage): boolean =>
  language === "ro" || config.rules.currency === "RON";

/** A cell as a person reads it. */
export function writtenCell(
  config: Config,
  cell: TableRow[string] | undefined,
  kind: TableColumn["kind"],
  language = languageOf(config),
): string {
  if (typeof cell === "boolean") return FLAGS[language][Number(cell)] ?? "";
  if (!cell || !isForRomania(config, language)) return cell ?? "";
  if (kind === "date") return cell.replace(/^(\d{4})-(\d\d)-(\d\d)$/, "$3.$2.$1");
  return kind === "number" && DECIMAL.test(cell) ? cell.replace(".", ",") : cell;
}

/** What `csvOf` needs to write a table. */
export function asCsv(
  config: Config,
  { columns }: OfficeTable,
  rows: AsyncIterable<TableRow>,
  language = languageOf(config),
): [rows: AsyncIterable<object>, layout: CsvLayout] {
  async function* written(): AsyncIterable<object> {
    for await (const row of rows)
      yield Object.fromEntries(
        columns.map(({ key, kind }) => [key, writtenCell(config, row[key], kind, language)]),
      );
  }
  return [
    written(),
    {
      columns: columns.map(({ key, label }) => ({ key, header: label })),
      amounts: columns.flatMap(({ key, kind }) => (kind === "number" ? key : [])),
      forRomania: isForRomania(config, language),
    },
  ];
}
