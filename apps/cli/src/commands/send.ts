import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import { parseArgs } from "node:util";
import type { Config, IncomingEvent, Store, System } from "@worthit/cases";
import { type Intake, MAX_FILE_BYTES, openIntake, type Receipt } from "@worthit/cases";
import { attachmentOf, filesAt, type ReadResult, ReadUsageError, readEvents } from "@worthit/files";
import type { Flow } from "@worthit/flow";
import { ConfigError, isObject, jsonBytes, messageOf, policyOfTenant, throughJson } from "@worthit/flow";
import { configOf, withReader, withSystem } from "../context.ts";
import { command, jsonOption, requireTenants, tenantOption } from "../options.ts";
import { estimateLines } from "../print/estimate.ts";
import { complain, print, printJson } from "../print/output.ts";

type Result = { files: string[]; line?: number } & (
  | Receipt
  | { status: "unpaired" | "refused"; reason: string }
);

interface Options {
  type?: string;
  subject?: string;
  tag?: string;
  tenant?: string;
  attach?: string[];
  json?: boolean;
  estimate?: boolean;
  options?: boolean;
}

/** How much may be on its way to Postgres at once. */
const WINDOW = { events: 500, bytes: 64 * 1024 * 1024 };

const MAX_LISTED = 10;

export const send = command(
  "send",
  "push events: JSON, JSON Lines, or files that a flow reads",
  "send events.jsonl",
  "send invoice.xml",
  "send backfill.jsonl --tag march --estimate",
  "send --type discrepancy distributor.csv gateway.csv --price 0.73",
  "send --type discrepancy month.zip --price 0.73 --unit gateway=kW --unit distributor=kWh",
)
  .argument("[file...]", 'files, folders or ZIPs; "-" is standard input')
  .option("--type <type>", "the flow, where the files do not say")
  .option("--subject <id>", "whom the events are about, where they do not say")
  .addOption(tenantOption("whose work the events are, where they do not say"))
  .option("--tag <tag>", 'a name for this run of events, for "progress" and "cancel"')
  .option(
    "--attach <file>",
    "a PDF or an image for each event; give it again for more",
    (path, paths: string[] = []) => [...paths, path],
  )
  .option("--estimate", "say what the events would cost, and send nothing")
  .option("--options", "list the options for what a file does not say, such as --price, --unit and --zone")
  .addOption(jsonOption())
  .allowUnknownOption()
  .action(
    async (
      args: string[],
      { type, subject, tenant, tag, attach = [], json, estimate, options: list }: Options,
    ) => {
      const config = await configOf(send);
      if (tenant !== undefined) requireTenants(config);
      const { flows: byType } = config;
      const policy = policyOfTenant(config.policy, tenant);
      const flows = [...byType.values()];
      const declared = flows.flatMap((flow) =>
        Object.entries(flow.reader?.options ?? {}).map(([name, help]) => ({ flow, name, help })),
      );
      if (list)
        return print(...declared.map(({ flow, name, help }) => `--${name.padEnd(10)} ${flow.type}: ${help}`));
      const { paths, options } = splitArguments(
        args,
        declared.map(({ name }) => name),
      );
      const read = withEnvelope(
        readEvents(filesAt(paths), { flows, type, subject, tenant, options, policy }),
        { tag, tenant },
        await Promise.all(attach.map(attachmentAt)),
        byType,
      );
      return estimate
        ? withReader(send, (store) => tellCost(store, read, json))
        : withSystem(send, (system) => sendAll(system, read, json));
    },
  );

/** An unknown type is left for ingest to reject. */
const takesNoFiles = (flow: Flow | undefined): boolean => flow !== undefined && !flow.files;

/** Adds the fields that were given as options to each event that does not have them. */
async function* withEnvelope(
  read: AsyncIterable<ReadResult>,
  fields: object,
  attached: object[],
  flows: Config["flows"],
): AsyncIterable<ReadResult> {
  const given = throughJson(fields);
  try {
    for await (const result of read) {
      if (result.kind !== "event" || !isObject(result.event)) yield result;
      else if (attached.length === 0) yield { ...result, event: { ...given, ...result.event } };
      else if (takesNoFiles(flows.get(String(result.event.type))))
        throw new ConfigError(
          `--attach: the ${result.event.type} flow takes no files. Give it "files: true".`,
        );
      else
        yield {
          ...result,
          event: { ...given, ...result.event, files: [result.event.files ?? [], attached].flat() },
        };
    }
  } catch (error) {
    throw error instanceof ReadUsageError ? new ConfigError(error.message) : error;
  }
}

