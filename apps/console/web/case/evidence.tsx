import type { Label } from "@worthit/flow";
import { Fragment, type ReactNode } from "react";
import type { Case, Exhibit } from "../../src/shapes/cases.ts";
import { useDesk } from "../context.ts";
import { Curves } from "../ui/lazy-charts.tsx";
import { Card, Facts, Table, Tag } from "../ui/parts.tsx";

/** What a case is about: its findings, and whatever its flow gives to be drawn. */
export function Evidence({
  of: { findings, exhibits },
}: {
  of: Pick<Case, "findings" | "exhibits">;
}): ReactNode {
  const { t, f } = useDesk();
  return (
    <>
      {findings.length > 0 && (
        <Card title={t.findings}>
          <ul className="rows">
            {[...findings.entries()].map(([place, { code, message }]) => (
              <li key={place} className="words">
                <Tag tone="warn">{f.name(code)}</Tag> {message}
              </li>
            ))}
          </ul>
        </Card>
      )}
      {[...exhibits.entries()].map(([place, exhibit]) => (
        <Card key={place} title={f.label(exhibit.title)}>
          <Drawn exhibit={exhibit} />
        </Card>
      ))}
    </>
  );
}

function Drawn({ exhibit }: { exhibit: Exhibit }): ReactNode {
  const { f } = useDesk();
  switch (exhibit.kind) {
    case "text":
      return <blockquote className="words">{exhibit.text}</blockquote>;
    case "facts":
      return (
        <Facts
          facts={exhibit.facts.map(({ label, value }) => [
            f.label(label),
            /^[\d.]+$/.test(value) ? value : f.written(value),
          ])}
        />
      );
    case "table":
      return <Rows table={exhibit} />;
    case "series":
      return <Curves series={exhibit} />;
  }
}

function Rows({
  table: { title, columns, rows },
}: {
  table: Extract<Exhibit, { kind: "table" }>;
}): ReactNode {
  const { f } = useDesk();
  const placed = [...columns.entries()];
  const cell = (label: Label, numeric = false): string =>
    typeof label !== "string" ? f.label(label) : numeric ? f.written(label) : label;
  return (
    <Table label={f.label(title)}>
      <thead>
        <tr>
          {placed.map(([place, { label, numeric }]) => (
            <th key={place} className={numeric ? "figure" : undefined}>
              {f.label(label)}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {[...rows.entries()].map(([row, { cells, notes = [] }]) => (
          <Fragment key={row}>
            <tr className={notes.length > 0 ? "noted" : undefined}>
              {placed.map(([place, { numeric }]) => (
                <td key={place} className={numeric ? "figure" : undefined}>
                  {cell(cells[place] ?? "", numeric)}
                </td>
              ))}
            </tr>
            {notes.length > 0 && (
              <tr className="noted notes">
                <td colSpan={columns.length} className="words">
                  {notes.join("\n")}
                </td>
              </tr>
            )}
          </Fragment>
        ))}
      </tbody>
    </Table>
  );
}
