import type { Direction, SideName } from "./intervals.ts";

/** The Romanian names of the two sides: alone, and as an owner. */
export const RO: Record<SideName, { the: string; The: string; of: string }> = {
  distributor: { the: "distribuitorul", The: "Distribuitorul", of: "distribuitorului" },
  gateway: { the: "gateway-ul", The: "Gateway-ul", of: "gateway-ului" },
};

export const RO_ENERGY: Record<Direction, string> = { import: "energia preluată", export: "energia livrată" };

export const roEnergies = (directions: readonly Direction[], between = "și"): string =>
  directions.map((direction) => RO_ENERGY[direction]).join(` ${between} `);

export const roFigure = (figure: number | string): string => String(figure).replace(".", ",");
