import { openIntake, type Stoppable, type System } from "@worthit/cases";
import { type HttpOptions, startHttp } from "./http.ts";
import { startStreamReader } from "./stream.ts";

/** Takes events from the stream, and over HTTP too if that is set up. */
export async function startIngest(
  system: System,
  http: HttpOptions | null,
): Promise<Stoppable & { url?: string }> {
  const intake = openIntake(system);
  const server = http && (await startHttp(system, intake, http));
  const reader = await startStreamReader(system, intake);
  system.log.info(
    { stream: system.keys.events, http: server?.url ?? "off: no WORTHIT_INGEST_TOKEN" },
    "Ingest is ready",
  );
  return { url: server?.url, stop: async () => void (await Promise.all([server?.stop(), reader.stop()])) };
}
