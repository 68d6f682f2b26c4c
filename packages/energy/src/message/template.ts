import type { FlowEvent } from "@worthit/engine";
import type { Member, MessageData, Statement } from "./data.ts";
import type { Detected } from "./language.ts";
import { isAboutAnotherMonth } from "./month.ts";

const lei = new Intl.NumberFormat("ro-RO", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const kwh = new Intl.NumberFormat("ro-RO", { maximumFractionDigits: 3 });
const list = new Intl.ListFormat("ro");
const monthName = new Intl.DateTimeFormat("ro-RO", { month: "long", year: "numeric", timeZone: "UTC" });

const WHY_A_PRODUCER_PAYS =
  "Puteți avea de plată chiar dacă produceți energie, pentru că producția și consumul nu au loc mereu în " +
  "același timp. Ce consumați pe loc nu ajunge în comunitate, iar când produceți mai puțin decât vă trebuie, " +
  "de exemplu seara, luați energie din comunitate sau din rețea. Energia dată este socotită doar la prețul " +
  "energiei, pe când cea luată din rețea include și tarifele de rețea, și taxele. De aceea, un kWh dat nu " +
  "acoperă un kWh luat din rețea.";

const WHY_A_CONSUMER_PAYS =
  "Pentru energia luată din rețea se plătesc, pe lângă prețul energiei, tarifele de rețea și taxele.";

/** The template's text, or why it does not fit the message. */
export type Template = { text: string } | { unfit: string };

export function templateFor(event: FlowEvent<MessageData>, detected: Detected, timeZone: string): Template {
  const { text, member } = event.data;
  if (!member?.statement) return { unfit: "there is no statement" };
  if (detected.language !== "ro" || !detected.sure) return { unfit: "the message may not be in Romanian" };
  if (isAboutAnotherMonth(text, member.statement.month, event.receivedAt, timeZone)) {
    return { unfit: "the message points to another month" };
  }
  const explanation = explainStatement(member);
  return explanation ? { text: explanation } : { unfit: "the statement's figures do not bear it out" };
}

/** The statement in Romanian, or nothing when its figures do not bear the explanation out. */
export function explainStatement({ role, statement }: Member): string | undefined {
  if (statement?.amountDue === undefined) return undefined;
  const dueLei = Number(statement.amountDue);
  const energy = energyOf(statement);
  const owes = dueLei > 0;

  // A fraction of a ban would print as another amount, and both explanations rest on energy from the grid.
  if (!isWholeBani(dueLei) || !energy || (owes && !(Number(statement.gridKwh) > 0))) return undefined;

  const produces = Number(statement.givenKwh) > 0 || /^(prosum|produc)/i.test(role ?? "");
  const why = produces ? WHY_A_PRODUCER_PAYS : WHY_A_CONSUMER_PAYS;
  const figures = `${titleOf(statement)} ${balanceOf(dueLei)}. ${energy}`;
  return ["Bună ziua,", figures, ...(owes ? [why] : [])].join("\n\n");
}

const isWholeBani = (amountLei: number): boolean =>
  amountLei === 0 || Math.abs(Number(amountLei.toFixed(2)) / amountLei - 1) < 1e-14;

function titleOf({ month }: Statement): string {
  if (!month) return "În decontul dumneavoastră,";
  return `În decontul pentru ${monthName.format(new Date(month))},`;
}

function balanceOf(dueLei: number): string {
  if (dueLei > 0) return `suma de plată este de ${lei.format(dueLei)} lei`;
  if (dueLei < 0)
    return `suma este negativă (${lei.format(dueLei)} lei), deci nu aveți nimic de plată pe acest decont`;
  return "suma de plată este de 0,00 lei";
}

function energyOf({ givenKwh, receivedKwh, gridKwh }: Statement): string | undefined {
  const figures = [
    ["ați dat comunității", givenKwh],
    ["ați primit din comunitate", receivedKwh],
    ["ați luat din rețea", gridKwh],
  ] as const;
  const clauses = figures.flatMap(([did, amount]) =>
    amount === undefined ? [] : [`${did} ${kwh.format(Math.abs(Number(amount)))} kWh`],
  );
  return clauses.length > 0 ? `În luna decontată ${list.format(clauses)}.` : undefined;
}
