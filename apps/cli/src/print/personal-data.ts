import { open } from "node:fs/promises";
import type { PersonalDataCounts } from "@worthit/cases";
import { counted } from "./output.ts";

/** Describes what is stored about a subject, with one line for each kind of data that exists. */
export function tallyLines(heading: string, subject: string, tally: Partial<PersonalDataCounts>): string[] {
  const parts: [number | undefined, string, string][] = [
    [tally.cases, "case", "with journal, label and outcomes"],
    [tally.openCases, "open case", "among those: closed with no reply, and the platform is told"],
    [tally.unansweredDangers, "report", "OF DANGER among those, which nobody has taken"],
    [tally.unsentOutcomes, "outcome", "that the platform has not had, and now never will"],
    [tally.rejectedEvents, "rejected event", ""],
    [tally.streamEvents, "event", "still on the stream"],
    [tally.records, "record", "of the flows"],
  ];
  const lines = parts.flatMap(([count, noun, rest]) =>
    count ? `  ${counted(count, noun)} ${rest}`.trimEnd() : [],
  );
  const name = JSON.stringify(subject);
  return lines.length > 0 ? [`${heading}, of ${name}:`, ...lines] : [`No case or event of ${name} is kept.`];
}

export const STANDARD_OUTPUT = "-";

/** Writes a person's copy whole, to a new file or to standard output, or throws. */
export const writeCopy = (target: string, pieces: AsyncIterable<string>): Promise<void> =>
  target === STANDARD_OUTPUT ? writeOut(pieces) : writeNewFile(target, pieces);

async function writeOut(pieces: AsyncIterable<string>): Promise<void> {
  // Other commands ignore a reader that closes the pipe early. Here that must fail, since it may be the only copy.
  process.stdout.removeAllListeners("error").on("error", () => {});
  for await (const piece of pieces) {
    const error = await new Promise((resolve) => process.stdout.write(piece, resolve));
    if (error) throw error;
  }
}

/** Never overwrites: after an erasure that stopped halfway, the earlier file is the only whole copy. */
async function writeNewFile(path: string, pieces: AsyncIterable<string>): Promise<void> {
  const file = await open(path, "a", 0o600);
  try {
    if ((await file.stat()).size > 0) throw new Error(`${path} exists. Keep it, and name another file.`);
    for await (const piece of pieces) await file.appendFile(piece);
    await file.sync();
  } finally {
    await file.close();
  }
}
