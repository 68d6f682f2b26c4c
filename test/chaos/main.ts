import { mkdirSync } from "node:fs";
import { parseArgs } from "node:util";
import { runChaos } from "./chaos.ts";
import { runMutants } from "./mutants.ts";

const number = (byDefault) => ({ type: "string", default: byDefault });
const { values } = parseArgs({
  options: {
    seed: number("1"),
    seeds: number("1"),
    events: number("10000"),
    faults: { type: "string" },
    verbose: { type: "boolean" },
    mutants: { type: "boolean" },
  },
});
mkdirSync(".worthit/chaos", { recursive: true });
if (values.mutants) process.exit((await runMutants(Number(values.seed))) ? 0 : 1);

for (let seed = Number(values.seed); seed < Number(values.seed) + Number(values.seeds); seed += 1) {
  const logFile = `.worthit/chaos/${seed}.log`;
  const report = values.verbose ? (left) => console.error(JSON.stringify(left)) : undefined;
  const startedAt = performance.now();
  const { breaches, ...run } = await runChaos({
    seed,
    events: Number(values.events),
    faults: values.faults && Number(values.faults),
    logFile,
    report,
  });
  console.log(
    JSON.stringify({
      ...run,
      seconds: Math.round((performance.now() - startedAt) / 1000),
      breaches: breaches.length,
    }),
  );
  if (breaches.length === 0) continue;
  console.error([...breaches.slice(0, 20), `The processes' log is ${logFile}.`].join("\n"));
  process.exitCode = 1;
}
process.exit();
