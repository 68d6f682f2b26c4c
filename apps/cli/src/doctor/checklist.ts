import { ConfigError, messageOf } from "@worthit/flow";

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

type Found = Finding | Finding[];

/** Gathers findings, so that a check which throws is a fault like any other, and the rest go on. */
export class Checklist {
  readonly checks: Check[] = [];
  /** Whether one of the faults is a wrong setting, which every command would refuse. */
  misconfigured = false;
  readonly #onCheck: (check: Check) => Promise<void>;

  constructor(onCheck: (check: Check) => Promise<void> = async () => {}) {
    this.#onCheck = onCheck;
  }

  /** Runs one check, and returns whether everything that it found is in order. */
  async check(code: string, look: () => Found | Promise<Found>): Promise<boolean> {
    const findings = [await this.#caught(look)].flat();
    for (const finding of findings) {
      const check = { code, ...finding };
      this.checks.push(check);
      await this.#onCheck(check);
    }
    return findings.every(({ status }) => status === "ok");
  }

  async skip(codes: string[], why: string): Promise<void> {
    for (const code of codes) await this.check(code, () => skipped(why));
  }

  count(status: Check["status"]): number {
    return this.checks.filter((check) => check.status === status).length;
  }

  async #caught(look: () => Found | Promise<Found>): Promise<Found> {
    try {
      return await look();
    } catch (error) {
      if (error instanceof ConfigError) this.misconfigured = true;
      return faultOf(error);
    }
  }
}
