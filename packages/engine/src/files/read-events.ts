import type { Flow } from "../flow.ts";
import { messageOf } from "../issues.ts";
import { contextOf, type Policy } from "../policy.ts";
import type { InputFile, ReadContext } from "../reader.ts";
import { whyNotText } from "./binary.ts";
import { decodeText } from "./decode-text.ts";
import { type Defaults, withDefaults } from "./envelope.ts";
import { isJson, itemsOf } from "./json.ts";
import { type Parcel, type Refusal, refusal } from "./parcel.ts";
import { expand, fullRoom } from "./zip.ts";

export interface ReadOptions extends Defaults {
  flows: readonly Flow[];
  /** The readers' own options, by name. */
  options: Record<string, string | undefined>;
  policy: Policy;
}

/** The request is wrong, whatever the files hold. It is thrown before the first parcel. */
export class ReadUsageError extends Error {
  override name = "ReadUsageError";
}

type Files = Iterable<InputFile | Refusal> | AsyncIterable<InputFile | Refusal>;

interface Piles {
  refused: Refusal[];
  json: InputFile[];
  byFlow: Map<Flow, InputFile[]>;
}

/** Turns files into events. A file that cannot be used is reported, and holds up no other. */
export async function* readEvents(files: Files, request: ReadOptions): AsyncIterable<Parcel> {
  const named = flowNamed(request);
  const { refused, json, byFlow } = await sortOut(files, request.flows, named);
  checkOptions(request.options, named ? [named] : byFlow.size > 0 ? [...byFlow.keys()] : request.flows);
  const jobs = [...byFlow].map(([flow, pile]) => ({ flow, pile, context: readContext(flow, request) }));

  yield* refused;
  for (const file of json) yield* readJson(file, request);
  for (const { flow, pile, context } of jobs) yield* readWith(flow, pile, context, request.subject);
}

function flowNamed({ flows, type }: ReadOptions): Flow | undefined {
  const flow = flows.find((candidate) => candidate.type === type);
  if (flow || type === undefined) return flow;
  throw new ReadUsageError(`No flow has the type "${type}". The types are: ${typesOf(flows)}.`);
}

const typesOf = (flows: readonly Flow[]): string => flows.map(({ type }) => type).join(", ");

/** A reader gets all of its files at once, since some only make sense in pairs. */
async function sortOut(files: Files, flows: readonly Flow[], named: Flow | undefined): Promise<Piles> {
  const piles: Piles = { refused: [], json: [], byFlow: new Map() };
  const room = fullRoom();

  function place(file: InputFile): unknown {
    const notText = whyNotText(file.bytes);
    if (notText) return piles.refused.push(refusal(file.name, notText));
    if (isJson(file)) return piles.json.push(file);

    const flow = named ?? flows.find(({ reader }) => recognises(reader, file));
    if (!flow?.reader) return piles.refused.push(refusal(file.name, whyNoReader(flows, named)));
    return piles.byFlow.get(flow)?.push(file) ?? piles.byFlow.set(flow, [file]);
  }

  for await (const given of files) {
    for (const found of "bytes" in given ? await expand(given, room) : [given]) {
      if ("bytes" in found) place(found);
      else piles.refused.push(found);
    }
  }
  return piles;
}

/** A file that a reader cannot even look at, such as one that does not decode, is not plainly its own. */
function recognises(reader: Flow["reader"], file: InputFile): boolean {
  try {
    return reader?.recognises?.(file) ?? false;
  } catch {
    return false;
  }
}

function whyNoReader(flows: readonly Flow[], named: Flow | undefined): string {
  if (named) return `It is not JSON, and the ${named.type} flow reads no other files.`;
  const readers = typesOf(flows.filter(({ reader }) => reader));
  if (!readers) return "It is not JSON, and no flow in the config reads other files.";
  return `It is not JSON, and no flow recognises it. Say what it is with --type (${readers}).`;
}

function checkOptions(options: ReadOptions["options"], flows: readonly Flow[]): void {
  const declared = flows.flatMap(({ reader }) => Object.keys(reader?.options ?? {}));
  const stray = Object.keys(options).find((name) => options[name] !== undefined && !declared.includes(name));
  if (stray === undefined) return;
  const known = declared.map((name) => `--${name}`).join(", ") || "none";
  throw new ReadUsageError(
    `--${stray} is not an option for ${typesOf(flows)} files. Their options: ${known}.`,
  );
}

function readContext(flow: Flow, { options, policy }: ReadOptions): ReadContext {
  const { settings, timeZone } = contextOf(flow, policy);
  const own = Object.entries(options).filter(([name]) => Object.hasOwn(flow.reader?.options ?? {}, name));
  return { options: Object.fromEntries(own), settings, timeZone };
}

function* readJson({ name, bytes }: InputFile, defaults: Defaults): Iterable<Parcel> {
  let text: string;
  try {
    text = decodeText(bytes);
  } catch (error) {
    return yield refusal(name, messageOf(error));
  }
  let count = 0;
  for (const item of itemsOf(name, text)) {
    count += 1;
    yield item.kind === "event"
      ? completed({ ...item, files: [name] }, defaults)
      : { ...item, files: [name] };
  }
  if (count === 0) yield refusal(name, "The file holds no events.");
}

function completed(parcel: Parcel & { kind: "event" }, defaults: Defaults): Parcel {
  try {
    return { ...parcel, event: withDefaults(parcel.event, defaults) };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return {
      kind: "malformed",
      files: parcel.files,
      line: parcel.line,
      text: "",
      reason: "The JSON is nested too deeply.",
    };
  }
}

async function* readWith(
  { type, reader }: Flow,
  pile: InputFile[],
  context: ReadContext,
  defaultSubject: string | undefined,
): AsyncIterable<Parcel> {
  const unread = new Set(pile.map(({ name }) => name));
  try {
    for await (const reading of reader?.read(pile, context) ?? []) {
      for (const name of reading.files) unread.delete(name);
      if (reading.kind !== "event") {
        yield reading;
        continue;
      }
      const { files, id, subject = defaultSubject, data } = reading;
      yield { kind: "event", files, event: { id, type, ...(subject !== undefined && { subject }), data } };
    }
  } catch (error) {
    yield { kind: "refused", files: [...unread], reason: `The ${type} reader failed: ${messageOf(error)}` };
  }
}
