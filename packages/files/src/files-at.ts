import { createReadStream } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { type InputFile, messageOf } from "@worthit/flow";
import { getStreamAsBuffer, MaxBufferError } from "get-stream";
import { isSystemFile } from "./file-kinds.ts";
import { type FileRefusal, MIB, refusal } from "./results.ts";

const MAX_FILE_MIB = 256;
const STANDARD_INPUT = "standard input";

const REASONS: Record<string, string> = {
  ENOENT: "There is no such file or folder.",
  ENOTDIR: "There is no such file or folder.",
  EACCES: "There is no permission to read it.",
};

type Found = InputFile | FileRefusal;

/** The files at the given paths, with each folder's files in order of name. `-` is standard input. */
export async function* filesAt(paths: string[]): AsyncIterable<Found> {
  const seen = new Set<string>();
  for (const path of paths) {
    if (path === "-") yield await fileFrom(STANDARD_INPUT, process.stdin);
    else yield* walk(path, seen, true);
  }
}

/** `seen` ends a loop of links, and keeps a file that is named twice from being read twice. */
async function* walk(path: string, seen: Set<string>, named: boolean): AsyncIterable<Found> {
  try {
    const found = await stat(path);
    if (!found.isFile() && !found.isDirectory()) {
      // A pipe that the user names is meant to be read. One that lies in a folder could block for ever.
      yield named
        ? await fileFrom(path, createReadStream(path))
        : refusal(path, "It is not an ordinary file.");
      return;
    }
    const real = await realpath(path);
    if (seen.has(real)) return;
    seen.add(real);

    if (found.isFile()) {
      yield await fileFrom(path, createReadStream(path));
      return;
    }
    const names = (await readdir(path)).filter((name) => !isSystemFile(name)).sort();
    if (named && names.length === 0) yield refusal(path, "The folder holds no files.");
    for (const name of names) yield* walk(join(path, name), seen, false);
  } catch (error) {
    yield unreadable(path, error);
  }
}

async function fileFrom(name: string, stream: AsyncIterable<Buffer>): Promise<Found> {
  try {
    return { name, bytes: await getStreamAsBuffer(stream, { maxBuffer: MAX_FILE_MIB * MIB }) };
  } catch (error) {
    if (error instanceof MaxBufferError)
      return refusal(name, `It is over ${MAX_FILE_MIB} MiB. Send it in parts.`);
    return unreadable(name, error);
  }
}

function unreadable(name: string, error: unknown): FileRefusal {
  const code = error instanceof Error && "code" in error ? String(error.code) : "";
  return refusal(name, REASONS[code] ?? `It cannot be read: ${messageOf(error)}`);
}
