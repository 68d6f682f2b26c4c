import { createHash } from "node:crypto";
import { TextError } from "@worthit/files";
import type { ReadContext, Reader, Reading } from "@worthit/flow";
import { DiscrepancyData, type Settings, UNNAMED_METER } from "../data.ts";
import type { SideName } from "../intervals.ts";
import { OPTIONS, optionsFor, priceFrom } from "./options.ts";
import type { MeterFile } from "./pairing.ts";
import { type FilePair, pairFiles } from "./pairing.ts";
import { UnreadableFile } from "./refusal.ts";
import { withRegistersAsColumns } from "./registers.ts";
import { byMeter, readSheet } from "./sheet.ts";
import { type FileSide, readTable } from "./table.ts";
import { isWide, readWide } from "./wide.ts";

/** Makes one event from each pair of a distributor's file and a gateway's. */
export const reader: Reader<Settings> = {
  options: OPTIONS,
  takes: ["xlsx"],
  async *read(files, context) {
    const meter = context.options.meter?.toUpperCase();
    if (meter !== undefined && files.length > 2) {
      const reason = "--meter names the meter of one pair. With more files, their names give the meters.";
      yield { kind: "refused", files: files.map(({ name }) => name), reason };
      return;
    }
    const parts: MeterFile[] = [];
    for (const { name, bytes } of files) {
      const sheets = await readSheet(bytes).then(byMeter, (error) => [asRefusal(error)]);
      const chosen = sheets.filter(
        (sheet) => "meter" in sheet && meter !== undefined && sheet.meter === meter,
      );
      parts.push(
        ...(chosen.length > 0 ? chosen : sheets).map((sheet) => ({ name, sheet, isPart: sheets.length > 1 })),
      );
    }
    for (const paired of pairFiles(parts, meter !== undefined)) {
      if (paired.kind === "pair") yield { ...readPair(swapped(paired, context), context), roles: ROLES };
      else yield paired.kind === "unpaired" ? unlessUnreadable(paired, parts) : paired;
    }
  },
};

const ROLES = [
  { en: "The distributor's", ro: "Al distribuitorului" },
  { en: "The gateway's", ro: "Al gateway-ului" },
];

function swapped(pair: FilePair, { options }: ReadContext<Settings>): FilePair {
  const { distributor, gateway } = pair;
  const named = options.swap?.split(/\r?\n/) ?? [];
  return named.includes(distributor.name) || named.includes(gateway.name)
    ? { ...pair, distributor: gateway, gateway: distributor }
    : pair;
}

function asRefusal(error: unknown): UnreadableFile {
  if (error instanceof UnreadableFile) return error;
  if (error instanceof TextError) return new UnreadableFile(error.message);
  throw error;
}

function orRefusal<T>(read: () => T): T | UnreadableFile {
  try {
    return read();
  } catch (error) {
    return asRefusal(error);
  }
}

/** A file that is no meter table is not waiting for a partner. */
function unlessUnreadable(reading: Reading, files: MeterFile[]): Reading {
  const { name, sheet } = files.find(({ name }) => reading.files.includes(name)) ?? {};
  return sheet instanceof UnreadableFile
    ? { kind: "refused", files: reading.files, reason: `${name}: ${sheet.message}` }
    : reading;
}

function readPair(pair: FilePair, context: ReadContext<Settings>): Reading {
  const files = [pair.distributor.name, pair.gateway.name];
  const data = orRefusal(() => dataOf(pair, context));
  if (data instanceof UnreadableFile) return { kind: "refused", files, reason: data.message };
  const hash = createHash("sha256").update(JSON.stringify(data)).digest("hex").slice(0, 12);
  return { kind: "event", files, id: `meter-${data.meter}-${hash}`, data };
}

function dataOf(pair: FilePair, context: ReadContext<Settings>): DiscrepancyData {
  const distributor = readFile(pair.distributor, "distributor", context);
  const gateway = readFile(pair.gateway, "gateway", context);
  // Two tables with the same timestamps compare the same, whichever end those mark.
  if (distributor.doubt !== gateway.doubt) {
    const side = gateway.doubt ? "gateway" : "distributor";
    throw new UnreadableFile(
      `${pair[side].name}: its timestamps may mark the start or the end of each interval. Give --stamp ${side}=start or --stamp ${side}=end.`,
    );
  }
  const { data, error } = DiscrepancyData.safeParse({
    meter: context.options.meter ?? pair.meter ?? UNNAMED_METER,
    pricePerKwh: priceFrom(context.options),
    distributor: distributor.side,
    gateway: gateway.side,
  });
  if (error)
    throw new UnreadableFile(
      error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; "),
    );
  return data;
}

function readFile(file: MeterFile, side: SideName, context: ReadContext<Settings>): FileSide {
  const { sheet } = file;
  const options = optionsFor(side, file.name, context);
  const read = orRefusal(() => {
    if (sheet instanceof UnreadableFile) throw sheet;
    return isWide(sheet)
      ? { side: readWide(sheet, options) }
      : readTable(withRegistersAsColumns(sheet, options), options);
  });
  if (read instanceof UnreadableFile) throw new UnreadableFile(`${file.name}: ${read.message}`);
  return read;
}
