import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { launch } from "../support/processes.ts";
import { until } from "../support/site.ts";

test("dev shows a flow's error, lives through a broken file, and reloads a saved one on the same servers", async () => {
  const cwd = await mkdtemp(join(tmpdir(), "worthit-dev-"));
  const save = (body) =>
    writeFile(
      join(cwd, "flow.ts"),
      `import { defineFlow, z } from "worthit";
       export const flow = defineFlow({ type: "own", data: z.unknown(), async run(_, { step }) { ${body} } });`,
    );
  await save('await step.sleep("s", "soon");');
  await writeFile(
    join(cwd, "worthit.config.ts"),
    'import { flow } from "./flow.js"; export default { flows: [flow] };',
  );
  const dev = launch(["dev"], { cwd, env: {} });
  onTestFinished(async () => {
    dev.child.kill("SIGINT");
    await dev.ended;
    await rm(cwd, { recursive: true, force: true });
  });
  const shows = (stream, text) => until(() => expect(dev.output[stream], dev.output.stderr).toMatch(text));
  await shows("stdout", "Ctrl-C");
  const [, url, token] = /POST (\S+) +\(bearer token (\S+)\)/.exec(dev.output.stdout);
  const post = (id) =>
    fetch(url, {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify({ id, type: "own" }),
    });

  await save('throw new Error("The total is missing");');
  await shows("stdout", "Reloaded, since flow.ts changed");
  await post("first");
  await shows(
    "stderr",
    /The own flow threw, in case first:\n +Error: The total is missing\n +at .*flow\.ts:2/,
  );

  await save("this is no code");
  await shows("stderr", "Not reloaded");
  await save('await step.reply("reply", { text: "Mended" });');
  await shows("stdout", /Reloaded[\s\S]*Reloaded/);
  await post("second");
  await until(async () =>
    expect((await launch(["cases"], { cwd, env: {} }).ended).stdout).toMatch(/first[\s\S]*second.*Mended/),
  );
});
