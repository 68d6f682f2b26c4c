import { readFile } from "node:fs/promises";
import type { NightStatus, Store, System } from "@worthit/cases";
import { beginNight } from "@worthit/cases";
import { decodeText } from "@worthit/files";
import { ConfigError, messageOf } from "@worthit/flow";
import type { BudgetRules, PicoUsd } from "@worthit/ledger";
import { toPico, toUsd } from "@worthit/ledger";
import type { TrialPlan } from "@worthit/tuning";
import Big from "big.js";
import { Option } from "commander";
import { withStore, withSystem } from "../context.ts";
import { command, jsonOption, nameOf, share, wholeNumber } from "../options.ts";
import { complain, counted, fail, print, printJson, progressBar } from "../print/output.ts";
import { planLine, trialLines } from "../print/savings.ts";
import { waitForNight } from "../wait-for-night.ts";

interface Options {
  model?: string[];
  system?: string;
  judge?: string;
  target: number;
  sample: number;
  budget: string;
  estimate?: boolean;
  apply?: boolean;
  undo?: boolean;
  by?: string;
  json?: boolean;
}

export const tryModels = command(
  "try",
  "find the cheapest model that agrees with a step's own, on its past prompts",
  "try support/answer --model claude-haiku-5-5 claude-sonnet-5 --target 0.95",
  "try support/answer --system shorter.txt --budget '1 USD' --apply",
  "try --undo",
)
  .argument("[step]", "an ask step, as FLOW/STEP")
  .option("--model <model...>", "the candidates, from any provider")
  .option("--system <file>", "try this system prompt in place of the step's")
  .option("--judge <model>", "the model that compares prose (default: the step's own)")
  .option("--target <share>", "how many of the answers must agree", share, 0.95)
  .option("--sample <n>", "the most cases to ask again", wholeNumber(1, 10_000), 1000)
  .option("--budget <amount>", "the most that the trial may spend", "2 USD")
  .addOption(new Option("--estimate", "say what it would cost, and stop").conflicts("apply"))
  .option("--apply", "put the cheapest candidate that is offered in the step's place")
  .addOption(
    new Option("--undo", "give the step, or else the last one, its own model back").conflicts([
      "model",
      "system",
      "apply",
    ]),
  )
  .option("--by <name>", "who applies or undoes (default: your user name)")
  .addOption(jsonOption())
  .action(async (named: string | undefined, options: Options) => {
    const [, flow, step] = /^([^/]+)\/(.+)$/s.exec(named ?? "") ?? [];
    const of = flow && step ? { flow, step } : undefined;
    if (options.undo && (of || named === undefined))
      return withStore(tryModels, (store) => undo(store, of, options));
    if (!of) throw new ConfigError("Name the step as FLOW/STEP, such as support/answer.");
    if (!options.model && !options.system)
      throw new ConfigError("Say what to try: --model, --system or both.");
    const system = options.system && (await promptAt(options.system));
    return withSystem(tryModels, (running) => run(running, { ...of, system }, options));
  });

async function promptAt(path: string): Promise<string> {
  const text = await readFile(path)
    .then(decodeText)
    .catch((error) => {
      throw new ConfigError(`--system: ${path} cannot be read: ${messageOf(error)}`);
    });
  if (text.trim() === "") throw new ConfigError(`--system: ${path} is empty.`);
  return text.replaceAll("\r\n", "\n").trim();
}

function budgetOf(text: string, { currency, usdRate }: BudgetRules): PicoUsd {
  const [, amount = "0", unit = "USD"] = /^\$?(\d{1,9}(?:\.\d{1,12})?)(?: ?([A-Z]{3}))?$/.exec(text) ?? [];
  if (Number(amount) > 0 && [currency, "USD"].includes(unit))
    return toPico(unit === "USD" ? amount : new Big(amount).div(usdRate));
  throw new ConfigError(`--budget: expected an amount above zero in USD or ${currency}, such as "2 USD".`);
}

async function run(
  system: System,
  tried: Pick<TrialPlan, "flow" | "step" | "system">,
  options: Options,
): Promise<void> {
  const tuning = await import("@worthit/tuning");
  const { model: models = [], judge, sample: size, target, json } = options;
  const by = options.apply ? nameOf(options) : "";
  const plan = await tuning.planTrial(system, {
    ...tried,
    models,
    judge,
    size,
    budget: budgetOf(options.budget, system.rules),
  });
  if (options.estimate) {
    const estimate = {
      samples: plan.sample.length,
      models: plan.models,
      expectedUsd: toUsd(plan.expected),
      budgetUsd: toUsd(plan.budget),
    };
    return json ? printJson(estimate) : print(planLine(plan));
  }
  complain(planLine(plan));

  const id = await tuning.startTrial(system, plan);
  const bar = progressBar(plan.sample.length * plan.models.length);
  let { done, total } = await tuning.trialProgress(system, id);
  let status: NightStatus | undefined;
  if (done < total) {
    await beginNight(system);
    status = await waitForNight(system, async () => {
      ({ done, total } = await tuning.trialProgress(system, id));
      bar.show(done, total);
    })
      .catch((error) => {
        throw new Error(
          `${messageOf(error)} The answers so far are kept: run the same command again to go on.`,
        );
      })
      .finally(bar.end);
  }

  const result = await tuning.trialResult(system, plan, id, target);
  const applied = options.apply && result.offer ? result.offer : null;
  if (applied) await tuning.applyTrial(system, plan, result, by);
  await (json ? printJson({ ...result, applied }) : print(...trialLines(result, applied)));
  if (result.open > 0) {
    const why = status?.stuck ?? status?.left[0]?.why ?? "";
    fail(`${counted(result.open, "sample")} had no answer yet. ${why} Run the same command again to go on.`);
  } else if (options.apply && !applied) fail("No candidate is offered, so nothing was applied.");
}

async function undo(
  store: Store,
  of: { flow: string; step: string } | undefined,
  options: Options,
): Promise<void> {
  const undone = await (await import("@worthit/tuning")).undoApplied(store, of, nameOf(options));
  if (!undone) return fail(`No model is applied${of ? ` to ${of.flow}/${of.step}` : ""}.`);
  const { flow, step, cheapModel, strongModel } = undone;
  await (options.json
    ? printJson({ flow, step, undone: cheapModel, model: strongModel })
    : print(`${flow}/${step} goes to ${strongModel} again.`));
}
