import type { Outcome } from "@worthit/store";

/** An outcome as the platform gets it: a CloudEvent. */
export interface Envelope {
  specversion: "1.0";
  id: string;
  source: "worthit";
  type: string;
  subject?: string;
  time: string;
  /** The models behind it were stand-ins. */
  simulated: boolean;
  data: Record<string, unknown>;
}

export function envelopeOf({ id, type, subject, createdAt, data }: Outcome, simulated: boolean): Envelope {
  const time = createdAt.toISOString();
  return {
    specversion: "1.0",
    id,
    source: "worthit",
    type,
    subject: subject ?? undefined,
    time,
    simulated,
    data,
  };
}
