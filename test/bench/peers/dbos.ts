// The plain budget's job as a DBOS workflow of three steps. Workflows start directly, which is faster than a DBOS queue.
import { createRequire } from "node:module";
import { messageEvent } from "../../support/messages.ts";
import { callJev } from "./call.ts";
import { plainBudget } from "./plain-budget.ts";

const { DBOS } = createRequire(`${process.env.DBOS_FOLDER}/`)("@dbos-inc/dbos-sdk");
const budget = await plainBudget();

const handle = DBOS.registerWorkflow(
  async (event) => {
    await DBOS.runStep(budget.hold, { name: "hold" });
    const reply = await DBOS.runStep(() => callJev(event), { name: "call" });
    await DBOS.runStep(() => budget.settle(event, reply), { name: "settle" });
  },
  { name: "message" },
);
DBOS.setConfig({
  name: "bench",
  systemDatabaseUrl: process.env.DATABASE_URL,
  systemDatabasePoolSize: Number(process.env.POOL_SIZE),
  logLevel: "error",
  runAdminServer: false,
});
await DBOS.launch();
process.send({});

let next = 0;
async function lane() {
  while (next < Number(process.env.CASES)) await handle(messageEvent(`m-${next++}`));
}
await Promise.all(Array.from({ length: Number(process.env.CONCURRENCY) }, lane));
