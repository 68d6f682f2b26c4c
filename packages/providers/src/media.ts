// Images and PDFs cost by their pixels and pages, so no count of bytes bounds them.

import type { ChatMessage, ChatRequest, ContentBlock } from "@worthit/flow";
import { isObject } from "@worthit/flow";
import type { PicoUsd, Price, Usage } from "@worthit/ledger";
import { costOf } from "@worthit/ledger";
import { idOrNull } from "./http/failures.ts";
import type { FileLimits } from "./provider.ts";

interface Source {
  type?: string;
  media_type?: string;
  data?: string;
  url?: string;
  /** These two are of a stored file. */
  id?: string;
  bytes?: number;
}

export type MediaBlock = ContentBlock & { type: "image" | "document"; source: Source };

/** A document whose source is plain text, or more blocks, costs as those do. */
const isMedia = (block: ContentBlock): block is MediaBlock =>
  (block.type === "image" || block.type === "document") &&
  isObject(block.source) &&
  block.source.type !== "text" &&
  block.source.type !== "content";

/** Replaces each image and PDF, wherever it stands: in a message, a tool's result or a document. */
function mapMedia(messages: ChatMessage[], change: (block: MediaBlock) => ContentBlock): ChatMessage[] {
  function within<Holder extends object>(holder: Holder): Holder {
    if (!("content" in holder) || !Array.isArray(holder.content)) return holder;
    const content = holder.content.map((block: ContentBlock) => {
      if (!isObject(block)) return block;
      if (isMedia(block)) return change(block);
      return isObject(block.source) ? { ...block, source: within(block.source) } : within(block);
    });
    return { ...holder, content };
  }
  return messages.map(within);
}

export function mediaIn({ messages }: Pick<ChatRequest, "messages">): MediaBlock[] {
  const found: MediaBlock[] = [];
  mapMedia(messages, (block) => {
    found.push(block);
    return block;
  });
  return found;
}

/** A request's prompt as JSON, without the data of its images and PDFs. */
export function promptText({ system, messages, tools, outputSchema }: ChatRequest): string {
  return JSON.stringify({
    system,
    messages: mapMedia(messages, ({ source: _, ...rest }) => rest),
    tools,
    outputSchema,
  });
}

/** What a block adds to its image's own tokens, with room to spare. */
const IMAGE_BLOCK_TOKENS = 16;
const COUNT_MARGIN = { share: 0.05, tokens: 64 };
const USUAL_TOKENS = { image: 1600, document: 3000 };

/**
 * A prompt's tokens, given those of its text. An image is bounded by its model's cap. A prompt with a PDF is bounded by
 * the provider's count and a margin, or with no count by the model's whole context.
 */
export function promptTokens(
  request: ChatRequest,
  price: Price,
  text: { expected: number; worst: number },
): { expected: number; worst: number } {
  const media = mediaIn(request);
  if (media.length === 0) return text;
  const { countedTokens: counted } = request;
  if (counted)
    return { expected: counted, worst: Math.ceil(counted * (1 + COUNT_MARGIN.share)) + COUNT_MARGIN.tokens };

  const { imageTokens = 0, contextTokens = Number.POSITIVE_INFINITY } = price;
  const expected = media.reduce((sum, { type }) => sum + USUAL_TOKENS[type], text.expected);
  const ofImages = text.worst + media.length * (imageTokens + IMAGE_BLOCK_TOKENS);
  const hasPdf = media.some(({ type }) => type === "document");
  const worst = hasPdf && price.contextTokens ? contextTokens : Math.min(ofImages, contextTokens);
  return { expected: Math.min(expected, worst), worst };
}

