import { DEMOS } from "@worthit/sdk/demo";
import { attached, pdf, png } from "../support/files.ts";
import { messageEvent } from "../support/messages.ts";

/** A "bill" is the commonest message, which the template answers. The rest are the demos' events of that type. */
const PERCENTAGES = { bill: 60, message: 30, discrepancy: 3, invoice: 5, booking: 2 };
const KINDS = Object.entries(PERCENTAGES).flatMap(([kind, percent]) => Array(percent).fill(kind));

/** One event in a hundred is one of these, in turn. */
const BAD_NEIGHBOURS = [
  { type: "hang" },
  { type: "stray" },
  { type: "huge", data: { text: "x".repeat(4_000_000) } },
];

const TENANTS = 50;
/** Low enough for the cascade to get a threshold in a short run. */
export const AGREEMENT = 0.7;

/** One tenant sends a third of the events. Another sends the bookings, which cost more than most tenants have. */
export function eventsOf(random, count) {
  const anyTenant = () => (random.chance(0.3) ? "t-0" : `t-${Math.floor(random.between(0, TENANTS))}`);
  const tenantOf = ({ type }) => (type === "booking" ? "rooms" : anyTenant());
  return mixOf(random, count).map((event) => ({ ...event, tenant: tenantOf(event) }));
}

/**
 * A mix of all the built-in flows, under new ids. One in ten is from a busy subject. Bad neighbours, cases with children
 * and files cost far more than the rest, so a longer run has only as many of them as one of 10,000 events.
 */
function mixOf(random, count) {
  const models = [DEMOS.day(new Date()), DEMOS.reservo()].flatMap(({ waves }) => waves.flat());
  const thinning = Math.ceil(count / 10_000);
  return Array.from({ length: count }, (_, index) => {
    const hasRareKinds = Math.floor(index / 100) % thinning === 0;
    if (hasRareKinds && index % 100 === 50)
      return {
        id: `e-${index}`,
        ...BAD_NEIGHBOURS[Math.floor(index / 100 / thinning) % BAD_NEIGHBOURS.length],
      };
    if (hasRareKinds && index % 25 === 5) return { id: `e-${index}`, type: "chase" };
    if (index % 10 === 2)
      return {
        id: `e-${index}`,
        type: "sort",
        data: { options: ["a", "b"], strong: "answer", agreement: AGREEMENT },
      };
    if (hasRareKinds && index % 25 === 15) {
      const files = [attached(random.chance(0.5) ? png(900, 1200, `${index}`) : pdf(1, `${index}`))];
      return { id: `e-${index}`, type: "scan", data: { model: random.pick(["answer", "small"]) }, files };
    }
    const kind = random.pick(KINDS);
    const model =
      kind === "bill" ? messageEvent("") : random.pick(models.filter(({ type }) => type === kind));
    const subject = random.chance(0.1) ? `busy-${Math.floor(random.between(0, count / 50))}` : `s-${index}`;
    return { ...model, id: `e-${index}`, subject };
  });
}

/** The price of the model on the OpenAI-compatible server. */
export const SMALL = { input: 0.1, output: 0.4 };

/** Budgets that run out before midnight in a run of this size. */
export function configOf(count) {
  const usd = (perEvent) => ({ day: `${(count * perEvent).toFixed(6)} USD` });
  const small = (perEvent) => ({ day: `${Math.max(0.03, count * perEvent).toFixed(6)} USD` });
  return {
    flows: ["message", "discrepancy", "invoice", "booking"],
    settings: DEMOS.day(new Date()).config.settings,
    budgets: {
      fast: usd(0.000018),
      expensive: usd(0.0003),
      nightly: usd(0.0005),
      total: usd(0.0007),
      subject: { day: "0.3 USD" },
    },
    tenants: {
      default: { budgets: small(0.00002) },
      // In a long run the others' costs average out below their budgets, and this one still runs out.
      "t-1": { budgets: small(0.000003) },
      "t-0": { budgets: { ...usd(0.0001), month: usd(0.001).day }, weight: 3 },
      rooms: { budgets: usd(0.001) },
    },
    nightly: { at: "00:30", confirmWithin: "2s" },
    jev: { timeout: "4s" },
    claude: { timeout: "5s" },
    providers: { local: { kind: "openai", baseUrl: "http://127.0.0.1/v1", timeout: "5s" } },
    prices: { small: { provider: "local", ...SMALL, cacheRead: 0.01, contextTokens: 8000 } },
    workerTimeout: "5s",
  };
}
