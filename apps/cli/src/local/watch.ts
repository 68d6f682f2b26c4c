import { relative } from "node:path";
import type { Stoppable } from "@worthit/cases";
import { messageOf } from "@worthit/flow";
import { complain } from "../print/output.ts";

const SOURCE = /\.([cm]?[jt]s|jsonc?|md|txt)$/;
const NOT_SOURCE = /(^|[\\/])(node_modules|\.[^\\/.][^\\/]*)([\\/]|$)|\.test\.[cm]?[jt]s$/;
/** An editor's save, or a checkout, touches several files in a row. */
const SETTLING_MS = 150;

/** Calls `reload` after source files in the folder have changed, never twice at once. */
export async function watchSources(
  folder: string,
  reload: (file: string) => Promise<void>,
): Promise<Stoppable> {
  const { watch } = await import("chokidar");
  let timer: NodeJS.Timeout | undefined;
  let reloading = Promise.resolve();
  const watcher = watch(folder, {
    ignoreInitial: true,
    ignored: (path, stats) =>
      NOT_SOURCE.test(relative(folder, path)) || (stats?.isFile() === true && !SOURCE.test(path)),
  })
    .on("all", (event, path) => {
      if (event.endsWith("Dir")) return;
      clearTimeout(timer);
      timer = setTimeout(
        () => (reloading = reloading.then(() => reload(relative(folder, path)))),
        SETTLING_MS,
      );
    })
    .on("error", (error) => complain(`Some files cannot be watched: ${messageOf(error)}`));
  await new Promise<void>((resolve) => watcher.once("ready", resolve));
  return {
    async stop() {
      clearTimeout(timer);
      await Promise.all([watcher.close(), reloading]);
    },
  };
}
