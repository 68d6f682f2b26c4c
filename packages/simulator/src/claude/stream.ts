import type { Reply } from "../http.ts";
import type { JsonObject } from "../json.ts";
import { claudeReply } from "./errors.ts";
import type { WireMessage } from "./message.ts";

/** A message as server-sent events, with each block's content in two pieces. */
export function streamReply({ content, stop_reason, stop_details, usage, ...message }: WireMessage): Reply {
  const soFar = usage && { ...usage, output_tokens: 0 };
  const events = [
    { type: "message_start", message: { ...message, content: [], stop_reason: null, usage: soFar } },
    ...content.flatMap(eventsOf),
    { type: "message_delta", delta: { stop_reason, stop_details }, usage },
    { type: "message_stop" },
  ];
  const { status, headers } = claudeReply(null);
  const body = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
  return { status, headers: { ...headers, "content-type": "text/event-stream" }, body };
}

function eventsOf(block: JsonObject, index: number): JsonObject[] {
  const [type, field, whole, emptied] =
    block.type === "tool_use"
      ? ["input_json_delta", "partial_json", JSON.stringify(block.input), { input: {} }]
      : block.type === "thinking"
        ? ["signature_delta", "signature", String(block.signature), { signature: "" }]
        : ["text_delta", "text", String(block.text), { text: "" }];
  const half = whole.length >> 1;
  const pieces = field === "signature" ? [whole] : [whole.slice(0, half), whole.slice(half)];
  return [
    { type: "content_block_start", index, content_block: { ...block, ...emptied } },
    ...pieces.map((piece) => ({ type: "content_block_delta", index, delta: { type, [field]: piece } })),
    { type: "content_block_stop", index },
  ];
}
