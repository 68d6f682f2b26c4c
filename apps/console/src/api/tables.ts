import {
  asCsv,
  csvOf,
  daysOfMonth,
  languageOf,
  monthSummary,
  type Store,
  tableRows,
  tablesOf,
  today,
} from "@worthit/cases";
import { z } from "zod";
import type { Operator } from "../access/operators.ts";
import { OfTenant, scopeOf } from "../access/tenants.ts";
import { Problem } from "../problem.ts";
import { answers, InLanguage, Month } from "../shapes/common.ts";
import { OfficeList, Summary } from "../shapes/tables.ts";
import { type Api, sendCsv } from "./api.ts";

const OfMonth = OfTenant.extend({
  ...InLanguage.shape,
  month: Month.optional().describe("This one by default"),
});
type OfMonth = z.infer<typeof OfMonth>;

const ROWS_SHOWN = 200;
const config = { byTenant: true } as const;

export function tableRoutes(api: Api, store: Store): void {
  async function wanted({ month, tenant, language = languageOf(store.config) }: OfMonth, operator: Operator) {
    month ??= (await today(store)).slice(0, 7);
    return { month, days: daysOfMonth(month), scope: scopeOf(operator, tenant), language };
  }

  api.get(
    "/summary",
    {
      config,
      schema: {
        summary: "One month in a few lines, fit to print",
        querystring: OfMonth,
        response: answers(Summary),
      },
    },
    async ({ query, operator }) => {
      const { month, scope, language } = await wanted(query, operator);
      return monthSummary(store, month, scope, language);
    },
  );

  api.get(
    "/tables",
    {
      config,
      schema: {
        summary: "The first rows of each list that the flows declare",
        querystring: OfMonth,
        response: answers(z.array(OfficeList)),
      },
    },
    async ({ query, operator }) => {
      const options = await wanted(query, operator);
      const lists: OfficeList[] = [];
      for (const table of tablesOf(store.config, options.language)) {
        const rows: OfficeList["rows"] = [];
        for await (const row of tableRows(store, table, options)) if (rows.push(row) > ROWS_SHOWN) break;
        lists.push({ ...table, rows: rows.slice(0, ROWS_SHOWN), more: rows.length > ROWS_SHOWN });
      }
      return lists;
    },
  );

  api.get(
    "/table.csv",
    {
      config,
      schema: { summary: "One list's month, as CSV", querystring: OfMonth.extend({ name: z.string() }) },
    },
    async ({ query, operator }, reply) => {
      const options = await wanted(query, operator);
      const table = tablesOf(store.config, options.language).find(({ name }) => name === query.name);
      if (!table) throw new Problem("not_found", "There is no such list.");
      const csv = csvOf(...asCsv(store.config, table, tableRows(store, table, options), options.language));
      return sendCsv(store, reply, [table.name, options.month], csv);
    },
  );
}
