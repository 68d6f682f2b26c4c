import { parseJson, withoutNulls } from "@worthit/flow";
import { z } from "zod";
import { tooLarge } from "../http/exchange.ts";

const Fields = z.record(z.string(), z.unknown());
const Event = z.object({
  type: z.string(),
  index: z.int().min(0).max(10_000).optional(),
  message: Fields.optional(),
  content_block: Fields.optional(),
  delta: Fields.default({}),
  usage: Fields.default({}),
});

/** The fields of a block that arrive in pieces. A tool call's input arrives as pieces of its JSON. */
const APPENDED = ["text", "thinking", "signature", "partial_json"];

/** Puts a streamed message together. Throws if the stream ends before the message does, since its cost is then unknown. */
export async function messageFromEvents(lines: AsyncIterable<string>, maxBytes: number): Promise<object> {
  const message: Record<string, unknown> = {};
  const blocks: Record<string, unknown>[] = [];
  let bytes = 0;
  for await (const line of lines) {
    const { data: event } = Event.safeParse(line.startsWith("data:") && parseJson(line.slice(5)));
    if (!event) continue;
    const { type, index = 0, delta } = event;
    if (type === "message_start") Object.assign(message, event.message);
    if (type === "content_block_start") blocks[index] = { ...event.content_block };
    const block = blocks[index];
    for (const field of type === "content_block_delta" ? APPENDED : []) {
      if (!block || typeof delta[field] !== "string") continue;
      block[field] = `${block[field] ?? ""}${delta[field]}`;
      bytes += delta[field].length;
    }
    if (bytes > maxBytes) throw tooLarge(maxBytes);
    // The counts in a delta are totals so far.
    if (type === "message_delta")
      Object.assign(message, delta, { usage: Object.assign({}, message.usage, withoutNulls(event.usage)) });
    if (type !== "message_stop") continue;
    const content = blocks.map(({ partial_json: json, ...rest }) =>
      json ? { ...rest, input: parseJson(String(json)) } : rest,
    );
    return { ...message, content };
  }
  throw Object.assign(new Error("The stream ended early."), { code: "STREAM_CUT" });
}
