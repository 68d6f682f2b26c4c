import type { BinaryKind } from "@worthit/flow";
import { decodeText } from "./decode-text.ts";

export const OFFICE_FILE =
  "It is a spreadsheet or an office document, which cannot be read here. Save the sheet as CSV and send that.";

const SEND_DATA = "Send the data itself: the XML of an e-invoice, a CSV export or JSON.";

/** File types that are not text, by their first bytes in hex. A reader may take those that have a kind. */
const KNOWN: [RegExp, why: string, BinaryKind?][] = [
  [/^(efbbbf)?(0a|0d|20)*255044462d/, `It is a PDF, which cannot be read here. ${SEND_DATA}`, "pdf"],
  [/^d0cf11e0/, OFFICE_FILE],
  [/^504b0304/, OFFICE_FILE, "xlsx"],
  [
    /^(89504e47|ffd8ff|474946383[79]61|52494646.{8}57454250)/,
    `It is an image, which cannot be read here. ${SEND_DATA}`,
    "image",
  ],
  [/^(49492a00|4d4d002a)/, "It is a TIFF image, which cannot be read. Save it as a PDF, a JPEG or a PNG."],
  [
    /^(1f8b|377abcaf|526172211a|fd377a58|28b52ffd)/,
    "It is an archive, but not a ZIP. Unpack it, or send a ZIP.",
  ],
];

const hexOf = (bytes: Uint8Array): string => Buffer.from(bytes.subarray(0, 32)).toString("hex");

export const isZip = (bytes: Uint8Array): boolean => /^504b(0304|0506|0708)/.test(hexOf(bytes));

/** ZIPs are unpacked before any reader sees them, so one that is left is a workbook. */
export const binaryKindOf = (bytes: Uint8Array): BinaryKind | undefined =>
  KNOWN.find(([signature]) => signature.test(hexOf(bytes)))?.[2];

/** Why a file cannot be read as text, judged by its content and never by its name. */
export function whyNotText(bytes: Uint8Array): string | undefined {
  const start = hexOf(bytes);
  const known = KNOWN.find(([signature]) => signature.test(start));
  if (known) return known[1];

  const head = headOf(bytes);
  if (head === undefined) return `It is a binary file, not text. ${SEND_DATA}`;
  return bytes.length < 1024 && head.trim() === "" ? "The file is empty." : undefined;
}

const HEAD_BYTES = 4096;

/** The start of a file, which is enough to tell what kind it is. Undefined if it is not text. */
export function headOf(bytes: Uint8Array): string | undefined {
  try {
    return decodeText(bytes.subarray(0, HEAD_BYTES));
  } catch {
    return undefined;
  }
}

const SYSTEM_FILE = /^(\..+|~\$.*|.*~|__MACOSX|Thumbs\.db|desktop\.ini|.*:Zone\.Identifier)$/i;

/** What systems and editors leave in a folder, which nobody means to send. */
export const isSystemFile = (name: string): boolean => SYSTEM_FILE.test(name);
