import { caseRowId, DEFAULT_TENANT, instant, now, worthit } from "@worthit/ledger";
import { index, text } from "drizzle-orm/pg-core";
import { anyText, bytes } from "./columns.ts";

/** Each file once, by the SHA-256 of its content. */
export const files = worthit.table("files", { id: text().primaryKey(), content: bytes().notNull() });

/** What keeps a file: a case that has it, or with no case an upload. A file goes with its last use. */
export const fileUses = worthit.table(
  "file_uses",
  {
    fileId: text().notNull(),
    caseRowId: caseRowId(),
    /** Null for an upload that named no tenant. The first tenant to use it then takes it. */
    tenant: text().default(DEFAULT_TENANT),
    name: anyText().notNull(),
    mediaType: text().notNull(),
    addedAt: instant().notNull().default(now),
  },
  (use) => [
    index("file_uses_of_file").on(use.fileId, use.caseRowId),
    index("file_uses_of_case").on(use.caseRowId, use.addedAt),
  ],
);
