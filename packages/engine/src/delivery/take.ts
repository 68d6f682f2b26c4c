import { lockCaseOfEvent, markTaken, readTakings, type Taking } from "@worthit/store";
import type { Books } from "../books.ts";
import { type Declined, Verdict } from "../decisions.ts";
import { describeIssues } from "../issues.ts";

export interface Taken {
  by: string;
  /** RFC 3339. */
  at: string;
}

const takenOf = ({ takenBy, takenAt }: Taking): Taken => ({ by: takenBy, at: takenAt.toISOString() });

/** Says that a person is dealing with a case, which stops its danger alert. Anyone may still decide it. */
export async function takeCase(
  { db }: Books,
  eventId: string,
  by: string,
): Promise<{ ok: true; taken: Taken } | Declined> {
  const name = Verdict.shape.by.safeParse(by);
  if (name.error) return { ok: false, code: "invalid", message: describeIssues(name.error.issues, ["by"]) };

  return db.transaction(async ({ sql }) => {
    const row = await lockCaseOfEvent(sql, eventId);
    if (!row)
      return { ok: false, code: "not_found", message: `There is no case ${JSON.stringify(eventId)}.` };
    if (row.state === "done")
      return { ok: false, code: "conflict", message: "It is done, and waits for nobody." };

    const taken = takenOf(await markTaken(sql, row.id, name.data));
    if (taken.by === name.data) return { ok: true, taken };
    return { ok: false, code: "conflict", message: `${taken.by} already took it, at ${taken.at}.` };
  });
}

/** Who has taken which of the cases in the inbox, by the event's id. */
export async function takenCases({ db }: Books): Promise<Map<string, Taken>> {
  return new Map((await readTakings(db.sql)).map(([eventId, taking]) => [eventId, takenOf(taking)]));
}
