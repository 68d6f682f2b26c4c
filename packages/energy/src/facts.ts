import type { Exhibit, Label } from "@worthit/flow";

export type Fact = [en: string, ro: string, value: string | number | undefined, unit?: string];

/** The facts that have a value, as one exhibit, or as none if no fact has. */
export function factsOf(title: Label, all: Fact[]): Exhibit[] {
  const facts = all.flatMap(([en, ro, value, unit]) =>
    value === undefined || value === "" ? [] : { label: { en, ro }, value: `${value} ${unit ?? ""}`.trim() },
  );
  return facts.length > 0 ? [{ kind: "facts", title, facts }] : [];
}
