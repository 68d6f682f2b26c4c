import { DEMOS } from "@worthit/sdk/demo";

const PERCENTAGES = { message: 85, discrepancy: 5, invoice: 6, booking: 4 };
const TYPES = Object.entries(PERCENTAGES).flatMap(([type, percent]) => Array(percent).fill(type));

/** A mix of all the built-in flows, made of the demos' events under new ids and subjects. */
export function eventsOf(random, count) {
  const models = [DEMOS.day(new Date()), DEMOS.reservo()].flatMap(({ waves }) => waves.flat());
  return Array.from({ length: count }, (_, index) => {
    const type = random.pick(TYPES);
    const model = random.pick(models.filter((event) => event.type === type));
    return { ...model, id: `e-${index}`, subject: `s-${Math.floor(random.between(0, count))}` };
  });
}

/** Budgets that run out about halfway through a run of this size. */
export function configOf(count) {
  const usd = (perEvent) => ({ day: `${(count * perEvent).toFixed(6)} USD` });
  return {
    flows: Object.keys(PERCENTAGES),
    settings: DEMOS.day(new Date()).config.settings,
    budgets: {
      fast: usd(0.00004),
      expensive: usd(0.0006),
      nightly: usd(0.0008),
      total: usd(0.0012),
      subject: { day: "0.3 USD" },
    },
    nightly: { at: "00:30", confirmWithin: "2s" },
    jev: { timeout: "2s" },
    claude: { timeout: "3s" },
    workerTimeout: "3s",
  };
}
