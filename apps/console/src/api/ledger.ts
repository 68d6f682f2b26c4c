import { pipeline, Readable } from "node:stream";
import { isSimulated, type LedgerView, ledgerViews, type Store } from "@worthit/cases";
import { stringify } from "csv-stringify";
import { z } from "zod";
import { answers, Day } from "../shapes/common.ts";
import { Overview, Session } from "../shapes/overview.ts";
import { overviewOf } from "../views/overview.ts";
import type { Api } from "./api.ts";

type Column = keyof LedgerView;

const WORDS: Column[] = ["id", "at", "day", "caseId", "type", "step", "queue", "kind", "model", "batch"];
const TOKENS: Column[] = ["inputTokens", "outputTokens", "cacheWriteTokens", "cacheReadTokens"];
const AMOUNTS: Column[] = [
  "costUsd",
  "usdRate",
  "cost",
  "operatorMinutes",
  "savedMinutes",
  "value",
  "avoided",
];
const FLAGS: Column[] = ["measured", "overHold", "simulated"];

export function bookRoutes(api: Api, store: Store): void {
  const OfDay = z.object({ day: Day.optional() });

  api.get(
    "/session",
    { schema: { summary: "Who you are, and what this installation runs", response: answers(Session) } },
    async ({ operator }) => ({
      ...operator,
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
      schema: {
        summary: "What a day cost and saved (today by default), with the budgets, the night and the alerts",
        querystring: OfDay,
        response: answers(Overview),
      },
    },
    ({ query }) => overviewOf(store, query.day),
  );

  api.get(
    "/ledger.csv",
    { schema: { summary: "The ledger as CSV: one day's rows, or all", querystring: OfDay } },
    ({ query: { day } }, reply) => {
      const name = ["ledger", isSimulated(store) && "simulated", day].filter(Boolean).join("-");
      reply
        .type("text/csv; charset=utf-8")
        .header("content-disposition", `attachment; filename="${name}.csv"`);
      // An error destroys the last stream too, which cuts the download rather than ending it as if whole.
      return reply.send(pipeline(Readable.from(ledgerViews(store, { day })), ledgerCsv(), () => {}));
    },
  );
}

/** Text that a spreadsheet would run as a formula gets a quote before it. A negative amount stays a number. */
function ledgerCsv(): ReturnType<typeof stringify> {
  return stringify({
    columns: [...WORDS, ...TOKENS, ...AMOUNTS, ...FLAGS],
    header: true,
    bom: true,
    cast: {
      boolean: String,
      string: (value, { column }) => ({ value, escape_formulas: !AMOUNTS.some((name) => name === column) }),
    },
  });
}
