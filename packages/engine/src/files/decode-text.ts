import { isUtf8 } from "node:buffer";

/** Bytes that cannot be read as text without guessing. The message says why. */
export class TextError extends Error {
  override name = "TextError";
}

const REMEDY = "Save it again as UTF-8.";
const SNIFFED_BYTES = 4096;

/** UTF-32's little-endian mark begins with UTF-16's, so it comes first. */
const MARKS = [
  ["utf-32", "fffe0000"],
  ["utf-32", "0000feff"],
  ["utf-16le", "fffe"],
  ["utf-16be", "feff"],
  ["utf-8", "efbbbf"],
] as const;

/** Common letters and punctuation as UTF-8 writes them. Read as Windows-1250, none is part of a real word. */
const UTF8_LETTER =
  /\xc3[\xa1\xa2\xa4\xa5\xa9\xad\xae\xb3\xb6\xbc]|\xc4[\x82\x83]|\xc5[\x91\x9e\x9f\xa2\xa3\xb1]|\xc8[\x98-\x9b]|\xe2\x80[\x93-\x9e]|\xe2\x82\xac/;

/**
 * A file's text, however Windows or a spreadsheet saved it: UTF-8, UTF-16 or, failing those, Windows-1250.
 * `declared` is the encoding that the file names for itself. Editors leave that name behind when they save in
 * another, so it counts unless the bytes plainly say otherwise. Throws a TextError rather than misread.
 */
export function decodeText(bytes: Uint8Array, declared?: string): string {
  const unicode = evidentEncoding(bytes);
  if (unicode) return decodeAs(unicode, bytes);

  const hasUtf8 = (): boolean => UTF8_LETTER.test(latin1Of(bytes));
  if (declared && !/^(utf|(us-)?ascii)/i.test(declared) && !hasUtf8()) return decodeLegacy(declared, bytes);
  if (isUtf8(bytes)) return decodeAs("utf-8", bytes);
  if (!hasUtf8()) return decodeLegacy("windows-1250", bytes);
  throw new TextError(`The file mixes UTF-8 with other bytes, first on line ${badLine(bytes)}. ${REMEDY}`);
}

/** The start of a file, good enough to tell what kind it is. It never throws. */
export function headOf(bytes: Uint8Array): string {
  const encoding = evidentEncoding(bytes);
  const decoder = new TextDecoder(encoding?.startsWith("utf-16") ? encoding : "utf-8");
  return decoder.decode(bytes.subarray(0, SNIFFED_BYTES));
}

export const isUtf32 = (bytes: Uint8Array): boolean => evidentEncoding(bytes) === "utf-32";

function evidentEncoding(bytes: Uint8Array): string | undefined {
  const start = Buffer.from(bytes.subarray(0, 4)).toString("hex");
  const marked = MARKS.find(([, mark]) => start.startsWith(mark));
  if (marked) return marked[0];

  // In UTF-16, mostly Latin text has a zero for every other byte, whatever its first letter is.
  const head = bytes.subarray(0, SNIFFED_BYTES);
  const zerosAt = (side: number): number => head.filter((byte, at) => byte === 0 && at % 2 === side).length;
  const [even, odd] = [zerosAt(0), zerosAt(1)];
  if (Math.max(even, odd) <= head.length / 8) return undefined;
  if (odd > even * 8) return "utf-16le";
  if (even > odd * 8) return "utf-16be";
  return /^(?!0{8})(..000000|000000..)/.test(start) ? "utf-32" : undefined;
}

function decodeAs(encoding: string, bytes: Uint8Array): string {
  const decoder = decoderFor(encoding);
  try {
    // Streaming avoids a shortcut in which some Node versions read Windows-1252 as Latin-1.
    const text = decoder.decode(bytes, { stream: true }) + decoder.decode();
    return text.replace(/^\uFEFF+/, "");
  } catch (cause) {
    const where = encoding === "utf-8" ? ` on line ${badLine(bytes)}` : "";
    const what = `The file starts as ${encoding.toUpperCase()}, but is cut short or holds other bytes${where}.`;
    throw new TextError(`${what} ${REMEDY}`, { cause });
  }
}

function decoderFor(encoding: string): InstanceType<typeof TextDecoder> {
  try {
    return new TextDecoder(encoding, { fatal: true });
  } catch (cause) {
    throw new TextError(`The encoding ${encoding.toUpperCase()} is not supported. ${REMEDY}`, { cause });
  }
}

/** Bytes that the encoding leaves unassigned come out as control characters, which shows that it is the wrong one. */
function decodeLegacy(encoding: string, bytes: Uint8Array): string {
  const text = decodeAs(encoding, bytes);
  if (!/[\u0080-\u009f]/.test(text)) return text;
  throw new TextError(`The file is neither UTF-8, UTF-16 nor ${encoding}. ${REMEDY}`);
}

const latin1Of = (bytes: Uint8Array): string =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");

function badLine(bytes: Uint8Array): number {
  const lines = latin1Of(bytes).split(/\r\n?|\n/);
  return lines.findIndex((line) => !isUtf8(Buffer.from(line, "latin1"))) + 1;
}
