import { Webhook } from "standardwebhooks";
import { z } from "zod";
import { ConfigError } from "../config.ts";
import type { Envelope } from "../envelope.ts";
import type { Message } from "./http.ts";

const LEAST_SECRET_BYTES = 24;

/** Signs outcomes as the Standard Webhooks spec says. Refuses a missing or weak secret. */
export function webhookWriter(secret = ""): (envelope: Envelope) => Message {
  const key = secret.replace(/^whsec_/, "");
  if (!z.base64().safeParse(key).success || Buffer.from(key, "base64").length < LEAST_SECRET_BYTES) {
    throw new ConfigError(
      `The webhook needs WORTHIT_WEBHOOK_SECRET to be "whsec_" and at least ${LEAST_SECRET_BYTES} random bytes ` +
        `in base64, and it is ${secret ? "something else" : "not set"}. "openssl rand -base64 32" gives such bytes.`,
    );
  }
  const signer = new Webhook(secret);

  return (envelope) => {
    const body = JSON.stringify(envelope);
    // The attempt's time, not the outcome's: receivers refuse an old one as a replay.
    const now = new Date();
    const headers = {
      "content-type": "application/json",
      "webhook-id": envelope.id,
      "webhook-timestamp": `${Math.floor(now.getTime() / 1000)}`,
      "webhook-signature": signer.sign(envelope.id, now, body),
    };
    return { headers, body };
  };
}
