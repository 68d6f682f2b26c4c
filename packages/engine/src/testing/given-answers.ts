import type { Answers, Question } from "@worthit/models";

/** A choice's option, with a confidence or at full confidence; a noul's probability; or a score. */
export type GivenAnswer = string | number | { choice: string; confidence?: number };

/** Fills out the figures that a test cares about into answers of the shape that Jev gives. */
export function answersFrom(
  questions: Record<string, Question>,
  given: Record<string, GivenAnswer>,
): Answers {
  const unasked = Object.keys(given).find((id) => !(id in questions));
  if (unasked)
    throw new Error(`The flow asks no question "${unasked}", only ${Object.keys(questions).join(", ")}.`);
  const answers = Object.entries(questions).map(([id, question]) => [
    id,
    answerFrom(id, question, given[id]),
  ]);
  return Object.fromEntries(answers);
}

function answerFrom(id: string, question: Question, given: GivenAnswer | undefined): Answers[string] {
  if (question.type === "choice") {
    const options = Object.keys(question.criteria);
    const { choice, confidence = 1 } = typeof given === "object" ? given : { choice: given };
    if (typeof choice !== "string" || !options.includes(choice)) {
      throw new Error(`Give one of ${options.join(", ")} as the answer to "${id}".`);
    }
    const rest = (1 - confidence) / options.length;
    const shares = options.map((option) => [option, option === choice ? confidence + rest : rest]);
    return { type: "choice", choice, confidence, probabilities: Object.fromEntries(shares) };
  }
  const value = given ?? 0;
  if (typeof value !== "number") throw new Error(`Give a number as the answer to "${id}".`);
  if (question.type === "noul") return { type: "noul", noul: value };
  const shares = question.criteria.map((_, level) => [level, Math.max(0, 1 - Math.abs(level - value))]);
  return { type: "score", score: value, confidence: 1, probabilities: Object.fromEntries(shares) };
}
