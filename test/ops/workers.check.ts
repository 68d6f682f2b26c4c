import { once } from "node:events";
import { createServer } from "node:net";
import postgres from "postgres";
import { describe, expect, onTestFinished, test } from "vitest";
import { bookingEvent, CALLS, expectOneBooking } from "../support/bookings.ts";
import { latch } from "../support/flows.ts";
import { createDatabase, openSite, until } from "../support/site.ts";

const callsIn = async (site) => (await site.ledger()).filter(({ kind }) => kind !== "outcome");

describe("a worker", () => {
  // Abandoned holds lock users out, as reported in https://github.com/BerriAI/litellm/issues/27639
  test("that is killed after its hold, before anything is sent, leaves no hold open", async () => {
    const site = await openSite({ config: { workerTimeout: "3s", flows: ["booking"] } });
    // It never answers the TLS greeting, so the request is never written.
    const mute = createServer((socket) => socket.on("error", () => {}).resume());
    await once(mute.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => mute.close());
    const dialled = once(mute, "connection");
    const env = { ANTHROPIC_BASE_URL: `https://127.0.0.1:${mute.address().port}` };
    const [worker] = await Promise.all([site.spawn(["worker", "expensive"], env), site.run(["ingest"])]);
    await site.push(bookingEvent("b"));
    await dialled;
    await worker.signal("SIGKILL");
    await site.run(["expensive"]);

    await expectOneBooking(site, "b");
    // Nobody else can tell that nothing was sent, so the hold is presumed.
    expect((await callsIn(site)).map(({ kind }) => kind)).toEqual(["presumed", ...CALLS.map(() => "call")]);
    expect(site.calls("claude")).toHaveLength(CALLS.length);
    await site.expectBalanced({ exact: false });
  });

  // A lock lapses while its job still runs, as reported in https://github.com/taskforcesh/bullmq/issues/3183
  test("that freezes in a booking's confirmation and wakes after another has finished confirms nothing", async () => {
    const answer = latch();
    let calls = 0;
    const confirming = CALLS.indexOf("booking/confirm/turn-1") + 1;
    const site = await openSite({
      config: { workerTimeout: "3s", flows: ["booking"] },
      script: () => (++calls === confirming ? answer.opened : undefined),
    });
    const [frozen] = await Promise.all([site.spawn(["worker", "expensive"]), site.run(["ingest"])]);
    await site.push(bookingEvent("b"));
    await until(() => expect(calls).toBe(confirming));
    frozen.child.kill("SIGSTOP");
    await site.run(["expensive"]);
    await site.reaches("b", "done");

    answer.open();
    frozen.child.kill("SIGCONT");
    await until(async () => expect((await callsIn(site)).at(-1).kind).toBe("correction"));
    await frozen.signal("SIGTERM");
    await expectOneBooking(site, "b");
    expect(site.calls("claude")).toHaveLength(CALLS.length + 1);
    await site.expectBalanced();
  });

  // Replicas race to migrate, as reported in https://github.com/drizzle-team/drizzle-orm/issues/874
  test("starts beside two others on an empty database, and each migration runs once", async () => {
    const site = await openSite();
    const DATABASE_URL = await createDatabase(undefined, { empty: true });
    await Promise.all(
      ["fast", "expensive", "nightly"].map((queue) => site.spawn(["worker", queue], { DATABASE_URL })),
    );

    const sql = postgres(DATABASE_URL);
    onTestFinished(() => sql.end());
    const applied = (on) => on`select version, hash from worthit.migrations order by version`;
    expect([...(await applied(sql))]).toEqual([...(await applied(site.sql))]);
    await until(async () => expect(await sql`select from worthit.workers`).toHaveLength(3));
  });
});
