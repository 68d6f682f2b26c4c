import { hash } from "node:crypto";

export type Effort = "low" | "medium" | "high" | "xhigh" | "max";
export type JsonSchema = { [key: string]: unknown };

/** A content block of the Messages API, kept whole: thinking must go back exactly as it came. */
export type ContentBlock = { type: string; [key: string]: unknown };

export interface ChatMessage {
  role: "user" | "assistant";
  content: string | ContentBlock[];
}

export interface ToolSpec {
  name: string;
  description: string;
  inputSchema: JsonSchema;
}

/** Plain JSON, so that a deferred request can be stored until the night. */
export interface ChatRequest {
  model: string;
  maxTokens: number;
  messages: ChatMessage[];
  system?: string;
  /** Left out for a model that does not take it. */
  effort?: Effort;
  /** The answer's text will be JSON of this shape. Made by `outputSchemaOf`. */
  outputSchema?: JsonSchema;
  tools?: ToolSpec[];
  toolChoice?: "auto" | "none";
  /** How long the provider should keep the prompt's stable part. */
  cache?: "5m" | "1h";
  /** The provider's own count of a prompt with a PDF in it. Null if it cannot count this one. */
  countedTokens?: number | null;
}

/** A file that came with an event. Its id is the SHA-256 of its content. */
export interface FileRef {
  id: string;
  name: string;
  mediaType: string;
  bytes: number;
}

/** A file as a block of a prompt. It stays a reference until the moment that the prompt is sent. */
export const fileBlock = ({ id, mediaType, bytes }: FileRef): ContentBlock => ({
  type: mediaType.startsWith("image/") ? "image" : "document",
  source: { type: "stored", id, media_type: mediaType, bytes },
});

/** What a step can ask of a model beyond plain text. */
export type Ability = "tools" | "schema" | "images" | "pdfs";

export interface ToolCall {
  id: string;
  name: string;
  input: unknown;
}

export interface ChatAnswer {
  /** The text blocks, joined. */
  text: string;
  toolCalls: ToolCall[];
  content: ContentBlock[];
}

export const fileRefOf = (name: string, mediaType: string, content: Uint8Array): FileRef => ({
  id: hash("sha256", content),
  name,
  mediaType,
  bytes: content.length,
});

export const NO_SUCH_FILE = "The file is not one of this case's. Use one from event.files.";
