import { configFileOf, configOf, logAt, providerEnvironment, urlOf } from "../context.ts";
import { type Check, Checklist } from "../doctor/checklist.ts";
import { examine } from "../doctor/examine.ts";
import { command, jsonOption } from "../options.ts";
import { counted, print, printJson, SIMULATED_NOTICE } from "../print/output.ts";

export const doctor = command(
  "doctor",
  "check the set-up, and say how to mend each fault; exits 1 on a fault",
  "doctor",
  "doctor --live",
)
  .option("--live", "also make one tiny paid call to each provider, under the budgets")
  .addOption(jsonOption())
  .action(async ({ live = false, json }: { live?: boolean; json?: boolean }) => {
    const list = new Checklist(json ? undefined : printCheck);
    const { simulated } = await examine(list, {
      configFile: () => configFileOf(doctor),
      config: () => configOf(doctor),
      databaseUrl: () => urlOf("DATABASE_URL"),
      redisUrl: () => urlOf("REDIS_URL"),
      env: providerEnvironment(),
      log: logAt("warn"),
      live,
    });

    const { checks, misconfigured } = list;
    const faults = list.count("fault");
    if (faults > 0) process.exitCode = misconfigured ? 2 : 1;
    if (json) return printJson({ ok: faults === 0, simulated, checks });
    await print(
      "",
      `${counted(faults, "fault")} and ${counted(list.count("warning"), "warning")}.`,
      ...(simulated ? [SIMULATED_NOTICE] : []),
    );
  });

function printCheck({ status, code, message, remedy }: Check): Promise<void> {
  const heading = `${(status === "fault" ? "FAULT" : status).padEnd(7)}  ${code.padEnd(19)}  `;
  return print(heading + message, ...(remedy ? [" ".repeat(heading.length) + remedy] : []));
}
