import type { Halt, Run } from "./run-stage.ts";

const DEFAULT_HAND_OVER_MINUTES = 5;

/** Every automatic reply goes through here, so none can leave out an effect. */
export async function send(run: Run, text: string | undefined, savedMinutes?: number): Promise<void> {
  const whole = [text, run.reports.join("\n")].filter(Boolean).join("\n\n");
  if (whole) await run.step.reply(`${run.name}/send`, { text: whole, savedMinutes });
}

export async function endEarly(run: Run, halt: Halt, minutes = DEFAULT_HAND_OVER_MINUTES): Promise<void> {
  const { step, name, payload, reports } = run;
  const { code, why } = halt;
  await step.note(`${name}/halt`, { why, result: payload, findings: [{ code, message: why }] });
  if (halt.status === "stopped") return send(run, halt.text);

  // Before the wait, since a person may take days.
  await send(run, undefined);
  const decision = await step.human(`${name}/hand-over`, {
    title: `The ${name} pipeline needs a person`,
    brief: [
      why,
      ...reports.map((report) => `Already done, and reported: ${report}`),
      `Known so far: ${JSON.stringify(payload)}`,
      "The pipeline will not go on. Finish the job yourself, and give the reply to send with your decision.",
    ].join("\n"),
    minutes,
  });
  if (decision.text?.trim()) {
    await step.reply(`${name}/send-by-hand`, { text: decision.text, automatic: false });
  }
}
