import { type Sums, totalOf } from "./sums.ts";

/** How the automatic replies to the cases that arrived on some days have held. */
export interface Held {
  replies: number;
  /** Those of them that were marked wrong, or after which the subject came back. */
  givenBack: number;
  /** Of those that were drawn by lot and labelled. Only these give a fair share. Null while there are none. */
  lot: { replies: number; held: number; share: number; low: number; high: number } | null;
}

export function heldOf({ arrived }: Sums): Held {
  const automatic = arrived.filter(
    ({ state, route }) => state === "done" && (route === "template" || route === "model"),
  );
  const count = (field: "cases" | "givenBack" | "drawn" | "held"): number =>
    totalOf(automatic, field).toNumber();
  const [replies, givenBack, drawn, held] = [
    count("cases"),
    count("givenBack"),
    count("drawn"),
    count("held"),
  ];
  return {
    replies,
    givenBack,
    lot: drawn > 0 ? { replies: drawn, held, share: held / drawn, ...wilsonInterval(held, drawn) } : null,
  };
}

/** The 95% Wilson interval of a share. */
function wilsonInterval(count: number, of: number): { low: number; high: number } {
  const z = 1.96;
  const spread = z * Math.sqrt((count * (of - count)) / of + z ** 2 / 4);
  const bound = (sign: number): number =>
    Number(((count + z ** 2 / 2 + sign * spread) / (of + z ** 2)).toFixed(4));
  return { low: Math.abs(bound(-1)), high: bound(1) };
}
