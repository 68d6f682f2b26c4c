import { open } from "node:fs/promises";
import { createInterface } from "node:readline/promises";
import { eraseSubject, exportOf, findHoldings, type Tally, tallyOf } from "@worthit/engine/privacy";
import { ConfigError, messageOf } from "@worthit/engine/runtime";
import { withSystem } from "../context.ts";
import { command, jsonOption } from "../options.ts";
import { complain, counted, fail, print, printJson } from "../print/output.ts";

interface Options {
  yes?: boolean;
  export?: string | true;
  json?: boolean;
}

export const erase = command(
  "erase",
  "remove a person's content for good; the books stay",
  "erase member-17 --export member-17.json",
  "erase member-17 --yes",
)
  .argument("<subject>", "whom the events were about")
  .option("--export [file]", "first write their copy as JSON, to a new file or to standard output")
  .option("--yes", "do not ask")
  .addOption(jsonOption())
  .action((subject: string, { yes, export: target, json }: Options) => {
    if (subject === "" || target === "") throw new ConfigError("The subject and the file cannot be empty.");
    return withSystem(erase, async (system) => {
      if (!yes && !(await agreesTo(subject, tallyOf(await findHoldings(system, subject)))))
        return fail("Nothing was erased.");

      const holdings = await findHoldings(system, subject);
      const toOutput = target === true || target === "-";
      if (toOutput) await writeOut(exportOf(system, holdings));
      else if (target) await writeNewFile(target, exportOf(system, holdings));
      await eraseSubject(system, holdings).catch((cause) => {
        throw new Error(`The erasure is not finished. Run it again: ${messageOf(cause)}`, { cause });
      });

      const tally = tallyOf(holdings);
      const lines = linesOf("Erased", subject, tally);
      if (target && !toOutput) lines.push(`Their copy is in ${target}.`);
      if (toOutput) for (const line of lines) complain(line);
      else await (json ? printJson({ subject, ...tally }) : print(...lines));
    });
  });

function linesOf(heading: string, subject: string, tally: Tally): string[] {
  const parts: [number, string, string][] = [
    [tally.cases, "case", "with journal, label and outcomes"],
    [tally.openCases, "open case", "among those: closed with no reply, and the platform is told"],
    [tally.unansweredDangers, "report", "OF DANGER among those, which nobody has taken"],
    [tally.unsentOutcomes, "outcome", "that the platform has not had, and now never will"],
    [tally.rejectedEvents, "rejected event", ""],
    [tally.streamEvents, "event", "still on the stream"],
    [tally.records, "record", "of the flows"],
  ];
  const lines = parts.flatMap(([count, noun, rest]) =>
    count > 0 ? `  ${counted(count, noun)} ${rest}`.trimEnd() : [],
  );
  const name = JSON.stringify(subject);
  return lines.length > 0 ? [`${heading}, of ${name}:`, ...lines] : [`No case or event of ${name} is kept.`];
}

async function agreesTo(subject: string, tally: Tally): Promise<boolean> {
  for (const line of linesOf("To be erased", subject, tally)) complain(line);
  if (!process.stdin.isTTY)
    throw new ConfigError("Nothing was erased or exported. There is no terminal to ask on, so pass --yes.");
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question("This cannot be undone. Erase? [y/N] ").catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

async function writeOut(pieces: AsyncIterable<string>): Promise<void> {
  // A reader that leaves early is no failure for other commands. Here it has missed the only copy.
  process.stdout.removeAllListeners("error").on("error", () => {});
  for await (const piece of pieces) {
    const error = await new Promise((resolve) => process.stdout.write(piece, resolve));
    if (error)
      throw new Error(`Nothing was erased, since the copy could not be written: ${messageOf(error)}`);
  }
}

/** Never overwrites: after an erasure that stopped halfway, the earlier file is the only whole copy. */
async function writeNewFile(path: string, pieces: AsyncIterable<string>): Promise<void> {
  try {
    const file = await open(path, "a", 0o600);
    try {
      if ((await file.stat()).size > 0) throw new Error(`${path} exists. Keep it, and name another file.`);
      for await (const piece of pieces) await file.appendFile(piece);
      await file.sync();
    } finally {
      await file.close();
    }
  } catch (cause) {
    throw new Error(`Nothing was erased, since the copy could not be written: ${messageOf(cause)}`, {
      cause,
    });
  }
}
