import type { Classifier, Reading } from "../classifier/classifier.ts";
import { answerTo, type Evidence } from "../jev/answers.ts";
import { isObject, parseJson, splitObjects } from "../json.ts";
import type { Directive } from "../script.ts";
import { concrete, sampleOf } from "./sample.ts";
import { listOf, propertiesOf, type Schema } from "./schema.ts";

const ALL_LEVELS = Array.from({ length: 10 }, (_, level) => level);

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
      (triage && standIn(name, property, schema, triage)) ?? classified(name, property, reading),
  );
}

function classified(name: string, property: Schema, reading: Reading): unknown {
  const values = property.type === "boolean" ? [false, true] : listOf(property.enum);
  const probabilities = reading.predict(name, values.map(String));
  return probabilities && values[probabilities.indexOf(Math.max(...probabilities))];
}

/** Answers one of Jev's questions, whose type shows in the fields that the schema asks for. */
function standIn(id: string, property: Schema, root: Schema, evidence: Evidence): unknown {
  const fields = new Map(propertiesOf(property).map(([name, field]) => [name, concrete(field, root)]));
  const options = listOf(fields.get("choice")?.enum).map(String);
  const level = fields.get("level");
  if (options.length === 0 && !level && !(fields.size === 1 && fields.has("probability"))) return undefined;

  const answer = answerTo(
    id,
    options.length > 0
      ? { type: "choice", criteria: Object.fromEntries(options.map((option) => [option, null])) }
      : level
        ? { type: "score", criteria: listOf(level.enum ?? ALL_LEVELS).map(() => "") }
        : { type: "noul", instructions: property.description },
    evidence,
  );
  if (answer.type === "noul") return { probability: answer.noul };

  const probabilities = Object.values(answer.probabilities);
  const probability = Math.max(...probabilities);
  const pick =
    answer.type === "choice" ? { choice: answer.choice } : { level: probabilities.indexOf(probability) };
  return fields.has("probability") ? { ...pick, probability } : pick;
}