/** The tokens as whichever kind of input is dearest, of plain input and these cache writes. */
export function atDearestRate(
  price: Price,
  tokens: number,
  writes: readonly ("5m" | "1h")[],
): Omit<Usage, "outputTokens"> {
  const ways = [
    { inputTokens: tokens },
    ...writes.map((lifetime) => ({
      inputTokens: 0,
      [lifetime === "1h" ? "cacheWrite1hTokens" : "cacheWrite5mTokens"]: tokens,
    })),
  ];
  const costIn = (way: Omit<Usage, "outputTokens">): PicoUsd => costOf(price, { ...way, outputTokens: 0 });
  return ways.reduce((dearest, way) => (costIn(way) > costIn(dearest) ? way : dearest));
}

/** Undefined for a file that the case does not have. */
export type ReadFile = (id: string) => Promise<Uint8Array | undefined>;

/** The request with each stored file's content in place of its reference. Null if one is missing. */
export async function withFileData(request: ChatRequest, readFile: ReadFile): Promise<ChatRequest | null> {
  const contents = new Map<string | undefined, string>();
  for (const { source } of mediaIn(request)) {
    if (source.type !== "stored" || contents.has(source.id)) continue;
    const content = await readFile(String(source.id));
    if (!content) return null;
    contents.set(source.id, Buffer.from(content).toString("base64"));
  }
  if (contents.size === 0) return request;
  const messages = mapMedia(request.messages, ({ source, ...block }) => ({
    ...block,
    source:
      source.type === "stored"
        ? { type: "base64", media_type: source.media_type, data: contents.get(source.id) }
        : source,
  }));
  return { ...request, messages };
}

const base64Bytes = ({ data, bytes = 0 }: Source): number => data?.length ?? 4 * Math.ceil(bytes / 3);

/** How large the request is once it is sent. */
export const requestBytes = (request: ChatRequest): number =>
  mediaIn(request).reduce(
    (sum, { source }) => sum + base64Bytes(source),
    Buffer.byteLength(promptText(request)),
  );

const megabytes = (bytes: number): string => `${+(bytes / 1e6).toFixed(1)} MB`;

/** Why a provider would refuse the request's files, by what their references tell. */
export function objectionToFiles(request: ChatRequest, limits: FileLimits): string | undefined {
  const media = mediaIn(request);
  const images = media.filter(({ type }) => type === "image");
  const takes = [...limits.imageTypes, "application/pdf"];
  const odd = media.find(({ source }) => source.media_type && !takes.includes(source.media_type))?.source
    .media_type;
  if (odd) return `It takes no file of the type ${idOrNull(odd) ?? "given"}, only ${takes.join(", ")}.`;
  if (images.length > limits.images)
    return `It takes at most ${limits.images} images, and the step has ${images.length}.`;
  const large = images.map(({ source }) => base64Bytes(source)).find((bytes) => bytes > limits.imageBytes);
  if (large)
    return `An image is ${megabytes(large)} as base64, and it takes at most ${megabytes(limits.imageBytes)}.`;
  const bytes = requestBytes(request);
  return bytes > limits.requestBytes
    ? `The request is ${megabytes(bytes)}, and it takes at most ${megabytes(limits.requestBytes)}.`
    : undefined;
}

/** Why a provider would refuse an image, by its content. */
export async function objectionToImages(
  request: ChatRequest,
  limits: FileLimits,
): Promise<string | undefined> {
  const images = mediaIn(request).filter(({ type }) => type === "image");
  const most = limits.imagePixels(images.length);
  const { imageSize } = await import("image-size");
  for (const { source } of images.filter(({ source }) => source.data)) {
    try {
      const { width, height, type } = imageSize(Buffer.from(String(source.data), "base64"));
      const real = `image/${type === "jpg" ? "jpeg" : type}`;
      if (real !== source.media_type) return `An image is given as ${source.media_type}, and is ${real}.`;
      if (Math.max(width, height) > most)
        return `An image is ${width} by ${height} pixels, and it takes at most ${most} a side.`;
    } catch {
      return `A file is given as ${source.media_type}, and is no such image.`;
    }
  }
  return undefined;
}
