import { hash } from "node:crypto";
import { basename } from "node:path";
import {
  canonical,
  contextOf,
  type Flow,
  type InputFile,
  isObject,
  messageOf,
  type Policy,
  type ReadContext,
} from "@worthit/flow";
import { attachmentOf } from "./attachment.ts";
import { decodeText } from "./decode-text.ts";
import { binaryKindOf, whyNotText } from "./file-kinds.ts";
import { isJson, itemsOf } from "./json.ts";
import { type FileRefusal, type ReadResult, refusal } from "./results.ts";
import { expand, fullAllowance } from "./zip.ts";

export interface ReadOptions extends Defaults {
  flows: readonly Flow[];
  /** The readers' own options, by name. */
  options: Record<string, string | undefined>;
  policy: Policy;
}

/** The request is wrong, whatever the files hold. It is thrown before the first result. */
export class ReadUsageError extends Error {
  override name = "ReadUsageError";
}

type Files = Iterable<InputFile | FileRefusal> | AsyncIterable<InputFile | FileRefusal>;

interface SortedFiles {
  refused: FileRefusal[];
  json: InputFile[];
  byFlow: Map<Flow, InputFile[]>;
}

/** Turns files into events. A file that cannot be used is reported, and holds up no other. */
export async function* readEvents(files: Files, request: ReadOptions): AsyncIterable<ReadResult> {
  const named = flowNamed(request);
  const { refused, json, byFlow } = await sortOut(files, request.flows, named);
  checkOptions(request.options, named ? [named] : byFlow.size > 0 ? [...byFlow.keys()] : request.flows);
  const jobs = [...byFlow].map(([flow, files]) => ({ flow, files, context: readContext(flow, request) }));

  yield* refused;
  for (const file of json) yield* readJson(file, request);
  for (const { flow, files, context } of jobs) yield* readWith(flow, files, context, request);
}

function flowNamed({ flows, type }: ReadOptions): Flow | undefined {
  const flow = flows.find((candidate) => candidate.type === type);
  if (flow || type === undefined) return flow;
  throw new ReadUsageError(`No flow has the type "${type}". The types are: ${typesOf(flows)}.`);
}

const typesOf = (flows: readonly Flow[]): string => flows.map(({ type }) => type).join(", ");

/** A reader gets all of its files at once, since some only make sense in pairs. */
async function sortOut(files: Files, flows: readonly Flow[], named: Flow | undefined): Promise<SortedFiles> {
  const sorted: SortedFiles = { refused: [], json: [], byFlow: new Map() };
  const allowance = fullAllowance();

  function place(file: InputFile): unknown {
    const notText = whyNotText(file.bytes);
    if (!notText && isJson(file)) return sorted.json.push(file);
    const kind = binaryKindOf(file.bytes);
    const able = flows.filter(({ reader }) => !notText || (kind && reader?.takes?.includes(kind)));
    if (notText && !able.some((flow) => flow === (named ?? flow)))
      return sorted.refused.push(refusal(file.name, notText));
    const flow = named ?? able.find(({ reader }) => recognises(reader, file));
    if (!flow?.reader) return sorted.refused.push(refusal(file.name, whyNoReader(able, named)));
    return sorted.byFlow.get(flow)?.push(file) ?? sorted.byFlow.set(flow, [file]);
  }

  for await (const given of files) {
    for (const found of "bytes" in given ? await expand(given, allowance) : [given]) {
      if ("bytes" in found) place(found);
      else sorted.refused.push(found);
    }
  }
  return sorted;
}

/** A reader that throws on a file, as when the file does not decode, has not recognised it. */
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

function* readJson({ name, bytes }: InputFile, defaults: Defaults): Iterable<ReadResult> {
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

function completed(result: ReadResult & { kind: "event" }, defaults: Defaults): ReadResult {
  try {
    return { ...result, event: withDefaults(result.event, defaults) };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return {
      kind: "malformed",
      files: result.files,
      line: result.line,
      text: "",
      reason: "The JSON is nested too deeply.",
    };
  }
}

async function* readWith(
  { type, reader }: Flow,
  files: InputFile[],
  context: ReadContext,
  defaults: Defaults,
): AsyncIterable<ReadResult> {
  const unread = new Set(files.map(({ name }) => name));
  try {
    for await (const reading of reader?.read(files, context) ?? []) {
      for (const name of reading.files) unread.delete(name);
      if (reading.kind !== "event") {
        yield reading;
        continue;
      }
      const { files, roles, id, subject = defaults.subject, data, attach } = reading;
      const attached = attach && {
        files: attach.map(({ name, bytes }) => attachmentOf({ name: basename(name), bytes })),
      };
      yield {
        kind: "event",
        files,
        ...(roles && { roles }),
        event: {
          id: idFor(id, defaults.tenant),
          type,
          ...(subject !== undefined && { subject }),
          data,
          ...attached,
        },
      };
    }
  } catch (error) {
    yield { kind: "refused", files: [...unread], reason: `The ${type} reader failed: ${messageOf(error)}` };
  }
}

/** What the sender says of all the events, for those that do not say it themselves. */
export interface Defaults {
  type?: string;
  subject?: string;
  /** Only for the ids that are made here, since two tenants may send the same file. */
  tenant?: string | undefined;
}

const idFor = (id: string, tenant = "default"): string =>
  tenant === "default" ? id : `${id}-${hash("sha256", tenant).slice(0, 8)}`;

/** Completes an event. Whatever is still wrong with it is left for the intake to name. */
function withDefaults(value: unknown, { type, subject, tenant }: Defaults): unknown {
  if (!isObject(value)) return value;
  if (type !== undefined && !("data" in value)) {
    const id = `${type}-${hash("sha256", canonical([subject, value])).slice(0, 20)}`;
    return { id: idFor(id, tenant), type, ...(subject !== undefined && { subject }), data: value };
  }
  const missing = Object.entries({ type, subject }).filter(
    ([key, given]) => given && (value[key] ?? null) === null,
  );
  return { ...value, ...Object.fromEntries(missing) };
}
