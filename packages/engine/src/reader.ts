/** A file that someone sent. One from a folder or a ZIP is named by its path through them. */
export interface InputFile {
  name: string;
  bytes: Uint8Array;
}

/** What became of one file, or of several that belong together. */
export type Reading = { files: string[] } & (
  | { kind: "event"; id: string; subject?: string; data: unknown }
  /** It needs a partner, which was not among the files. */
  | { kind: "unpaired"; reason: string }
  | { kind: "refused"; reason: string }
);

export interface ReadContext<Settings = unknown> {
  /** The reader's own options that were given, by name. */
  options: Record<string, string | undefined>;
  settings: Settings;
  timeZone: string;
}

export interface Reader<Settings = unknown> {
  /** What a file may not say, by name, with a line of help. `worthit send` takes each as `--name VALUE`. */
  options?: Record<string, string>;
  /** Whether a file is plainly this flow's, so that it can be sent without `--type`. */
  recognises?(file: InputFile): boolean;
  /** An event's id should follow from the files' content, so that sending them twice opens one case. */
  read(files: InputFile[], context: ReadContext<Settings>): Iterable<Reading> | AsyncIterable<Reading>;
}
