import Anthropic from "@anthropic-ai/sdk";
import { onTestFinished } from "vitest";
import { type Simulator, type SimulatorOptions, startSimulator } from "../src/index.ts";

export async function start(options?: SimulatorOptions) {
  const simulator = await startSimulator(options);
  onTestFinished(() => simulator.close());
  return { simulator, claude: claudeOf(simulator), jev: jevOf(simulator) };
}

export function claudeOf({ env }: Simulator, apiKey = env.ANTHROPIC_API_KEY) {
  return new Anthropic({ apiKey, baseURL: env.ANTHROPIC_BASE_URL, maxRetries: 0, timeout: 10_000 });
}

export function jevOf({ env }: Simulator, key = env.TYPESAFE_API_KEY) {
  return async (fields: object = {}) => {
    const response = await fetch(`${env.TYPESAFE_BASE_URL}/v1/systemone`, {
      method: "POST",
      headers: {
        authorization: `Bearer ${key}`,
        "content-type": "application/json",
        "x-worthit-hold": "hold-1",
      },
      body: JSON.stringify({ model: "jev-latest", state: stateOf("Hello"), questions, ...fields }),
    });
    const text = await response.text();
    const json = response.headers.get("content-type") === "application/json";
    return { status: response.status, headers: response.headers, body: json ? JSON.parse(text) : text };
  };
}

export function ask(content = "Hello", fields: object = {}) {
  return {
    model: "claude-haiku-5-5",
    max_tokens: 4_000,
    messages: [{ role: "user" as const, content }],
    ...fields,
  };
}

export function textOf(message: Anthropic.Message) {
  return message.content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("");
}

export function objectOf(properties: object) {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

export function formatOf(schema: object) {
  return { output_config: { format: { type: "json_schema", schema } } };
}

export function stateOf(text: string) {
  return { message: { text } };
}

const questions = {
  intent: { type: "choice", criteria: { invoice: null, equipment: null, address: null } },
  broken: { type: "noul", instructions: "Is something broken?" },
  urgency: { type: "score", criteria: ["days", "today", "this hour", "now"] },
};

const TEXTS = {
  invoice: [
    "de ce este factura așa mare",
    "nu înțeleg factura",
    "explicați suma din factură",
    "factura pe mai",
  ],
  equipment: [
    "invertorul s-a oprit",
    "eroare roșie la invertor",
    "invertorul nu pornește",
    "invertor defect",
  ],
  address: ["m-am mutat la altă adresă", "schimbați adresa", "am o adresă nouă", "adresa mea e alta"],
};

export const examples = Object.entries(TEXTS).flatMap(([intent, texts]) =>
  texts.flatMap((text) =>
    ["", "Bună ziua, ", "Salut, ", "Vă rog: "].map((greeting) => ({
      state: stateOf(greeting + text),
      answers: { intent, broken: intent === "equipment", urgency: intent === "equipment" ? 2 : 0 },
    })),
  ),
);
