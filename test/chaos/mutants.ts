import { cp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { runChaos } from "./chaos.ts";

/** Each breaks a copy of the build in one way, which the named check must then catch. */
const MUTANTS = {
  "holds-skipped": { caughtBy: "limit", from: /const hasRoom = .*/, to: "const hasRoom = () => true;" },
  "settlement-dropped": {
    caughtBy: "ledger",
    from: "const locked = await sql`\n    select id, state, amount_usd",
    to: 'bills = bills.map((one) => (one.holdId.startsWith("0") ? { ...one, bill: { kind: "none" } } : one));\n$&',
  },
  "deduplication-removed": {
    caughtBy: "work",
    from: "async function openCases(tx, events) {",
    to: `$&
      const known = await tx.sql\`select event_id from worthit.cases\`;
      events = events.map((event) => known.some(({ eventId }) => eventId === event.eventId) ? { ...event, eventId: crypto.randomUUID() } : event);`,
  },
  "replies-doubled": {
    caughtBy: "effects",
    from: /run\.announce\("case\.replied", \{[^}]*\}\);/,
    to: "$& $&",
  },
  "bookings-doubled": {
    caughtBy: "bookings",
    from: /const bookingId = .*/,
    to: '$& await records.claim(recordOf(await records.next("booking")), request);',
  },
  "events-dropped": {
    caughtBy: "work",
    from: "async function openCases(tx, events) {",
    // It is stored when it comes again, so only a platform that trusts its receipt is left without it.
    to: `const dropped = new Set();
      async function openCases(tx, events) {
        const kept = events.filter(({ eventId }) => !eventId.endsWith("7") || dropped.has(eventId));
        for (const { eventId } of events) dropped.add(eventId);
        await reallyOpenCases(tx, kept);
        return events.map(() => "accepted");
      }
      async function reallyOpenCases(tx, events) {`,
  },
  "deploy-strands": {
    caughtBy: "work",
    deploys: true,
    from: 'this.#strict = replay === "strict";',
    to: "this.#strict = true;",
  },
  "stray-errors-kill": { caughtBy: "processes", from: "function blameCase(error) {", to: "$& return false;" },
  "saving-unproved": {
    caughtBy: "savings",
    from: 'threshold === null ? "no_threshold"',
    to: 'threshold === null ? "sure"',
  },
};

async function buildMutant(folder, { from, to }) {
  await rm(folder, { recursive: true, force: true });
  await cp("dist", folder, { recursive: true });
  let patched = false;
  for (const file of (await readdir(folder)).filter((name) => name.endsWith(".js"))) {
    const source = await readFile(join(folder, file), "utf8");
    const broken = source.replace(from, to);
    patched ||= broken !== source;
    await writeFile(join(folder, file), broken);
  }
  if (!patched) throw new Error(`The build no longer has ${from}.`);
}

async function isCaught(name, seed) {
  const folder = resolve(".worthit/chaos", name);
  await buildMutant(folder, MUTANTS[name]);
  const cli = join(folder, "cli.js");
  const { caughtBy, deploys } = MUTANTS[name];
  const { breaches } = await runChaos({
    seed,
    events: 300,
    calm: true,
    deploys,
    cli,
    logFile: `${folder}.log`,
  });
  const caught = breaches.find((line) => line.startsWith(`${caughtBy}:`));
  console.log(`${name}: ${caught ? `caught, as "${caught}"` : "NOT caught"}`);
  return Boolean(caught);
}

/** Shows that the checks can fail. True if every mutant was caught. A calm run mostly waits, so three go at once. */
export async function runMutants(seed) {
  const waiting = Object.keys(MUTANTS);
  const results = [];
  const work = async () => {
    while (waiting.length > 0) results.push(await isCaught(waiting.shift(), seed));
  };
  await Promise.all([work(), work(), work()]);
  return results.every(Boolean);
}
