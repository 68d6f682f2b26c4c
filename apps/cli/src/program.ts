import { Command } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { approve, reject } from "./commands/approve.ts";
import { audit } from "./commands/audit.ts";
import { budgets } from "./commands/budgets.ts";
import { calibrate } from "./commands/calibrate.ts";
import { cancel } from "./commands/cancel.ts";
import { showCase } from "./commands/case.ts";
import { cases } from "./commands/cases.ts";
import { check } from "./commands/check.ts";
import { close } from "./commands/close.ts";
import { webConsole } from "./commands/console.ts";
import { deliveries } from "./commands/deliveries.ts";
import { demo } from "./commands/demo.ts";
import { dev } from "./commands/dev.ts";
import { doctor } from "./commands/doctor.ts";
import { drain } from "./commands/drain.ts";
import { erase } from "./commands/erase.ts";
import { exportSubject } from "./commands/export.ts";
import { inbox } from "./commands/inbox.ts";
import { ingest } from "./commands/ingest.ts";
import { init } from "./commands/init.ts";
import { ledger } from "./commands/ledger.ts";
import { migrate } from "./commands/migrate.ts";
import { operator } from "./commands/operator.ts";
import { progress } from "./commands/progress.ts";
import { rejected } from "./commands/rejected.ts";
import { report } from "./commands/report.ts";
import { retry } from "./commands/retry.ts";
import { savings } from "./commands/savings.ts";
import { send } from "./commands/send.ts";
import { signal } from "./commands/signal.ts";
import { start } from "./commands/start.ts";
import { summary } from "./commands/summary.ts";
import { table } from "./commands/table.ts";
import { take } from "./commands/take.ts";
import { tenant } from "./commands/tenant.ts";
import { tryModels } from "./commands/try.ts";
import { whatif } from "./commands/whatif.ts";
import { worker } from "./commands/worker.ts";
import { wrong } from "./commands/wrong.ts";

const GROUPS = {
  "Try it:": [demo, init, dev],
  "Run it:": [
    start,
    ingest,
    worker,
    webConsole,
    operator,
    tenant,
    migrate,
    check,
    doctor,
    exportSubject,
    erase,
  ],
  "Give it work:": [send, signal, cancel, drain],
  "Decide:": [inbox, take, approve, reject, retry, close, wrong],
  "Look:": [cases, showCase, progress, rejected, deliveries, ledger, report, table, summary, budgets, audit],
  "Tune:": [savings, tryModels, calibrate, whatif],
};

export function createProgram(): Command {
  const program = new Command("worthit")
    .description("Back-office work through the cheapest thing that does it well, under hard budgets.")
    .version(manifest.version)
    .option("--config <file>", "the config file (default: WORTHIT_CONFIG, or worthit.config.* here)")
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();
  for (const [heading, commands] of Object.entries(GROUPS)) {
    for (const command of commands)
      program.addCommand(command.copyInheritedSettings(program).helpGroup(heading));
  }
  return program;
}
