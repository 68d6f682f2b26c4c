import type { Notes } from "./replay/summary.ts";

/** Something for the console to draw beside a case. */
export type Exhibit = { kind: "text"; title: string; text: string };

/** Worked out when a case is looked at, so that nothing more is stored. */
export type Exhibits<Data> = (data: Data, notes: Notes & { timeZone: string }) => Exhibit[];
