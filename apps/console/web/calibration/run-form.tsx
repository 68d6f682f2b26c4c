import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { CalibrationProgress } from "../../src/shapes/calibration.ts";
import { ApiError, post, queryClient } from "../api.ts";
import { useDesk } from "../context.ts";
import { Bar, Card, Trouble } from "../ui/parts.tsx";

/** Runs a calibration, and passes on each event that the server sends until it has ended. */
async function calibrate(target: number, onEvent: (event: CalibrationProgress) => void): Promise<void> {
  const reader = (await post("calibration/run", { target })).body
    ?.pipeThrough(new TextDecoderStream())
    .getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const events = (rest + chunk.value).split("\n\n");
    rest = events.pop() ?? "";
    for (const text of events) {
      const event: CalibrationProgress = JSON.parse(text.slice("data: ".length));
      if ("message" in event) throw new ApiError(500, event.message);
      if ("id" in event) return;
      onEvent(event);
    }
  }
  throw new Error("The calibration's answer was cut short.");
}

export function RunForm(): ReactNode {
  const { t, f, announce } = useDesk();
  const [progress, setProgress] = useState({ done: 0, total: 0 });
  const run = useMutation({
    mutationFn: (target: number) => calibrate(target, (event) => "done" in event && setProgress(event)),
    onMutate: () => setProgress({ done: 0, total: 0 }),
    onSuccess: () => announce(t.calibrated),
    onSettled: () => queryClient.invalidateQueries(),
  });
  return (
    <Card title={t.runCalibration}>
      <p className="muted">{t.runHelp}</p>
      <form
        className="inputs"
        onSubmit={(event) => {
          event.preventDefault();
          run.mutate(Number((Number(new FormData(event.currentTarget).get("target")) / 100).toFixed(4)));
        }}
      >
        <label>
          {t.targetPercent}
          <input
            name="target"
            className="amount"
            type="number"
            min={50}
            max={99.9}
            step={0.1}
            defaultValue={95}
            required
          />
        </label>
        <button type="submit" className="primary" disabled={run.isPending}>
          {t.measure}
        </button>
      </form>
      {run.isPending && (
        <div role="status">
          <p>{t.labelsRead(f.number(progress.done), f.number(progress.total))}</p>
          <Bar share={progress.done / progress.total} />
        </div>
      )}
      <Trouble error={run.error} />
    </Card>
  );
}
