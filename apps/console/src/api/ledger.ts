import {
  billRowsOf,
  csvLayoutOf,
  csvOf,
  daysOfMonth,
  isSimulated,
  keepingSums,
  ledgerViews,
  type Report,
  reportOf,
  type System,
  savingsOf,
  today,
} from "@worthit/cases";
import type { FastifyReply } from "fastify";
import type { z } from "zod";
import type { Operator } from "../access/operators.ts";
import { OfTenant, scopeOf } from "../access/tenants.ts";
import { answers, Day, InLanguage, Month } from "../shapes/common.ts";
import { Overview, Session } from "../shapes/overview.ts";
import { Savings } from "../shapes/savings.ts";
import { Bill } from "../shapes/tenants.ts";
import { overviewOf } from "../views/overview.ts";
import type { Api } from "./api.ts";
import { sendCsv } from "./api.ts";
import { daysOf } from "./search.ts";

const OfDays = OfTenant.extend({
  day: Day.optional(),
  month: Month.optional(),
  from: Day.optional(),
  to: Day.optional().describe("The last day, which is included"),
});
type OfDays = z.infer<typeof OfDays>;

const Download = OfDays.extend(InLanguage.shape);

export function bookRoutes(api: Api, store: System): void {
  const sums = keepingSums(store);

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
      flows: [...store.config.flows.values()].map(({ type, reader, explain = {}, romanian = {} }) => ({
        explain,
        romanian,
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
    ({ query, operator }) => overviewOf(store, sums, daysOf(query), scopeOf(operator, query.tenant)),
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

  function download(
    reply: FastifyReply,
    name: "ledger" | "bill",
    { day, month, from, to, language }: z.infer<typeof Download>,
    rows: Parameters<typeof csvOf>[0],
  ): FastifyReply {
    return sendCsv(
      store,
      reply,
      [name, day, month, from, to],
      csvOf(rows, csvLayoutOf(store, name, language)),
    );
  }

  api.get(
    "/ledger.csv",
    {
      config: { byTenant: true },
      schema: { summary: "The ledger as CSV: the rows of some days, or all", querystring: Download },
    },
    ({ query, operator }, reply) =>
      download(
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
    { config: { byTenant: true }, schema: { summary: "The bill's lines as CSV", querystring: Download } },
    async ({ query, operator }, reply) =>
      download(reply, "bill", query, billRowsOf(await billOf(query, operator))),
  );
}
