import type { JevRequest } from "../contract.ts";
import { wellFormedJson } from "../json.ts";
import type { Questions } from "../questions.ts";

/** Questions are long, and the same objects in case after case. */
const written = new WeakMap<Questions, string>();

/** Only these three fields, because Jev answers 400 to any other. */
export function jevBodyOf({ model, state, questions }: JevRequest): string {
  const asked = written.get(questions) ?? wellFormedJson(questions);
  written.set(questions, asked);
  return `${wellFormedJson({ model, state }).slice(0, -1)},"questions":${asked}}`;
}
