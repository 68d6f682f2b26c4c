import { AsyncLocalStorage } from "node:async_hooks";

/** Says whose code is running. It follows a flow into every promise and timer that the flow starts. */
export interface Scope {
  /** The step whose task this is, or null in the flow's own body. */
  task: string | null;
  escaped(error: unknown): void;
}

export const scopes = new AsyncLocalStorage<Scope | undefined>();

/** Call this from a handler of uncaught errors. Returns true if a flow caused the error, whose case has then been told. */
export function blameCase(error: unknown): boolean {
  const scope = scopes.getStore();
  scope?.escaped(error);
  return scope !== undefined;
}
