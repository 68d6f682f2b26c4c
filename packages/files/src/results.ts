import type { Reading } from "@worthit/flow";

/** A file that goes no further, and why. The reason does not repeat the file's name. */
export interface FileRefusal {
  kind: "refused";
  files: string[];
  reason: string;
}

/** What became of a file, of one of its lines, or of several files that belong together. */
export type ReadResult = Pick<Reading, "files" | "roles"> &
  (
    | { kind: "event"; event: unknown; line?: number }
    | { kind: "malformed"; text: string; reason: string; line?: number }
    | { kind: "unpaired" | "refused"; reason: string }
  );

export const refusal = (name: string, reason: string): FileRefusal => ({
  kind: "refused",
  files: [name],
  reason,
});

export const MIB = 2 ** 20;
