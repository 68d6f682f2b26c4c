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
}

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
