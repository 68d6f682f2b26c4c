import { DANGER } from "@worthit/store";
import type { AlertFormat } from "../config.ts";
import type { Envelope } from "../envelope.ts";
import type { Message } from "./http.ts";

/** Leaves room, within Discord's 2,000 characters, for the lines around it. */
const MOST_MESSAGE_CHARACTERS = 1200;

export function alertMessage(alert: Envelope, format: AlertFormat): Message {
  const text = textOf(alert);
  if (format === "text") {
    const priority = alert.data.code === DANGER ? "urgent" : "default";
    return { headers: { "content-type": "text/plain; charset=utf-8", priority }, body: text };
  }
  const payload =
    format === "slack"
      ? { text: text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;") }
      : { content: text, allowed_mentions: { parse: [] } };
  return { headers: { "content-type": "application/json" }, body: JSON.stringify(payload) };
}

function textOf({ simulated, data }: Envelope): string {
  const { code, message, repeat, about, caseId = about } = data;
  const heading = `${simulated ? "[simulated] " : ""}worthit ${inert(code)}${repeat ? ` (repeat ${repeat})` : ""}`;
  // A zero-width space after "@" reads the same, and mentions nobody.
  const words = String(message).slice(0, MOST_MESSAGE_CHARACTERS).replaceAll("@", "@\u200b");
  return [
    `${heading}: ${words}`,
    caseId !== undefined && `Case: ${inert(caseId)}`,
    code === DANGER &&
      'This repeats until someone decides the case, or takes it with "worthit take ID --by NAME".',
  ]
    .filter(Boolean)
    .join("\n");
}

/** An id is the sender's text. What is left of it can make no mention, markup or new line. */
const inert = (id: unknown): string =>
  String(id)
    .slice(0, 200)
    .replace(/[^\w.:-]/gu, "?");
