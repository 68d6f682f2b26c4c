import { createRequire } from "node:module";

// The two libraries are large, and every flow's import of "worthit" reaches this file, so they load at first use.
const require = createRequire(import.meta.url);

/** Bytes that cannot be read as text. The message says why. */
export class TextError extends Error {
  override name = "TextError";
}

const UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"];

/**
 * A file's text, however Windows or a spreadsheet saved it: as UTF-8, UTF-16 or Windows-1250. `declared` is an
 * encoding that the file names for itself, which takes the place of Windows-1250. Throws a TextError for anything else.
 */
export function decodeText(bytes: Uint8Array, declared?: string): string {
  const iconv: typeof import("iconv-lite") = require("iconv-lite");
  const { chardet }: typeof import("jschardet") = require("jschardet");
  const legacy = declared && !/^(utf|(us-)?ascii)/i.test(declared) ? declared : "windows-1250";
  try {
    const options = {
      includeEncodings: [...UNICODE, legacy],
      noMatchEncoding: legacy,
      maxBytes: bytes.length + 1,
    };
    const { encoding } = chardet.detect(bytes, options);
    return iconv.decode(bytes, `${encoding}`.replace(/-sig$/i, "")).replace(/^\uFEFF+/, "");
  } catch (cause) {
    throw new TextError(`The file cannot be read as UTF-8, UTF-16 or ${legacy}. Save it again as UTF-8.`, {
      cause,
    });
  }
}
