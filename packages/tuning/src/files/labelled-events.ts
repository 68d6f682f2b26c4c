import { type Flow, type FlowEvent, fieldOf, parseData } from "@worthit/flow";
import { DateTime } from "luxon";
import { badCell, isBlank, quoted, type Row, textIn, yesOrNo } from "./rows.ts";

export interface LabelledEvent {
  flow: Flow;
  event: FlowEvent<unknown>;
  /** Whether the file says when it arrived. If not, it is taken to arrive today. */
  dated: boolean;
  /** By gate: whether it should open. */
  labels: Record<string, boolean>;
}

export function labelledEventsOf(
  rows: Row[],
  flows: ReadonlyMap<string, Flow>,
  timeZone: string,
): LabelledEvent[] {
  // The start of today is used and not this moment, or a flow that shows Jev the time would ask, and pay, again at
  // every run.
  const today = DateTime.now().setZone(timeZone).startOf("day").toJSDate();
  return rows.map((row) => {
    const id = textIn(row, "id");
    const flow = flowOf(row, flows);
    const data = parseData(flow, nested(row, "data"));
    if (data.error) {
      const [issue] = data.error.issues;
      throw badCell(row, fieldOf(["data", ...(issue?.path ?? [])]), issue?.message ?? "it is not valid");
    }
    const subject = isBlank(row.fields.get("subject")) ? null : textIn(row, "subject");
    const dated = !isBlank(row.fields.get("time"));
    const receivedAt = dated ? timeOf(row, timeZone) : today;
    const event = { id, type: flow.type, subject, tenant: null, data: data.data, receivedAt, files: [] };
    return { flow, event, dated, labels: labelsOf(row, flow) };
  });
}

function flowOf(row: Row, flows: ReadonlyMap<string, Flow>): Flow {
  const type = textIn(row, "type");
  const flow = flows.get(type);
  if (flow?.gates?.length) return flow;
  const gated = [...flows.values()].flatMap(({ type, gates }) => (gates?.length ? type : []));
  throw badCell(
    row,
    "type",
    `expected a flow with gates (${gated.join(", ") || "none has"}), not ${quoted(type)}`,
  );
}

function timeOf(row: Row, zone: string): Date {
  const text = textIn(row, "time");
  const time = DateTime.fromISO(text.replace(" ", "T"), { zone });
  if (time.isValid) return time.toJSDate();
  throw badCell(
    row,
    "time",
    `expected a time such as 2026-09-30 or 2026-09-30T14:00:00Z, not ${quoted(text)}`,
  );
}

function labelsOf(row: Row, { type, gates = [] }: Flow): Record<string, boolean> {
  const names = gates.map(({ name }) => name);
  const all = nested(row, "labels");
  const given = Object.entries(isRecord(all) ? all : {}).filter(([, value]) => !isBlank(value));
  if (given.length === 0) throw badCell(row, "labels", `expected true or false for ${names.join(" or ")}`);
  return Object.fromEntries(
    given.map(([name, value]) => {
      if (names.includes(name)) return [name, yesOrNo(row, `labels.${name}`, value)];
      throw badCell(row, `labels.${name}`, `the ${type} flow has no such gate. It has: ${names.join(", ")}`);
    }),
  );
}

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null;

/** A field as JSON has it, or put together from a spreadsheet's columns, such as `data.member.role`. */
function nested({ fields }: Row, name: string): unknown {
  if (fields.has(name)) return fields.get(name);
  const root: Record<string, unknown> = Object.create(null);
  for (const [column, value] of fields) {
    const [first, ...path] = column.split(".");
    const leaf = path.pop();
    if (first !== name || leaf === undefined || isBlank(value)) continue;
    let parent = root;
    for (const key of path) {
      const child = parent[key];
      parent = parent[key] = isRecord(child) ? child : Object.create(null);
    }
    parent[leaf] = value;
  }
  return root;
}
