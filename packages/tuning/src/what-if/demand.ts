import { daysBetween } from "@worthit/flow";
import type { Outlook, TimedDemand } from "@worthit/ledger";
import { outlookOf, PACING_DAYS } from "@worthit/ledger";

/** The demand that pacing would have seen, as the replay goes through the days. */
export class ReplayedDemand {
  /** By day, and then by slot and band. */
  readonly #days = new Map<string, Map<string, TimedDemand>>();

  /** Counts a step, and returns what a worker would then have forecast from. */
  add(day: string, slot: number, band: number, usd: number): Outlook {
    const today = this.#days.get(day) ?? new Map<string, TimedDemand>();
    const known = today.get(`${slot}/${band}`) ?? { slot, band, steps: 0, usd: 0 };
    this.#days.set(
      day,
      today.set(`${slot}/${band}`, { slot, band, steps: known.steps + 1, usd: known.usd + usd }),
    );
    for (const earlier of this.#days.keys())
      if (daysBetween(earlier, day) > PACING_DAYS) this.#days.delete(earlier);

    const recent = [...this.#days].flatMap(([other, demand]) => (other < day ? [demand] : []));
    return outlookOf(
      [...today.values()],
      recent.flatMap((demand) => [...demand.values()]),
      recent.length,
      slot,
    );
  }
}
