import type { FileRef } from "@worthit/flow";
import { fileRefOf } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import { recordset } from "@worthit/ledger";
import { z } from "zod";
import { excludeErasure, lockForErasure } from "./intake/erased-events.ts";
import { transactionWithRetries } from "./postgres/group-commit.ts";
import { escapeText, unescapeText } from "./postgres/schema/columns.ts";
import type { Store } from "./store.ts";
import type { System } from "./system.ts";

export const MAX_FILE_BYTES = 32 * 1024 * 1024;
const MAX_FILES = 100;

const FileName = z.string().min(1).max(255);
const MediaType = z
  .string()
  .transform((text) => text.replace(/;.*/s, "").trim().toLowerCase().replace("image/jpg", "image/jpeg"))
  .pipe(
    z.string().regex(/^[\w.+-]{1,60}\/[\w.+-]{1,100}$/, 'expected a media type, such as "application/pdf"'),
  );

export interface NewFile extends FileRef {
  /** Absent for a file that is stored already. */
  content?: Buffer;
}

export const Upload = z
  .object({
    name: FileName,
    mediaType: MediaType,
    content: z
      .instanceof(Buffer)
      .refine(({ length }) => length > 0, "is empty")
      .refine(({ length }) => length <= MAX_FILE_BYTES, "is over the limit of 32 MiB"),
  })
  .transform(
    ({ name, mediaType, content }): NewFile => ({ ...fileRefOf(name, mediaType, content), content }),
  );

/** Node would skip what is not base64, and so store a damaged file. Line breaks are allowed, as in mail. */
const Base64 = z
  .string()
  .refine((text) => !/[^\w+/=\s-]/.test(text), "is not base64. Leave out any data: prefix")
  .transform((text) => Buffer.from(text, "base64"));

/** A file as an event names it: by the id of an upload, or with its content. */
export type GivenEventFile = NewFile | { id: string; name?: string | undefined };

export const EventFiles = z
  .array(
    z
      .object({
        id: z
          .string()
          .regex(/^[0-9a-f]{64}$/, "is not the id of an upload")
          .optional(),
        name: FileName.optional(),
        mediaType: z.string().optional(),
        base64: Base64.optional(),
      })
      .transform(({ id, name, mediaType, base64: content }, context): GivenEventFile => {
        if (id && !content) return { id, name };
        const { data, error } = Upload.safeParse({ name, mediaType, content: content ?? Buffer.alloc(0) });
        for (const { message, path } of error?.issues ?? [])
          context.addIssue({ code: "custom", message, path: path[0] === "content" ? ["base64"] : path });
        return data ?? z.NEVER;
      }),
  )
  .max(MAX_FILES);

/** Fills in the files that are given by id. Returns the index of the first that the tenant does not have, if there is one. */
export async function resolveFiles(
  sql: Sql,
  given: GivenEventFile[],
  tenant: string,
): Promise<NewFile[] | number> {
  const files: NewFile[] = [];
  for (const file of given) {
    const known = "mediaType" in file ? file : await storedFile(sql, file.id, tenant);
    if (!known) return files.length;
    files.push({ ...known, name: file.name ?? unescapeText(known.name) });
  }
  return files;
}

/** An upload that named no tenant becomes this one's, unless it has the file already. */
async function storedFile(sql: Sql, id: string, tenant: string): Promise<FileRef | undefined> {
  await sql`
    update worthit.file_uses set tenant = ${tenant} where file_id = ${id} and case_id is null and tenant is null
      and not exists (select from worthit.file_uses where file_id = ${id} and tenant = ${tenant})`;
  const [file] = await sql<FileRef[]>`
    select id, name, media_type, octet_length(content) as bytes from worthit.files join worthit.file_uses on file_id = id
    where id = ${id} and tenant = ${tenant} order by added_at desc limit 1`;
  return file;
}

export interface FileUse {
  file: NewFile;
  caseRowId: number | null;
  tenant: string | null;
}

