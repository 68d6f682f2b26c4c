import { type AlertFormat, DANGER, type Envelope } from "@worthit/cases";
import { ConfigError } from "@worthit/flow";
import { Webhook } from "standardwebhooks";
import { z } from "zod";
import type { HttpMessage } from "./http.ts";

const MIN_SECRET_BYTES = 24;

/** Signs outcomes as the Standard Webhooks spec says, with each of the secrets. Refuses a missing or weak one. */
export function webhookWriter(
  secrets = "",
  contentType = "application/json",
): (envelope: Envelope) => HttpMessage {
  const signers = secrets
    .trim()
    .split(/\s+/)
    .map((secret) => {
      const key = secret.replace(/^whsec_/, "");
      if (!z.base64().safeParse(key).success || Buffer.from(key, "base64").length < MIN_SECRET_BYTES) {
        throw new ConfigError(
          `The webhook needs WORTHIT_WEBHOOK_SECRET to be "whsec_" and at least ${MIN_SECRET_BYTES} random bytes ` +
            `in base64, and it is ${secret ? "something else" : "not set"}. "openssl rand -base64 32" gives such bytes.`,
        );
      }
      return new Webhook(secret);
    });

  return (envelope) => {
    const body = JSON.stringify(envelope);
    // Sign with the time of this attempt and not of the outcome, because receivers refuse an old timestamp as a
    // replay.
    const now = new Date();
    const headers = {
      "content-type": contentType,
      "webhook-id": envelope.id,
      "webhook-timestamp": `${Math.floor(now.getTime() / 1000)}`,
      "webhook-signature": signers.map((signer) => signer.sign(envelope.id, now, body)).join(" "),
    };
    return { headers, body };
  };
}

/** Leaves room, within Discord's 2,000 characters, for the lines around it. */
const MAX_MESSAGE_CHARACTERS = 1200;

export function alertMessage(alert: Envelope, format: AlertFormat): HttpMessage {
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
  // A zero-width space after "@" is invisible, and stops a chat service from reading it as a mention.
  const words = String(message).slice(0, MAX_MESSAGE_CHARACTERS).replaceAll("@", "@\u200b");
  return [
    `${heading}: ${words}`,
    caseId !== undefined && `Case: ${inert(caseId)}`,
    code === DANGER &&
      'This repeats until someone decides the case, or takes it with "worthit take ID --by NAME".',
  ]
    .filter(Boolean)
    .join("\n");
}

/** An id is text from the sender, so anything that could form a mention, markup or a new line is replaced. */
const inert = (id: unknown): string =>
  String(id)
    .slice(0, 200)
    .replace(/[^\w.:-]/gu, "?");
