import type { HumanOptions } from "@worthit/flow";
import { DateTime } from "luxon";
import { unknownNumbers } from "../message/reply-checks.ts";
import { type Analysis, asksForCorrection, promptOf } from "./analysis.ts";
import { UNNAMED_METER } from "./data.ts";
import { DIRECTIONS } from "./intervals.ts";
import type { Reconciliation } from "./reconcile.ts";
import { proposedBefore } from "./register.ts";

/** The minutes that comparing the files, finding the cause and writing to the distributor take by hand. */
export const BY_HAND_MINUTES = 20;
/** The minutes for reading a finished proposal, and for working one out from the findings. */
const REVIEW_MINUTES = { analysed: 5, plain: 10 };

export interface Dispute {
  meter: string;
  found: Reconciliation;
  currency: string;
  timeZone: string;
  /** Zero where nobody would have done the job by hand. */
  byHandMinutes: number;
}

/** `earlier` are the cases that already propose a correction of the same energy. */
export function inboxItem(dispute: Dispute, analysis: Analysis | undefined, earlier: string[]): HumanOptions {
  const { meter, found, currency, timeZone, byHandMinutes } = dispute;
  const code = found.findings[0]?.code ?? "unexplained";
  const messages = found.findings.map(({ message }) => message);
  const priced = Number(found.atStake) > 0;
  const stake = priced ? `${found.atStake} ${currency} at stake` : "could not be priced";
  const action = analysis?.action ?? "request_correction";
  const corrects = asksForCorrection(action);
  const money = { amount: corrects ? found.amount : "0.00", difference: found.amount, currency };
  const remarks = analysis ? remarksOn(analysis, dispute) : [];
  const label = corrects ? code : `${code}, no correction`;
  const repeats = earlier.length > 0;
  const warnings = repeats ? [proposedBefore(earlier).message] : [];
  const proposal = {
    meter,
    period: found.period,
    cause: analysis?.cause ?? code,
    evidence: analysis?.evidence ?? messages,
    action,
    disputedKwh: found.disputedKwh,
    ...(repeats && { proposedBefore: earlier }),
  };
  return {
    title: `Meter ${meter.replace(/\s+/g, " ")}: ${code.replace("_", " ")}, ${stake}${repeats ? ", proposed before" : ""}`,
    brief: [...warnings, ...messages, ...factsOf(dispute), ...remarks].join("\n"),
    draft: corrects
      ? letterOf(analysis?.letter.trim() || plainBody(found), meter, found, timeZone)
      : undefined,
    proposal: priced ? { ...proposal, ...money } : proposal,
    avoids: priced && corrects,
    // A repeat gets no `alike` label, so that it cannot be approved unread as part of a group.
    alike: repeats ? undefined : label,
    minutes: analysis ? REVIEW_MINUTES.analysed : REVIEW_MINUTES.plain,
    byHandMinutes,
  };
}

/** The title has the money at stake, and an approval releases `amount`, which can be less or of the other sign. */
function factsOf({ meter, found, currency }: Dispute): string[] {
  const size = `${found.amount.replace("-", "")} ${currency}`;
  const amount = Number(found.amount);
  const facts = [
    amount > 0 && `On balance, the distributor's figures cost the member ${size}.`,
    amount < 0 &&
      `On balance, the distributor's figures favour the member by ${size}, so the amount is negative.`,
    meter === UNNAMED_METER && "The files did not name the meter. Put its id in the letter.",
  ];
  return facts.filter((fact) => typeof fact === "string");
}

/** One click approves the letter, so the person is told of any figure in it that code did not supply. */
function remarksOn({ action, advice, letter }: Analysis, { found, currency }: Dispute): string[] {
  if (!asksForCorrection(action))
    return [advice, "No correction is proposed, so an approval releases no money."];
  const figures = promptOf(found, currency).match(/\d+(\.\d+)?/g) ?? [];
  const unknown = unknownNumbers(letter, "", figures);
  if (unknown.length === 0) return [advice];
  return [advice, `Check the letter. These figures are not in the findings: ${unknown.join("; ")}.`];
}

const ENERGY = { import: "Energie preluată din rețea", export: "Energie livrată în rețea" };

/** Code adds the meter's id, so that no model needs to see it. */
function letterOf(body: string, meter: string, { period }: Reconciliation, zone: string): string {
  const day = (ms: number): string => DateTime.fromMillis(ms, { zone }).toFormat("dd.MM.yyyy");
  const days = period ? `, ${day(Date.parse(period.from))} – ${day(Date.parse(period.to) - 1)}` : "";
  return [
    `Subiect: Verificarea datelor de măsurare, contor ${meter.replace(/\s+/g, " ")}${days}`,
    "Stimată doamnă, stimate domn,",
    body.trim(),
    "Cu stimă,",
  ].join("\n\n");
}

/** For a case that got no analysis. */
function plainBody({ totals }: Reconciliation): string {
  const kwh = (figure: number): string => `${String(figure).replace(".", ",")} kWh`;
  const lines = DIRECTIONS.flatMap((direction) => {
    const total = totals[direction];
    if (!total) return [];
    return `${ENERGY[direction]}: ${kwh(total.distributorKwh)} în datele dumneavoastră, ${kwh(total.gatewayKwh)} în ale noastre.`;
  });
  return [
    "Nu am putut pune de acord datele acestui contor cu măsurătorile comunității de energie.",
    ...lines,
    "Vă rugăm să verificați datele, să ne comunicați rezultatul și să le corectați dacă este cazul.",
  ].join("\n");
}
