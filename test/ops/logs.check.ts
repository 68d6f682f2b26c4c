import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { messageEvent, routeTo } from "../support/messages.ts";
import { jsonLines } from "../support/processes.ts";
import { openReceiver } from "../support/receiver.ts";
import { openSite, until } from "../support/site.ts";

/** In every text, subject, key, token and password below, and so in no log. */
const MARK = "zqmarkqz";
const DEBUG = { WORTHIT_LOG_LEVEL: "debug" };
const marked = (id) => messageEvent(id, `De ce plătesc atât? ${MARK}`, { subject: MARK });

const logs = (role, message) =>
  until(() => {
    const line = jsonLines(role.output.stderr).find(({ msg }) => msg.startsWith(message));
    expect(line, role.output.stderr).toBeDefined();
    return line;
  });

function expectClean(site, { stdout, stderr }) {
  expect(stdout).toBe("");
  expect(stderr).not.toContain(MARK);
  for (const url of [site.env.DATABASE_URL, site.env.REDIS_URL])
    expect(stderr).not.toContain(new URL(url).password);
}

test("a provider and a webhook that echo all they are sent", async () => {
  const statuses = [422, 400, 500, 200, 401];
  const echo = await openReceiver(({ headers, body, path }) => {
    const message = `${body} ${JSON.stringify(headers)}`;
    const status = path.startsWith("/v1") ? (statuses.shift() ?? 401) : 500;
    return {
      status,
      body: JSON.stringify({ type: "error", detail: message, error: { type: "api_error", message } }),
    };
  });
  const site = await openSite();
  const { origin } = new URL(echo.url);
  const role = await site.spawn(["start", "--port", "0", "--console-port", "0"], {
    ...DEBUG,
    TYPESAFE_BASE_URL: origin,
    TYPESAFE_API_KEY: `simulated-${MARK}`,
    ANTHROPIC_BASE_URL: origin,
    ANTHROPIC_API_KEY: `simulated-${MARK}`,
    WORTHIT_INGEST_TOKEN: MARK,
    WORTHIT_WEBHOOK_URL: `${origin.replace("//", `//user:${MARK}@`)}/${MARK}`,
    WORTHIT_WEBHOOK_SECRET: `whsec_${MARK.repeat(6)}`,
  });
  await site.push(`{ ${MARK}`, { id: "bad", type: MARK }, ...["m-1", "m-2", "m-3"].map(marked));
  await site.rests(3);
  expect((await logs(role, "A delivery to webhook.url failed")).err.message).toBe("The answer was HTTP 500.");

  const ended = await role.signal("SIGTERM");
  expectClean(site, ended);
  const failures = jsonLines(ended.stderr).filter(({ msg }) => msg === "A call failed");
  expect(new Set(failures.map(({ caseId }) => caseId))).toEqual(new Set(["m-1", "m-2", "m-3"]));
  expect(failures.map(({ model }) => model)).toContain("claude-haiku-5-5");
});

test("a Postgres whose errors quote the row", async () => {
  const site = await openSite({ script: routeTo("template") });
  const role = await site.spawn(["start", "--port", "0", "--console-port", "0"], DEBUG);
  await site.sql.unsafe(`
    create function quote() returns trigger language plpgsql as $$ begin perform new.data::text::int; end $$;
    create trigger inserted before insert on worthit.cases for each row when (new.event_id = 'unstored')
      execute function quote();
    create trigger updated before update on worthit.cases for each row when (new.state = 'done')
      execute function quote()`);

  await site.push(marked("unstored"), marked("unfinished"));
  const headers = { authorization: `Bearer ${site.env.WORTHIT_INGEST_TOKEN}` };
  await fetch(`${role.url}/v1/events`, { method: "POST", headers, body: JSON.stringify(marked("unstored")) });
  const err = { type: "PostgresError", code: "22P02" };
  expect(await logs(role, "An event could not be stored")).toMatchObject({ err });
  expect(await logs(role, "A request's events could not be stored")).toMatchObject({ err });
  expect(await logs(role, "A job failed")).toMatchObject({ caseId: "unfinished", err });
  expectClean(site, await role.signal("SIGTERM"));
});

test("a flow that throws the member's text, in its run and out of it", async () => {
  const site = await openSite();
  await writeFile(
    join(site.folder, "careless.ts"),
    `import { defineFlow, z } from "worthit";
     const careless = defineFlow({
       type: "careless", queue: "expensive", data: z.object({ text: z.string(), stray: z.boolean() }),
       async run({ data }) {
         const error = new Error(data.text + "\\n    at " + data.text + ":1:1");
         if (!data.stray) throw error;
         void Promise.reject(error);
       },
     });
     export default { flows: [careless], redisPrefix: "${site.system.config.redisPrefix}" };`,
  );
  const role = await site.spawn(
    ["start", "--port", "0", "--console-port", "0", "--config", "careless.ts"],
    DEBUG,
  );
  const at = expect.stringContaining("careless.ts");

  await site.push({ id: "thrown", type: "careless", data: { text: MARK, stray: false } });
  expect(await logs(role, "A flow threw")).toMatchObject({ caseId: "thrown", at });
  await site.push({ id: "stray", type: "careless", data: { text: MARK, stray: true } });
  expect(await logs(role, "Nothing caught an error")).toMatchObject({ caseId: "stray", at });
  const ended = await role.signal("SIGTERM");
  expect(ended.code).toBe(0);
  expectClean(site, ended);
});

test.each(["DATABASE_URL", "REDIS_URL"])(
  "a wrong password in %s, or one that breaks the URL",
  async (name) => {
    const site = await openSite();
    for (const password of [MARK, `${MARK}%zz`]) {
      const url = site.env[name].replace(new URL(site.env[name]).password, password);
      const ended = await site.cli(["worker", "fast"], { env: { [name]: url } });
      expect(ended.code).not.toBe(0);
      expectClean(site, ended);
    }
  },
);
