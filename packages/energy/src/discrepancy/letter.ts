import { DateTime } from "luxon";
import { DIRECTIONS } from "./intervals.ts";
import type { Reconciliation } from "./reconcile.ts";

const ENERGY = { import: "Energie preluată din rețea", export: "Energie livrată în rețea" };

/** Code adds the meter's id, so that no model needs to see it. */
export function letterOf(body: string, meter: string, { period }: Reconciliation, zone: string): string {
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
export function plainBody({ totals }: Reconciliation): string {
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
