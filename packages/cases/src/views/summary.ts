import { inLanguage, type Label, type OfficeLanguage } from "@worthit/flow";
import { languageOf } from "../config.ts";
import type { Store } from "../store.ts";
import type { TenantScope } from "../tenants/scope.ts";
import { daysOfMonth } from "./days.ts";
import { type Report, reportOf } from "./report.ts";
import { tableRows, tablesOf } from "./tables.ts";

/** One month in a few lines, for people who do not use worthit themselves. All of it is ready to print. */
export interface MonthSummary {
  month: string;
  tenant?: string;
  title: string;
  lines: { key: string; label: string; value: string; note: string }[];
  simulated: boolean;
}

type Line = { key: string; label: Label; value: Label; note: Label };

export async function monthSummary(
  store: Store,
  month: string,
  scope: TenantScope,
  language: OfficeLanguage = languageOf(store.config),
): Promise<MonthSummary> {
  const days = daysOfMonth(month);
  const report = await reportOf(store, days, scope);
  const lists: Line[] = [];
  for (const table of tablesOf(store.config, language)) {
    const flags = table.columns.flatMap((column) =>
      column.kind === "flag" ? { ...column, yes: 0, of: 0 } : [],
    );
    let count = 0;
    for await (const row of tableRows(store, table, { days, scope, language })) {
      count += 1;
      for (const flag of flags) {
        flag.of += Number(typeof row[flag.key] === "boolean");
        flag.yes += Number(row[flag.key] === true);
      }
    }
    lists.push(
      { key: table.name, label: table.title, value: String(count), note: "" },
      ...flags.map(({ key, label, yes, of }) => ({
        key: `${table.name}.${key}`,
        label: `${table.title}: ${label.toLowerCase()}`,
        value: outOf(yes, of),
        note: count > of ? { en: `${count - of} not yet known`, ro: `încă nu se știe la ${count - of}` } : "",
      })),
    );
  }

  const say = (label: Label): string => inLanguage(label, language);
  const name = new Intl.DateTimeFormat(language, { month: "long", year: "numeric", timeZone: "UTC" }).format(
    new Date(month),
  );
  const { tenant, simulated } = report;
  return {
    month,
    ...(tenant && { tenant }),
    title: `${tenant ? `${tenant}: ` : ""}${say({ en: `Summary for ${name}`, ro: `Rezumatul lunii ${name}` })}`,
    lines: [...workLines(report), ...lists, ...moneyLines(report, language)].map(
      ({ key, label, value, note }) => ({
        key,
        label: say(label),
        value: say(value),
        note: say(note),
      }),
    ),
    simulated,
  };
}

const outOf = (count: number, of: number): Label => ({ en: `${count} of ${of}`, ro: `${count} din ${of}` });

function workLines({ cases, states, held: { replies, givenBack, lot } }: Report): Line[] {
  const open = cases - states.done;
  const [share, low, high] = [lot?.share, lot?.low, lot?.high].map(
    (part = 0) => `${Math.round(part * 100)}%`,
  );
  return [
    {
      key: "cases",
      label: { en: "Cases received", ro: "Cazuri primite" },
      value: String(cases),
      note: open > 0 ? { en: `${open} still open`, ro: `încă deschise: ${open}` } : "",
    },
    {
      key: "held",
      label: { en: "Automatic answers that held", ro: "Răspunsuri automate rămase valabile" },
      value: outOf(replies - givenBack, replies),
      note: lot
        ? {
            en: `In a random sample of ${lot.replies} that people checked, ${share} held (likely ${low} to ${high}).`,
            ro: `Într-un eșantion aleatoriu de ${lot.replies}, verificat de oameni, ${share} au rămas valabile (probabil între ${low} și ${high}).`,
          }
        : {
            en: "Not marked wrong, and the member did not come back. Nobody has checked a sample.",
            ro: "Nemarcate ca greșite, iar membrul nu a revenit. Nimeni nu a verificat un eșantion.",
          },
    },
  ];
}

function moneyLines(
  { avoided, cost, savedMinutes, currency, simulated }: Report,
  language: OfficeLanguage,
): Line[] {
  const figure = (value: number, digits: number): string =>
    value.toLocaleString(language, {
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
      useGrouping: language === "en",
    });
  return [
    {
      key: "avoided",
      label: { en: "Money avoided", ro: "Sume evitate" },
      value: `${figure(Number(avoided), 2)} ${currency}`,
      note: {
        en: "As approved by a person. It may not have been recovered yet.",
        ro: "Așa cum le-a aprobat o persoană. Pot să nu fi fost încă recuperate.",
      },
    },
    {
      key: "savedHours",
      label: { en: "Hours of work saved", ro: "Ore de lucru economisite" },
      value: figure(savedMinutes / 60, 1),
      note: { en: "Assumed, not measured.", ro: "Estimate, nu măsurate." },
    },
    {
      key: "cost",
      label: { en: "Cost of the models", ro: "Costul modelelor" },
      value: `${figure(Number(cost), 2)} ${currency}`,
      note: simulated
        ? { en: "Simulated: no money was spent.", ro: "Simulat: nu s-au cheltuit bani." }
        : { en: "From the ledger of calls.", ro: "Din registrul apelurilor." },
    },
  ];
}
