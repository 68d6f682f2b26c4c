import type { UseQueryResult } from "@tanstack/react-query";
import { Fragment, type ReactNode } from "react";
import { Link } from "wouter";
import { ApiError, withQuery } from "../api.ts";
import { useDesk } from "../context.ts";
import { spaced } from "../formats.ts";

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
  const { t } = useDesk();
  if (!error) return null;
  return (
    <div className="notice bad" role="alert">
      <p>{error instanceof ApiError ? `${t.failed} ${error.message}` : t.unreachable}</p>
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

const TIME = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/;

/** Any JSON that a flow made, laid out for a person. */
export function Value({ value }: { value: unknown }): ReactNode {
  const { f } = useDesk();
  if (typeof value === "string" && TIME.test(value) && Date.parse(value))
    return <span title={value}>{f.moment(value)}</span>;
  if (typeof value !== "object" || value === null)
    return <span className="words">{String(value ?? "–")}</span>;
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
            <dt>{spaced(name)}</dt>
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
