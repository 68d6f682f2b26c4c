import { keepPreviousData } from "@tanstack/react-query";
import { Printer } from "lucide-react";
import type { ReactNode } from "react";
import { useSearchParams } from "wouter";
import type { OfficeList } from "../../src/shapes/tables.ts";
import { useRead } from "../api.ts";
import { useDesk } from "../context.ts";
import { CaseLink, CsvLink, Empty, Loaded, Table } from "../ui/parts.tsx";

/** The month's summary, which is all that is printed, and the lists that the office works from. */
export function ListsPage(): ReactNode {
  const { t, f, session } = useDesk();
  const [params, setParams] = useSearchParams();
  const { month, tenant } = Object.fromEntries(params);
  const query = { month, tenant, language: f.language };
  const summary = useRead("summary", query, { placeholderData: keepPreviousData });
  const lists = useRead("tables", query, { placeholderData: keepPreviousData });
  const choose = (name: string, value: string): void =>
    setParams({ ...Object.fromEntries(params), [name]: value });
  return (
    <main className="page">
      <div className="spread">
        <h1>{t.pages.lists}</h1>
        <div className="inputs">
          {session.hasTenants && (
            <label>
              {t.tenant}
              <input defaultValue={tenant} onBlur={({ target }) => choose("tenant", target.value)} />
            </label>
          )}
          <label>
            {t.month}
            <input
              type="month"
              value={month || (summary.data?.month ?? "")}
              onChange={({ target }) => choose("month", target.value)}
            />
          </label>
          <button type="button" onClick={() => print()}>
            <Printer /> {t.printSummary}
          </button>
        </div>
      </div>
      <Loaded query={summary}>
        {({ title, lines }) => (
          <section className="card printed">
            <h2 className="title">{title}</h2>
            <table>
              <tbody>
                {lines.map(({ key, label, value, note }) => (
                  <tr key={key}>
                    <td>
                      {label} <p className="muted">{note}</p>
                    </td>
                    <td className="figure reached">{value}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          </section>
        )}
      </Loaded>
      <Loaded query={lists}>
        {(all) => all.map((list) => <List key={list.name} of={list} query={{ month, tenant }} />)}
      </Loaded>
    </main>
  );
}

const MAX_CELL_CHARS = 40;

function List({
  of: { name, title, columns, rows, more },
  query,
}: {
  of: OfficeList;
  query: Record<string, string | undefined>;
}): ReactNode {
  const { t, f } = useDesk();
  function cellOf(
    cell: string | boolean | null = null,
    { key, kind }: OfficeList["columns"][number],
  ): ReactNode {
    if (typeof cell !== "string") return cell === null ? "" : cell ? t.yes : t.no;
    if (key === "caseId") return <CaseLink id={cell} />;
    return kind !== "text"
      ? f.written(cell)
      : cell.length > MAX_CELL_CHARS
        ? `${cell.slice(0, MAX_CELL_CHARS)}…`
        : cell;
  }
  return (
    <section className="card lists">
      <div className="spread">
        <h2>{title}</h2>
        <CsvLink path="table" query={{ ...query, name }} />
      </div>
      {rows.length === 0 ? (
        <Empty>{t.emptyList}</Empty>
      ) : (
        <Table label={title}>
          <thead>
            <tr>
              {columns.map(({ key, label, kind }) => (
                <th key={key} className={kind === "number" ? "figure" : undefined}>
                  {label}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={`${row.caseId}`}>
                {columns.map((column) => (
                  <td key={column.key} className={column.kind === "number" ? "figure" : undefined}>
                    {cellOf(row[column.key], column)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </Table>
      )}
      {more && <p className="muted">{t.moreInCsv}</p>}
    </section>
  );
}
