import { listPricePicoUsd, NO_TOKENS, type Rates } from "../bill.ts";
import type { Context } from "../context.ts";
import { withFault } from "../faults.ts";
import { bearerKey, isSimulatedKey, type Reply, type Request } from "../http.ts";
import type { Directive } from "../script.ts";
import { answerTo } from "./answers.ts";
import { jevError, jevFault, jevReply, parseJevRequest, type TriageRequest } from "./request.ts";

const RATES: Rates = [42_000n, 0n, 0n, 0n, 0n];
const OUTPUT_TOKENS_A_QUESTION = 20;
const ALIASES = ["jev-latest", "jev-preview"].map((name) => ({
  name,
  description: "A simulated Jev.",
  release_date: "2026-10-14",
}));

export async function handleJev(request: Request, context: Context): Promise<Reply> {
  const route = `${request.method} ${request.path}`;
  if (route !== "POST /v1/systemone" && route !== "GET /v1/models")
    return jevReply(404, { detail: "Not Found" });
  const key = bearerKey(request);
  if (!key)
    return jevError(403, "authentication_error", "Must supply an API key! Check your request and try again.");
  if (!isSimulatedKey(key)) return jevFault("bad_key");
  if (request.method === "GET") return jevReply(200, { models: ALIASES });

  const parsed = parseJevRequest(request);
  const { holdId } = request;
  const body = { model: parsed.model, state: parsed.state, questions: parsed.questions };
  const directive = await context.director.direct({ provider: "jev", kind: "call", holdId, body });
  return withFault(directive, jevFault, () => answerAndBill(parsed, holdId, directive, context));
}

function answerAndBill(
  request: TriageRequest,
  holdId: string | null,
  directive: Directive,
  context: Context,
): Reply {
  const { state, version: model, inputTokens } = request;
  const evidence = { state, reading: context.classifier.read(state), scripted: directive.answers };
  const answers = Object.entries(request.questions).map(([id, question]) => [
    id,
    answerTo(id, question, evidence),
  ]);

  const outputTokens = answers.length * OUTPUT_TOKENS_A_QUESTION;
  const tokens = { ...NO_TOKENS, inputTokens, outputTokens, ...directive.usage };
  context.billing.charge(
    { provider: "jev", model, holdId, batch: false, ...tokens },
    listPricePicoUsd(tokens, RATES),
  );

  const reported = directive.usage === null ? null : tokens;
  return jevReply(200, {
    model,
    answers: Object.fromEntries(answers),
    usage: { input_tokens: reported?.inputTokens ?? null, output_tokens: reported?.outputTokens ?? null },
  });
}
