import { INVOICE_FORMS } from "@worthit/energy";
import { z } from "zod";
import { BUILT_IN } from "../config/schema.ts";
import { Outcome } from "./outcome.ts";

const name = z.union([z.string().min(1).max(200), z.number()]);

const Envelope = z.object({
  id: name.describe("The same id with the same type, subject and data is a no-op."),
  type: z.string().describe("Names the flow."),
  subject: z
    .union([z.literal(""), name])
    .optional()
    .describe("Whom the event is about."),
  tenant: z
    .unknown()
    .optional()
    .describe("Whose work it is, as text or a number. Read only when the config has tenants."),
  defer: z.boolean().optional().describe("Leaves the case's paid work for the night."),
  tag: z
    .unknown()
    .optional()
    .describe("Names a run of many events, such as a backfill. Read when it is text."),
  files: z
    .unknown()
    .optional()
    .describe(
      "For a flow with files: a list of { name, mediaType, base64 }, or of { id } from POST /v1/files.",
    ),
  data: z.unknown().optional().describe("As the flow's own schema says."),
});

const Xml = z.object({ xml: z.string().describe("A UBL or CII invoice or credit note.") });

const INGEST_DECIDES = "Ingest also checks what JSON Schema cannot say, so it may reject data that fits.";

/** Ingest reads null as absent, so a field that may be left out may be null too. */
function allowNulls({ properties = {}, required = [] }: z.core.JSONSchema.BaseSchema): void {
  for (const [key, field] of Object.entries(properties)) {
    if (required.includes(key) || typeof field !== "object") continue;
    if (!field.anyOf?.some(({ type }) => type === "null"))
      properties[key] = { anyOf: [field, { type: "null" }] };
  }
}

function inputSchemaOf(title: string, schema: z.ZodType): object {
  const { $schema, ...rest } = z.toJSONSchema(schema, {
    io: "input",
    override: ({ jsonSchema }) => allowNulls(jsonSchema),
  });
  return { $schema, title, description: INGEST_DECIDES, ...rest };
}

/** The published JSON Schemas, by file name. */
export function jsonSchemas(): Record<string, object> {
  const data = Object.values(BUILT_IN).map(({ type, data }) => [
    `${type}.data.json`,
    // The invoice's XML is turned into fields before its schema sees it.
    inputSchemaOf(
      `The data of a worthit ${type} event`,
      type === "invoice" ? z.union([Xml, ...INVOICE_FORMS]) : data,
    ),
  ]);
  return {
    "event.json": inputSchemaOf("A worthit event", Envelope),
    "outcome.json": z.toJSONSchema(Outcome.meta({ title: "A worthit outcome" })),
    ...Object.fromEntries(data),
  };
}
