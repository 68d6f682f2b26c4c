import { DateTime } from "luxon";
import { discrepancy } from "../../src/discrepancy/index.ts";
import { timeAt } from "./series.ts";

export async function read(files, options = {}, settings = {}) {
  const inputs = Object.entries(files).map(([name, text]) => ({ name, bytes: Buffer.from(text) }));
  const context = {
    options: { price: "1.30", ...options },
    settings: discrepancy.settings.parse(settings),
    timeZone: "Europe/Bucharest",
  };
  const readings = [];
  for await (const reading of discrepancy.reader.read(inputs, context)) readings.push(reading);
  return readings;
}

export function table(
  series,
  {
    header = "time,import_kwh,export_kwh",
    format = "yyyy-MM-dd HH:mm",
    zone = "Europe/Bucharest",
    late = 0,
    scale = 1,
  } = {},
) {
  const rows = series.importKwh.map((kwh, index) => {
    const time = DateTime.fromISO(timeAt(series, index + late), { zone, locale: "en-US" }).toFormat(format);
    return [
      time,
      ...[kwh, series.exportKwh[index]].map((value) =>
        value === null ? "" : Number((value * scale).toFixed(3)),
      ),
    ].join();
  });
  return `${[header, ...rows].join("\n")}\n`;
}

/** `days` is a list of [date, import values, export values]. */
export function wide(days) {
  const header = ["Zi", "Frecventa", "Marime", ...Array.from({ length: 96 }, (_, index) => `Q${index + 1}`)];
  const row = (day, register, values) =>
    [day, "15", register, ...values.map((kwh) => kwh?.toFixed(3).replace(".", ",") ?? "")]
      .map((cell) => `"${cell}"`)
      .join(";");
  const rows = days.flatMap(([day, taken, given]) => [
    row(day, "EA", taken),
    row(day, "EAP", given),
    row(day, "ER", taken),
  ]);
  return `${[header.join(";"), ...rows].join("\n")}\n`;
}
