import type { Tally } from "@worthit/engine/privacy";
import { counted } from "./output.ts";

/** What is kept about a subject, a line for each kind that there is any of. */
export function tallyLines(heading: string, subject: string, tally: Partial<Tally>): string[] {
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