async function attachmentAt(path: string): Promise<object> {
  const { size } = await stat(path).catch((error) => {
    throw new ConfigError(`--attach: ${path} cannot be read: ${messageOf(error)}`);
  });
  if (size > MAX_FILE_BYTES) throw new ConfigError(`--attach: ${path} is over the limit of 32 MiB.`);
  return attachmentOf({ name: basename(path), bytes: await readFile(path) });
}

async function sendAll(system: System, read: AsyncIterable<ReadResult>, json?: boolean): Promise<void> {
  const counts = { accepted: 0, duplicate: 0, rejected: 0, unpaired: 0, refused: 0 };
  let paired = 0;
  for await (const result of resultsOf(read, openIntake(system))) {
    counts[result.status] += 1;
    if ("id" in result && result.files.length > 1) paired += 1;
    if (json) await printJson(result);
    else await tell(result, counts.accepted + counts.duplicate);
  }
  const summary = Object.entries({ paired, ...counts }).filter(
    ([name, count]) => count > 0 || name === "accepted",
  );
  if (!json) await print(summary.map(([name, count]) => `${count} ${name}`).join(", "));
  if (counts.rejected + counts.unpaired + counts.refused > 0) process.exitCode = 1;
}

async function tellCost(store: Store, read: AsyncIterable<ReadResult>, json?: boolean): Promise<void> {
  async function* incoming(): AsyncIterable<IncomingEvent> {
    for await (const result of read)
      yield result.kind === "event" ? { event: result.event } : { body: "", reason: result.reason };
  }
  const estimate = await (await import("@worthit/tuning")).estimateEvents(store, incoming());
  await (json ? printJson(estimate) : print(...estimateLines(estimate)));
}

/** Every failure is listed, and the first few that went through. */
async function tell(result: Result, sentSoFar: number): Promise<void> {
  const source = `${result.files.join(" + ")}${result.line ? `:${result.line}` : ""}`;
  if ("reason" in result) complain(`${source}: ${result.status}: ${result.reason}`);
  else if (sentSoFar <= MAX_LISTED) await print(`${result.id}: ${result.status} (${source})`);
  else if (sentSoFar === MAX_LISTED + 1) await print("… and more, which --json lists");
}

/** The readers' options are known only once the config is, so they come through among the files. */
function splitArguments(
  args: string[],
  names: string[],
): { paths: string[]; options: Record<string, string | undefined> } {
  const known = Object.fromEntries(
    names.map((name) => [name, { type: "string" as const, multiple: true as const }]),
  );
  const { positionals, tokens } = parseArgs({
    args,
    options: known,
    allowPositionals: true,
    strict: false,
    tokens: true,
  });
  const options: Record<string, string> = {};
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    if (!names.includes(token.name))
      throw new ConfigError(`There is no option ${token.rawName}. See "worthit send --options".`);
    if (token.value === undefined) throw new ConfigError(`${token.rawName} needs a value.`);
    options[token.name] = joined(token.rawName, options[token.name], token.value);
  }
  if (positionals.length === 0) throw new ConfigError('Name a file to send, or "-" for standard input.');
  return { paths: positionals, options };
}

/**
 * A repeated flag is joined only if it has parts, such as `gateway=kW`. Joined, "--price 1 --price 3" would read as
 * 1,3.
 */
function joined(flag: string, earlier: string | undefined, value: string): string {
  if (earlier === undefined) return value;
  const [keys, added] = [keysOf(earlier), keysOf(value)];
  if (keys.length > 0 && added.length > 0 && !added.some((key) => keys.includes(key)))
    return `${earlier},${value}`;
  throw new ConfigError(
    `${flag} is given twice. Give it once, or name a different part each time, as ${flag} NAME=VALUE.`,
  );
}

const keysOf = (value: string): string[] =>
  /^\w+=/.test(value) ? (value.toLowerCase().match(/(?<=^|,\s?)\w+(?==)/g) ?? []) : [];

async function* resultsOf(parcels: AsyncIterable<ReadResult>, intake: Intake): AsyncIterable<Result> {
  const pending: Promise<Result>[] = [];
  let bytes = 0;
  for await (const result of parcels) {
    pending.push(resultOf(result, intake));
    bytes += jsonBytes(result);
    if (pending.length < WINDOW.events && bytes < WINDOW.bytes) continue;
    yield* await Promise.all(pending.splice(0));
    bytes = 0;
  }
  yield* await Promise.all(pending);
}

async function resultOf(result: ReadResult, intake: Intake): Promise<Result> {
  const { files } = result;
  if (result.kind === "event")
    return { files, line: result.line, ...(await intake({ event: result.event })) };
  if (result.kind === "malformed")
    return { files, line: result.line, ...(await intake({ body: result.text, reason: result.reason })) };
  return { files, status: result.kind, reason: result.reason };
}
