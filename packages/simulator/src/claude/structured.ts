import type { Classifier, Reading } from "../classifier/classifier.ts";
import { answerTo, type Evidence } from "../jev/answers.ts";
import type { Question } from "../jev/request.ts";
import { isObject, parseJson, splitObjects } from "../json.ts";
import type { Directive } from "../script.ts";
import { boundOf, concrete, sampleOf } from "./sample.ts";
import { listOf, propertiesOf, type Schema } from "./schema.ts";

const MAX_LEVEL = 9;

/** JSON that fits the schema, with whatever the examples can decide decided by the classifier. */
export function structuredAnswer(
  schema: Schema,
  task: string,
  classifier: Classifier,
  directive: Directive,
): unknown {
  const prompt = parseJson(task) ?? splitObjects(task).objects[0] ?? task;
  const reading = classifier.read(prompt);
  const triage: Evidence | undefined =
    isObject(prompt) && "state" in prompt
      ? { state: prompt.state, reading: classifier.read(prompt.state), scripted: directive.answers }
      : undefined;
  return sampleOf(
    schema,
    schema,
    (name, property) =>
      (triage && (standIn(name, property, schema, triage) ?? classified(name, property, triage.reading))) ??
      classified(name, property, reading),
  );
}

function classified(name: string, property: Schema, reading: Reading): unknown {
  const values = property.type === "boolean" ? [false, true] : listOf(property.enum);
  const probabilities = reading.predict(name, values.map(String));
  return probabilities && values[probabilities.indexOf(Math.max(...probabilities))];
}

function standIn(id: string, property: Schema, root: Schema, evidence: Evidence): unknown {
  const fields = new Map(propertiesOf(property).map(([name, field]) => [name, concrete(field, root)]));
  const question = questionOf(fields);
  if (!question) return undefined;
  const answer = answerTo(id, question, evidence);
  if (answer.type === "noul") return { probability: answer.noul };

  const stated = fields.has("probability") && {
    probability: Math.max(...Object.values(answer.probabilities)),
  };
  if (answer.type === "choice") return { choice: answer.choice, ...stated };
  const level = fields.get("level");
  return {
    level: level?.type === "number" && !level.enum ? answer.score : Math.round(answer.score),
    ...stated,
  };
}

/** The type of Jev's question shows in the fields that the schema asks for. */
function questionOf(fields: ReadonlyMap<string, Schema>): Question | undefined {
  const options = listOf(fields.get("choice")?.enum);
  if (options.length > 0) {
    return { type: "choice", criteria: Object.fromEntries(options.map((option) => [option, null])) };
  }
  const level = fields.get("level");
  if (level) {
    const count = listOf(level.enum).length || (boundOf(level, "maximum") ?? MAX_LEVEL) + 1;
    return { type: "score", criteria: Array.from({ length: Math.min(count, MAX_LEVEL + 1) }, () => "") };
  }
  return fields.size === 1 && fields.has("probability") ? { type: "noul" } : undefined;
}
