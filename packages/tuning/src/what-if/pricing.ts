import { costOn, modelOf, requireModel } from "@worthit/providers";
import type { LedgerEntry } from "../recorded.ts";
import { type Change, touches } from "./change.ts";
import { type CostLine, lineOf } from "./figures.ts";

/** The model that a step of this role would use, if the change picks that model or gives it a new price. */
export function changedModel(
  change: Change,
  role: string,
  recordedModel: string | null | undefined,
): string | null {
  const isRole = Object.hasOwn(change.config.models, role);
  const picked = isRole && touches(change, "models", role) ? modelOf(change.config, role) : null;
  const model = picked ?? recordedModel ?? modelOf(change.config, role);
  return model && ((picked && picked !== recordedModel) || touches(change, "prices", model)) ? model : null;
}

/** A ledger row under the change. A call is taken to use the same tokens on any model, by day or in a batch. */
export function repriced(change: Change, entry: LedgerEntry, role: string, batch = entry.batch): CostLine {
  const { config } = change;
  const line = lineOf(entry);
  if (entry.kind === "outcome") {
    return touches(change, "operatorPerHour")
      ? { ...line, operatorPerHour: config.rules.operatorPerHour }
      : line;
  }
  const model = changedModel(change, role, entry.model);
  // Only a call that was billed by its tokens can be priced anew.
  if (entry.kind !== "call" || line.cost === 0n) return line;
  if (model) {
    const { inputTokens, outputTokens, cacheWriteTokens: cacheWrite5mTokens, cacheReadTokens } = entry;
    const usage = { inputTokens, outputTokens, cacheWrite5mTokens, cacheReadTokens };
    return { ...line, estimated: true, cost: costOn(requireModel(config, model), usage, batch) };
  }
  return batch === entry.batch
    ? line
    : { ...line, estimated: true, cost: batch ? line.cost / 2n : line.cost * 2n };
}
