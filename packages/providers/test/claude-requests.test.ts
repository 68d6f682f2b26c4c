import { afterEach, expect, test, vi } from "vitest";
import { createClaude } from "../src/claude/index.ts";
import { call, claudeOn, claudeReply, claudeRequest, KEY } from "./fixtures.ts";
import { reply, serve } from "./server.ts";

const schema = { type: "object", properties: {}, additionalProperties: false };
const plain = { model: "claude-haiku-5-5", max_tokens: 500, messages: claudeRequest.messages };
const foundry = { via: "foundry", deployments: { "claude-haiku-5-5": "support-haiku" } };

async function sent(change, access) {
  const { claude, seen } = await claudeOn(reply(200, { ...claudeReply, model: "support-haiku" }), access);
  const attempt = await claude.ask({ ...claudeRequest, ...change }, call);
  return { ...seen[0], body: JSON.parse(seen[0].text), attempt, claude };
}

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test("a plain request carries the key, the hold and nothing that was not asked for", async () => {
  const { url, headers, body } = await sent({ tools: [], toolChoice: "none" });
  expect(url).toBe("/v1/messages");
  expect(headers).toMatchObject({
    authorization: `Bearer ${KEY}`,
    "anthropic-version": "2026-10-21",
    "x-worthit-hold": "hold-1",
  });
  expect(body).toEqual(plain);
});

test("every option has its place, and a long answer is asked for as a stream", async () => {
  const tools = [{ name: "look_up", description: "Finds a room", inputSchema: schema }];
  const { body } = await sent(
    { maxTokens: 64_000, system: "Be brief", effort: "low", outputSchema: schema, tools, toolChoice: "none" },
    { region: "us" },
  );
  expect(body).toEqual({
    ...plain,
    max_tokens: 64_000,
    stream: true,
    system: "Be brief",
    output_config: { effort: "low", format: { type: "json_schema", schema } },
    inference_geo: "us",
    tools: [{ name: "look_up", description: "Finds a room", input_schema: schema }],
    tool_choice: { type: "none" },
  });
});

test.each(["claude-haiku-4-5", "claude-haiku-4-5-20251001"])("%s gets no effort or region", async (model) => {
  expect((await sent({ model, effort: "low" }, { region: "us" })).body).toEqual({ ...plain, model });
});

test("Foundry is asked for the deployment, and charged as the model in the configured region", async () => {
  const { headers, body, attempt, claude } = await sent({}, { ...foundry, region: "us" });
  expect(headers["x-api-key"]).toBe(KEY);
  expect(body).toEqual({ ...plain, model: "support-haiku" });
  expect(attempt).toMatchObject({ model: "claude-haiku-5-5", charge: { usage: { regional: true } } });
  expect(claude.batches).toBeNull();
});

test("a model with no deployment goes by its own id, and a 404 names the setting", async () => {
  const { claude, seen } = await claudeOn(reply(404, { error: { code: "DeploymentNotFound" } }), foundry);
  const { result } = await claude.ask({ ...claudeRequest, model: "claude-sonnet-5" }, call);
  expect(JSON.parse(seen[0].text).model).toBe("claude-sonnet-5");
  expect(result.failure.message).toContain("claude.deployments");
});

test.each([undefined, "not/a/name"])("Foundry refuses the resource %s", (resource) => {
  expect(() => createClaude({ ...foundry, apiKey: KEY, resource })).toThrow("ANTHROPIC_FOUNDRY_RESOURCE");
});

test.each([{ via: "anthropic" }, foundry])(
  "through $via, the environment changes nothing",
  async (access) => {
    const other = await serve(reply(200, claudeReply));
    for (const [name, value] of Object.entries({
      ANTHROPIC_BASE_URL: other.url,
      ANTHROPIC_FOUNDRY_BASE_URL: other.url,
      ANTHROPIC_API_KEY: "ambient",
      ANTHROPIC_AUTH_TOKEN: "ambient",
      ANTHROPIC_PROFILE: "ambient",
      ANTHROPIC_FOUNDRY_API_KEY: "ambient",
      ANTHROPIC_FOUNDRY_RESOURCE: "ambient",
      ANTHROPIC_CUSTOM_HEADERS: "x-extra: ambient\nauthorization: ambient",
      ANTHROPIC_LOG: "debug",
    })) {
      vi.stubEnv(name, value);
    }
    const logs = ["debug", "info", "warn", "error"].map((level) => vi.spyOn(console, level));

    const { headers } = await sent({}, access);
    expect(JSON.stringify(headers)).not.toContain("ambient");
    expect(other.seen).toHaveLength(0);
    for (const log of logs) expect(log).not.toHaveBeenCalled();
  },
);

test("a workspace is named on calls and on batches", async () => {
  const { claude, seen } = await claudeOn(reply(200, claudeReply), { workspaceId: "wrkspc_1" });
  await claude.ask(claudeRequest, call);
  await claude.batches.create([{ holdId: "h", request: claudeRequest }], 1000);
  expect(seen.map(({ headers }) => headers["anthropic-workspace-id"])).toEqual(["wrkspc_1", "wrkspc_1"]);
});

test.each([
  ["claude-sonnet-4-6", "xhigh", "high", "us"],
  ["claude-opus-4-5", "max", "high", undefined],
  ["claude-opus-4-7", "xhigh", "xhigh", "us"],
])("%s is asked for %s effort as %s, with the region %s", async (model, effort, taken, region) => {
  const { body } = await sent({ model, effort }, { region: "us" });
  expect([body.output_config.effort, body.inference_geo]).toEqual([taken, region]);
});
