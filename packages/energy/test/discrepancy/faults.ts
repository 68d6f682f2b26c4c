import {
  codesOf,
  compare,
  indexesOf,
  mapped,
  noisy,
  readingsOf,
  round,
  seeded,
  swapped,
  timeAt,
  total,
} from "./series.ts";

const pick = (random, choices) => choices[Math.floor(random() * choices.length)];

function stretch(series, random, fewestHours, mostHours) {
  const count = Math.ceil(((fewestHours + random() * (mostHours - fewestHours)) * 60) / series.minutes);
  const from = Math.floor(random() * (series.importKwh.length - count));
  return { from, to: from + count, has: (index) => index >= from && index < from + count };
}

const gap = (value) => (truth, seen, random) => {
  const { has } = stretch(truth, random, 2, 12);
  return [truth, mapped(seen, (kwh, index) => (has(index) ? value : kwh))];
};

/** By name: the finding to expect, and how to make both sides from the truth and a noisy view of it. */
export const FAULTS = {
  "missing values": ["gateway_gap", gap(null)],
  "flat zeros": ["gateway_gap", gap(0)],
  "zeros and a catch-up": [
    "gateway_gap",
    (truth, seen, random) => {
      const { from, to, has } = stretch(truth, random, 2, 12);
      return [
        truth,
        mapped(seen, (kwh, at, all) => (has(at) ? 0 : at === to ? total(all.slice(from, to + 1)) : kwh)),
      ];
    },
  ],
  "a marked estimate": [
    "estimated_reading",
    (truth, seen, random) => {
      const { has } = stretch(truth, random, 2, 24);
      return [
        {
          readings: readingsOf(truth).map((own, at) =>
            has(at) ? { ...own, importKwh: 0.4, estimated: true } : own,
          ),
        },
        seen,
      ];
    },
  ],
  "a flat estimate": [
    "estimated_reading",
    (truth, seen, random) => {
      const { has } = stretch(truth, random, 12, 30);
      return [mapped(truth, (kwh, at, all) => (has(at) ? total(all) / all.length : kwh)), seen];
    },
  ],
  "a copied day": [
    "estimated_reading",
    (truth, seen, random) => {
      const perDay = 1440 / truth.minutes;
      const day = 1 + Math.floor(random() * (Math.floor(truth.importKwh.length / perDay) - 1));
      return [
        mapped(truth, (kwh, at, all) => (Math.floor(at / perDay) === day ? all[at - perDay] : kwh)),
        seen,
      ];
    },
  ],
  "a late start": [
    "time_shift",
    (truth, seen, random) => [
      truth,
      { ...seen, start: timeAt(seen, pick(random, [1, -1, 2, 4, -4, 8, -12, 24])) },
    ],
  ],
  "moved values": [
    "time_shift",
    (truth, seen, random) => {
      const [lag, padding] = [pick(random, [1, -1, 2, 4, -4, 8, -12]), pick(random, [0, null])];
      return [truth, mapped(seen, (_, at, all) => all[at - lag] ?? padding)];
    },
  ],
  "swapped directions": [
    "swapped_direction",
    (truth, seen, random) => (random() < 0.5 ? [truth, swapped(seen)] : [swapped(truth), seen]),
  ],
  "a factor": [
    "multiplier",
    (truth, seen, random) => {
      const factor = pick(random, [4, 1 / 4, 5, 20, 1 / 20, 40, 1000]);
      const scaled = (series) => mapped(series, (kwh) => kwh * factor);
      return random() < 0.5 ? [scaled(truth), seen] : [truth, scaled(seen)];
    },
  ],
  "a new meter": [
    "meter_replaced",
    (truth, seen, random) => {
      const from = stretch(truth, random, 1, 1).to;
      const indexes = indexesOf(truth);
      const fresh = (own) => ({
        ...own,
        serial: "B",
        importIndexKwh: round(own.importIndexKwh - indexes[from].importIndexKwh),
      });
      return [
        { readings: indexes.map((own, at) => (at < from ? { ...own, serial: "A" } : fresh(own))) },
        seen,
      ];
    },
  ],
  "repeated rows": [
    "duplicates",
    (truth, seen, random) => {
      const { from, to } = stretch(truth, random, 1, 24);
      return [truth, { readings: [...readingsOf(seen), ...readingsOf(seen).slice(from, to)] }];
    },
  ],
  "doubled values": [
    "duplicates",
    (truth, seen, random) => {
      const { has } = stretch(truth, random, 6, 24);
      return [truth, mapped(seen, (kwh, at) => (has(at) ? 2 * kwh : kwh))];
    },
  ],
  "phases counted apart": [
    "per_phase",
    (truth, seen, random) => {
      const extra = truth.exportKwh.map((kwh) => (kwh > 0 ? 0.02 + 0.15 * random() : 0));
      return [truth, mapped(seen, (kwh, at) => kwh + extra[at])];
    },
  ],
  "a steady error": [
    "drift",
    (truth, seen, random) => {
      const factor = 1 + pick(random, [1, -1]) * (0.04 + 0.06 * random());
      const scaled = (series) => mapped(series, (kwh) => kwh * factor);
      return random() < 0.5 ? [scaled(truth), seen] : [truth, scaled(seen)];
    },
  ],
};

/** The trials in which the fault was not the one and only finding. */
export function misses(name, truths, trialsEach) {
  const [code, inject] = FAULTS[name];
  return truths.flatMap((truth, series) =>
    Array.from({ length: trialsEach }, (_, trial) => {
      const random = seeded(series * 1000 + trial);
      const [distributor, gateway] = inject(truth, noisy(truth, random), random);
      return { series, trial, found: codesOf(compare(distributor, gateway)).join() };
    }).filter(({ found }) => found !== code),
  );
}
