import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { toMs } from "@worthit/flow";
import { QUEUES } from "@worthit/ledger";
import { chatTimeoutMs } from "@worthit/providers";
import { loadConfig } from "@worthit/sdk/config";
import postgres from "postgres";
import { expect, onTestFinished, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { blocksOf } from "../package/project.ts";
import { openSite } from "../support/site.ts";
import { monitorUrlOf, openBusySite } from "../support/watch.ts";

const read = (file) => readFileSync(`infra/${file}`, "utf8");
const { services } = parse(read("compose.yaml"), { merge: true });
const manifests = parse(read("kubernetes/kustomization.yaml")).resources.flatMap((file) =>
  parseAllDocuments(read(`kubernetes/${file}`)).map((document) => document.toJS()),
);
const find = (kind, role) =>
  manifests.find((one) => one.kind === kind && one.metadata.name === `worthit-${role}`).spec;

test("KEDA's queries count runnable cases alone, as the role that the docs make", async () => {
  const { site } = await openBusySite();
  const password = randomBytes(12).toString("hex");
  const { code } = (await blocksOf("operating/deploying.md")).find(({ language }) => language === "sql");
  await site.sql.unsafe(code.replace("PASSWORD", password));
  const url = Object.assign(new URL(site.env.DATABASE_URL), { username: "worthit_scaler", password });
  const scaler = postgres(url.href, { max: 1 });
  onTestFinished(() => scaler.end());

  const backlog = async (queue) =>
    Number((await scaler.unsafe(find("ScaledObject", queue).triggers[0].metadata.query))[0].count);
  expect(await Promise.all(QUEUES.map(backlog))).toEqual([2, 1, 0]);
  // Deferred work adds no worker even once it is due.
  await site.sql`update worthit.cases set wake_at = worthit.now() where state = 'deferred'`;
  expect(await backlog("nightly")).toBe(0);
  await expect(scaler`select data from worthit.cases`).rejects.toThrow("permission denied");
});

test.each(QUEUES)("the %s worker can be scaled, and has time for its longest call", async (queue) => {
  const stoppingMs = chatTimeoutMs(await loadConfig("infra/app/worthit.config.json")) + 40_000;
  expect(find("Deployment", queue).template.spec.terminationGracePeriodSeconds * 1000).toBeGreaterThan(
    stoppingMs,
  );
  expect(toMs(services[queue].stop_grace_period)).toBeGreaterThan(stoppingMs);
  expect(find("ScaledObject", queue)).toMatchObject({
    scaleTargetRef: { name: `worthit-${queue}` },
    minReplicaCount: 1,
  });
  expect(find("Deployment", queue)).not.toHaveProperty("replicas");
  expect(services[queue]).not.toHaveProperty("ports");
});

test.each(["ingest", ...QUEUES, "console"])(
  "%s starts by its manifest, and answers its probes",
  async (name) => {
    const [container] = find("Deployment", name).template.spec.containers;
    expect(container.args.slice(0, services[name].command.length)).toEqual(services[name].command);
    const metrics = container.ports.find((port) => port.name === "metrics");
    expect(read("Dockerfile")).toContain(`WORTHIT_METRICS_PORT=${metrics.containerPort}\n`);

    // Only the workers are given the providers' keys.
    const hasKeys = container.envFrom.some(({ secretRef }) => secretRef.name === "worthit-providers");
    const role = await (await openSite()).spawn(
      [...container.args, ...(QUEUES.includes(name) ? [] : ["--host", "127.0.0.1", "--port", "0"])],
      {
        WORTHIT_METRICS_PORT: "0",
        ...(hasKeys ? {} : { TYPESAFE_API_KEY: "", ANTHROPIC_API_KEY: "" }),
      },
    );
    const url = await monitorUrlOf(role);
    for (const { httpGet } of [container.startupProbe, container.livenessProbe, container.readinessProbe]) {
      expect(httpGet.port).toBe("metrics");
      expect((await fetch(url + httpGet.path)).status).toBe(200);
    }
  },
);

test("nothing has a default password, and Redis keeps what it is given", () => {
  const substitutions = read("compose.yaml").match(/\${.*?}/g);
  expect(substitutions.filter((one) => !/^\${\w+:\?/.test(one))).toEqual([]);
  expect(services.postgres.environment.POSTGRES_PASSWORD).toMatch(/^\${/);
  expect(services.redis.command.join(" ")).toMatch(
    /--appendonly yes --maxmemory-policy noeviction --requirepass \${/,
  );
  expect(manifests.map(({ kind }) => kind)).not.toContain("Secret");
});
