import { z } from "zod";
import { Code } from "../fields.ts";
import type { Reply } from "../http/exchange.ts";
import { type Failed, type Names, type OwnError, statusFailure, unbilled } from "../http/failures.ts";

export const JEV: Names = {
  provider: "Jev",
  keyVariable: "TYPESAFE_API_KEY",
  urlVariable: "TYPESAFE_BASE_URL",
};

interface Detail {
  code: string | null;
  /** Only ever matched against: it can quote the request. */
  text: string;
  field?: string | undefined;
}

const REQUEST_FIELDS = ["model", "state", "questions"];

// A 422's `input` echoes the request, so it is never read.
const SchemaFault = z.object({ type: Code, loc: z.array(z.unknown()) });

const ErrorBody = z.object({
  detail: z.union([
    z.string().transform((text): Detail => ({ code: null, text })),
    z
      .object({ error_type: Code, message: z.string().catch("") })
      .transform(({ error_type, message }): Detail => ({ code: error_type, text: message })),
    z.tuple([SchemaFault], z.unknown()).transform(
      ([{ type, loc }]): Detail => ({
        code: type,
        text: "",
        field: REQUEST_FIELDS.find((field) => loc.slice(0, 2).includes(field)),
      }),
    ),
  ]),
});

export function jevFailure(reply: Reply): Failed {
  const detail = ErrorBody.safeParse(reply.body).data?.detail;
  if (reply.status === 403 && reply.body === undefined) {
    return unbilled(
      "unfit",
      "Jev's firewall blocked this content (403), as it does some paths, commands and URLs. Use another model for it.",
    );
  }
  const known = detail && requestFault(reply.status, detail);
  return known ?? statusFailure(reply, detail ? ownError(detail) : null, JEV);
}

function requestFault(status: number, { code, text, field }: Detail): Failed | undefined {
  if (status === 422) {
    const fault = `${field ?? "the request"} (422${code ? ` ${code}` : ""})`;
    return unbilled("rejected", `Jev found a fault in ${fault}. Check the triage step.`);
  }
  if (status !== 400) return undefined;
  if (code === "max_tokens_exceeded") {
    return unbilled(
      "unfit",
      "The request is longer than Jev's context (400 max_tokens_exceeded). Shorten the state or use another model.",
    );
  }
  if (text.startsWith("Unknown model")) {
    return unbilled(
      "rejected",
      "Jev does not know this model (400). Set models.triage to jev-latest or a full version such as jev-1.14.0.",
    );
  }
  return unbilled(
    "rejected",
    `Jev rejected the questions (400${code ? ` ${code}` : ""}). A choice takes 1 to 255 options, a score 2 to 10 levels, and a noul needs instructions.`,
  );
}

function ownError({ code, text }: Detail): OwnError {
  return { code, timedOut: /time[d_ -]*out/i.test(`${code} ${text}`) };
}
