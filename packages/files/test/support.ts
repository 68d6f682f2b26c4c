import { defineFlow } from "@worthit/flow";
import { z } from "zod";
import { decodeText } from "../src/decode-text.ts";
import { readEvents } from "../src/read-events.ts";

const run = async () => {};

const table = defineFlow({
  type: "table",
  data: z.unknown(),
  settings: z.object({ site: z.string().default("home") }),
  run,
  reader: {
    options: { unit: "The unit of the figures" },
    recognises: ({ bytes }) => decodeText(bytes).startsWith("at;"),
    *read(files, context) {
      for (const { name, bytes } of files) {
        const text = decodeText(bytes);
        if (text.includes("crash")) throw new Error("out of ink");
        yield { kind: "event", files: [name], id: name, data: { text, ...context } };
      }
    },
  },
});

const note = defineFlow({ type: "note", data: z.unknown(), run });

export const file = (name, content) => ({ name, bytes: Buffer.from(content) });

export async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

const policy = { thresholds: {}, settings: {}, currency: "RON", timeZone: "Europe/Bucharest" };

export const parcelsOf = (files, request = {}) =>
  readEvents(files, { flows: [note, table], options: {}, policy, ...request });
export const read = (files, request = {}) => collect(parcelsOf(files, request));
