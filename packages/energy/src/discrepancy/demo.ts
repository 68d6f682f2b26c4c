import type { DiscrepancyData, Series } from "./data.ts";

export interface DemoDiscrepancy {
  id: string;
  type: "discrepancy";
  subject: string;
  data: DiscrepancyData;
}

const PER_DAY = 96;
const PRICES = { import: "1.30", export: "0.45" };

type Fault = (kwh: number, day: number) => number | null;

/** An invented house with panels. The sines stand in for clouds and appliances, the same on every run. */
function house(days: number, fault: Fault = (kwh) => kwh): Series {
  const netKwh = Array.from({ length: days * PER_DAY }, (_, index) => {
    const hour = (index % PER_DAY) / 4;
    const load = 0.16 + 0.06 * Math.sin(index * 1.7) + 0.05 * Math.sin(index ** 1.3);
    const sun = Math.max(0, Math.sin(((hour - 7) / 12) * Math.PI)) * (0.55 + 0.15 * Math.sin(index / 23));
    return load - sun;
  });
  const counted = (sign: number): (number | null)[] =>
    netKwh.map((net, index) => {
      const kwh = fault(Math.max(0, sign * net), index / PER_DAY);
      return kwh === null ? null : Math.round(kwh * 1000) / 1000;
    });
  return { start: "2026-09-01T00:00:00+03:00", minutes: 15, importKwh: counted(1), exportKwh: counted(-1) };
}

/** The same house with a flat import, and no export, from `fromDay` on. */
function estimatedFrom(fromDay: number, days: number): Series {
  const { importKwh = [], exportKwh = [], ...series } = house(days);
  const real = (index: number): boolean => index < fromDay * PER_DAY;
  return {
    ...series,
    importKwh: importKwh.map((kwh, index) => (real(index) ? kwh : 0.21)),
    exportKwh: exportKwh.map((kwh, index) => (real(index) ? kwh : 0)),
  };
}

/** Invented discrepancies that between them take every route. */
export function demoDiscrepancies(): DemoDiscrepancy[] {
  const sides: Pick<DiscrepancyData, "distributor" | "gateway">[] = [
    // Within the tolerance.
    { distributor: house(7), gateway: house(7, (kwh) => kwh * 1.01) },
    // A gap in the gateway, which moves no money.
    { distributor: house(7), gateway: house(7, (kwh, day) => (day >= 2.5 && day < 3 ? null : kwh)) },
    // Ten estimated days, worth an analysis at once.
    { distributor: estimatedFrom(20, 30), gateway: house(30) },
    // A drift worth less than a leu, which waits for the night or closes.
    { distributor: house(1, (kwh) => kwh * 1.04), gateway: house(1) },
    // Totals only.
    {
      distributor: { importKwh: 212, exportKwh: 188, period: "2026-09" },
      gateway: { importKwh: 143, exportKwh: 186.5, period: "2026-09" },
    },
  ];
  return sides.map((both, index) => ({
    id: `d-${index + 1}`,
    type: "discrepancy",
    subject: `member-${index + 41}`,
    data: { meter: `DEMO-${index + 1001}`, pricePerKwh: { ...PRICES }, ...both },
  }));
}
