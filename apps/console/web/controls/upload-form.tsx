import { type ReactNode, useState } from "react";
import type { Uploaded } from "../../src/shapes/controls.ts";
import { useWrite } from "../api.ts";
import { useDesk } from "../context.ts";
import { Card, Trouble } from "../ui/parts.tsx";

export function UploadForm(): ReactNode {
  const { t, may, session } = useDesk();
  const [type, setType] = useState("");
  const upload = useWrite<FormData, Uploaded>("uploads");
  const options = Object.entries(session.flows.find((flow) => flow.type === type)?.options ?? {});
  return (
    <Card title={t.upload}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          upload.mutate(new FormData(event.currentTarget));
        }}
      >
        <fieldset className="stack" disabled={!may.approve || upload.isPending}>
          <label>
            {t.uploadHelp}
            <input type="file" name="files" multiple required />
          </label>
          <div className="inputs">
            <label className="wide">
              {t.flow}
              <select name="type" value={type} onChange={({ target }) => setType(target.value)}>
                <option value="">{t.fromFiles}</option>
                {session.flows.map((flow) => (
                  <option key={flow.type}>{flow.type}</option>
                ))}
              </select>
            </label>
            <label className="wide">
              {t.subjectIfAny}
              <input name="subject" />
            </label>{" "}
            {session.hasTenants && (
              <label className="wide">
                {t.tenant}
                <input
                  name="tenant"
                  required
                  defaultValue={session.tenants?.length === 1 ? session.tenants[0] : undefined}
                />
              </label>
            )}
          </div>
          {options.length > 0 && (
            <details>
              <summary>{t.readerOptions}</summary>
              <div className="stack">
                {options.map(([name, help]) => (
                  <label key={name}>
                    {name} <span className="muted">{help}</span>
                    <input name={name} />
                  </label>
                ))}
              </div>
            </details>
          )}
          <div className="buttons">
            <button type="submit" className="primary">
              {upload.isPending ? t.sending : t.send}
            </button>
          </div>
        </fieldset>
      </form>
      <Trouble error={upload.error} />
      {upload.data && <Receipt of={upload.data} />}
    </Card>
  );
}

function Receipt({ of: { accepted, duplicate, failed, failures } }: { of: Uploaded }): ReactNode {
  const { t } = useDesk();
  return (
    <>
      <p className={`notice ${failed > 0 ? "warn" : "good"}`} role="status">
        {t.uploaded(accepted, duplicate, failed)}
      </p>
      {failed > 0 && (
        <ul className="rows">
          {[...failures.entries()].map(([place, { files, line, reason }]) => (
            <li key={place} className="words">
              <strong>{[files.join(" + "), line].filter(Boolean).join(":")}</strong> {reason}
            </li>
          ))}
        </ul>
      )}
    </>
  );
}
