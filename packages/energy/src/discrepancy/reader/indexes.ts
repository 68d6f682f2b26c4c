// An index read as energy is wrong by thousands of times, and energy read as an index is nonsense. Both are refused.

import { sum } from "../intervals.ts";
import { quoted, UnreadableFile } from "./refusal.ts";

/** More than a community's largest member draws. */
const MOST_KW = 100;

function movesOf(values: number[]): { steps: number[]; rises: number; falls: number } {
  const steps = values.slice(1).map((value, index) => value - (values[index] ?? 0));
  return {
    steps,
    rises: steps.filter((step) => step > 0).length,
    falls: steps.filter((step) => step < 0).length,
  };
}

/** Whether a column's values, in order and in kWh, behave as a running total does. */
function looksLikeIndex(values: number[], rowHours: number): boolean {
  const { steps, rises, falls } = movesOf(values);
  const [first = 0] = values;
  const risen = sum(steps, (step) => Math.max(step, 0));
  const days = Math.ceil((values.length * rowHours) / 24);
  if (rises >= 6 && falls <= rises / 20) return true;
  // Some counters start from nothing each day.
  if (rowHours <= 1 && falls <= days && rises >= 6 * Math.max(falls, 1)) return true;
  if (falls > 0) return false;
  return (
    (rises >= 4 && rowHours <= 1 && first > (3 * risen) / rises) ||
    (first / rowHours > MOST_KW && risen < first / 10)
  );
}

export function refuseHiddenIndex(name: string, values: number[], rowHours: number): void {
  if (looksLikeIndex(values, rowHours))
    throw new UnreadableFile(
      `column ${quoted(name)} keeps rising, like a meter's index. If it is one, give --values index.`,
    );
}

export function refuseFalseIndex(name: string, values: number[]): void {
  const { rises, falls } = movesOf(values);
  if (falls >= 3 && falls > rises / 4)
    throw new UnreadableFile(
      `column ${quoted(name)} falls ${falls} times, which an index does not. If each value is one interval's, give --values interval.`,
    );
}
