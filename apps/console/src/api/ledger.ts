import {
  billRowsOf,
  csvLayoutOf,
  csvOf,
  type Days,
  daysIn,
  daysOfMonth,
  isSimulated,
  ledgerViews,
  type Report,
  reportOf,
  type Store,
  savingsOf,
  today,
} from "@worthit/cases";
import type { FastifyReply } from "fastify";
import { z } from "zod";
import type { Operator } from "../access/operators.ts";
import { OfTenant, scopeOf } from "../access/tenants.ts";
import { Problem } from "../problem.ts";
import { answers, Day } from "../shapes/common.ts";
import { Overview, Session } from "../shapes/overview.ts";
import { Savings } from "../shapes/savings.ts";
import { Bill } from "../shapes/tenants.ts";
import { overviewOf } from "../views/overview.ts";
import type { Api } from "./api.ts";

const OfDays = OfTenant.extend({
  day: Day.optional(),
  month: z
    .string()
    .regex(/^2\d{3}-(0[1-9]|1[0-2])$/, "expected a month such as 2026-09")
    .optional(),
  from: Day.optional(),
  to: Day.optional().describe("The last day, which is included"),
});
type OfDays = z.infer<typeof OfDays>;

function daysOf(query: OfDays): Days {
  const days = daysIn(query);
  if ("reason" in days) throw new Problem("invalid", days.reason);
  return days;
}

export function bookRoutes(api: Api, store: Store): void {
  api.get(
    "/session",
    {
      config: { byTenant: true },
      schema: { summary: "Who you are, and what this installation runs", response: answers(Session) },
    },
    async ({ operator }) => ({
      ...operator,
      hasTenants: Boolean(store.rules.tenants),
      simulated: isSimulated(store),
      currency: store.rules.currency,
      timeZone: store.rules.timeZone,
      flows: [...store.config.flows.values()].map(({ type, reader }) => ({
        type,
        options: reader?.options ?? {},
      })),
    }),
  );

  api.get(
    "/overview",
    {
      config: { byTenant: true },
      schema: {
        summary:
          "What a day, a month or a range cost and saved (today by default), with the budgets, the night and the alerts",
        querystring: OfDays,
        response: answers(Overview),
      },
    },
    ({ query, operator }) => overviewOf(store, daysOf(query), scopeOf(operator, query.tenant)),
  );

  api.get(
    "/savings",
    {
      schema: {
        summary: "What each cheaper model has saved, and under what guarantee",
        response: answers(Savings),
      },
    },
    () => savingsOf(store),
  );

  const billOf = async (query: OfDays, operator: Operator): Promise<Report> => {
    const days = daysOf(query);
    return reportOf(
      store,
      (days.from ?? days.to) ? days : daysOfMonth((await today(store)).slice(0, 7)),
      scopeOf(operator, query.tenant),
    );
  };

  function sendCsv(
    reply: FastifyReply,
    name: "ledger" | "bill",
    { day, month, from, to }: OfDays,
    rows: Parameters<typeof csvOf>[0],
  ): FastifyReply {
    const file = [name, isSimulated(store) && "simulated", day, month, from, to].filter(Boolean).join("-");
    return reply
      .type("text/csv; charset=utf-8")
      .header("content-disposition", `attachment; filename="${file}.csv"`)
      .send(csvOf(rows, csvLayoutOf(store, name)));
  }

  api.get(
    "/ledger.csv",
    {
      config: { byTenant: true },
      schema: { summary: "The ledger as CSV: the rows of some days, or all", querystring: OfDays },
    },
    ({ query, operator }, reply) =>
      sendCsv(
        reply,
        "ledger",
        query,
        ledgerViews(store, { ...daysOf(query), scope: scopeOf(operator, query.tenant) }),
      ),
  );

  api.get(
    "/bill",
    {
      config: { byTenant: true },
      schema: {
        summary: "Cost, cases, minutes and net by tenant, flow and model (this month by default)",
        querystring: OfDays,
        response: answers(Bill),
      },
    },
    ({ query, operator }) => billOf(query, operator),
  );

  api.get(
    "/bill.csv",
    { config: { byTenant: true }, schema: { summary: "The bill's lines as CSV", querystring: OfDays } },
    async ({ query, operator }, reply) =>
      sendCsv(reply, "bill", query, billRowsOf(await billOf(query, operator))),
  );
}
