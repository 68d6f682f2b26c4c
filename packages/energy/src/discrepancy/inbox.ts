import type { HumanOptions, Label, OfficeLanguage } from "@worthit/flow";
import { inLanguage } from "@worthit/flow";
import { DateTime } from "luxon";
import { unknownNumbers } from "../message/reply-checks.ts";
import { type Analysis, asksForCorrection, promptOf } from "./analysis.ts";
import type { Task } from "./cause.ts";
import { ROMANIAN_NAMES } from "./cause.ts";
import { UNNAMED_METER } from "./data.ts";
import { DIRECTIONS } from "./intervals.ts";
import { roFigure } from "./names.ts";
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
  language: OfficeLanguage;

  /** Zero where nobody would have done the job by hand. */
  byHandMinutes: number;
}

/** `earlier` are the cases that already propose a correction of the same energy. */
export function inboxItem(dispute: Dispute, analysis: Analysis | undefined, earlier: string[]): HumanOptions {
  const { meter, found, currency, timeZone, language, byHandMinutes } = dispute;
  const code = found.findings[0]?.code ?? "unexplained";
  const messages = found.findings.map(({ message }) => message);
  const priced = Number(found.atStake) > 0;
  const stake = priced
    ? { en: `${found.atStake} ${currency} at stake`, ro: `${roFigure(found.atStake)} ${currency} în joc` }
    : { en: "could not be priced", ro: "nu a putut fi evaluat" };
  const action = analysis?.action ?? "request_correction";
  const corrects = asksForCorrection(action);
  const money = { amount: corrects ? found.amount : "0.00", difference: found.amount, currency };
  const remarks = analysis ? remarksOn(analysis, dispute) : [];
  const label = {
    en: corrects ? code : `${code}, no correction`,
    ro: `${ROMANIAN_NAMES[code]}${corrects ? "" : ", fără corecție"}`,
  };
  const repeats = earlier.length > 0;
  const warnings = repeats ? [proposedBefore(earlier, language).message] : [];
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
    title: titleOf(dispute, {
      en: `${code.replace("_", " ")}, ${stake.en}${repeats ? ", proposed before" : ""}`,
      ro: `${ROMANIAN_NAMES[code]}, ${stake.ro}${repeats ? ", propusă anterior" : ""}`,
    }),
    brief: [...warnings, ...messages, ...factsOf(dispute), ...remarks]
      .map((line) => inLanguage(line, language))
      .join("\n"),
    draft: corrects
      ? letterOf(analysis?.letter.trim() || plainBody(found), meter, found, timeZone)
      : undefined,
    proposal: priced ? { ...proposal, ...money } : proposal,
    avoids: priced && corrects,
    // A repeat gets no `alike` label, so that it cannot be approved unread as part of a group.
    alike: repeats ? undefined : label[language],
    minutes: analysis ? REVIEW_MINUTES.analysed : REVIEW_MINUTES.plain,
    byHandMinutes,
  };
}

const titleOf = ({ meter, language }: Dispute, what: Label): string =>
  `${language === "ro" ? "Contorul" : "Meter"} ${meter.replace(/\s+/g, " ")}: ${inLanguage(what, language)}`;

const TASKS: Record<Task, { title: Label; advice: Label }> = {
  check_gateway: {
    title: { en: "check the gateway", ro: "verificați gateway-ul" },
    advice: {
      en: "The bill could not be checked for that time. See whether the gateway works, or export its file again in full.",
      ro: "Factura nu a putut fi verificată pentru acest timp. Vedeți dacă gateway-ul funcționează sau exportați din nou fișierul, întreg.",
    },
  },
  request_missing_values: {
    title: {
      en: "the distributor's file ends early",
      ro: "fișierul distribuitorului se termină prea devreme",
    },
    advice: {
      en: "Get the distributor's values for the rest of the period, and send the files again.",
      ro: "Obțineți de la distribuitor valorile pentru restul perioadei și trimiteți din nou fișierele.",
    },
  },
};

/** An item with nothing to release. Approving it says that the job is done. */
export function taskItem(dispute: Dispute, task: Task): HumanOptions {
  const { meter, found, language } = dispute;
  const { title, advice } = TASKS[task];
  return {
    title: titleOf(dispute, title),
    brief: [...found.findings.map(({ message }) => message), inLanguage(advice, language)].join("\n"),
    proposal: { meter, period: found.period, action: task },
    minutes: REVIEW_MINUTES.analysed,
  };
}

/** The title has the money at stake, and an approval releases `amount`, which can be less or of the other sign. */
function factsOf({ meter, found, currency }: Dispute): Label[] {
  const size = `${found.amount.replace("-", "")} ${currency}`;
  const amount = Number(found.amount);
  const facts = [
    amount > 0 && {
      en: `On balance, the distributor's figures cost the member ${size}.`,
      ro: `Per total, cifrele distribuitorului îl costă pe membru ${roFigure(size)}.`,
    },
    amount < 0 && {
      en: `On balance, the distributor's figures favour the member by ${size}, so the amount is negative.`,
      ro: `Per total, cifrele distribuitorului îl avantajează pe membru cu ${roFigure(size)}, de aceea suma este negativă.`,
    },
    meter === UNNAMED_METER && {
      en: "The files did not name the meter. Put its id in the letter.",
      ro: "Fișierele nu numesc contorul. Treceți-i codul în scrisoare.",
    },
  ];
  return [...facts.flatMap((fact) => fact || []), ...(found.tasks ?? []).map((task) => TASKS[task].advice)];
}

/** One click approves the letter, so the person is told of any figure in it that code did not supply. */
function remarksOn({ action, advice, letter }: Analysis, { found, currency, timeZone }: Dispute): Label[] {
  const noCorrection = {
    en: "No correction is proposed, so an approval releases no money.",
    ro: "Nu se propune nicio corecție, deci aprobarea nu privește nicio sumă.",
  };
  if (!asksForCorrection(action)) return [advice, noCorrection];
  const figures = promptOf(found, currency, timeZone).match(/\d+(\.\d+)?/g) ?? [];
  const unknown = unknownNumbers(letter, "", figures).join("; ");
  const warning = {
    en: `Check the letter. These figures are not in the findings: ${unknown}.`,
    ro: `Verificați scrisoarea. Aceste cifre nu sunt în constatări: ${unknown}.`,
  };
  return unknown ? [advice, warning] : [advice];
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
