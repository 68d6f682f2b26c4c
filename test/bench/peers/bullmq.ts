// BullMQ making the call: bare, or with a plain budget if DATABASE_URL is set.
import { Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import { messageEvent } from "../../support/messages.ts";
import { callJev } from "./call.ts";
import { plainBudget } from "./plain-budget.ts";

const connection = new Redis(process.env.REDIS_URL, {
  maxRetriesPerRequest: null,
  enableAutoPipelining: Boolean(process.env.PIPELINING),
});
await connection.flushall();
const budget = process.env.DATABASE_URL && (await plainBudget());

const queue = new Queue("peer", { connection, streams: { events: { maxLen: 100 } } });
await queue.addBulk(
  Array.from({ length: Number(process.env.CASES) }, (_, index) => ({
    name: "message",
    data: messageEvent(`m-${index}`),
  })),
);

async function handle({ data: event }) {
  if (!budget) return void (await callJev(event));
  await budget.hold();
  await budget.settle(event, await callJev(event));
}
new Worker("peer", handle, {
  connection,
  concurrency: Number(process.env.CONCURRENCY),
  removeOnComplete: { count: 0 },
});
process.send({});
