// llama.cpp's server is real code that was not written here. Its model is random, so only forms and counts are checked.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { flowOf, ownEvent, question } from "../support/flows.ts";
import { openSite, until } from "../support/site.ts";
import { freePort } from "./managed-servers.ts";
import { tinyModel } from "./tiny-model.ts";

async function startLlama() {
  const folder = await mkdtemp(join(tmpdir(), "worthit-llama-"));
  await writeFile(join(folder, "tiny.gguf"), tinyModel());
  const port = await freePort();
  const options = `--offline --chat-template chatml --model tiny.gguf --metrics --parallel 1 --threads 1 --host 127.0.0.1 --port ${port}`;
  const server = spawn("llama-server", options.split(" "), {
    cwd: folder,
    env: { PATH: process.env.PATH },
    stdio: "ignore",
  });
  onTestFinished(async () => {
    server.kill("SIGKILL");
    await rm(folder, { recursive: true });
  });
  await once(server, "spawn");
  const url = `http://127.0.0.1:${port}`;
  await until(async () => expect((await fetch(`${url}/health`)).status).toBe(200));
  const counter = async (name) =>
    Number(new RegExp(`^llamacpp:${name} (\\S+)`, "m").exec(await (await fetch(`${url}/metrics`)).text())[1]);
  return { url, counter };
}

const Verdict = z.object({
  kind: z.enum(["refund", "question"]),
  urgent: z.boolean(),
  by: z.enum(["mail"]).optional(),
});
const flow = flowOf(async ({ id, data: { typed } }, { step }) => {
  const answer = await step.ask(
    "read",
    question(`Factura ${id} e greșită`, {
      system: "Sort the mail.",
      maxTokens: typed ? 400 : 12,
      schema: typed ? Verdict : undefined,
    }),
  );
  await step.note("result", { result: answer.ok ? { value: answer.value } : { reason: answer.reason } });
});

test.each([
  [
    "OpenAI's",
    "local",
    (url) => ({ providers: { local: { kind: "openai", baseUrl: `${url}/v1`, server: "llama.cpp" } } }),
    () => ({}),
  ],
  [
    "Anthropic's",
    "claude",
    () => ({}),
    (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "simulated-key" }),
  ],
])(
  "through %s API, the ledger has the tokens that llama.cpp counted",
  async (_, provider, configAt, envAt) => {
    const { url, counter } = await startLlama();
    const prices = { tiny: { provider, input: 1, output: 2 } };
    const site = await openSite({
      config: {
        flows: [flow],
        ...configAt(url),
        prices,
        models: {
          ...Object.fromEntries(["triage", "answer", "analysis", "agent"].map((role) => [role, "tiny"])),
          triageFallback: null,
          fallback: null,
        },
      },
    });
    await site.run(["ingest", "fast", "expensive"], { env: envAt(url) });
    await site.push(ownEvent("plain"), ...["a", "b", "c"].map((id) => ownEvent(id, { typed: true })));
    expect(await site.rests(4)).toEqual({ done: 4 });

    // The server holds a model to a schema only on OpenAI's route.
    if (provider === "local")
      for (const id of ["a", "b", "c"])
        expect(Verdict.safeParse((await site.case(id)).result.value).error).toBeUndefined();
    const rows = await site.ledger();
    const sum = (field) => rows.reduce((total, row) => total + row[field], 0);
    expect(rows.map(({ kind }) => kind)).toEqual(Array(4).fill("call"));
    // The server's counter leaves out what it read from its cache.
    expect([sum("inputTokens"), sum("outputTokens")]).toEqual([
      await counter("prompt_tokens_total"),
      await counter("tokens_predicted_total"),
    ]);
    expect(sum("cacheReadTokens")).toBeGreaterThan(0);
    expect(
      await site.sql`select from worthit.holds h join worthit.ledger l on l.hold_id = h.id where l.cost_usd > h.amount_usd`,
    ).toHaveLength(0);
  },
);
