import type { CaseState } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import { plain } from "@worthit/ledger";
import Big from "big.js";
import { clippedTag } from "../intake/parse-event.ts";
import type { CaseRow } from "../lifecycle.ts";
import { escapeText, unescapeText } from "../postgres/schema/columns.ts";
import type { Store } from "../store.ts";
import { isSimulated } from "../store.ts";
import { inScope, type TenantScope } from "../tenants/scope.ts";

export interface TagProgress {
  tag: string;
  cases: number;
  states: Record<CaseState, number>;
  /** These two are included in `states`, as waiting and as done. */
  faults: number;
  cancelled: number;
  costUsd: string;
  /** The cost once all are done, if the open ones cost what finished ones of their flows did. Null until one has finished. */
  expectedUsd: string | null;
  simulated: boolean;
}

interface Group extends Pick<CaseRow, "type" | "state" | "cutShort"> {
  cases: number;
  faults: number;
  costUsd: string;
}

export async function progressOf(store: Store, tag: string, scope?: TenantScope): Promise<TagProgress> {
  const groups = await store.db.sql<Group[]>`
    select type, state, cut_short, count(*) as cases, count(fault) as faults, coalesce(sum(usd), 0) as cost_usd
    from worthit.cases c, lateral (select sum(cost_usd) as usd from worthit.ledger where case_id = c.id) spent
    where tag = ${escapeText(clippedTag(tag))} and ${inScope(store.db.sql, scope)} group by 1, 2, 3`;
  const total = (some: Group[], figure: "cases" | "faults" | "costUsd"): Big =>
    some.reduce((sum, group) => sum.plus(group[figure]), new Big(0));
  const count = (isWanted: (group: Group) => boolean): number =>
    total(groups.filter(isWanted), "cases").toNumber();

  let expected: Big | null = total(groups, "costUsd");
  for (const type of new Set(groups.flatMap((group) => (group.state === "done" ? [] : group.type)))) {
    const open = groups.filter((group) => group.type === type && group.state !== "done");
    const finished = groups.find((group) => group.type === type && group.state === "done" && !group.cutShort);
    const usual = finished
      ? new Big(finished.costUsd).div(finished.cases)
      : (await usualCost(store.db.sql, type, scope))?.ownUsd;
    const rest = usual && total(open, "cases").times(usual).minus(total(open, "costUsd"));
    expected = expected && rest ? expected.plus(rest.gt(0) ? rest : 0) : null;
  }
  const inState = (state: CaseState): number => count((group) => group.state === state);
  return {
    tag,
    cases: count(() => true),
    states: {
      active: inState("active"),
      deferred: inState("deferred"),
      waiting: inState("waiting"),
      sleeping: inState("sleeping"),
      done: inState("done"),
    },
    faults: total(groups, "faults").toNumber(),
    cancelled: count(({ cutShort }) => cutShort === "cancelled"),
    costUsd: plain(total(groups, "costUsd")),
    expectedUsd: expected && plain(expected.round(8)),
    simulated: isSimulated(store),
  };
}

/** The tags of the newest cases, latest first. */
export async function recentTags(sql: Sql, limit: number, scope?: TenantScope): Promise<string[]> {
  const rows = await sql<{ tag: string }[]>`
    with recursive tags(tag) as (
      select min(tag) from worthit.cases
      union all
      select (select min(tag) from worthit.cases c where c.tag > tags.tag) from tags where tag is not null
    )
    select tag from tags, lateral (select max(id) as id from worthit.cases c where c.tag = tags.tag and sample_of is null and ${inScope(sql, scope)}) last
    where last.id is not null order by last.id desc limit ${limit}`;
  return rows.map(({ tag }) => unescapeText(tag));
}

export interface UsualCost {
  cases: number;
  /** The mean for a case by itself, and with its children. */
  ownUsd: string;
  withChildrenUsd: string;
}

const RECENT_CASES = 200;

/** What the latest cases of a flow that ran to their end have cost. */
export async function usualCost(sql: Sql, type: string, scope?: TenantScope): Promise<UsualCost | undefined> {
  const [usual] = await sql<UsualCost[]>`
    select count(*) as cases, avg(own) as own_usd, avg(own + children) as with_children_usd from (
      select id from worthit.cases where type = ${type} and state = 'done' and cut_short is null and ${inScope(sql, scope)}
      order by id desc limit ${RECENT_CASES}
    ) c, lateral (select coalesce(sum(cost_usd), 0) as own from worthit.ledger where case_id = c.id) o, lateral (
      select coalesce(sum(cost_usd), 0) as children from worthit.cases child join worthit.ledger l on l.case_id = child.id
      where child.parent_id = c.id
    ) ch having count(*) > 0`;
  return usual;
}
