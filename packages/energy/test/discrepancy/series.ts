import { reconcileMeters } from "../../src/discrepancy/index.ts";

/** A linear congruential generator, from 0 up to 1. */
export function seeded(seed) {
  let state = Math.imul(seed + 1, 2654435761) >>> 0;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

export const round = (kwh) => Math.round(kwh * 1000) / 1000;
export const total = (values) => round(values.reduce((sum, kwh) => sum + (kwh ?? 0), 0));

/** A synthetic house with panels, from local midnight. */
export function house({ seed = 1, days = 7, start = "2026-09-01T00:00:00+03:00", length = days * 96 } = {}) {
  const random = seeded(seed);
  const net = Array.from({ length }, (_, index) => {
    const sun = Math.max(0, Math.sin((((index % 96) / 4 - 7) / 12) * Math.PI));
    return 0.08 + 0.2 * random() - sun * (0.5 + 0.4 * random());
  });
  const part = (sign) => net.map((kwh) => round(Math.max(0, sign * kwh)));
  return { start, minutes: 15, importKwh: part(1), exportKwh: part(-1) };
}

export function mapped(series, change) {
  const over = (values) =>
    values.map((kwh, index) => {
      const changed = change(kwh, index, values);
      return changed === null ? null : round(changed);
    });
  return { ...series, importKwh: over(series.importKwh), exportKwh: over(series.exportKwh) };
}

export const noisy = (series, random) => mapped(series, (kwh) => kwh * (1 + 0.02 * (random() - 0.5)));
export const swapped = (series) => ({ ...series, importKwh: series.exportKwh, exportKwh: series.importKwh });
export const timeAt = ({ start, minutes }, index) =>
  new Date(Date.parse(start) + index * minutes * 60_000).toISOString();

export function hourly(series) {
  const parts = 60 / series.minutes;
  const add = (values) =>
    Array.from({ length: values.length / parts }, (_, hour) =>
      total(values.slice(hour * parts, (hour + 1) * parts)),
    );
  return { ...series, minutes: 60, importKwh: add(series.importKwh), exportKwh: add(series.exportKwh) };
}

export const readingsOf = (series) =>
  series.importKwh.map((importKwh, index) => ({
    at: timeAt(series, index),
    importKwh,
    exportKwh: series.exportKwh[index],
  }));

export function indexesOf(series, firstKwh = 4000) {
  const index = { importIndexKwh: firstKwh, exportIndexKwh: 2000 };
  return [...series.importKwh, 0].map((kwh, at) => {
    const reading = { at: timeAt(series, at), ...index };
    index.importIndexKwh = round(index.importIndexKwh + kwh);
    index.exportIndexKwh = round(index.exportIndexKwh + (series.exportKwh[at] ?? 0));
    return reading;
  });
}

export const eventData = (distributor, gateway, pricePerKwh = { import: "1.30", export: "0.45" }) => ({
  meter: "RO001E123456789",
  pricePerKwh,
  distributor,
  gateway,
});
export const compare = (...sides) => reconcileMeters(eventData(...sides));
export const codesOf = ({ findings }) => findings.map(({ code }) => code);
