import { decide } from "@worthit/cases";

const EVENTS_A_REQUEST = 1000;

/** The platform and its operators: it sends and resends events, reads outcomes, and races decisions. */
export function platformOf({ direct, fleet, token }, random) {
  const { redis, keys } = direct;
  /** Every entry seen on the outcomes stream, by id. A list, in case one id is ever given to two contents. */
  const outcomes = new Map();
  /** How many of the racing decisions on each step were told that they had won. */
  const wins = new Map();
  /** Events that ingest said it had stored. The platform has no reason to ask after them again. */
  const receipted = new Set();
  /** Events whose case has been seen in the database. */
  const known = new Set();
  const questions = [];
  let cursor = "0";

  async function send(events) {
    const ingest = random.pick(fleet.ready().filter(({ url }) => url));
    if (ingest && random.chance(0.3)) {
      const request = {
        method: "POST",
        headers: { authorization: `Bearer ${token}` },
        body: JSON.stringify(events),
      };
      const reply = await fetch(`${ingest.url}/v1/events`, { ...request, signal: AbortSignal.timeout(2000) });
      await reply.text();
      if (reply.status === 202) for (const { id } of events) receipted.add(id);
    } else {
      await Promise.all(events.map((event) => redis.xadd(keys.events, "*", "event", JSON.stringify(event))));
    }
  }

  /** Now and then a signal or a cancel for a case that waits. It may come before its case, and more than once. */
  function addressedTo({ id: caseId, type, tenant }) {
    if (type !== "chase" || !random.chance(0.1)) return [];
    return caseId.endsWith("80")
      ? { id: `cancel-${caseId}`, tenant, type: "worthit.cancel", data: { caseId, by: "platform" } }
      : {
          id: `signal-${caseId}`,
          tenant,
          type: "worthit.signal",
          data: { caseId, name: "paid", value: caseId },
        };
  }

  return {
    outcomes,
    wins,

    /** Sends these, and one in ten as many earlier ones again. */
    async sendSome(events, from, to) {
      const fresh = events.slice(from, to);
      const resent = fresh.filter(() => random.chance(0.1)).map(() => random.pick(events.slice(0, to)));
      const addressed = events.slice(Math.max(0, from - 100), to + 100).flatMap(addressedTo);
      const all = [...fresh, ...resent, ...addressed];
      while (all.length > 0) await send(all.splice(0, EVENTS_A_REQUEST)).catch(() => {});
    },

    /** An event that Redis lost before ingest read it was never accepted, so it is the platform's to send again. */
    async resendUnaccepted(events) {
      const unseen = events.flatMap(({ id }) => (known.has(id) ? [] : id));
      for (const { eventId } of await direct.db
        .sql`select event_id from worthit.cases where event_id = any(${unseen}::text[])`)
        known.add(eventId);
      const missing = events.filter(({ id }) => !known.has(id) && !receipted.has(id));
      if ((await redis.xlen(keys.events)) === 0)
        await Promise.all(
          missing.map((event) => redis.xadd(keys.events, "*", "event", JSON.stringify(event))),
        );
      return missing.length;
    },

    async readOutcomes() {
      const entries = await redis.xrange(keys.outcomes, `(${cursor}`, "+", "COUNT", 2000);
      for (const [entryId, [, text]] of entries) {
        cursor = entryId;
        const outcome = JSON.parse(text);
        const versions = outcomes.get(outcome.id) ?? [];
        if (versions.length === 0 && outcome.type === "case.waiting" && outcome.data.step)
          questions.push(outcome.data);
        if (!versions.some((seen) => JSON.stringify(seen) === text))
          outcomes.set(outcome.id, [...versions, outcome]);
      }
      return entries.length;
    },

    /** Two people decide a third of the questions at the same moment. The rest stay in the inbox. */
    async raceDecisions() {
      for (const { caseId, step, shown } of questions.splice(0, 30).filter(() => random.chance(0.33))) {
        const race = [true, random.chance(0.5)].map((approved, index) =>
          decide(direct, caseId, { approved, step, shown, by: `operator ${index}` }),
        );
        const won = (await Promise.allSettled(race)).filter(({ value }) => value?.ok).length;
        wins.set(`${caseId} ${step}`, won);
      }
    },
  };
}
