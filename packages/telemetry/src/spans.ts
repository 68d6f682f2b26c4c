import { hash } from "node:crypto";
import {
  type Attributes,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  TraceFlags,
  trace,
} from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from "@opentelemetry/resources";
import {
  BatchSpanProcessor,
  type SpanExporter,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from "@opentelemetry/sdk-trace";
import {
  isSimulated,
  type ObservedCase,
  type Observer,
  type Stoppable,
  type System,
  throttledWarning,
  within,
} from "@worthit/cases";
import { promptTokensOf } from "@worthit/ledger";
import type { Attempt, ModelCatalog } from "@worthit/providers";
import { findModel } from "@worthit/providers";

/** A span that has just ended. `key` and `under` name it and its parent among its case's spans. */
interface EndedSpan {
  caseRowId: number;
  key: string;
  under?: string;
  name: string;
  kind: SpanKind;
  elapsedMs: number;
  failed: boolean;
  attributes: Attributes;
}

const ROOT = "case";
const LAST_EXPORT_MS = 2000;

/**
 * Records one trace for each case, with a span for each run and each call. No context travels with a job. Every id
 * is a hash of the installation's id and the case's, so all processes arrive at the same trace, and at the same
 * sampling decision.
 */
export function startSpans(system: System, sampledShare: number): Stoppable {
  const next = { traceId: "", spanId: "" };
  const provider = new TracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ "service.name": "worthit" }))
      .merge(detectResources({ detectors: [envDetector] })),
    sampler: new TraceIdRatioBasedSampler(sampledShare),
    idGenerator: { generateTraceId: () => next.traceId, generateSpanId: () => next.spanId },
    spanProcessors: [new BatchSpanProcessor({ exporter: exporterOf(system), scheduledDelayMillis: 1000 })],
  });
  const tracer = provider.getTracer("worthit");

  function record({ caseRowId, key, under, name, kind, elapsedMs, failed, attributes }: EndedSpan): void {
    const traceId = hash("sha256", `${system.installation.id}/${caseRowId}`).slice(0, 32);
    const idOf = (key: string): string => hash("sha256", `${traceId}/${key}`).slice(0, 16);
    const parent = under && { traceId, spanId: idOf(under), traceFlags: TraceFlags.SAMPLED };
    Object.assign(next, { traceId, spanId: idOf(key) });
    const now = Date.now();
    const span = tracer.startSpan(
      name,
      {
        kind,
        startTime: now - elapsedMs,
        attributes: { ...attributes, "worthit.simulated": isSimulated(system) },
      },
      parent ? trace.setSpanContext(ROOT_CONTEXT, parent) : ROOT_CONTEXT,
    );
    if (failed) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end(now);
  }

  system.observers.push(spanObserver(system.config, record));
  // A collector that is away has been logged, and must not fail the process's stop.
  return { stop: async () => void (await within(LAST_EXPORT_MS, Promise.allSettled([provider.shutdown()]))) };
}

const runKey = ({ epoch }: ObservedCase): string => `run/${epoch}`;

function spanObserver(catalog: ModelCatalog, record: (span: EndedSpan) => void): Observer {
  return {
    ran({ case: row, queue, to, threw, elapsedMs }) {
      const about = { "worthit.case.id": row.eventId, "worthit.flow": row.type };
      record({
        caseRowId: row.id,
        key: runKey(row),
        under: ROOT,
        name: `run ${queue}`,
        kind: SpanKind.CONSUMER,
        elapsedMs,
        failed: threw,
        attributes: { ...about, "worthit.queue": queue, "worthit.to": to },
      });
      if (to !== "done") return;
      record({
        caseRowId: row.id,
        key: ROOT,
        name: `case ${row.type}`,
        kind: SpanKind.INTERNAL,
        elapsedMs: Math.max(elapsedMs, Date.now() - row.receivedAt.getTime()),
        failed: false,
        attributes: { ...about, "worthit.route": row.route ?? undefined },
      });
    },
    called({ case: row, step, holdId, model, attempt, elapsedMs }) {
      const call = callOf(catalog, holdId, model, attempt);
      const attributes = { ...call.attributes, "worthit.step": step };
      record({
        ...call,
        caseRowId: row.id,
        under: runKey(row),
        elapsedMs,
        attributes,
      });
    },
    batchAnswered({ hold: { caseRowId, holdId, model }, attempt, elapsedMs }) {
      record({
        ...callOf(catalog, holdId, model, attempt),
        caseRowId,
        under: ROOT,
        name: `batch ${model}`,
        elapsedMs,
      });
    },
  };
}

/** The names follow OpenTelemetry's conventions for generative AI. */
function callOf(
  catalog: ModelCatalog,
  holdId: string,
  model: string,
  { result, charge }: Attempt<unknown>,
): Pick<EndedSpan, "key" | "name" | "kind" | "failed" | "attributes"> {
  const usage = "usage" in charge ? charge.usage : undefined;
  const provider = findModel(catalog, model)?.provider;
  const operation = provider?.kind ?? "chat";
  return {
    key: holdId,
    name: `${operation} ${model}`,
    kind: SpanKind.CLIENT,
    failed: !result.ok,
    attributes: {
      "worthit.hold.id": holdId,
      "gen_ai.request.model": model,
      "gen_ai.operation.name": operation,
      "gen_ai.provider.name": provider?.traceName,
      "gen_ai.usage.input_tokens": usage && promptTokensOf(usage),
      "gen_ai.usage.cache_read.input_tokens": usage && (usage.cacheReadTokens ?? 0),
      "gen_ai.usage.cache_creation.input_tokens":
        usage && (usage.cacheWrite5mTokens ?? 0) + (usage.cacheWrite1hTokens ?? 0),
      "gen_ai.usage.output_tokens": usage?.outputTokens,
      "error.type": result.ok ? undefined : result.failure.kind,
    },
  };
}

/** The exporter reads its address, headers, certificates and time-out from the standard variables. */
function exporterOf({ log }: System): SpanExporter {
  const otlp = new OTLPTraceExporter();
  const warn = throttledWarning(log, "The collector did not take some spans, and they are dropped");
  return {
    export: (spans, done) =>
      otlp.export(spans, (result) => {
        if (result.error) warn(result.error);
        done(result);
      }),
    shutdown: () => otlp.shutdown(),
  };
}
