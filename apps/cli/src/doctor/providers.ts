import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type CommandCall,
  type Config,
  clientsFor,
  describeAvailability,
  modelsNeededBy,
  type PaidCallResult,
  readProviders,
  requireModeOf,
  type System,
  withCommandCalls,
} from "@worthit/cases";
import { choice, noul, score } from "@worthit/flow";
import {
  type PicoUsd,
  priceOf,
  promptTokensOf,
  type QueueName,
  readable,
  settingOf,
  toUsd,
} from "@worthit/ledger";
import {
  type Clients,
  chatCall,
  type Environment,
  type Mode,
  type ModelCall,
  type PricedModel,
  type Provider,
  triageCall,
} from "@worthit/providers";
import { DateTime } from "luxon";
import { type Finding, fault, faultOf, ok, skipped, warning } from "./checklist.ts";

/** The queue whose worker calls a provider first. */
const queueOf = ({ kind }: Provider): QueueName => (kind === "triage" ? "fast" : "expensive");

/** One model of each provider that the workers cannot do without. */
export function modelsToCheck(config: Config): PricedModel[] {
  const [triage, others] = [modelsNeededBy("fast", config), modelsNeededBy("expensive", config)];
  return config.providers.flatMap(
    (each) => [...others, ...triage].find(({ provider }) => provider === each) ?? [],
  );
}

/** Checks a provider's key as a worker would at its start, without making a call. */
export async function key(
  provider: Provider,
  { config, env, marked, needed }: { config: Config; env: Environment; marked: Mode | null; needed: boolean },
): Promise<Finding> {
  const name = provider.label;
  if (!provider.keyIn(env)) {
    const keyless = provider.baseUrl ? provider.connect(env) : null;
    await keyless?.close();
    if (keyless) return ok(`${name} is reached with no key of worthit's.`);
    const message = `${provider.keyVariable} is not set here.`;
    return needed
      ? fault(message, "Set it, here or in .env.")
      : warning(message, `Set it where workers call ${name}.`);
  }
  try {
    const { mode, close } = clientsFor(queueOf(provider), config, env);
    await close();
    if (!marked || marked === mode) return ok(`There is a ${mode} key for ${name}.`);
    return fault(
      `This database is ${marked} for life, and the key for ${name} is ${mode}.`,
      "Change the key, or point DATABASE_URL at another database.",
    );
  } catch (error) {
    return faultOf(error);
  }
}

const STALE_AFTER_DAYS = 180;

/** A model with no price at all is the config's fault, and never gets this far. */
export function prices({ models, rules }: Config, now: Date): Finding {
  const used = [...new Set(Object.values(models))].flatMap((model: string | null) =>
    model ? { model, asOf: priceOf(rules.prices, model)?.asOf ?? null } : [],
  );
  const listed = (some: typeof used): string =>
    some.map(({ model, asOf }) => `${model} (${asOf ?? "no date"})`).join(", ");
  const limit = DateTime.fromJSDate(now).minus({ days: STALE_AFTER_DAYS });
  const doubtful = used.filter(({ asOf }) => !asOf || DateTime.fromISO(asOf) < limit);
  if (doubtful.length === 0) return ok(`Every model has a price: ${listed(used)}.`);
  return warning(
    `These prices have no date, or are over ${STALE_AFTER_DAYS} days old: ${listed(doubtful)}.`,
    'Compare them with the provider\'s list, and give them under "prices" in the config with today as "asOf".',
  );
}

type Called = Extract<PaidCallResult<unknown>, { kind: "called" }>;

const PAUSE_MS = 500;
const MAX_PAUSES = 20;
const MAX_CALL_MS = 60_000;

/** Makes one tiny call, held, settled and booked like any other. */
export async function liveCall(system: System, priced: PricedModel, env: Environment): Promise<Finding> {
  const { provider } = priced;
  const clients = clientsFor(queueOf(provider), system.config, env);
  try {
    await requireModeOf(system, clients);
    const call = trialCall(system.config, priced);
    const called = await makeCall(system, clients, call);
    if (called.kind === "called") return judge(provider.label, called, call.quote().worst);
    if (called.kind === "provider_unavailable")
      return skipped(`No call was made. ${describeAvailability(called.provider)}`);
    if (called.kind !== "exhausted")
      return fault(
        "No call was made: other calls hold the whole budget, or the request rate.",
        "Try again in a while.",
      );
    const setting = settingOf(called.window);
    return fault(
      `No call was made: its hold of ${dollars(call.quote().worst)} does not fit in what is left of ${setting}.`,
      `Raise ${setting}, or wait until it renews.`,
    );
  } finally {
    await clients.close();
  }
}

function trialCall(config: Config, { model, provider }: PricedModel): ModelCall<unknown> {
  if (provider.kind === "triage") {
    // One question of each kind, since each has a reply of its own shape.
    const questions = {
      topic: choice("What is this about?", { weather: null, money: null }),
      calm: noul("Is the writer calm?"),
      warmth: score("How warm is it?", ["Cold", "Warm"]),
    };
    return triageCall(config, { model, state: "It is a sunny day.", questions });
  }
  const providers = [{ ...provider, timeoutMs: Math.min(provider.timeoutMs, MAX_CALL_MS) }];
  const messages = [{ role: "user" as const, content: "Reply with the one word: ready" }];
  // The model's thinking counts against maxTokens too, so even one word needs room.
  return chatCall(
    { ...config, providers },
    { model, maxTokens: 1024, effort: "low", messages },
    { outputTokens: 50 },
  );
}

async function makeCall(
  system: System,
  clients: Clients,
  call: ModelCall<unknown>,
): Promise<PaidCallResult<unknown>> {
  const { provider } = call;
  const isProbe = (await readProviders(system.db.sql)).some(
    (row) => row.name === provider.name && row.closedFor,
  );
  const trial: CommandCall<unknown> = {
    call,
    step: {
      name: `doctor/${randomUUID()}`,
      kind: provider.kind === "triage" ? "triage" : "claude",
      fingerprint: "",
    },
    // A wrong key in this shell must not make the provider unavailable to workers whose key is right.
    sharesHealth: (report) => isProbe || report.kind === "answered",
  };
  return withCommandCalls(system, { queue: queueOf(provider), clients }, async (pay) => {
    for (let pauses = 0; ; pauses += 1) {
      const called = await pay(trial);
      const isTemporary = called.kind === "wait" || called.kind === "over_request_rate";
      if (!isTemporary || pauses === MAX_PAUSES) return called;
      await sleep(PAUSE_MS);
    }
  });
}

const dollars = (amount: PicoUsd): string => `$${readable(toUsd(amount))}`;

const GATEWAY =
  "Check that the base URL is the provider's, or a gateway that passes its replies on unchanged.";

function judge(name: string, { attempt: { result, model }, bill }: Called, held: PicoUsd): Finding {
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
