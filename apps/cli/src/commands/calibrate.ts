import { readFile, writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { buffer } from "node:stream/consumers";
import { clientsFor, languageOf, requireModeOf, type Store } from "@worthit/cases";
import { ConfigError, type InputFile, messageOf } from "@worthit/flow";
import { readable } from "@worthit/ledger";
import { requireModel } from "@worthit/providers";
import type { Aim, Calibration, TriagePlan } from "@worthit/tuning";
import { Option } from "commander";
import { configOf, providerEnvironment, withReader, withStore } from "../context.ts";
import { command, jsonOption, nameOf, scopeOf, share, tenantOption } from "../options.ts";
import { complain, counted, fail, print, printJson, progressBar } from "../print/output.ts";
import { stopSignal } from "../stop-signal.ts";

// The tuning package is loaded on demand, since its statistics would slow the start of every other command.
const loadTuning = () => import("@worthit/tuning");
const loadPrinting = () => import("../print/calibration.ts");

interface Options extends Partial<Aim> {
  confidence: number;
  threshold?: string;
  model?: string;
  tenant?: string;
  out: string;
  by?: string;
  estimate?: boolean;
  apply?: boolean;
  undo?: boolean;
  status?: boolean;
  json?: boolean;
}

export const calibrate = command(
  "calibrate",
  "measure thresholds, with a guarantee",
  "calibrate answers.csv --target 0.9",
  "calibrate labelled-events.jsonl --target 0.95 --apply",
  "calibrate --target 0.95",
  "calibrate --undo",
)
  .argument("[file]", "recorded answers or labelled events (default: the operators' own labels)")
  .option("--target <share>", "how many of the automatic answers must be right", share)
  .option("--confidence <share>", "how sure that must be", share, 0.95)
  .option(
    "--miss <share>",
    "how many of the cases that need a person may be missed (default: 1 − target)",
    share,
  )
  .option("--threshold <name>", "for recorded answers: the threshold that they measure")
  .option("--model <version>", "for recorded answers: the Jev version that gave them")
  .addOption(
    tenantOption(
      "measure on this tenant's labels alone; thresholds are shared, so it cannot be applied",
    ).conflicts("apply"),
  )
  .option("--out <file>", "where the HTML report goes", "calibration.html")
  .addOption(
    new Option("--estimate", "for labelled events: say what triage would cost, and stop").conflicts("apply"),
  )
  .option("--apply", "make the certified thresholds a new version, for new cases")
  .addOption(new Option("--undo", "take back the newest version").conflicts(["target", "apply", "status"]))
  .addOption(
    new Option("--status", "show the thresholds in force, and their versions").conflicts(["target", "apply"]),
  )
  .option("--by <name>", "who applies or undoes (default: your user name)")
  .addOption(jsonOption())
  .action(async (path: string | undefined, options: Options) => {
    if (options.undo || options.status)
      return (options.undo ? withStore : withReader)(calibrate, (store) => versions(store, options));
    const { target, confidence, miss } = options;
    if (target === undefined)
      throw new ConfigError("Say how many answers must be right, such as --target 0.95.");
    const aim = { target, confidence, miss };
    if (path !== undefined && options.tenant)
      throw new ConfigError("--tenant chooses among the operators' labels, so it takes no file.");
    if (path !== undefined) return fromFile(await fileAt(path), aim, options);

    const { calibrateOwnLabels } = await loadTuning();
    return withStore(calibrate, async (store) =>
      conclude(
        await calibrateOwnLabels(store, aim, scopeOf(store, options.tenant)),
        options,
        options.tenant ? undefined : store,
      ),
    );
  });

async function fileAt(path: string): Promise<InputFile> {
  if (path === "-") return { name: "standard input", bytes: await buffer(process.stdin) };
  const bytes = await readFile(path).catch((error) => {
    throw new ConfigError(`${path} cannot be read: ${messageOf(error)}`);
  });
  return { name: path, bytes };
}

async function fromFile(file: InputFile, aim: Aim, options: Options): Promise<void> {
  const [tuning, config] = await Promise.all([loadTuning(), configOf(calibrate)]);
  const read = tuning.readCalibrationFile(file, config);
  const source = basename(file.name);
  if ("events" in read) {
    return withStore(calibrate, async (store) => {
      const plan = await tuning.planTriage(store, read.events);
      if (options.estimate) return options.json ? printJson(plan) : print(estimateOf(plan));
      complain(estimateOf(plan));
      if (plan.toAsk > 0) await triage(store, plan);
      return conclude(await plan.calibrate(aim, source), options, store);
    });
  }

  const answers = { ...read, model: options.model ?? read.model };
  const given = { ...aim, source, config, threshold: options.threshold };
  if (!options.apply) return conclude(tuning.calibrateAnswers(answers, given), options);
  return withStore(calibrate, async (store) => {
    const applied = await tuning.thresholdsInForce(store);
    return conclude(tuning.calibrateAnswers(answers, { ...given, applied }), options, store);
  });
}

const estimateOf = ({ events, undated, answered, toAsk, expectedUsd, worstUsd }: TriagePlan): string =>
  `${counted(events, "labelled event")}: ${counted(toAsk, "question")} to ask Jev, and ${answered} answered before. ` +
  `That should cost $${readable(expectedUsd)}, and at most $${readable(worstUsd)}, under the fast budget.` +
  (undated > 0
    ? ` There is no "time" on ${counted(undated, "event")}, so today is assumed. A flow that reads the date, as for "last month", may judge them otherwise than it did.`
    : "");

async function triage(store: Store, plan: TriagePlan): Promise<void> {
  const clients = clientsFor("fast", store.config, providerEnvironment());
  const bar = progressBar(plan.toAsk);
  try {
    const { provider } = requireModel(store.config, store.config.models.triage);
    if (!clients.has(provider))
      throw new ConfigError(`Triaging labelled events needs ${provider.keyVariable} to be set.`);
    await requireModeOf(store, clients);
    const signal = stopSignal();
    signal.addEventListener("abort", () => complain("Stopping, once the calls under way are booked."));
    await plan.ask(clients, { onProgress: bar.show, signal });
  } finally {
    bar.end();
    await clients.close();
  }
}

async function conclude(calibration: Calibration, options: Options, store?: Store): Promise<void> {
  const [tuning, printing] = await Promise.all([loadTuning(), loadPrinting()]);
  await writeFile(options.out, tuning.calibrationPage(calibration)).catch((error) => {
    throw new ConfigError(`The report cannot be written. Name another place with --out. ${messageOf(error)}`);
  });
  const id = store && (await tuning.storeCalibration(store, calibration));
  const applied =
    store && id && options.apply ? await tuning.applyCalibration(store, id, nameOf(options)) : null;
  const version = applied?.ok ? applied.version : null;

  if (options.json)
    await printJson({ ...calibration, report: options.out, version: version?.version ?? null });
  else
    await print(
      ...printing.calibrationLines(
        calibration,
        options.out,
        version,
        languageOf(store?.config ?? (await configOf(calibrate))),
      ),
    );
  if (applied && !applied.ok) fail(applied.message);
}

async function versions(store: Store, options: Options): Promise<void> {
  const [tuning, printing] = await Promise.all([loadTuning(), loadPrinting()]);
  const undone = options.undo ? await tuning.undoThresholds(store, nameOf(options)) : null;
  if (undone && !undone.ok) return fail(undone.message);
  const status = {
    thresholds: await tuning.thresholdsInForce(store),
    config: store.config.policy.thresholds,
    versions: await tuning.listVersions(store),
    doubts: await tuning.doubtsOf(store),
    sample: await tuning.sampleStates(store),
  };
  await (options.json ? printJson(status) : print(...printing.statusLines(status, store.rules.timeZone)));
}
