import { expect, test } from "vitest";
import { BILL_QUESTION, messageEvent, routeTo } from "../support/messages.ts";
import { openReceiver } from "../support/receiver.ts";
import { openSite } from "../support/site.ts";

/** Sends the events through a process for each queue, stops them, and returns what a collector then has. */
async function traced(events, variablesFor, { queues = ["fast", "expensive"], answer } = {}) {
  const collector = await openReceiver(answer);
  const site = await openSite({ script: routeTo("model") });
  const env = variablesFor(new URL(collector.url).origin);
  const workers = await Promise.all(queues.map((queue) => site.spawn(["worker", queue], env)));
  await site.run(["ingest"]);
  await site.push(...events);
  await site.rests(events.length);
  if (queues.includes("nightly")) await site.night();
  expect(await site.rests(events.length)).toEqual({ done: events.length });
  const ends = await Promise.all(workers.map((worker) => worker.signal("SIGTERM")));
  expect(ends.map(({ code }) => code)).toEqual(queues.map(() => 0));

  const spans = collector.requests
    .flatMap(({ body }) => JSON.parse(body).resourceSpans)
    .flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans));
  const roots = spans.filter(({ parentSpanId }) => !parentSpanId);
  const treeOf = ({ traceId, spanId, name }) => [
    name,
    ...spans
      .filter((span) => span.traceId === traceId && span.parentSpanId === spanId)
      .sort((a, b) => Number(a.startTimeUnixNano) - Number(b.startTimeUnixNano))
      .map(treeOf),
  ];
  const caseOf = ({ attributes }) =>
    attributes.find(({ key }) => key === "worthit.case.id").value.stringValue;
  const trees = Object.fromEntries(roots.map((root) => [caseOf(root), treeOf(root)]));
  return { requests: collector.requests, spans, trees, logs: ends.map(({ stderr }) => stderr).join("") };
}

const BY_DAY = [
  "case message",
  ["run fast", ["triage jev-latest"]],
  ["run expensive", ["chat claude-haiku-5-5"]],
];

test("one trace follows a case across processes, queues and the night, with nothing of the member's", async () => {
  const { requests, spans, trees } = await traced(
    [messageEvent("day"), messageEvent("night", undefined, { defer: true })],
    (origin) => ({
      OTEL_EXPORTER_OTLP_ENDPOINT: origin,
      OTEL_EXPORTER_OTLP_HEADERS: "x-team=energy",
      OTEL_SERVICE_NAME: "back-office",
    }),
    { queues: ["fast", "expensive", "nightly"] },
  );
  expect(trees.day).toEqual(BY_DAY);
  expect(trees.night).toEqual(expect.arrayContaining([["batch claude-haiku-5-5"], ["run nightly"]]));
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(2);
  expect(requests[0]).toMatchObject({ path: "/v1/traces", headers: { "x-team": "energy" } });

  const sent = requests.map(({ body }) => body).join("");
  expect(sent).toContain("back-office");
  for (const secret of [BILL_QUESTION.slice(0, 9), "member-", "Răspuns", "simulated-"])
    expect(sent).not.toContain(secret);
});

test("sampling keeps or drops a case's trace whole", async () => {
  const events = Array.from({ length: 40 }, (_, index) => messageEvent(`m-${index}`));
  const { spans, trees } = await traced(events, (origin) => ({
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${origin}/spans`,
    OTEL_TRACES_SAMPLER: "parentbased_traceidratio",
    OTEL_TRACES_SAMPLER_ARG: "0.5",
  }));
  const kept = Object.values(trees);
  expect(kept.length).toBeGreaterThan(0);
  expect(kept.length).toBeLessThan(events.length);
  expect(kept).toEqual(kept.map(() => BY_DAY));
  expect(spans).toHaveLength(5 * kept.length);
});

test.each([
  { OTEL_SDK_DISABLED: "true" },
  { OTEL_TRACES_EXPORTER: "none" },
  { OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" },
])("%o sends nothing", async (off) => {
  const { requests } = await traced([messageEvent("m-1")], (origin) => ({
    OTEL_EXPORTER_OTLP_ENDPOINT: origin,
    ...off,
  }));
  expect(requests).toEqual([]);
});

test("a collector that refuses spans is logged, and holds up neither work nor the stop", async () => {
  const { logs } = await traced(
    [messageEvent("m-1")],
    (origin) => ({ OTEL_EXPORTER_OTLP_ENDPOINT: origin }),
    {
      answer: () => ({ status: 400 }),
    },
  );
  expect(logs).toContain("The collector did not take some spans");
});
