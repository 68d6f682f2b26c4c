import { inflateSync } from "node:zlib";
import { imageSize } from "image-size";
import { invalid } from "./errors.ts";
import type { Model } from "./models.ts";
import type { Block, FileBlock } from "./params.ts";

export const BYTES_A_TOKEN = 3.2;

const PATCH_PIXELS = 28;
const PAGE_IMAGE_TOKENS = 1500;
/** The simulator fetches nothing, so a document by URL counts as this many pages. */
const PAGES_BY_URL = 20;

export function filesIn(block: Block): FileBlock[] {
  if (block.type === "image" || block.type === "document") return [block];
  return block.type === "tool_result" && Array.isArray(block.content) ? block.content.flatMap(filesIn) : [];
}

export function fileTokens({ type, source }: FileBlock, model: Model): number {
  if (source.type === "text") return Math.ceil(Buffer.byteLength(source.data) / BYTES_A_TOKEN);
  if (source.type === "url") return type === "image" ? model.imageTokens : PAGES_BY_URL * PAGE_IMAGE_TOKENS;
  const content = Buffer.from(source.data, "base64");
  return type === "image" ? imageTokens(content, model) : pdfTokens(content, model);
}

function imageTokens(content: Buffer, model: Model): number {
  const { width, height } = sizeOf(content);
  if (Math.max(width, height) > 8000) throw invalid("An image's dimensions pass 8000 pixels.");
  return Math.min(Math.ceil(width / PATCH_PIXELS) * Math.ceil(height / PATCH_PIXELS), model.imageTokens);
}

function sizeOf(content: Buffer): { width: number; height: number } {
  try {
    return imageSize(content);
  } catch {
    throw invalid("Could not process image");
  }
}

/** Each page costs as an image, and its text besides. Text is compressed, so a small file can cost a great deal. */
function pdfTokens(content: Buffer, model: Model): number {
  const raw = content.toString("latin1");
  const streams = [...raw.matchAll(/stream\r?\n(.*?)endstream/gs)].map(([, data = ""]) => inflated(data));
  const whole = [raw, ...streams].join("\n");
  const pages = whole.match(/\/Type\s*\/Page\b/g)?.length ?? 0;
  const maxPages = model.contextTokens < 1_000_000 ? 100 : 600;
  if (!raw.startsWith("%PDF-") || pages === 0) throw invalid("The PDF specified was not valid.");
  if (raw.includes("/Encrypt")) throw invalid("The PDF specified is password protected.");
  if (pages > maxPages) throw invalid(`A maximum of ${maxPages} PDF pages may be provided.`);
  const text = whole.match(/\([^()]*\)(?=\s*Tj)/g)?.join("") ?? "";
  return pages * PAGE_IMAGE_TOKENS + Math.ceil(text.length / BYTES_A_TOKEN);
}

/** Empty for a stream that is not compressed, whose content the file already shows. */
function inflated(data: string): string {
  try {
    return inflateSync(Buffer.from(data, "latin1"), { maxOutputLength: 64e6 }).toString("latin1");
  } catch {
    return "";
  }
}
