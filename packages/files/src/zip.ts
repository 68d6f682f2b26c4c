import { buffer } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import { type InputFile, messageOf } from "@worthit/flow";
import { type Entry, fromBufferPromise, type ZipFile } from "yauzl";
import { isSystemFile, isZip, OFFICE_FILE } from "./file-kinds.ts";
import { type FileRefusal, MIB, refusal } from "./results.ts";

const MAX_EXPANDED_MIB = 128;
const MAX_ENTRIES = 10_000;
/** Two levels are allowed, because people send a month's downloads as a ZIP of ZIPs. */
const MAX_DEPTH = 2;
const WORKBOOK = "xl/workbook.xml";
const ENTRY_MARK = "PK\x01\x02";

/** What all the ZIPs that are sent together may still expand to. */
export interface ZipAllowance {
  bytes: number;
  entries: number;
}

export const fullAllowance = (): ZipAllowance => ({ bytes: MAX_EXPANDED_MIB * MIB, entries: MAX_ENTRIES });

type Found = InputFile | FileRefusal;

/** The files in a ZIP, or the file itself if it is none or is a workbook. Nothing is written to disk. */
export async function expand(file: InputFile, allowance: ZipAllowance, depth = 0): Promise<Found[]> {
  const { name, bytes } = file;
  if (!isZip(bytes)) return [file];
  if (depth === MAX_DEPTH) return [refusal(name, "It is a ZIP inside two others. Unpack it first.")];

  const archive = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  try {
    // The sizes that a ZIP declares are claims. With this option, an entry fails as soon as it outgrows its own.
    const zip = await fromBufferPromise(archive, {
      validateEntrySizes: true,
    });
    const entries = await admit(zip, allowance);
    if (typeof entries === "string") return [refusal(name, entries)];

    if (listsMore(zip, archive)) throw new Error("it lists more files than it counts");

    const found: Found[] = [];
    for (const entry of entries) {
      const inner = await extract(zip, entry, `${name}/${entry.fileName}`);
      found.push(...("bytes" in inner ? await expand(inner, allowance, depth + 1) : [inner]));
    }
    // A workbook goes on whole, once its parts are known to be sound and within the limits.
    if (!entries.some(({ fileName }) => fileName === WORKBOOK)) return found;
    const broken = found.find((part) => "reason" in part);
    return [broken ? refusal(name, broken.reason) : file];
  } catch (error) {
    return [refusal(name, `The ZIP is damaged or cut short. Download it again. (${messageOf(error)})`)];
  }
}

/**
 * Returns the entries to extract, and deducts their size from the allowance. Returns a reason if none may be
 * extracted.
 */
async function admit(zip: ZipFile, allowance: ZipAllowance): Promise<Entry[] | string> {
  if (zip.entryCount > allowance.entries) return pastLimit(`${MAX_ENTRIES.toLocaleString("en")} files`);

  const entries: Entry[] = [];
  for await (const entry of zip.eachEntry()) {
    if (!entry.fileName.endsWith("/") && !entry.fileName.split("/").some(isSystemFile)) entries.push(entry);
  }
  const has = (name: string): boolean => entries.some(({ fileName }) => fileName === name);
  if ((has("[Content_Types].xml") || has("mimetype")) && !has(WORKBOOK)) return OFFICE_FILE;
  if (entries.length === 0) return "The ZIP holds no files.";

  const bytes = entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0);
  if (bytes > allowance.bytes) return pastLimit(`${MAX_EXPANDED_MIB} MiB`);
  allowance.bytes -= bytes;
  allowance.entries -= zip.entryCount;
  return entries.sort((a, b) => Number(a.fileName > b.fileName) - Number(a.fileName < b.fileName));
}

/** Detects a damaged entry count. No checksum covers it, and entries past it would be dropped without a word. */
function listsMore({ readEntryCursor }: ZipFile, archive: Buffer): boolean {
  const next = Number(readEntryCursor);
  return archive.toString("latin1", next, next + ENTRY_MARK.length) === ENTRY_MARK;
}

const pastLimit = (limit: string): string =>
  `The ZIP expands past the limit of ${limit} for the ZIPs sent at one time. Unpack it, or send it in parts.`;

async function extract(zip: ZipFile, entry: Entry, name: string): Promise<Found> {
  if (entry.isEncrypted()) return refusal(name, "It is protected by a password. Unpack the ZIP first.");
  if (!entry.canDecodeFileData())
    return refusal(name, "Its compression is not supported. Unpack the ZIP first.");
  try {
    const bytes = await buffer(await zip.openReadStreamPromise(entry));
    return crc32(bytes) === entry.crc32
      ? { name, bytes }
      : refusal(name, "The ZIP is damaged: its checksum is wrong.");
  } catch (error) {
    return refusal(
      name,
      `The ZIP is damaged, or expands past the size that it declares. (${messageOf(error)})`,
    );
  }
}
