import { ExternalLink } from "lucide-react";
import type { ReactNode } from "react";
import type { CalibrationStatus, LatestCalibration, Version } from "../../src/shapes/calibration.ts";
import { useRead, useWrite } from "../api.ts";
import { useDesk } from "../context.ts";
import { useSettled } from "../inbox/hooks.ts";
import { Card, Empty, Facts, Loaded, Tag, Trouble } from "../ui/parts.tsx";
import { MeasuredGate } from "./measured-gate.tsx";
import { RunForm } from "./run-form.tsx";

export function CalibrationPage(): ReactNode {
  const { t, f, may } = useDesk();
  const query = useRead("calibration");
  return (
    <main className="page">
      <h1>{t.pages.calibration}</h1>
      {may.administer ? <RunForm /> : <p className="notice plain">{t.applyNeedsAdmin}</p>}
      <Loaded query={query}>
        {({ latest, thresholds, versions, doubts }) => (
          <>
            {doubts.map(({ code, gate, version, message }) => (
              <p key={`${code} ${version} ${gate}`} className="notice warn words">
                {f.say(message)}
              </p>
            ))}
            <div className="columns even">
              <Card title={t.latestCalibration}>
                {latest ? <Latest of={latest} newest={versions[0]} /> : <Empty>{t.noCalibration}</Empty>}
              </Card>
              <InForce thresholds={thresholds} versions={versions} />
            </div>
            <div className="columns even">
              {latest?.gates.map((gate) => (
                <MeasuredGate key={`${gate.flow}/${gate.gate}`} of={gate} />
              ))}
            </div>
          </>
        )}
      </Loaded>
    </main>
  );
}

function Latest({ of, newest }: { of: LatestCalibration; newest: Version | undefined }): ReactNode {
  const { t, f, may, announce } = useDesk();
  const { id, source, at, simulated, whyNotApplicable } = of;
  const apply = useWrite<{ id: number }, Version>("calibration/apply", ({ version }) =>
    announce(t.appliedAs(version)),
  );
  const applied = newest?.calibrationId === id;
  return (
    <>
      <p className="words">
        {f.say(source)} · {f.time(at)} {simulated && <Tag tone="warn">{t.bases.simulated}</Tag>}
      </p>
      {applied && <p className="notice good">{t.appliedAs(newest.version)}</p>}
      {!applied && whyNotApplicable && (
        <p className="notice warn words">{`${t.cannotApply} ${f.say(whyNotApplicable)}`}</p>
      )}
      {of.gates.length === 0 && <p>{t.noCalibration}</p>}
      <Trouble error={apply.error} />
      <div className="buttons">
        {may.administer && !applied && !whyNotApplicable && (
          <button
            type="button"
            className="primary"
            disabled={apply.isPending}
            onClick={() => apply.mutate({ id })}
          >
            {t.applyCalibration}
          </button>
        )}
        <a className="button" href="/api/calibration/report" target="_blank" rel="noopener">
          <ExternalLink /> {t.wholeReport}
        </a>
      </div>
    </>
  );
}

function InForce({ thresholds, versions }: Pick<CalibrationStatus, "thresholds" | "versions">): ReactNode {
  const { t, f, may } = useDesk();
  const [newest] = versions;
  const shown = (given: Version["thresholds"]): [string, string][] =>
    Object.entries(given).map(([name, value]) => [f.name(name), f.number(value)]);
  return (
    <Card title={t.inForce}>
      <Facts facts={shown(thresholds)} />
      {!newest && <p className="muted">{t.noVersion}</p>}
      <ul className="rows">
        {versions.map(({ version, thresholds, appliedBy, appliedAt }) => (
          <li key={version} className="words">
            <strong>{t.version(version)}</strong>
            <p className="muted">
              {[...shown(thresholds).map((pair) => pair.join(" ")), appliedBy, f.time(appliedAt)].join(" · ")}
            </p>
          </li>
        ))}
      </ul>
      {may.administer && newest && <Undo key={newest.version} version={newest.version} />}
    </Card>
  );
}

function Undo({ version }: Pick<Version, "version">): ReactNode {
  const { t, announce } = useDesk();
  const undo = useWrite("calibration/undo", () => announce(t.undone(version)));
  const settled = useSettled();
  return (
    <>
      <Trouble error={undo.error} />
      <div className="buttons">
        <button type="button" disabled={!settled || undo.isPending} onClick={() => undo.mutate({ version })}>
          {t.undoVersion(version)}
        </button>
      </div>
    </>
  );
}
