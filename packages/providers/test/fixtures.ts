import { choice, noul, score } from "@worthit/flow";
import { onTestFinished } from "vitest";
import { createClaude } from "../src/claude/index.ts";
import { createJev } from "../src/jev/index.ts";
import { type Script, serve } from "./server.ts";

export const KEY = "key-that-must-not-leak";
export const PRIVATE = "Words a member wrote";
export const call = { holdId: "hold-1", timeoutMs: 10_000 };

export const questions = {
  intent: choice("What is wanted?", { explain: "An explanation", correct: null, other: null }),
  danger: noul("Is anyone in danger?"),
  urgency: score("How soon?", ["days", "today", "this hour", "now"]),
};

export const jevRequest = { model: "jev-latest", state: { text: PRIVATE }, questions };

export const jevAnswers = {
  intent: {
    type: "choice",
    choice: "explain",
    confidence: 0.85,
    probabilities: { other: 0.04, explain: 0.9, correct: 0.06 },
  },
  danger: { type: "noul", noul: 0.02 },
  urgency: {
    type: "score",
    score: 2.16,
    confidence: 0.44,
    probabilities: { 0: 0.02, 1: 0.16, 2: 0.46, 3: 0.36 },
  },
};

export const jevReply = {
  model: "jev-1.14.0",
  answers: jevAnswers,
  usage: { input_tokens: 410, output_tokens: 58 },
};

export const claudeRequest = {
  model: "claude-haiku-5-5",
  maxTokens: 500,
  messages: [{ role: "user", content: PRIVATE }],
};

export const claudeReply = {
  type: "message",
  model: "claude-haiku-5-5",
  content: [{ type: "text", text: "Hello" }],
  stop_reason: "end_turn",
  stop_details: null,
  usage: { input_tokens: 2000, output_tokens: 400 },
};

export const claudeCharge = { kind: "exact", usage: { inputTokens: 2000, outputTokens: 400 } };

export function claudeError(type: string, message = PRIVATE, code?: string) {
  return { type: "error", error: { type, message, ...(code && { details: { error_code: code } }) } };
}

export function closed<Client extends { close(): Promise<void> }>(client: Client): Client {
  onTestFinished(() => client.close());
  return client;
}

export async function jevOn(script: Script) {
  const server = await serve(script);
  return { ...server, jev: closed(createJev({ apiKey: KEY, baseUrl: server.url })) };
}

export async function claudeOn(script: Script, access = {}) {
  const server = await serve(script);
  const claude = closed(createClaude({ via: "anthropic", apiKey: KEY, baseUrl: server.url, ...access }));
  return { ...server, claude };
}
