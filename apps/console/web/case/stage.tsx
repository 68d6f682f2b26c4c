import { Fragment, type ReactNode } from "react";
import type { Stage } from "../../src/shapes/cases.ts";
import { useDesk } from "../context.ts";
import { Folded, Value } from "../ui/parts.tsx";

export function StageTrace({ of: { history, payload } }: { of: Stage }): ReactNode {
  const { t } = useDesk();
  return (
    <>
      <dl className="fields turns">
        {[...history.entries()].map(([place, { role, text, tool, input, output, error }]) => (
          <Fragment key={place}>
            <dt>{t.turns[role]}</dt>
            <dd>
              {role === "tool_call" && <code>{tool}</code>}
              {error === undefined ? (
                <Value value={text ?? input ?? output} />
              ) : (
                <p className="notice bad words">{error}</p>
              )}
            </dd>
          </Fragment>
        ))}
      </dl>
      {Object.keys(payload).length > 0 && <Folded title={t.handedOn} value={payload} />}
    </>
  );
}
