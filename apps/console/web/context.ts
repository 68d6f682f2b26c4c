import { createContext, use } from "react";
import type { Session } from "../src/shapes/overview.ts";
import type { Formats } from "./formats.ts";
import type { Words } from "./words/en.ts";

export interface Desk {
  session: Session;
  may: { approve: boolean; administer: boolean };
  t: Words;
  f: Formats;
  /** Tells the operator what has just happened, wherever they go next. */
  announce(message: string): void;
}

export const DeskContext = createContext<Desk | null>(null);

/** What a flow says of the consequences of an operator's actions. */
export const useExplanations = (type: string): Session["flows"][number]["explain"] =>
  useDesk().session.flows.find((flow) => flow.type === type)?.explain ?? {};

export function useDesk(): Desk {
  const desk = use(DeskContext);
  if (!desk) throw new Error("useDesk was called outside the app.");
  return desk;
}
