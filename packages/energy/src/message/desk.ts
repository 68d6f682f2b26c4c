import type { Steps } from "@worthit/engine";
import type { Grounds } from "./complaint.ts";
import type { Turn } from "./shown.ts";
import type { Voice } from "./texts.ts";

/** What each ending of a case needs: its steps, how to write to the member, and what is known so far. */
export interface Desk extends Voice {
  step: Steps;
  subject: string | null;
  receivedAt: Date;
  timeZone: string;
  thread: Turn[];
  grounds?: Grounds;
}
