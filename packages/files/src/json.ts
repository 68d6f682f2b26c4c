import type { InputFile } from "@worthit/flow";
import { type ParseErrorCode, printParseErrorCode, visit } from "jsonc-parser";
import { headOf } from "./file-kinds.ts";

export type JsonItem = { line?: number } & (
  | { kind: "event"; event: unknown }
  | { kind: "malformed"; text: string; reason: string }
);

const JSON_NAME = /\.(json|jsonl|ndjson)$/i;
const LINES_NAME = /\.(jsonl|ndjson)$/i;

/** Whether a file is JSON. Any early line counts, since the first line of a JSON Lines file may be the broken one. */
export function isJson({ name, bytes }: InputFile): boolean {
  if (JSON_NAME.test(name)) return true;
  const head = headOf(bytes)?.trimStart() ?? "";
  return /^(\{|\[\s*[{\]])/.test(head) || (!head.startsWith("<") && /^\{\s*"/m.test(head));
}

/** The values in one JSON document, or in JSON Lines. An array stands for its items. */
export function* itemsOf(name: string, text: string): Iterable<JsonItem> {
  const lines = text.split(/\r\n?|\n/);
  const whole = parse(text);
  const single = lines.filter((line) => line.trim()).length === 1;
  if (whole && !(single && LINES_NAME.test(name))) {
    for (const event of listOf(whole.value)) yield { kind: "event", event };
  } else if (LINES_NAME.test(name) || looksLikeLines(lines)) {
    for (const [index, line] of lines.entries()) yield* itemsOnLine(line, index + 1);
  } else {
    yield malformed(text, 1);
  }
}

/** A broken document must not be taken for JSON Lines, or the part of it that happens to parse would be sent. */
function looksLikeLines(lines: string[]): boolean {
  const first = lines.find((line) => line.trim())?.trim() ?? "";
  if ((first.startsWith("[") && !parse(first)) || /[[{]$/.test(first)) return false;
  return lines.some((line) => line.startsWith("{") && parse(line));
}

function* itemsOnLine(text: string, line: number): Iterable<JsonItem> {
  // Trimming also drops the byte-order marks that joining files leaves at the start of a line.
  if (!text.trim()) return;
  const parsed = parse(text.trim());
  if (!parsed) yield malformed(text, line);
  else for (const event of listOf(parsed.value)) yield { kind: "event", event, line };
}

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : [value]);

function parse(text: string): { value: unknown } | undefined {
  try {
    return { value: JSON.parse(text) };
  } catch {
    return undefined;
  }
}

function malformed(text: string, firstLine: number): JsonItem {
  const fault = firstFault(text);
  const line = firstLine + fault.line;
  return {
    kind: "malformed",
    text,
    line,
    reason: `Not valid JSON at line ${line}, column ${fault.column + 1}: ${fault.what}.`,
  };
}

const PLAIN_WORDS: Record<string, string> = {
  InvalidCommentToken: "JSON has no comments",
  InvalidSymbol: 'unexpected text; names and strings go in plain "double quotes"',
  EndOfFileExpected: "more follows the end of the value; put several events in an array, or each on one line",
};

export function jsonFaultInWords(error: ParseErrorCode): string {
  const code = printParseErrorCode(error);
  return PLAIN_WORDS[code] ?? code.replace(/\B[A-Z]/g, " $&").toLowerCase();
}

const isTrailingComma = (text: string, offset: number): boolean =>
  /[\]}]/.test(text.charAt(offset)) && text.slice(0, offset).trimEnd().endsWith(",");

/** JSON.parse often names no position, so a second parser finds it. Both figures count from 0. */
function firstFault(text: string): { line: number; column: number; what: string } {
  let fault = { line: 0, column: 0, what: "it is nested too deeply" };
  try {
    visit(
      text,
      {
        onError(error, offset, _length, line, column) {
          fault = {
            line,
            column,
            what: isTrailingComma(text, offset)
              ? "JSON has no comma after the last item"
              : jsonFaultInWords(error),
          };
          throw fault;
        },
      },
      { disallowComments: true, allowTrailingComma: false },
    );
  } catch {
    // Thrown above to stop at the first fault, or by the parser when it runs out of stack.
  }
  return fault;
}
