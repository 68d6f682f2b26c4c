import type { UseQueryResult } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { Link } from "wouter";
import { ApiError, withQuery } from "../api.ts";
import { useDesk } from "../context.ts";

interface LoadedProps<Data> {
  query: Pick<UseQueryResult<Data>, "data" | "error"> & { refetch(): unknown };
  children(data: Data): ReactNode;
}

/** The loading and error states of everything that is read. What was read before stays, under the error. */
export function Loaded<Data>({ query: { data, error, refetch }, children }: LoadedProps<Data>): ReactNode {
  const { t } = useDesk();
  return (
    <>
      {error && (
        <Trouble error={error}>
          <button type="button" onClick={() => refetch()}>
            {t.tryAgain}
          </button>
        </Trouble>
      )}
      {data !== undefined ? children(data) : !error && <Loading />}
    </>
  );
}

export function Loading(): ReactNode {
  return <p className="state">{useDesk().t.loading}</p>;
}

export function Empty({ children }: { children: ReactNode }): ReactNode {
  return <p className="state">{children}</p>;
}

export function Trouble({ error, children }: { error: Error | null; children?: ReactNode }): ReactNode {
  const { t, f } = useDesk();
  if (!error) return null;
  return (
    <div className="notice bad" role="alert">
      <p>{error instanceof ApiError ? `${t.failed} ${f.say(error.message)}` : t.unreachable}</p>
      {children}
    </div>
  );
}

export function Card({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section className="card">
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export type Tone = "good" | "warn" | "bad" | "plain";

export function Tag({ tone = "plain", children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`tag ${tone}`}>{children}</span>;
}

export function CaseLink({ id, children }: { id: string; children?: ReactNode }): ReactNode {
  return <Link href={withQuery("/case", { id })}>{children ?? id}</Link>;
}

const percentOf = (share: number): string => `${100 * Math.min(Math.max(share || 0, 0), 1)}%`;

/** It only repeats a figure that stands beside it, so a screen reader skips it. */
export function Bar({
  share,
  held = 0,
  mark,
  tone = "good",
}: {
  share: number;
  held?: number;
  mark?: number;
  tone?: Tone;
}): ReactNode {
  return (
    <span className={`bar ${tone}`} aria-hidden>
      <i style={{ width: percentOf(share) }} />
      {held > 0 && <i className="held" style={{ width: percentOf(held) }} />}
      {mark !== undefined && <b style={{ left: percentOf(mark) }} />}
    </span>
  );
}

export function Facts({ facts }: { facts: [label: string, value: string][] }): ReactNode {
  return (
    <dl className="facts">
      {facts.map(([label, value]) => (
        <div key={label} className={value.length > 20 ? "long" : undefined}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

const isBlank = (value: unknown): boolean =>
  value === null || value === undefined || (typeof value === "object" && Object.keys(value).length === 0);

const DATE = /^\d{4}-\d\d-\d\d(T\S+)?$/;
const CODE = /^[a-z]+(_[a-z]+)*$/;

/** Any JSON that a flow made, laid out for a person. */
export function Value({ value }: { value: unknown }): ReactNode {
  const { t, f } = useDesk();
  if (typeof value === "boolean") return value ? t.yes : t.no;
  if (typeof value === "number") return Number.isInteger(value) ? value : f.written(String(value));
  if (typeof value !== "object" || value === null) {
    const text = String(value ?? "–");
    return (
      <span className="words">
        {CODE.test(text) ? f.name(text) : DATE.test(text) ? f.written(text) : text}
      </span>
    );
  }
  if (Array.isArray(value)) {
    return (
      <ul className="values">
        {[...value.entries()].map(([place, item]) => (
          <li key={place}>
            <Value value={item} />
          </li>
        ))}
      </ul>
    );
  }
  return (
    <dl className="fields">
      {Object.entries(value)
        .filter(([, field]) => !isBlank(field))
        .map(([name, field]) => (
          <Fragment key={name}>
            <dt>{f.name(name)}</dt>
            <dd>
              <Value value={field} />
            </dd>
          </Fragment>
        ))}
    </dl>
  );
}

export function Folded({ title, value, open }: { title: string; value: unknown; open?: boolean }): ReactNode {
  return (
    <details open={open}>
      <summary>{title}</summary>
      <Value value={value} />
    </details>
  );
}

/** A table that may be wider than a phone, and can then be scrolled by keyboard too. */
export function Table({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the focus.
    <div className="scroll" tabIndex={0}>
      <table aria-label={label}>{children}</table>
    </div>
  );
}

export function Shortcuts({ keys }: { keys: Record<string, string> }): ReactNode {
  return (
    <p className="keys desk">
      {Object.entries(keys).map(([key, does]) => (
        <span key={key}>
          <kbd>{key}</kbd> {does}
        </span>
      ))}
    </p>
  );
}

/** A download in the page's language. */
export function CsvLink({
  path,
  query,
}: {
  path: string;
  query: Record<string, string | undefined>;
}): ReactNode {
  const { t, f } = useDesk();
  return (
    <a className="button" download href={withQuery(`/api/${path}.csv`, { ...query, language: f.language })}>
      <Download /> {t.exportCsv}
    </a>
  );
}

export function Pager({
  page,
  pages,
  onTurn,
}: {
  page: number;
  pages: number;
  onTurn(to: number): void;
}): ReactNode {
  const { t } = useDesk();
  return (
    <div className="spread pager">
      <button
        type="button"
        disabled={page <= 1}
        onClick={() => onTurn(Math.max(Math.min(page - 1, pages), 1))}
      >
        {t.previous}
      </button>
      <span className="muted">{t.pageOf(page, pages)}</span>
      <button type="button" disabled={page >= pages} onClick={() => onTurn(page + 1)}>
        {t.next}
      </button>
    </div>
  );
}