export const refOf = ({ id, name, mediaType, bytes }: FileRef): FileRef => ({ id, name, mediaType, bytes });

/** Stores files for their cases, or with no case as uploads. The transaction must have excluded erasure. */
export async function keepFiles(sql: Sql, uses: FileUse[]): Promise<void> {
  if (uses.length === 0) return;
  const contents = new Map(
    uses.flatMap(({ file: { id, content } }) => (content ? [[id, content] as const] : [])),
  );
  for (const [id, content] of [...contents].sort(([a], [b]) => (a < b ? -1 : 1)))
    await sql`insert into worthit.files (id, content) values (${id}, ${content}) on conflict do nothing`;
  const rows = uses.map(({ file, caseRowId, tenant }) => ({
    tenant,
    file_id: file.id,
    case_id: caseRowId,
    name: escapeText(file.name),
    media_type: file.mediaType,
  }));
  await sql`
    insert into worthit.file_uses (file_id, case_id, tenant, name, media_type)
    select * from json_to_recordset(${recordset(rows)}::text::json) as r(file_id text, case_id bigint, tenant text, name text, media_type text)`;
}

export const uploadFile = (system: System, file: NewFile, tenant: string | null): Promise<FileRef> =>
  transactionWithRetries(system, async ({ sql }) => {
    await excludeErasure(sql);
    await keepFiles(sql, [{ file, caseRowId: null, tenant }]);
    return refOf(file);
  });

/** Undefined unless the file is that case's own, or of the case that it is a sample of. */
export async function readCaseFile(sql: Sql, caseRowId: number, id: string): Promise<Buffer | undefined> {
  const [file] = await sql<{ content: Buffer }[]>`
    select content from worthit.files
    where id = ${escapeText(id)} and exists (select from worthit.file_uses where file_id = id and case_id = (
      select coalesce(sample_of, c.id) from worthit.cases c where c.id = ${caseRowId}))`;
  return file?.content;
}

/** Deletes the cases' files, with their uploads, unless another case has the same. The transaction must hold the erasure lock. */
export async function deleteFilesOf(sql: Sql, caseRowIds: number[]): Promise<void> {
  const dropped = await sql<{ fileId: string }[]>`
    with dropped as (
      delete from worthit.file_uses where case_id = any(${caseRowIds}::bigint[]) returning file_id, tenant
    ), uploads as (
      delete from worthit.file_uses u using dropped d
      where u.file_id = d.file_id and u.case_id is null and coalesce(u.tenant, d.tenant) = d.tenant
    )
    select file_id from dropped`;
  await deleteUnused(
    sql,
    dropped.map(({ fileId }) => fileId),
  );
}

/** Deletes a tenant's uploads that no case has used. The transaction must hold the erasure lock. */
export async function deleteUploadsOf(sql: Sql, tenant: string): Promise<void> {
  const dropped = await sql<
    { fileId: string }[]
  >`delete from worthit.file_uses where case_id is null and tenant = ${tenant} returning file_id`;
  await deleteUnused(
    sql,
    dropped.map(({ fileId }) => fileId),
  );
}

async function deleteUnused(sql: Sql, ids: string[]): Promise<void> {
  await sql`delete from worthit.files where id = any(${ids}::text[]) and not exists (select from worthit.file_uses where file_id = id)`;
}

/** Forgets a page of uploads that are a week old. Returns whether there were any. */
export async function forgetOldUploads({ db }: Store): Promise<boolean> {
  const old = await db.sql<{ fileId: string }[]>`
    select file_id from worthit.file_uses where case_id is null and added_at < worthit.now() - interval '7 days' limit 50`;
  if (old.length === 0) return false;
  const ids = old.map(({ fileId }) => fileId);
  await db.transaction(async ({ sql }) => {
    await lockForErasure(sql);
    await sql`
      delete from worthit.file_uses
      where file_id = any(${ids}::text[]) and case_id is null and added_at < worthit.now() - interval '7 days'`;
    await deleteUnused(sql, ids);
  });
  return true;
}
