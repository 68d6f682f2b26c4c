import multipart from "@fastify/multipart";
import { type Intake, logAction, openIntake, type System, tenantField, tenantOf } from "@worthit/cases";
import { type ReadResult, ReadUsageError, readEvents } from "@worthit/files";
import type { InputFile } from "@worthit/flow";
import { isObject, policyOfTenant } from "@worthit/flow";
import type { FastifyRequest } from "fastify";
import { Problem } from "../problem.ts";
import { answers } from "../shapes/common.ts";
import { type FileReceipt, Uploaded } from "../shapes/controls.ts";
import type { Api } from "./api.ts";

const MAX_MIB = 128;
const MAX_BYTES = MAX_MIB * 2 ** 20;
const MAX_FAILURES_LISTED = 100;
const MAX_CASES_LISTED = 5;
/** How many events may be on their way to Postgres at once. */
const WINDOW = 500;

export async function uploadRoutes(api: Api, system: System): Promise<void> {
  const { db, config } = system;
  const intake = openIntake(system);
  await api.register(multipart, { limits: { fileSize: MAX_BYTES, parts: 2000, fieldSize: 10_000 } });

  api.post(
    "/uploads",
    {
      config: { needs: "approver", byTenant: true },
      schema: {
        summary:
          "Send files as `worthit send` does, in multipart/form-data. " +
          "Other fields are `type`, `subject`, `tenant` and the readers' options. With `preview`, the files are only read.",
        response: answers(Uploaded),
      },
    },
    async (request) => {
      const { files, fields } = await formOf(request);
      const { type, subject, tenant: named, preview, ...options } = fields;
      const scope = request.operator.tenants;
      const tenant = tenantOf(config, { tenant: named }, scope);
      if (typeof tenant !== "string") throw new Problem(scope ? "forbidden" : "invalid", tenant.reason);
      const flows = [...config.flows.values()];
      const policy = policyOfTenant(config.policy, tenant);
      const results = readEvents(files, { flows, type, subject, tenant, options, policy });
      if (preview) return send(results);
      const uploaded = await send(results, (incoming) =>
        intake({
          ...incoming,
          ...("event" in incoming &&
            isObject(incoming.event) && {
              event: { ...tenantField(config.rules, tenant), ...incoming.event },
            }),
          scope,
        }),
      );
      const { accepted, duplicate, failed } = uploaded;
      await logAction(db.sql, request.operator.name, "upload", {
        files: files.length,
        accepted,
        duplicate,
        failed,
      });
      return uploaded;
    },
  );
}

async function formOf(
  request: FastifyRequest,
): Promise<{ files: InputFile[]; fields: Record<string, string> }> {
  const files: InputFile[] = [];
  const fields = new Map<string, string>();
  let size = 0;
  for await (const part of request.parts()) {
    if (part.type === "field") {
      if (part.value) fields.set(part.fieldname, String(part.value));
      continue;
    }
    const bytes = await part.toBuffer();
    size += bytes.length;
    if (size > MAX_BYTES)
      throw new Problem("invalid", `The files are over ${MAX_MIB} MiB. Send them in parts.`);
    files.push({ name: part.filename || part.fieldname, bytes });
  }
  if (files.length === 0) throw new Problem("invalid", "The form holds no file.");
  return { files, fields: Object.fromEntries(fields) };
}

/** With no intake nothing is sent, and the receipts say only how the files were read. */
async function send(parcels: AsyncIterable<ReadResult>, intake?: Intake): Promise<Uploaded> {
  const uploaded: Uploaded = { accepted: 0, duplicate: 0, failed: 0, failures: [], receipts: [] };
  const receipts = new Map<string, FileReceipt>();
  function receiptOf({ files, roles }: ReadResult): FileReceipt {
    const key = JSON.stringify(files);
    const own = receipts.get(key) ?? { files, roles, accepted: 0, duplicate: 0, failed: 0, caseIds: [] };
    receipts.set(key, own);
    return own;
  }
  async function deliver(result: ReadResult): Promise<void> {
    const own = receiptOf(result);
    const answer =
      result.kind === "event"
        ? await intake?.({ event: result.event })
        : result.kind === "malformed" && intake
          ? await intake({ body: result.text, reason: result.reason })
          : result;
    if (!answer) return;
    for (const counts of [uploaded, own]) counts["reason" in answer ? "failed" : answer.status] += 1;
    if (!("reason" in answer)) own.caseIds = [...own.caseIds, answer.id].slice(0, MAX_CASES_LISTED);
    else if (uploaded.failed <= MAX_FAILURES_LISTED)
      uploaded.failures.push({ ...result, reason: answer.reason });
  }

  const window: ReadResult[] = [];
  try {
    for await (const result of parcels)
      if (window.push(result) >= WINDOW) await Promise.all(window.splice(0).map(deliver));
  } catch (error) {
    throw error instanceof ReadUsageError ? new Problem("invalid", error.message) : error;
  }
  await Promise.all(window.map(deliver));
  return { ...uploaded, receipts: [...receipts.values()] };
}
