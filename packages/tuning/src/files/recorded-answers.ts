import { badCell, isBlank, numberIn, quoted, type Row, textIn, yesOrNo } from "./rows.ts";

export interface RecordedAnswer {
  gold: string;
  pred: string;
  confidence: number;
  /** A stronger model's answer to the same item, with what each of the two cost. */
  stronger?: { pred: string; costUsd: number; firstCostUsd: number };
}

export interface RecordedAnswers {
  answers: RecordedAnswer[];
  /** The version that answered, if the file says. */
  model: string | null;
  simulated: boolean;
}

/** Spreadsheets change the case of what they take for a word of their own, such as true. */
export const sameLabel = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase();

const MAX_CALL_USD = 1000;

export function recordedAnswersOf(rows: Row[]): RecordedAnswers {
  const filled = (column: string): Row[] => rows.filter(({ fields }) => !isBlank(fields.get(column)));
  const hasStronger = filled("llm_pred").length > 0 && filled("llm_cost_usd").length > 0;
  const hasCost = filled("cost_usd").length > 0;

  const answers = rows.map((row): RecordedAnswer => {
    const answer = {
      gold: textIn(row, "gold"),
      pred: textIn(row, "pred"),
      confidence: numberIn(row, "confidence", 1),
    };
    if (!hasStronger) return answer;
    const stronger = {
      pred: textIn(row, "llm_pred"),
      costUsd: numberIn(row, "llm_cost_usd", MAX_CALL_USD),
      firstCostUsd: hasCost ? numberIn(row, "cost_usd", MAX_CALL_USD) : 0,
    };
    return { ...answer, stronger };
  });
  return {
    answers,
    model: soleModel(filled("model")),
    simulated: filled("simulated").some((row) => yesOrNo(row, "simulated", row.fields.get("simulated"))),
  };
}

function soleModel([first, ...rest]: Row[]): string | null {
  if (!first) return null;
  const model = textIn(first, "model");
  const other = rest.find((row) => textIn(row, "model") !== model);
  if (!other) return model;
  throw badCell(
    other,
    "model",
    `the rows above are from ${quoted(model)}, and a threshold holds for one version`,
  );
}
