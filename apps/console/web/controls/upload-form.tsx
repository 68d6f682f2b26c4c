import { type ReactNode, useRef, useState } from "react";
import type { Uploaded } from "../../src/shapes/controls.ts";
import { ApiError, useWrite } from "../api.ts";
import { useDesk } from "../context.ts";
import { Card, CaseLink, Trouble } from "../ui/parts.tsx";

export function UploadForm(): ReactNode {
  const { t, f, may, session } = useDesk();
  const [type, setType] = useState("");
  const form = useRef<HTMLFormElement>(null);
  const upload = useWrite<FormData, Uploaded>("uploads");
  const { swap: readsPairs, ...options } = session.flows.find((flow) => flow.type === type)?.options ?? {};
  const isPreview = upload.variables?.has("preview") ?? false;
  const [swapped, setSwapped] = useState<string[]>([]);

  /** Pairs are first only read, so that the operator sees which file is which before anything is sent. */
  function send(preview: boolean, swap = swapped): void {
    const fields = new FormData(form.current ?? undefined);
    if (preview) fields.set("preview", "yes");
    if (readsPairs && swap.length > 0) fields.set("swap", swap.join("\n"));
    setSwapped(swap);
    upload.mutate(fields);
  }
  function swapPair(files: string[]): void {
    const others = swapped.filter((name) => !files.includes(name));
    send(true, others.length < swapped.length ? others : [...others, ...files.slice(1)]);
  }
  const labels = new Map([
    ["type", t.flow],
    ...Object.keys(options).map((name): [string, string] => [name, f.name(name)]),
  ]);
  /** A reader names its options as the command line does. */
  const inPageWords = (reason: string): string =>
    f.say(reason).replace(/--([a-z]+)/g, (_, name) => t.theField(labels.get(name) ?? name));

  return (
    <Card title={t.upload}>
      <form
        ref={form}
        onChange={() => upload.reset()}
        onSubmit={(event) => {
          event.preventDefault();
          send(readsPairs !== undefined);
        }}
      >
        <fieldset className="stack" disabled={!may.approve || upload.isPending}>
          <label>
            {t.uploadHelp}
            <input type="file" name="files" multiple required onChange={() => setSwapped([])} />
          </label>
          <div className="inputs">
            <label className="wide">
              {t.flow}
              <select name="type" value={type} onChange={({ target }) => setType(target.value)}>
                <option value="">{t.fromFiles}</option>
                {session.flows.map((flow) => (
                  <option key={flow.type} value={flow.type}>
                    {f.name(flow.type)}
                  </option>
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
          {Object.keys(options).length > 0 && (
            <details open>
              <summary>{t.readerOptions}</summary>
              <div className="columns thirds options">
                {Object.entries(options).map(([name, help]) => (
                  <label key={name}>
                    <span className="capital">{f.name(name)}</span>{" "}
                    <span className="muted">{f.say(help)}</span>
                    <input name={name} />
                  </label>
                ))}
              </div>
            </details>
          )}
          <div className="buttons">
            <button type="submit" className="primary">
              {upload.isPending ? t.sending : readsPairs ? t.readFiles : t.send}
            </button>
          </div>
        </fieldset>
      </form>
      {upload.error instanceof ApiError ? (
        <p className="notice bad" role="alert">
          {inPageWords(upload.error.message)}
        </p>
      ) : (
        <Trouble error={upload.error} />
      )}
      {upload.data && (
        <Receipts of={upload.data} explain={inPageWords} onSwap={isPreview ? swapPair : undefined} />
      )}
      {upload.data && isPreview && (
        <div className="buttons">
          <button type="button" className="primary" onClick={() => send(false)}>
            {t.sendAsShown}
          </button>
        </div>
      )}
    </Card>
  );
}

interface ReceiptsProps {
  of: Uploaded;
  explain(reason: string): string;
  /** Given while nothing has been sent yet. */
  onSwap: ((files: string[]) => void) | undefined;
}

function Receipts({ of: { receipts, failures, ...all }, explain, onSwap }: ReceiptsProps): ReactNode {
  const { t, f } = useDesk();
  return (
    <>
      <p className={`notice ${onSwap || all.failed > 0 ? "warn" : "good"}`} role="status">
        {onSwap ? t.checkPairs : t.uploaded(all.accepted, all.duplicate, all.failed)}
      </p>
      <ul className="rows">
        {receipts.map(({ files, roles, accepted, duplicate, failed, caseIds }, place) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a receipt keeps its place, and its button the focus, when its files are swapped.
          <li key={place} className="words">
            {files.map((name, nth) => (
              <p key={name}>
                {roles?.[nth] && `${f.label(roles[nth])}: `}
                <strong>{name}</strong>
              </p>
            ))}
            {onSwap ? (
              roles && (
                <button type="button" onClick={() => onSwap(files)}>
                  {t.swap}
                </button>
              )
            ) : (
              <p className="muted">{t.uploaded(accepted, duplicate, failed)}</p>
            )}
            {[...new Set(caseIds)].map((id) => (
              <p key={id}>
                <CaseLink id={id} />
              </p>
            ))}
            {failures
              .filter((failure) => `${failure.files}` === `${files}`)
              .map(({ line, reason }) => (
                <p key={`${line} ${reason}`} className="late">
                  {line && `${t.line(line)}: `}
                  {explain(reason)}
                </p>
              ))}
          </li>
        ))}
      </ul>
    </>
  );
}
