import { type CaseSearch, type Days, daysIn, momentsOf, type Store } from "@worthit/cases";
import { z } from "zod";
import type { Operator } from "../access/operators.ts";
import { OfTenant, scopeOf } from "../access/tenants.ts";
import { Problem } from "../problem.ts";
import { Day } from "../shapes/common.ts";

/** What the inbox and the list of cases can both be narrowed by. */
export const Filter = OfTenant.extend({
  text: z.string().trim().max(200).optional().describe("Words in any order, case and diacritics"),
  type: z.string().max(100).optional(),
  tag: z.string().optional(),
  urgency: z.coerce.number().min(0).optional().describe("The least urgency"),
  fault: z.stringbool().optional().describe("Only cases with a fault, or only those without"),
  day: Day.optional().describe("The local day of arrival"),
  from: Day.optional(),
  to: Day.optional().describe("The last day of arrival, which is included"),
});

export function searchOf(
  { rules }: Store,
  operator: Operator,
  { tenant, text, type, tag, urgency, fault, day, from, to }: z.infer<typeof Filter>,
): CaseSearch {
  const arrived = momentsOf(daysOf({ day, from, to }), rules.timeZone);
  return { text, type, tag, minUrgency: urgency, hasFault: fault, arrived, scope: scopeOf(operator, tenant) };
}

export function daysOf(query: Parameters<typeof daysIn>[0]): Days {
  const days = daysIn(query);
  if ("reason" in days) throw new Problem("invalid", days.reason);
  return days;
}
