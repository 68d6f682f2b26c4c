import { createHash } from "node:crypto";
import { TextError } from "@worthit/files";
import type { InputFile, ReadContext, Reader, Reading } from "@worthit/flow";
import { DiscrepancyData, type Settings, UNNAMED_METER } from "../data.ts";
import type { SideName } from "../intervals.ts";
import { OPTIONS, optionsFor, priceFrom } from "./options.ts";
import { type FilePair, pairFiles } from "./pairing.ts";
import { UnreadableFile } from "./refusal.ts";
import { readSheet } from "./sheet.ts";
import { type FileSide, readTable } from "./table.ts";
import { isWide, readWide } from "./wide.ts";

/** Makes one event from each pair of a distributor's file and a gateway's. */
export const reader: Reader<Settings> = {
  options: OPTIONS,

  *read(files, context) {
    const meterGiven = context.options.meter !== undefined;
    if (meterGiven && files.length > 2) {
      const reason = "--meter names the meter of one pair. With more files, their names give the meters.";
      yield { kind: "refused", files: files.map(({ name }) => name), reason };
      return;
    }
    const isWideFile = (file: InputFile): boolean => orRefusal(() => isWide(readSheet(file.bytes))) === true;
    for (const paired of pairFiles(files, isWideFile, meterGiven)) {
      if (paired.kind === "pair") yield readPair(paired, context);
      else yield paired.kind === "unpaired" ? unlessUnreadable(paired, files) : paired;
    }
  },
};

function orRefusal<T>(read: () => T): T | UnreadableFile {
  try {
    return read();
  } catch (error) {
    if (error instanceof UnreadableFile) return error;
    if (error instanceof TextError) return new UnreadableFile(error.message);
    throw error;
  }
}

/** A file that is no meter table is not waiting for a partner. */
function unlessUnreadable(reading: Reading, files: InputFile[]): Reading {
  const file = files.find(({ name }) => reading.files.includes(name));
  const sheet = file && orRefusal(() => readSheet(file.bytes));
  return sheet instanceof UnreadableFile
    ? { kind: "refused", files: reading.files, reason: `${file?.name}: ${sheet.message}` }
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

function readFile(file: InputFile, side: SideName, context: ReadContext<Settings>): FileSide {
  const options = optionsFor(side, context.options, context.timeZone);
  const read = orRefusal(() => {
    const sheet = readSheet(file.bytes);
    return isWide(sheet) ? { side: readWide(sheet, options) } : readTable(sheet, options);
  });
  if (read instanceof UnreadableFile) throw new UnreadableFile(`${file.name}: ${read.message}`);
  return read;
}
