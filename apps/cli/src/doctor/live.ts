import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { choice, noul, score } from "@worthit/engine";
import { quoteClaude, quoteJev } from "@worthit/engine/replay";
import {
  type Clients,
  type Config,
  type Environment,
  requireMode,
  type SideCall,
  type SideCalled,
  type System,
  withSideCalls,
} from "@worthit/engine/runtime";
import { type PicoUsd, type Provider, promptTokensOf, readable, settingOf, toUsd } from "@worthit/ledger";
import { describeClosure, PROVIDER_NAMES, readProviders } from "@worthit/store";
import { type Finding, fault, ok, skipped } from "./check.ts";
import { clientsOf, QUEUE_OF } from "./keys.ts";

type Trial = Pick<SideCall<unknown>, "quote" | "timeoutMs" | "ask"> & { kind: "triage" | "claude" };
type Settled = Extract<SideCalled<unknown>, { kind: "settled" }>;

const PAUSE_MS = 500;
const MOST_PAUSES = 20;
const LONGEST_CALL_MS = 60_000;

/** Makes one tiny call, held, settled and booked like any other. */
export async function liveCall(system: System, provider: Provider, env: Environment): Promise<Finding> {
  const clients = clientsOf(provider, system.config, env);
  try {
    if (clients.mode) await requireMode(system, clients.mode);
    const trial = trialOf(system.config, provider, clients);
    const called = await makeCall(system, provider, trial);
    if (called.kind === "settled") return judge(PROVIDER_NAMES[provider], called, trial.quote.worst);
    if (called.kind === "closed") return skipped(`No call was made. ${describeClosure(called.provider)}`);
    if (called.kind !== "exhausted")
      return fault(
        "No call was made: other calls hold the whole budget, or the request rate.",
        "Try again in a while.",
      );
    const setting = settingOf(called.window);
    return fault(
      `No call was made: its hold of ${dollars(trial.quote.worst)} does not fit in what is left of ${setting}.`,
      `Raise ${setting}, or wait until it renews.`,
    );
  } finally {
    await clients.close();
  }
}

function trialOf(config: Config, provider: Provider, { jev, claude }: Clients): Trial {
  if (provider === "jev" && jev) {
    // One question of each kind, since each has a reply of its own shape.
    const questions = {
      topic: choice("What is this about?", { weather: null, money: null }),
      calm: noul("Is the writer calm?"),
      warmth: score("How warm is it?", ["Cold", "Warm"]),
    };
    const request = { model: config.models.triage, state: "It is a sunny day.", questions };
    const quote = quoteJev(config, request);
    return { kind: "triage", quote, timeoutMs: config.jev.timeoutMs, ask: (call) => jev.ask(request, call) };
  }
  if (!claude) throw new Error(`There is no client for ${provider}.`);
  const messages = [{ role: "user" as const, content: "Reply with the one word: ready" }];
  // Thinking shares maxTokens with the answer.
  const request = { model: config.models.answer, maxTokens: 1024, effort: "low" as const, messages };
  const timeoutMs = Math.min(config.claude.timeoutMs, LONGEST_CALL_MS);
  const quote = quoteClaude(config, request, { outputTokens: 50 });
  return { kind: "claude", quote, timeoutMs, ask: (call) => claude.ask(request, call) };
}

async function makeCall(
  system: System,
  provider: Provider,
  { kind, ...trial }: Trial,
): Promise<SideCalled<unknown>> {
  const isProbe = (await readProviders(system.db.sql)).some((row) => row.name === provider && row.closedFor);
  const call: SideCall<unknown> = {
    ...trial,
    step: { name: `doctor/${randomUUID()}`, kind, fingerprint: "" },
    // A wrong key in this shell must not close the provider for workers whose key is right.
    heeds: (signal) => isProbe || signal.kind === "answered",
  };
  return withSideCalls(system, QUEUE_OF[provider], async (callAside) => {
    for (let pauses = 0; ; pauses += 1) {
      const called = await callAside(call);
      const isPassing = called.kind === "wait" || called.kind === "paced";
      if (!isPassing || pauses === MOST_PAUSES) return called;
      await sleep(PAUSE_MS);
    }
  });
}

const dollars = (amount: PicoUsd): string => `$${readable(toUsd(amount))}`;

const GATEWAY =
  "Check that the base URL is the provider's, or a gateway that passes its replies on unchanged.";

function judge(name: string, { attempt: { result, model }, bill }: Settled, held: PicoUsd): Finding {
  const inFull = `The call is booked at its whole hold, ${dollars(held)}.`;
  if (!result.ok) {
    const { kind, message } = result.failure;
    const remedy = kind === "unusable" || kind === "unavailable" ? GATEWAY : null;
    return { status: "fault", message: bill.kind === "unknown" ? `${message} ${inFull}` : message, remedy };
  }
  if (bill.kind !== "exact") return fault(`${name} answered, but reported no usage. ${inFull}`, GATEWAY);

  const inputTokens = promptTokensOf(bill.usage);
  const used = `${inputTokens} tokens in and ${bill.usage.outputTokens} out, for ${dollars(bill.cost)}`;
  if (inputTokens === 0) return fault(`${name} reported ${used}, so budgets would miss its cost.`, GATEWAY);
  if (bill.cost > held)
    return fault(
      `${name} reported ${used}, above the ${dollars(held)} held, so budgets can be passed.`,
      GATEWAY,
    );
  return ok(`${model} answered in the expected shape: ${used}.`);
}
