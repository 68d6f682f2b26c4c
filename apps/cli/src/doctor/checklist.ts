import { ConfigError } from "@worthit/engine/runtime";
import { type Check, type Finding, faultOf, skipped } from "./check.ts";

type Found = Finding | Finding[];

/** Gathers findings, so that a check which throws is a fault like any other, and the rest go on. */
export class Checklist {
  readonly checks: Check[] = [];
  /** A fault was a setting that every command refuses. */
  misconfigured = false;
  readonly #onCheck: (check: Check) => Promise<void>;

  constructor(onCheck: (check: Check) => Promise<void> = async () => {}) {
    this.#onCheck = onCheck;
  }

  /** Says whether all that it found is well. */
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
