import { messageOf } from "@worthit/engine/runtime";

export interface Finding {
  status: "ok" | "warning" | "fault" | "skipped";
  message: string;
  /** What to do, unless nothing is wrong or the message says it. */
  remedy: string | null;
}

export interface Check extends Finding {
  code: string;
}

export const ok = (message: string): Finding => ({ status: "ok", message, remedy: null });
export const skipped = (message: string): Finding => ({ status: "skipped", message, remedy: null });
export const warning = (message: string, remedy: string): Finding => ({ status: "warning", message, remedy });
export const fault = (message: string, remedy: string): Finding => ({ status: "fault", message, remedy });

/** worthit's own errors say what to do. */
export const faultOf = (error: unknown): Finding => ({
  status: "fault",
  message: messageOf(error),
  remedy: null,
});
