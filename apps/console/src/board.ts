import { createBullBoard } from "@bull-board/api";
import { BullMQAdapter } from "@bull-board/api/bullMQAdapter";
import { FastifyAdapter } from "@bull-board/fastify";
import { isSimulated, type JobData, type System, unescapeText } from "@worthit/cases";
import type { Sql } from "@worthit/ledger";
import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { Problem } from "./problem.ts";

const QueueList = z.looseObject({ queues: z.array(z.looseObject({})) });
const WEB_FONTS = /<link href="https:\/\/fonts\.[^>]*>/g;

const JobOfCase = z.object({ job: z.uuid(), row: z.coerce.number().int() });

const externalJobUrl = ({ id, data }: { id?: unknown; data: JobData }) => ({
  displayText: "Open the case",
  href: `/queues/case?job=${id}&row=${data.caseId}`,
});

/** Where tenants take turns, a job passes from case to case. A job that no case has any more leads to its first. */
async function caseOfJob(sql: Sql, { job, row }: z.infer<typeof JobOfCase>): Promise<string | undefined> {
  const [found] = await sql<{ eventId: string }[]>`
    select event_id from worthit.cases where id = ${row} or job_id = ${job} and turn is not null
    order by job_id = ${job} desc nulls last limit 1`;
  return found && unescapeText(found.eventId);
}

/** Bull Board, at /queues. The guard refuses its writes to all but admins; here their buttons are hidden too. */
export async function serveBoard(app: FastifyInstance, system: System): Promise<void> {
  const board = new FastifyAdapter().setBasePath("/queues");
  const boardTitle = isSimulated(system) ? "worthit (simulated)" : "worthit";
  createBullBoard({
    queues: Object.values(system.queues).map((queue) => new BullMQAdapter(queue, { externalJobUrl })),
    serverAdapter: board,
    options: { uiConfig: { boardTitle, miscLinks: [{ text: "Console", url: "/" }] } },
  });

  app.get("/queues/case", async ({ query }, reply) => {
    const { data } = JobOfCase.safeParse(query);
    const id = data && (await caseOfJob(system.db.sql, data));
    if (!id) throw new Problem("not_found", "The job has no case.");
    return reply.redirect(`/case?${new URLSearchParams({ id })}`);
  });

  await app.register(async (scope) => {
    scope.addHook("preSerialization", async ({ operator }, _reply, payload) => {
      const list = operator?.role !== "admin" && QueueList.safeParse(payload).data;
      if (!list) return payload;
      return {
        ...list,
        queues: list.queues.map((queue) => ({ ...queue, readOnlyMode: true, allowRetries: false })),
      };
    });
    scope.addHook("onSend", async (_request, reply, payload) => {
      const isPage =
        typeof payload === "string" && String(reply.getHeader("content-type")).startsWith("text/html");
      return isPage ? payload.replace(WEB_FONTS, "") : payload;
    });
    await scope.register(board.registerPlugin(), { prefix: "/queues" });
  });
}
