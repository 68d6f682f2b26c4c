import { type Books, budgetViews, nightStatus, reportOf, today } from "@worthit/engine/runtime";
import { plain, QUEUES } from "@worthit/ledger";
import {
  costByDay,
  costShares,
  currentAlerts,
  deferredByReason,
  lastNight,
  liveWorkers,
  raisesOfDay,
  readProviders,
} from "@worthit/store";
import { Alert, type Budget, type Overview } from "../shapes/overview.ts";

const DAYS_SHOWN = 14;
const MOST_ALERTS = 20;

/** The report and the costs are the given day's. Budgets, the night and alerts are as they stand now. */
export async function overviewOf(books: Books, chosenDay?: string): Promise<Overview> {
  const { sql } = books.db;
  const now = await today(books);
  const day = chosenDay ?? now;
  const [report, days, shares, budgets, night, providers, workers, alerts] = await Promise.all([
    reportOf(books, day),
    costByDay(sql, day, DAYS_SHOWN),
    costShares(sql, day),
    budgetsOf(books, now),
    nightOf(books),
    readProviders(sql),
    liveWorkers(sql),
    currentAlerts(sql, MOST_ALERTS),
  ]);
  return {
    report,
    days,
    models: shares.filter(({ by }) => by === "model"),
    flows: shares.filter(({ by }) => by === "flow"),
    budgets,
    night,
    providers,
    idleQueues: QUEUES.filter((queue) => !workers[queue]),
    alerts: alerts.map(({ data, createdAt }) => Alert.parse({ ...data, at: createdAt.toISOString() })),
  };
}

async function budgetsOf(books: Books, day: string): Promise<Budget[]> {
  const [views, raises] = await Promise.all([budgetViews(books), raisesOfDay(books.db.sql, day)]);
  return views.map((view) => ({
    ...view,
    raisedUsd: plain((view.span === "day" && raises.get(view.budget)) || 0),
  }));
}

async function nightOf(books: Books): Promise<Overview["night"]> {
  const { sql } = books.db;
  const [status, waiting, last] = await Promise.all([
    nightStatus(books),
    deferredByReason(sql),
    lastNight(sql),
  ]);
  return {
    startsAt: books.config.nightly.at,
    running: status.night !== null,
    stuck: status.stuck,
    waiting,
    last: last
      ? { ...last, openedAt: last.openedAt.toISOString(), finishedAt: last.finishedAt?.toISOString() ?? null }
      : null,
  };
}
