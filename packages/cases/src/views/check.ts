import type { Changes } from "@worthit/flow";
import { JournalMismatch, messageOf } from "@worthit/flow";
import type { OpenCase } from "../dry-run.ts";
import { dryRun, openCasesAmong } from "../dry-run.ts";
import type { StepRow } from "../journal.ts";
import { inPages, PAGE } from "../postgres/pages.ts";
import type { Store } from "../store.ts";

/** The open cases of one flow that would meet the same thing. */
export interface CheckGroup {
  type: string;
  cases: number;
  /** The ids of the first few. */
  examples: string[];
  /** Null if they would go on. */
  fault: string | null;
  /** What the flow's `changes` must also say for them to go on, if that can mend it. */
  changes: Changes | null;
  /** The step that they would take next. Null if they would end, or have a fault. */
  next: string | null;
  /** Steps that keep an answer to a question which has changed. */
  keptAnswers: string[];
  /** Steps of their journals that the replay did not come to. */
  unreached: string[];
}

export interface DeployCheck {
  ok: boolean;
  openCases: number;
  /** Of the open cases, those that would have a fault, and those that have one already and would keep it. */
  wouldFault: number;
  haveFault: number;
  groups: CheckGroup[];
}

const MAX_EXAMPLES = 3;
/** Step names with ids in them can make every case differ. Past this many groups, those that go on share one. */
const MAX_GROUPS = 100;

/** Says what the open cases would do under this config's flows. */
export async function checkOpenCases(store: Store): Promise<DeployCheck> {
  const groups = new Map<string, CheckGroup>();
  const counts = { openCases: 0, wouldFault: 0, haveFault: 0 };
  const pages = inPages(
    (afterId) => store.db.sql<{ id: number }[]>`
      select id from worthit.cases where id > ${afterId} and state <> 'done' order by id limit ${PAGE}`,
  );
  for await (const page of pages) {
    for await (const open of openCasesAmong(
      store,
      page.map(({ id }) => id),
    )) {
      const forecast = await forecastOf(open);
      counts.openCases += 1;
      // A fault that is in the inbox already is not this deploy's doing.
      if (forecast.fault && open.row.fault) counts.haveFault += 1;
      if (forecast.fault && open.row.fault) continue;
      if (forecast.fault) counts.wouldFault += 1;

      const key = JSON.stringify(
        groups.size < MAX_GROUPS ? forecast : [forecast.type, forecast.fault?.replace(/"[^"]*"/g, "")],
      );
      const group = groups.get(JSON.stringify(forecast)) ??
        groups.get(key) ?? { ...forecast, cases: 0, examples: [] };
      if (group.cases === 0) groups.set(key, group);
      if (++group.cases <= MAX_EXAMPLES) group.examples.push(open.row.eventId);
    }
  }
  const faultsFirst = [...groups.values()].sort(
    (a, b) => Number(!a.fault) - Number(!b.fault) || b.cases - a.cases,
  );
  return { ok: counts.wouldFault === 0, ...counts, groups: faultsFirst };
}

async function forecastOf(open: OpenCase): Promise<Omit<CheckGroup, "cases" | "examples">> {
  const reached = new Map<string, string>();
  const ending = await dryRun(open, reached);
  const placed = open.journal.filter(({ position }) => position !== null);
  const isKept = ({ name, result, fingerprint }: StepRow): boolean =>
    result !== null && (reached.get(name) ?? fingerprint) !== fingerprint;
  return {
    type: open.row.type,
    fault: ending.kind === "threw" ? messageOf(ending.error).slice(0, 500) : null,
    changes: ending.kind === "threw" ? await changesThatMend(open, ending.error, {}) : null,
    next: ending.kind === "suspended" ? ending.why.step.name : null,
    keptAnswers: placed.filter(isKept).map(({ name }) => name),
    unreached: placed.flatMap(({ name }) => (reached.has(name) ? [] : name)),
  };
}

const MAX_CHANGES = 8;

/** Tries each explanation of a mismatch, and then those of the next mismatch, until the case goes on. */
async function changesThatMend(
  open: OpenCase,
  error: unknown,
  found: Changes,
  depth = 0,
): Promise<Changes | null> {
  if (!(error instanceof JournalMismatch) || !open.flow || depth === MAX_CHANGES) return null;
  for (const explanation of error.explanations) {
    const changes = joined(found, explanation);
    const ending = await dryRun({
      ...open,
      flow: { ...open.flow, changes: joined(open.flow.changes ?? {}, changes) },
    });
    const mended =
      ending.kind === "threw" ? await changesThatMend(open, ending.error, changes, depth + 1) : changes;
    if (mended) return mended;
  }
  return null;
}

function joined(one: Changes, other: Changes): Changes {
  const both = (key: "added" | "removed"): string[] => [
    ...new Set([...(one[key] ?? []), ...(other[key] ?? [])]),
  ];
  const all = {
    added: both("added"),
    removed: both("removed"),
    renamed: { ...one.renamed, ...other.renamed },
  };
  return Object.fromEntries(Object.entries(all).filter(([, listed]) => Object.keys(listed).length > 0));
}
